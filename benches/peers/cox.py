"""Time lifelines' Cox model on the file that `cox.R` describes, and print one line of JSON."""

import json
import sys
import time

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter


def main(path: str, rows: str, runs: str) -> None:
    table = pd.DataFrame(np.fromfile(path, "<f8").reshape(-1, int(rows)).T).add_prefix("x")
    bare, whole = [], []
    for _ in range(int(runs)):
        start = time.perf_counter()
        fit = CoxPHFitter().fit(table, duration_col="x0", event_col="x1")
        bare.append(time.perf_counter() - start)
        # The others find the concordance as they fit; lifelines waits until it is asked.
        _ = fit.concordance_index_
        whole.append(time.perf_counter() - start)
    times = {"seconds": min(whole), "bare_seconds": min(bare)}
    print(json.dumps({**times, "log_likelihood": fit.log_likelihood_}))


if __name__ == "__main__":
    main(*sys.argv[1:])
