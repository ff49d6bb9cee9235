"""Runs the example of docs/studies.md as it is written, on six simulated 10x folders."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

pytestmark = pytest.mark.filterwarnings("ignore")

GUIDE = Path(__file__).parents[4] / "docs/studies.md"
GENES = [f"G{gene}" for gene in range(1199)] + ["MT-CO1"]
SIZES = [150, 100, 60]
RESPONDING = GENES[:20]


def write_sample(folder: Path, profiles: np.ndarray, is_treated: bool, random) -> None:
    """Three types, of which the second responds, and five dying cells."""
    means = profiles * random.lognormal(0, 0.1, len(GENES))
    means[1, : len(RESPONDING)] *= 3 if is_treated else 1
    counts = random.poisson(np.repeat(means, SIZES, axis=0))
    counts[:5, -1] = 2000
    folder.mkdir(parents=True)
    io.mmwrite(folder / "matrix.mtx", sparse.coo_matrix(counts.T))
    (folder / "features.tsv").write_text("".join(f"id{it}\t{it}\n" for it in GENES))
    (folder / "barcodes.tsv").write_text("".join(f"{it}-1\n" for it in range(sum(SIZES))))


def test_the_guide_goes_from_folders_to_genes_and_into_scanpy(tmp_path, monkeypatch) -> None:
    random = np.random.default_rng(0)
    profiles = random.lognormal(-1, 1, len(GENES)) * random.lognormal(0, 0.7, (3, len(GENES)))
    profiles[:, : len(RESPONDING)] = 1
    for name in "abcdef":
        folder = tmp_path / name / "outs/filtered_feature_bc_matrix"
        write_sample(folder, profiles, name in "def", random)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(os.environ["QDIFF"]).parent), prepend=os.pathsep)
    names: dict = {}
    blocks = re.findall(r"(?:`([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", GUIDE.read_text(), re.DOTALL)
    for file, language, text in blocks:
        if language == "csv":
            Path(file).write_text(text)
        elif language == "sh":
            subprocess.run(["sh", "-ec", text], check=True)
        else:
            exec(text, names)

    cells, genes = names["cells"], names["genes"]
    sizes = {"T": 6 * 145, "B": 6 * 100, "monocyte": 6 * 60}
    assert cells.obs["cell_type"].value_counts().to_dict() == sizes
    assert cells.obs["donor"].nunique() == 6 and np.isfinite(cells.obsm["X_umap"]).all()
    is_planted = genes["gene"].isin(RESPONDING) & (genes["level"] == "B")
    assert is_planted.sum() >= 18 and (~is_planted).sum() <= 4
    assert len(pd.read_csv("results/clusters.csv")) == 6 * sum(SIZES)
