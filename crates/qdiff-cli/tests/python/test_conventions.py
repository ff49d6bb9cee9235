"""Files that follow other conventions of anndata give the results of a plain one."""

import io
import os
import subprocess

import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy as sc

pytestmark = pytest.mark.filterwarnings("ignore")


def run(line: str) -> subprocess.CompletedProcess:
    command = [os.environ["QDIFF"], *line.split()]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def table(line: str) -> pd.DataFrame:
    done = run(line)
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout), index_col=0)


@pytest.fixture
def cells(tmp_path, monkeypatch) -> anndata.AnnData:
    monkeypatch.chdir(tmp_path)
    run("simulate cells --cells 200 --genes 600 --types 3 -o plain.h5ad")
    run("programs plain.h5ad --rank 3 -o plain.h5ad")
    return anndata.read_h5ad("plain.h5ad")


@pytest.mark.parametrize(("total", "base"), [(1e6, None), (1e4, 2)])
def test_logarithms_of_any_total_and_base_project_as_counts_do(cells, total, base) -> None:
    sc.pp.normalize_total(cells, target_sum=total)
    sc.pp.log1p(cells, base=base)
    cells.write_h5ad("logs.h5ad")
    scores = [table(f"project plain.h5ad {name}.h5ad") for name in ["plain", "logs"]]
    np.testing.assert_allclose(*scores, atol=0.01)


def test_antibodies_are_left_out_and_keep_their_place(cells) -> None:
    cells.var["feature_types"] = ["Antibody Capture"] * 10 + ["Gene Expression"] * 590
    cells.write_h5ad("cite.h5ad")
    cells[:, 10:].write_h5ad("genes.h5ad")
    assert table("qc cite.h5ad").equals(table("qc genes.h5ad"))
    assert "left out 10 Antibody" in run("programs cite.h5ad --rank 2 -o out.h5ad").stderr
    assert anndata.read_h5ad("out.h5ad").varm["qnmf_programs"].shape == (600, 2)


def test_symbols_beside_ensembl_ids_are_matched(cells) -> None:
    cells.var["feature_name"] = cells.var_names
    cells.var_names = [f"ENSG{gene:011}" for gene in range(600)]
    cells.write_h5ad("ids.h5ad")
    assert table("project plain.h5ad ids.h5ad").equals(table("project plain.h5ad plain.h5ad"))


def test_sections_on_top_of_each_other_are_told_apart(tmp_path, monkeypatch) -> None:
    monkeypatch.chdir(tmp_path)
    for seed in "12":
        run(f"simulate tissue --cells 100 --genes 20 --seed {seed} -o {seed}.h5ad")
        section = anndata.read_h5ad(f"{seed}.h5ad")
        section.obs["sample"] = "one mouse"
        section.write_h5ad(f"{seed}.h5ad")
    both = anndata.concat([anndata.read_h5ad(f"{it}.h5ad") for it in "12"], label="batch")
    both.write_h5ad("both.h5ad")
    for inputs in ["1.h5ad 2.h5ad", "both.h5ad"]:
        assert "2 samples" in run(f"spatial-genes {inputs}").stderr

    both.obs["batch"] = np.where(both.obsm["spatial"][:, 0] > both.obsm["spatial"].mean(), "a", "b")
    both.write_h5ad("fields.h5ad")
    assert "1 sample" in run("spatial-genes fields.h5ad").stderr


def test_a_vendors_table_is_not_overwritten(tmp_path, monkeypatch) -> None:
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cell_by_gene.csv").write_text("cell,a,b\n1,2,3\n2,4,1\n")
    (tmp_path / "cell_metadata.csv").write_text("EntityID,center_x,center_y\n1,0,0\n2,1,1\n")
    assert len(table("qc .")) == 2
    assert "would be lost" in run("qc . -o cell_metadata.csv").stderr
