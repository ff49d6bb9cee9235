"""Writes the files in tests/data with anndata, h5py, pandas and SciPy.

Each holds COUNTS, as do the Rust tests. Run it with anndata 0.12: python make_data.py
"""

import gzip
from pathlib import Path

import anndata as ad
import h5py
import numpy as np
import pandas as pd
from scipy import io, sparse

DATA = Path(__file__).parent / "data"
COUNTS = np.array(
    [
        [1, 0, 2, 0],
        [0, 0, 0, 0],
        [3, 4, 0, 0],
        [0, 0, 5, 0],
        [6, 7, 8, 0],
        [0, 100, 0, 0],
    ],
    dtype=np.float32,
)
ANTIBODY = np.arange(10, 16)[:, None]
CELLS = [f"AAACCTGAGAAACC{base}-1" for base in ["AA", "AC", "AG", "AT", "CA", "CC"]]
GENES = ["CD3E", "MS4A1", "LYZ", "NKG7"]
IDS = [f"ENSG{number:011}" for number in range(1, 5)]
KINDS = ["T", "B", "T", None, "Mø", "B"]
EMBEDDING = np.arange(12, dtype=np.float64).reshape(6, 2)


def bare(matrix: object) -> ad.AnnData:
    cells, genes = pd.DataFrame(index=CELLS), pd.DataFrame(index=GENES)
    return ad.AnnData(matrix, obs=cells, var=genes)


def graph() -> sparse.csr_matrix:
    """Has an unsorted row and an explicit zero, as scanpy's distances do."""
    arrays = ([0.5, 0.25, 0.0], [2, 1, 0], [0, 2, 3, 3, 3, 3, 3])
    return sparse.csr_matrix(arrays, shape=(6, 6))


def write_annotated() -> None:
    adata = bare(sparse.csr_matrix(COUNTS))
    adata.obs["kind"] = pd.Categorical(KINDS)
    adata.obs["dose"] = pd.Categorical([10, 2, 10, 2, 10, 2])
    adata.obs["depth"] = COUNTS.sum(axis=1)
    adata.obs["lane"] = np.arange(6, dtype=np.uint8)
    adata.obs["passed"] = COUNTS.any(axis=1)
    adata.obs["well"] = list("abcdef")
    adata.obs["age"] = pd.array([1, None, 3, 4, 5, 6], dtype="Int32")
    adata.obs["smoker"] = pd.array([True, None] + [False] * 4, dtype="boolean")
    adata.var["gene_ids"] = IDS
    adata.obsm["X_pca"] = EMBEDDING
    adata.obsp["csr"] = graph()
    adata.obsp["csc"] = graph().tocsc()
    adata.uns["qdiff"] = {
        "graph": {"q": 1.2, "k": 15, "exact": True, "name": "é", "list": [1, 2]},
        "names": ["not", "a", "value"],
    }
    adata.write_h5ad(DATA / "csr.h5ad")


def write_storage_forms() -> None:
    """One layer per way to store a matrix, in chunks that do not divide it."""
    path = DATA / "layers.h5ad"
    bare(None).write_h5ad(path)
    with h5py.File(path, "a") as file:
        layers = file["layers"]
        for dtype in ["i1", "u2", ">i4", "u4", "i8", "u8", "f2", ">f4", "f8", "?"]:
            name = f"dense_{np.dtype(dtype).name}"
            layers.create_dataset(name, data=COUNTS.astype(dtype))
        layers.create_dataset("tiled", data=COUNTS, chunks=(4, 3), compression="lzf")
        for form, values, indices, offsets in [
            ("csr", "f8", "i8", "i4"),
            ("csr", "i4", "u2", "i8"),
            ("csc", "u1", "i4", "u8"),
        ]:
            matrix = sparse.coo_matrix(COUNTS).asformat(form)
            group = layers.create_group(f"{form}_{values}_{indices}_{offsets}")
            group.attrs["encoding-type"] = f"{form}_matrix"
            group.attrs["encoding-version"] = "0.1.0"
            group.attrs["shape"] = matrix.shape
            for name, array in [
                ("data", matrix.data.astype(values)),
                ("indices", matrix.indices.astype(indices)),
                ("indptr", matrix.indptr.astype(offsets)),
            ]:
                group.create_dataset(
                    name, data=array, chunks=(4,), compression="gzip", shuffle=True
                )


def write_processed() -> None:
    """As scanpy leaves a file: scaled X of selected genes, the rest in raw."""
    adata = bare(sparse.csr_matrix(np.log1p(COUNTS)))
    adata.raw = adata
    adata = adata[:, :3].copy()
    counts = COUNTS[:, :3]
    adata.X = np.log1p(counts) - 1
    adata.layers["counts"] = counts
    adata.layers["normalised"] = counts * 1.5
    adata.layers["broken"] = sparse.csc_matrix(np.where(counts == 4, np.nan, counts))
    adata.uns["log1p"] = {"base": None}
    adata.write_h5ad(DATA / "processed.h5ad")


