"""Times another program's tie-corrected rank-sum test of each group against the rest.

    python markers.py INPUT.h5ad --by COLUMN --peer scanpy|illico

Needs scanpy, and `illico==0.6.0` for that peer. The counts are normalised as qdiff does. Only the
test is timed, after a run on a corner of the data has compiled it. Prints one line of JSON.
NUMBA_NUM_THREADS sets the threads of both peers.
"""

# mypy: disable-error-code="import-untyped, import-not-found"

import argparse
import contextlib
import json
import sys
import time
import warnings
from importlib.metadata import version

import numba
import numpy as np
import scanpy as sc
from anndata import AnnData

WARM_UP_GENES = 300


def run_scanpy(data: AnnData, column: str) -> None:
    """Runs `rank_genes_groups`."""
    sc.tl.rank_genes_groups(data, column, method="wilcoxon", tie_correct=True, use_raw=False)


def run_illico(data: AnnData, column: str) -> None:
    """Runs `asymptotic_wilcoxon`, which neither adjusts nor ranks its p-values."""
    from illico import asymptotic_wilcoxon

    asymptotic_wilcoxon(
        data,
        is_log1p=True,
        group_keys=column,
        n_threads=numba.get_num_threads(),
        use_continuity=False,
        tie_correct=True,
        precompile=False,
    )


PEERS = {"scanpy": run_scanpy, "illico": run_illico}


def load(path: str, column: str) -> AnnData:
    """Reads counts, keeps the labelled cells and log-normalises them."""
    data = sc.read_h5ad(path)
    if data.obs[column].isna().any():
        data = data[data.obs[column].notna()].copy()
    data.obs[column] = data.obs[column].astype(str).astype("category")
    data.X = data.X.astype(np.float32, copy=False)
    sc.pp.normalize_total(data, target_sum=10_000)
    sc.pp.log1p(data)
    return data


def main() -> None:
    """Times one peer on one file."""
    parser = argparse.ArgumentParser(description="Times a peer's rank-sum test.")
    parser.add_argument("input", help="an h5ad of counts")
    parser.add_argument("--by", required=True, help="the column of obs that holds the groups")
    parser.add_argument("--peer", required=True, choices=PEERS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    run = PEERS[arguments.peer]
    with contextlib.redirect_stdout(sys.stderr):
        data = load(arguments.input, arguments.by)
        run(data[:, :WARM_UP_GENES].copy(), arguments.by)
        wall, cpu = time.perf_counter(), time.process_time()
        run(data, arguments.by)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    report = {
        "peer": arguments.peer,
        "version": version(arguments.peer),
        "cells": data.n_obs,
        "genes": data.n_vars,
        "threads": numba.get_num_threads(),
        "seconds": wall,
        "cpu_seconds": cpu,
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
