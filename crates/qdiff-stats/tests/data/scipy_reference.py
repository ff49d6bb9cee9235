"""Writes small inputs with SciPy's statistics of them.

Run with NumPy and SciPy installed: python scipy_reference.py

- `markers_input.txt`: each cell's group, then a line of values for each gene.
- `markers.txt`: gene, group, and against the rest the p-value, its Benjamini-Hochberg adjustment,
  the area under the curve and the earth mover's distance.
- `hypergeometric.txt`: genes in the background, the set, the list and the overlap, and log p.
- `normal_tails.txt`: z, and the log of its two-sided p-value.
"""

# mypy: disable-error-code="import-untyped, import-not-found"

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import stats

SIZES = [1, 9, 40, 70]


def write(name: str, rows: Iterable[Iterable[object]]) -> None:
    """Writes rows of numbers beside this script."""
    lines = (" ".join(map(str, row)) + "\n" for row in rows)
    Path(__file__).with_name(name).write_text("".join(lines))


def simulate(groups: NDArray[np.int64]) -> NDArray[np.float64]:
    """Genes that are sparse, dense, tied, negative and separated, in values exact in 32 bits."""
    rng = np.random.default_rng(0)
    n = len(groups)
    genes = [
        rng.poisson(0.05, n),
        rng.poisson(0.3 + groups / 2),
        rng.poisson(1 + 4 * (groups == 1)) * rng.uniform(0.5, 2, n),
        rng.normal(groups == 2, 1),
        rng.normal(0, 1 + 2 * (groups == 3)) * (rng.random(n) < 0.6),
        -rng.poisson(2, n),
        groups + rng.random(n),
    ]
    return np.round(np.array(genes, dtype=np.float64) * 64) / 64 + 0.0


def markers(genes: NDArray[np.float64], groups: NDArray[np.int64]) -> Iterator[list[object]]:
    """Each group against the rest."""
    for group in range(len(SIZES)):
        inside, outside = genes[:, groups == group], genes[:, groups != group]
        test = stats.mannwhitneyu(
            inside, outside, use_continuity=False, method="asymptotic", axis=1
        )
        fdr = stats.false_discovery_control(test.pvalue)
        auc = test.statistic / (inside.shape[1] * outside.shape[1])
        for gene in range(len(genes)):
            distance = stats.wasserstein_distance(inside[gene], outside[gene])
            yield [gene, group, test.pvalue[gene], fdr[gene], auc[gene], distance]


def hypergeometric() -> Iterator[list[object]]:
    """Overlaps from the least possible to the greatest."""
    for total, marked, drawn in [(12, 9, 7), (500, 31, 50), (14000, 200, 100), (36000, 1500, 2000)]:
        least, most = max(0, marked + drawn - total), min(marked, drawn)
        mean = marked * drawn // total
        for hits in sorted({least, least + 1, mean, mean + 1, (mean + most) // 2, most}):
            log_p = stats.hypergeom.logsf(hits - 1, total, marked, drawn)
            yield [total, marked, drawn, hits, log_p]


def main() -> None:
    """Writes all four files."""
    groups = np.random.default_rng(1).permutation(np.repeat(np.arange(len(SIZES)), SIZES))
    genes = simulate(groups)
    write("markers_input.txt", [groups, *genes])
    write("markers.txt", markers(genes, groups))
    write("hypergeometric.txt", hypergeometric())
    scores = [0.0, 1e-9, 0.3, 0.9, 1.5, 2.5, 4, 6, 9, 13, 14.1, 14.2, 25, 38, 39, 100, 1000]
    write("normal_tails.txt", ([z, np.log(2) + stats.norm.logsf(z)] for z in scores))


if __name__ == "__main__":
    main()
