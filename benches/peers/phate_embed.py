"""Times the `phate` package's defaults on the counts of an h5ad, and prints one JSON line.

`seconds` runs from counts in memory to the embedding. `purity` is the share of a cell's 16 nearest
in two dimensions that have its `obs['label']`.

Usage: phate_embed.py INPUT.h5ad
"""

# mypy: disable-error-code="import-untyped, import-not-found"

import argparse
import json
import os
import sys
import time

import numpy as np
import phate
import scanpy as sc
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

NEIGHBORS = 16


def purity(coordinates: NDArray[np.float64], labels: NDArray[np.str_]) -> float:
    """The share of each cell's nearest others that have its label."""
    search = NearestNeighbors(n_neighbors=NEIGHBORS).fit(coordinates)
    nearest = search.kneighbors(return_distance=False)
    return float(np.mean(labels[nearest] == labels[:, None]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input")
    cells = sc.read_h5ad(parser.parse_args().input)
    # Compiling scanpy's normalisation is no part of the method's time.
    sc.pp.normalize_total(cells[:10].copy())

    # The package logs to standard output, which is for the result alone.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    start = time.perf_counter()
    sc.pp.normalize_total(cells, target_sum=1e4)
    sc.pp.log1p(cells)
    coordinates = phate.PHATE(n_jobs=-1, random_state=0, verbose=0).fit_transform(cells.X)
    seconds = time.perf_counter() - start

    labels = cells.obs["label"].to_numpy(dtype=str)
    print(json.dumps({"seconds": seconds, "purity": purity(coordinates, labels)}), file=output)
    output.close()


if __name__ == "__main__":
    main()
