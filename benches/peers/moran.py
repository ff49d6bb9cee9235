"""Count the spatial genes that Moran's I finds on Pearson residuals, and print one line of JSON.

The input is an h5ad with counts in `X` and coordinates in `obsm["spatial"]`. Neighbours are the
Delaunay edges up to 2.5 times the median. Each gene's I is standardised by permutations of the
cells. Its p-value comes from the permutations of all genes, each standardised by the others.
"""

import argparse
import json
import time
from itertools import combinations
from pathlib import Path

import anndata
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import Delaunay
from scipy.stats import false_discovery_control

Floats = NDArray[np.float64]

FEWEST_DETECTED = 3
THETA = 100


def adjacency(points: Floats) -> sparse.csr_array:
    simplices = Delaunay(points).simplices
    sides = [simplices[:, pair] for pair in combinations(range(simplices.shape[1]), 2)]
    edges = np.unique(np.sort(np.vstack(sides)), axis=0)
    lengths = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)
    edges = edges[lengths <= 2.5 * np.median(lengths)]
    return sparse.csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(len(points),) * 2)


def pearson_residuals(counts: Floats, depths: Floats) -> Floats:
    """Clipped as scanpy's are, and centred."""
    means = np.outer(depths, counts.sum(axis=0) / depths.sum())
    deviations = np.sqrt(np.maximum(means + means**2 / THETA, 1e-300))
    limit = len(counts) ** 0.5
    residuals: Floats = np.clip((counts - means) / deviations, -limit, limit)
    residuals -= residuals.mean(axis=0)
    return residuals


def p_values(residuals: Floats, graph: sparse.csr_array, permutations: int, seed: int) -> Floats:
    def numerator(values: Floats) -> Floats:
        """The rest of Moran's I is the same for every permutation."""
        return np.asarray(np.einsum("cg,cg->g", values, graph @ values))

    random = np.random.default_rng(seed)
    null = np.array([numerator(random.permutation(residuals)) for _ in range(permutations)])
    observed = (numerator(residuals) - null.mean(axis=0)) / null.std(axis=0, ddof=1)
    offsets = null - null.mean(axis=0)
    leads = offsets * permutations / (permutations - 1)
    variances = ((offsets**2).sum(axis=0) - leads * offsets) / (permutations - 2)
    pool = np.sort(leads / np.sqrt(variances), axis=None)
    return np.asarray((1 + len(pool) - np.searchsorted(pool, observed)) / (1 + len(pool)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("--permutations", type=int, default=255)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    data = anndata.read_h5ad(arguments.input)
    counts = sparse.csr_array(data.X).toarray().astype(np.float64)
    start = time.process_time()
    tested = np.count_nonzero(counts, axis=0) >= FEWEST_DETECTED
    residuals = pearson_residuals(np.ascontiguousarray(counts[:, tested]), counts.sum(axis=1))
    graph = adjacency(np.asarray(data.obsm["spatial"], dtype=np.float64))
    found = p_values(residuals, graph, arguments.permutations, arguments.seed)
    summary = {
        "peer": "Moran's I on Pearson residuals",
        "cells": len(counts),
        "genes_tested": len(found),
        "discoveries": int((false_discovery_control(found) <= 0.05).sum()),
        "cpu_seconds": time.process_time() - start,
    }
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
