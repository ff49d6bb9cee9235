"""PyDESeq2 with its defaults, on the sums that `qdiff markers --sums` writes.

SUMS.csv paired|unpaired   prints each gene's adjusted p-value for group 1 against 0, and the time
"""

import json
import sys
import time

import pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats


def main(path: str, design: str) -> None:
    sums = pd.read_csv(path, dtype={"replicate": str, "group": str}).rename(index=str)
    samples = sums[["replicate", "group"]]
    counts = sums.drop(columns=["replicate", "group", "cells"])
    start = time.perf_counter()
    formula = "~replicate + group" if design == "paired" else "~group"
    fit = DeseqDataSet(counts=counts, metadata=samples, design=formula, n_cpus=1, quiet=True)
    fit.deseq2()
    tests = DeseqStats(fit, contrast=["group", "1", "0"], n_cpus=1, quiet=True)
    tests.summary()
    rates = tests.results_df["padj"].fillna(1.0).to_dict()
    print(json.dumps({**rates, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
