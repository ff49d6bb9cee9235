"""Times scikit-learn's NMF on the counts of an h5ad, and prints one line of JSON.

Usage: python nmf.py INPUT.h5ad

Counts become ln(1 + 10,000 * count / cell total), as in qdiff. Only the fit is timed, its
NNDSVD start included. `loss` is the squared Frobenius norm of X - U P.
"""

import json
import sys
import time

import anndata
import numpy as np
import scanpy
from scipy import sparse
from sklearn.decomposition import NMF

RANK = 16


def main(path: str) -> None:
    data = anndata.read_h5ad(path)
    scanpy.pp.normalize_total(data, target_sum=1e4)
    scanpy.pp.log1p(data)
    x = sparse.csr_matrix(data.X, dtype=np.float32)

    model = NMF(RANK, init="nndsvd", random_state=0)
    wall, cpu = time.perf_counter(), time.process_time()
    usages = model.fit_transform(x)
    seconds, cpu_seconds = time.perf_counter() - wall, time.process_time() - cpu

    # The model's own figure is summed in single precision.
    u, p, x = usages.astype(np.float64), model.components_.astype(np.float64), x.astype(np.float64)
    loss = x.data @ x.data - 2 * np.sum((x @ p.T) * u) + np.sum((u.T @ u) * (p @ p.T))
    result = {"seconds": seconds, "cpu_seconds": cpu_seconds, "loss": loss}
    print(json.dumps(result | {"iterations": model.n_iter_}))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
