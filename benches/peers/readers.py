"""Writes an h5ad again in other formats, or times scanpy, anndata or pandas in reading one."""

import gzip
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import pandas as pd
import scanpy as sc
from scipy import io, sparse


def write_10x(cells: anndata.AnnData, target: Path) -> None:
    counts = cells.X.astype(np.int32)
    names = np.array(cells.var_names, dtype="S")
    if target.suffix == ".h5":
        arrays = {
            "data": counts.data,
            "indices": counts.indices.astype(np.int64),
            "indptr": counts.indptr.astype(np.int64),
            "shape": np.array(counts.shape[::-1]),
            "barcodes": np.array(cells.obs_names, dtype="S"),
            "features/id": names,
            "features/name": names,
            "features/genome": np.full(len(names), b"GRCh38"),
            "features/feature_type": np.full(len(names), b"Gene Expression"),
        }
        with h5py.File(target, "w") as file:
            for name, array in arrays.items():
                file.create_dataset(f"matrix/{name}", data=array, compression="gzip", shuffle=True)
        return
    target.mkdir(exist_ok=True)
    with gzip.open(target / "matrix.mtx.gz", "wb", compresslevel=1) as matrix:
        io.mmwrite(matrix, counts.T)
    features = pd.DataFrame({"id": cells.var_names, "name": cells.var_names})
    features["type"] = "Gene Expression"
    features.to_csv(target / "features.tsv.gz", sep="\t", header=False, index=False)
    cells.obs[[]].to_csv(target / "barcodes.tsv.gz", header=False)


def write(source: str, form: str, target: str) -> dict[str, float]:
    cells = anndata.read_h5ad(source)
    if form == "csv":
        cells[:2000].to_df().astype(np.int32).to_csv(target)
    elif form.startswith("10x"):
        write_10x(cells, Path(target))
    else:
        cells.X = {"csc": cells.X.tocsc, "dense": cells.X.toarray}.get(form, cells.X.copy)()
        cells.write_h5ad(target, compression="gzip" if form == "gzip" else None)
    return {}


def read(form: str, path: str) -> dict[str, float]:
    readers: dict[str, Callable[[], Any]] = {
        "csv": lambda: pd.read_csv(path, index_col=0).to_numpy(),
        "10x-h5": lambda: sc.read_10x_h5(path).X,
        "10x-mtx": lambda: sc.read_10x_mtx(path).X,
    }
    reader = readers.get(form, lambda: anndata.read_h5ad(path).X)
    times, rows_times = [], []
    for _ in range(3):
        start = time.perf_counter()
        matrix = reader()
        times.append(time.perf_counter() - start)
        rows = sparse.csr_matrix(matrix, dtype=np.float32)
        rows_times.append(time.perf_counter() - start)
    # Each value is weighted by its place, so that a misplaced one shows too.
    cell, gene = (np.arange(size) % 101 + 1.0 for size in rows.shape)
    checksum = float(cell @ (rows @ gene))
    return {"seconds": min(times), "rows_seconds": min(rows_times), "checksum": checksum}


if __name__ == "__main__":
    tasks: dict[str, Callable[..., dict[str, float]]] = {"write": write, "read": read}
    print(json.dumps(tasks[sys.argv[1]](*sys.argv[2:])))
