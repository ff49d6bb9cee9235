"""Writes what statsmodels, SciPy and PyDESeq2 give, for the tests of replicates.

binomial.txt  blocks, dispersion, log fold, deviances with and without it, 8 sizes, 8 counts
student.txt   t and p unpaired, t and p paired, 5 values of the group, 5 of the reference
deseq.txt     a gene a line: planted log2 fold, PyDESeq2's log2 fold and adjusted p, 4 + 4 sums
"""

from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats
from scipy import stats

HERE = Path(__file__).parent
RANDOM = np.random.default_rng(0)
IN_GROUP = np.repeat([1.0, 0.0], 4)


def binomial(blocks: int, dispersion: float, mean: float) -> list[float]:
    sizes = RANDOM.integers(1, 30, 8)
    counts = RANDOM.poisson(mean * sizes * (1 + IN_GROUP) * RANDOM.gamma(2, 0.5, 8))
    rates = np.eye(blocks)[np.arange(8) % blocks]
    family = sm.families.NegativeBinomial(alpha=dispersion)
    full, null = (
        sm.GLM(counts, design, family, offset=np.log(sizes)).fit(tol=1e-13, maxiter=5000)
        for design in (np.c_[IN_GROUP, rates], rates)
    )
    return [blocks, dispersion, full.params[0], full.deviance, null.deviance, *sizes, *counts]


def student(shift: int) -> list[float]:
    reference = RANDOM.integers(0, 20, 5)
    group = reference + RANDOM.integers(0, 30, 5) + shift
    unpaired = stats.ttest_ind(group, reference, equal_var=False)
    return [*unpaired, *stats.ttest_rel(group, reference), *group, *reference]


def deseq(genes: int) -> np.ndarray:
    planted = RANDOM.choice([-1, 0, 1], genes, p=[0.1, 0.8, 0.1])
    means = np.outer(RANDOM.uniform(0.3, 2, 8), RANDOM.lognormal(4, 1.5, genes))
    shapes = RANDOM.lognormal(3, 0.6, genes)
    rates = RANDOM.gamma(shapes, means * 2.0 ** np.outer(IN_GROUP, planted) / shapes)
    counts = pd.DataFrame(RANDOM.poisson(rates)).rename(index=str, columns=str)
    samples = pd.DataFrame({"group": list("aaaabbbb")}, counts.index)
    fit = DeseqDataSet(counts=counts, metadata=samples, design="~group", n_cpus=1, quiet=True)
    fit.deseq2()
    tests = DeseqStats(fit, contrast=["group", "a", "b"], n_cpus=1, quiet=True)
    tests.summary()
    results = tests.results_df[["log2FoldChange", "padj"]].fillna({"log2FoldChange": 0, "padj": 1})
    return np.column_stack([planted, results.round(3), counts.T])


if __name__ == "__main__":
    fits = [binomial(b, d, m) for b in (1, 4) for d in (0.01, 1) for m in (0.3, 500)]
    np.savetxt(HERE / "binomial.txt", fits, "%.11g")
    np.savetxt(HERE / "student.txt", [student(shift) for shift in (-20, 0, 500)], "%.11g")
    np.savetxt(HERE / "deseq.txt", deseq(600), "%.11g")
