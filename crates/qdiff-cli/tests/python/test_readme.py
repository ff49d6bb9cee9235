"""Runs the commands of the README and of the guide to shards, as they are written."""

import os
import re
import subprocess
from pathlib import Path

import anndata
from scipy import io

ROOT = Path(__file__).parents[4]
QDIFF = os.environ["QDIFF"]


def commands(page: str) -> list[str]:
    """The lines that call qdiff. `cargo run` stands for the build that is under test."""
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    lines = "".join(blocks).replace("cargo run --release --", "qdiff").splitlines()
    return [line for line in lines if line.startswith("qdiff ")]


def test_the_documented_commands_run(tmp_path, monkeypatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(QDIFF).parent), prepend=os.pathsep)
    for kind, file in [("cells", "source.h5ad"), ("tissue", "tissue.h5ad")]:
        size = ["--cells", "400", "--genes", "300"]
        subprocess.run([QDIFF, "simulate", kind, *size, "-o", file], check=True)
    cells, folder = anndata.read_h5ad("source.h5ad"), Path("filtered_feature_bc_matrix")
    folder.mkdir()
    io.mmwrite(folder / "matrix.mtx", cells.X.T)
    (folder / "features.tsv").write_text("\n".join(cells.var_names))
    (folder / "barcodes.tsv").write_text("\n".join(cells.obs_names))

    for line in commands("README.md") + commands("docs/sharding.md"):
        subprocess.run(line, shell=True, check=True)
    assert "Survival" in Path("qdiff-demo/report.html").read_text()
    assert "Markers" in Path("results/report.html").read_text()
    assert "qdiff_cluster" in anndata.read_h5ad("graph.h5ad").obs
