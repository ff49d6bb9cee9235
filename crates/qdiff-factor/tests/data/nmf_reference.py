"""Writes nmf_reference.txt: a small matrix, and what scikit-learn and SciPy make of it.

Each line is a name, a number of rows, and the values row by row.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls
from sklearn.decomposition import NMF
from sklearn.linear_model import Ridge

CELLS, GENES, RANK, SAMPLES = 50, 30, 4, 6


def line(name: str, values: NDArray[np.float64]) -> str:
    return " ".join([name, str(len(values)), *(f"{value:.7g}" for value in values.ravel())])


def main() -> None:
    random = np.random.default_rng(0)
    rates = random.gamma(0.5, 2, (CELLS + SAMPLES, RANK)) @ random.gamma(0.3, 2, (RANK, GENES))
    values = np.log1p(random.poisson(rates)).round(2)
    cells, samples = values[:CELLS], values[CELLS:]
    assert values.any(axis=1).all()

    model = NMF(RANK, init="nndsvd", tol=1e-10, max_iter=10_000, random_state=0).fit(cells)
    programs = model.components_ / np.linalg.norm(model.components_, axis=1, keepdims=True)
    coordinates = (cells @ random.normal(size=(GENES, 2)) + random.normal(size=(CELLS, 2))).round(2)
    ridge = Ridge(alpha=cells.var(axis=0).sum()).fit(cells, coordinates)

    results = {
        "cells": cells,
        "samples": samples,
        "loss": np.array([model.reconstruction_err_**2]),
        "programs": programs,
        "usages": np.array([nnls(programs.T, sample)[0] for sample in samples]),
        "coordinates": coordinates,
        "mapped": ridge.predict(samples),
    }
    text = "".join(line(name, result) + "\n" for name, result in results.items())
    Path(__file__).with_suffix(".txt").write_text(text)


if __name__ == "__main__":
    main()
