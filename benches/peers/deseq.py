"""PyDESeq2 with its defaults, on the sums that `qdiff markers --within --sums` writes.

SUMS.csv   prints the adjusted p-value of group 1 against 0 for each level and gene, and the time
"""

import json
import sys
import time

import pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats


def adjusted_p_values(sums: pd.DataFrame) -> pd.Series:
    samples = sums[["replicate", "group"]]
    counts = sums.drop(columns=["replicate", "group", "level", "cells"])
    formula = "~group" if samples["replicate"].is_unique else "~replicate + group"
    fit = DeseqDataSet(counts=counts, metadata=samples, design=formula, n_cpus=1, quiet=True)
    fit.deseq2()
    tests = DeseqStats(fit, contrast=["group", "1", "0"], n_cpus=1, quiet=True)
    tests.summary()
    return tests.results_df["padj"].fillna(1.0)


def main(path: str) -> None:
    sums = pd.read_csv(path, dtype={"replicate": str, "group": str}).rename(index=str)
    start = time.perf_counter()
    rates = {
        f"{level} {gene}": rate
        for level, part in sums.groupby("level")
        for gene, rate in adjusted_p_values(part).items()
    }
    print(json.dumps({**rates, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