def write_nullable_strings() -> None:
    """The encoding that anndata 0.13 gives all text."""
    adata = bare(sparse.csr_matrix(COUNTS))
    adata.obs["kind"] = pd.array(KINDS, dtype="string")
    path = DATA / "nullable.h5ad"
    with ad.settings.override(allow_write_nullable_strings=True):
        adata.write_h5ad(path, convert_strings_to_categoricals=False)
        with h5py.File(path, "a") as file:
            for frame, names in [("obs", CELLS), ("var", GENES)]:
                ad.io.write_elem(file[frame], "_index", pd.array(names, dtype="string"))


def write_old_layouts() -> None:
    kinds = pd.Categorical(KINDS)
    with h5py.File(DATA / "v0.5.h5ad", "w") as file:
        file["X"] = COUNTS
        fields = [("index", "S18"), ("kind", "i1"), ("depth", "f4")]
        rows = list(zip(CELLS, kinds.codes, COUNTS.sum(axis=1), strict=True))
        file["obs"] = np.array(rows, fields)
        file["var"] = np.array([(gene,) for gene in GENES], [("index", "S5")])
        file["obsm"] = np.array([(row,) for row in EMBEDDING], [("X_pca", "f8", (2,))])
        file["uns/kind_categories"] = np.array(["B", "Mo", "T"], "S2")
        file["uns/neighbors/params/n_neighbors"] = [15]
        group = file.create_group("uns/neighbors/distances")
        group.attrs.update(h5sparse_format="csr", h5sparse_shape=(6, 6))
        for name in ["data", "indices", "indptr"]:
            group[name] = getattr(graph(), name)

    with h5py.File(DATA / "v0.7.h5ad", "w") as file:
        file["X"] = COUNTS
        for frame, names, columns in [("obs", CELLS, ["kind"]), ("var", GENES, [])]:
            group = file.create_group(frame)
            group.attrs["encoding-type"] = "dataframe"
            group.attrs["encoding-version"] = "0.1.0"
            group.attrs["_index"] = "_index"
            group.attrs["column-order"] = columns
            group["_index"] = names
        file["obs/__categories/kind"] = list(kinds.categories)
        file["obs/kind"] = kinds.codes
        file["obs/kind"].attrs["categories"] = file["obs/__categories/kind"].ref

    for name in ["v0.5.h5ad", "v0.7.h5ad"]:
        assert ad.read_h5ad(DATA / name).obs["kind"].isna().sum() == 1


def write_10x_matrix(group: h5py.Group, counts: np.ndarray, cells: list[str]) -> None:
    matrix = sparse.csc_matrix(counts.T)
    group["data"] = matrix.data.astype("i4")
    group["indices"] = matrix.indices.astype("i8")
    group["indptr"] = matrix.indptr.astype("i8")
    group["shape"] = np.array(matrix.shape, "i4")
    group["barcodes"] = np.array(cells, "S")


def write_10x() -> None:
    """The antibody sits between the genes, so that leaving it out renumbers them."""
    counts = np.hstack([COUNTS[:, :2], ANTIBODY, COUNTS[:, 2:]])
    features = pd.DataFrame({"id": IDS, "name": GENES})
    features["feature_type"] = "Gene Expression"
    features.loc[1.5] = ["CD4", "CD4_TotalSeqB", "Antibody Capture"]
    features = features.sort_index()
    with h5py.File(DATA / "10x_v3.h5", "w") as file:
        write_10x_matrix(file.create_group("matrix"), counts, CELLS)
        for name in features:
            file[f"matrix/features/{name}"] = np.array(features[name], "S")

    with h5py.File(DATA / "10x_v2.h5", "w") as file:
        for genome, cells, genes in [
            ("hg19", [0, 1, 2, 4, 5], slice(0, 2)),
            ("mm10", [0, 3, 4], slice(2, 4)),
        ]:
            group = file.create_group(genome)
            write_10x_matrix(group, COUNTS[cells, genes], [CELLS[at] for at in cells])
            group["genes"] = np.array(IDS[genes], "S")
            group["gene_names"] = np.array(GENES[genes], "S")

    folder = DATA / "10x"
    folder.mkdir(exist_ok=True)
    with gzip.GzipFile(folder / "matrix.mtx.gz", "wb", mtime=0) as file:
        io.mmwrite(file, sparse.csc_matrix(counts.T.astype(int)))
    features.to_csv(folder / "features.tsv", sep="\t", header=False, index=False)
    pd.Series(CELLS).to_csv(folder / "barcodes.tsv", header=False, index=False)


def write_tables() -> None:
    table = pd.DataFrame(COUNTS, index=CELLS, columns=GENES)
    table.astype(int).to_csv(DATA / "cells.csv")
    table.T.to_csv(DATA / "genes.tsv.gz", sep="\t", compression={"method": "gzip", "mtime": 0})
    table.to_csv(DATA / "german.csv", sep=";", decimal=",", encoding="utf-16")


if __name__ == "__main__":
    DATA.mkdir(exist_ok=True)
    write_annotated()
    write_storage_forms()
    write_processed()
    write_nullable_strings()
    write_old_layouts()
    write_10x()
    write_tables()
