"""Writes pairs of labellings, with scikit-learn's adjusted Rand index of each.

Run with NumPy and scikit-learn installed: python sklearn_reference.py

Each line of `sklearn.txt` holds the index, its bootstrap mean and standard deviation, and the two
labellings with one character for each item.
"""

# mypy: disable-error-code="import-untyped, import-not-found"

from pathlib import Path
from string import ascii_letters

import numpy as np
from sklearn.metrics import adjusted_rand_score

REPLICATES = 4000


def case(n_items: int, n_first: int, n_second: int, noise: float) -> str:
    """Labels items twice, the second time at random for a share `noise` of them."""
    rng = np.random.default_rng(n_items)
    first = rng.choice(n_first, n_items, p=rng.dirichlet(np.full(n_first, 3.0)))
    is_noise = rng.random(n_items) < noise
    second = np.where(is_noise, rng.integers(n_second, size=n_items), first % n_second)

    draws = rng.integers(n_items, size=(REPLICATES, n_items))
    replicates = [adjusted_rand_score(first[draw], second[draw]) for draw in draws]
    figures = [adjusted_rand_score(first, second), np.mean(replicates), np.std(replicates, ddof=1)]
    labellings = ["".join(ascii_letters[label] for label in labels) for labels in (first, second)]
    return " ".join([*map(str, figures), *labellings]) + "\n"


def main() -> None:
    """Writes tables from nearly empty to well filled, which are redrawn by different methods."""
    cases = [
        case(20, 3, 3, noise=0.3),
        case(150, 40, 30, noise=0.2),
        case(400, 8, 5, noise=1.0),
        case(600, 2, 2, noise=0.05),
        case(2000, 9, 7, noise=0.4),
    ]
    Path(__file__).with_name("sklearn.txt").write_text("".join(cases))


if __name__ == "__main__":
    main()
