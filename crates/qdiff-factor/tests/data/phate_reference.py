"""Writes a small graph beside this file, with what the `phate` package makes of it.

Run with phate, NumPy and SciPy installed: python phate_reference.py

`phate.edges` has a line `cell cell weight` for each edge. `phate.txt` has the diffusion time that
the package chose, then a line for each cell: its two coordinates.
"""

# mypy: disable-error-code="import-untyped, import-not-found"

from pathlib import Path

import numpy as np
import phate
from numpy.typing import NDArray
from scipy.spatial import KDTree

HERE = Path(__file__).parent
CELLS = 180
NEIGHBORS = 8


def fork() -> NDArray[np.float64]:
    """The affinities, with 1 on the diagonal, of noisy points on three rays of unequal length."""
    rng = np.random.default_rng(0)
    rays = np.diag([1.0, 0.8, 0.6])[np.arange(CELLS) % 3]
    points = rays * rng.random((CELLS, 1)) + rng.normal(scale=0.04, size=(CELLS, 3))
    distances, nearest = KDTree(points).query(points, NEIGHBORS + 1)
    kernel = np.zeros((CELLS, CELLS))
    kernel[np.arange(CELLS)[:, None], nearest] = np.exp(-((distances / distances[:, -1:]) ** 2))
    return np.round((kernel + kernel.T) / 2, 3)


def main() -> None:
    affinities = fork()
    edges = np.argwhere(np.triu(affinities, 1))
    (HERE / "phate.edges").write_text("".join(f"{a} {b} {affinities[a, b]}\n" for a, b in edges))

    peer = phate.PHATE(knn_dist="precomputed_affinity", random_state=0, verbose=0)
    coordinates = peer.fit_transform(affinities)
    np.savetxt(HERE / "phate.txt", coordinates, fmt="%.5g", header=str(peer.optimal_t), comments="")


if __name__ == "__main__":
    main()
