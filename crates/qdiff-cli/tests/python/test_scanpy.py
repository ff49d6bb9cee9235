"""anndata reads what qdiff writes, with the input intact, and scanpy's tools run on it.

QDIFF names the program. QDIFF_DATA, if set, adds real files.
"""

import os
import subprocess
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from scipy import sparse

pytestmark = pytest.mark.filterwarnings("ignore")


def qdiff(*arguments: object) -> str:
    command = [os.environ["QDIFF"], *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stderr


def assert_within(old: object, new: object, where: str) -> None:
    """Everything in `old` is in `new`, unchanged."""
    if isinstance(old, pd.DataFrame):
        pd.testing.assert_frame_equal(old, new[old.columns], check_column_type=False, obj=where)
    elif hasattr(old, "keys"):
        for key in old:
            assert_within(old[key], new[key], f"{where}/{key}")
    elif sparse.issparse(old):
        assert (old.format, old.dtype, (old != new).nnz) == (new.format, new.dtype, 0), where
    else:
        np.testing.assert_array_equal(old, new, err_msg=where, strict=True)


def assert_intact(source: Path, target: Path) -> None:
    old, new = anndata.read_h5ad(source), anndata.read_h5ad(target)
    for slot in ["X", "obs", "var", "obsm", "varm", "obsp", "varp", "layers", "uns"]:
        assert_within(getattr(old, slot), getattr(new, slot), slot)
    for slot in ["X", "var"] if old.raw else []:
        assert_within(getattr(old.raw, slot), getattr(new.raw, slot), f"raw/{slot}")


@pytest.fixture
def source(tmp_path: Path) -> Path:
    """A continuum of cells, with something in every slot."""
    path = tmp_path / "cells.h5ad"
    qdiff(
        "simulate", "cells", "--cells=400", "--genes=1000", "--types=3", "--continuum", "-o", path
    )
    cells = anndata.read_h5ad(path)
    cells.raw = cells.copy()
    cells.obs["donor"] = pd.array([1, None] * 200, dtype="Int64")
    cells.obs["note"] = [f"é{cell}" for cell in range(400)]
    cells.var["kept"] = True
    cells.layers["dense"] = cells.X.toarray()
    cells.obsm["spatial"] = np.arange(800.0).reshape(400, 2)
    cells.varm["loadings"] = np.ones((1000, 2))
    cells.obsp["theirs"] = sparse.eye(400, k=1, format="csr")
    cells.uns["nested"] = {"words": ["a", "b"], "table": pd.DataFrame({"x": [1]}, index=["r"])}
    cells.write_h5ad(path, compression="gzip")
    with h5py.File(path, "a") as file:
        file["uns/nested"].attrs["unknown"] = "kept"
    return path


@pytest.mark.parametrize("method", ["denoised", "paper"])
def test_scanpy_works_on_the_graph(source: Path, method: str) -> None:
    target = source.with_name("out.h5ad")
    qdiff("cluster", source, "--method", method, "-o", target)
    assert_intact(source, target)
    with h5py.File(target) as file:
        assert file["uns/nested"].attrs["unknown"] == "kept"

    cells = sc.read_h5ad(target)
    assert np.isfinite(cells.obsp["qdiff_distances"].data).all()
    sc.tl.umap(cells, neighbors_key="qdiff")
    sc.tl.leiden(cells, neighbors_key="qdiff", flavor="igraph", n_iterations=2)
    sc.tl.paga(cells, groups="qdiff_cluster", neighbors_key="qdiff")
    sc.tl.diffmap(cells, neighbors_key="qdiff")
    cells.uns["iroot"] = cells.obs["position"].argmin()
    sc.tl.dpt(cells, neighbors_key="qdiff")

    assert "X_pca" not in cells.obsm
    assert np.isfinite(cells.obsm["X_umap"]).all()
    assert cells.uns["paga"]["connectivities"].nnz > 0
    assert cells.obs["dpt_pseudotime"].corr(cells.obs["position"], method="spearman") > 0.7


def test_a_graph_survives_scanpy_but_not_a_change_of_cells_or_weights(source: Path) -> None:
    qdiff("graph", source, "-o", source)
    cells = sc.read_h5ad(source)
    cells.write_h5ad(source)
    assert "Reused" in qdiff("cluster", source)

    cells[::-1].write_h5ad(source)
    assert "Built" in qdiff("cluster", source)

    cells.obsp["qdiff_connectivities"].data[:] = 1
    cells.write_h5ad(source)
    assert "Built" in qdiff("cluster", source)


def test_values_that_scanpy_logged_are_not_logged_again(source: Path) -> None:
    logged = source.with_name("logged.h5ad")
    cells = sc.read_h5ad(source)
    sc.pp.normalize_total(cells, target_sum=1e4)
    sc.pp.log1p(cells)
    cells.write_h5ad(logged)
    for path in [source, logged]:
        qdiff("graph", path, "--method=paper", "-o", path)
    ours, theirs = (sc.read_h5ad(it).obsp["qdiff_connectivities"] for it in [source, logged])
    assert abs(ours - theirs).max() < 1e-3


def test_later_results_are_plain_tables_and_outlive_a_choice_of_genes(source: Path) -> None:
    target, scores = source.with_name("out.h5ad"), source.with_name("scores.csv")
    qdiff("programs", source, "--rank=3", "-o", target)
    qdiff("embed", target, "--branches", "-o", target)
    qdiff("markers", target, "--by=label", "-o", target)
    assert_intact(source, target)

    cells = sc.read_h5ad(target)
    assert cells.varm["qnmf_programs"].shape == (1000, 3)
    assert (cells.obsm["X_qnmf"].shape, cells.obsm["X_qphate"].shape) == ((400, 3), (400, 2))
    ours = pd.DataFrame(cells.uns["qdiff"]["markers"]["table"]).query("group == 'type_0'")
    cells[:, :10].write_h5ad(target)
    qdiff("project", target, source, "-o", scores)
    assert pd.read_csv(scores)["program_0"].corr(pd.Series(cells.obsm["X_qnmf"][:, 0])) > 0.9

    sc.pp.normalize_total(cells, target_sum=1e4)
    sc.pp.log1p(cells)
    sc.tl.rank_genes_groups(cells, "label", method="wilcoxon", tie_correct=True, use_raw=False)
    both = ours.merge(
        sc.get.rank_genes_groups_df(cells, "type_0"), left_on="gene", right_on="names"
    )
    assert len(both) == 1000
    np.testing.assert_allclose(both["statistic"], both["scores"], atol=0.01)


@pytest.mark.skipif("QDIFF_DATA" not in os.environ, reason="needs QDIFF_DATA")
@pytest.mark.parametrize(
    "arguments",
    [
        "cells/kang_ifnb.h5ad",
        "formats/anndata_v0.5.0.h5ad --layer=raw --scale=log",
        "formats/anndata_v0.7.8.h5ad --scale=log",
        "formats/anndata_v0.12.19_csc.h5ad",
        "formats/anndata_v0.12.19_dense.h5ad",
    ],
)
def test_real_files_stay_intact(arguments: str, tmp_path: Path) -> None:
    name, *options = arguments.split()
    source, target = Path(os.environ["QDIFF_DATA"], name), tmp_path / "out.h5ad"
    qdiff("cluster", source, *options, "-o", target)
    qdiff("programs", target, *options, "-o", target)
    assert_intact(source, target)
    assert anndata.read_h5ad(target).obs["qdiff_cluster"].dtype == "category"
