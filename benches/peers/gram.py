"""Times OpenBLAS's ssyrk, on all cores, for the dense Gram matrix of the cells in an h5ad."""

import json
import sys
import timeit

import anndata
import numpy as np
from scipy.linalg.blas import ssyrk


def main(path: str) -> None:
    cells = np.log1p(anndata.read_h5ad(path).X.toarray(), dtype=np.float32)
    gram = np.ones((len(cells), len(cells)), dtype=np.float32, order="F")
    # The transpose is in Fortran order, so nothing is copied or allocated while the clock runs.
    times = timeit.repeat(
        lambda: ssyrk(1.0, cells.T, c=gram, trans=1, overwrite_c=1), number=1, repeat=3
    )
    print(json.dumps({"seconds": min(times)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
