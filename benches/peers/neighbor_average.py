"""The simple way to domains: 20 components, averaged over 30 neighbours in space, and k-means.

IN.h5ad DOMAINS SEEDS OUT.csv   writes each cell's name, and its domain at each seed
"""

import sys

import anndata
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA


def main(source: str, domains: str, seeds: str, target: str) -> None:
    cells = anndata.read_h5ad(source)
    counts = sparse.csr_array(cells.X).toarray().astype(np.float32)
    totals = counts.sum(axis=1, keepdims=True)
    logged = np.log1p(counts * (np.median(totals) / np.maximum(totals, 1)))
    components = PCA(20, random_state=0).fit_transform(logged)
    places = np.asarray(cells.obsm["spatial"])
    averages = components[KDTree(places).query(places, 30)[1]].mean(axis=1)
    found = {
        seed: KMeans(int(domains), n_init=10, random_state=seed).fit_predict(averages)
        for seed in range(int(seeds))
    }
    pd.DataFrame(found, index=cells.obs_names).to_csv(target)
    print("{}")


if __name__ == "__main__":
    main(*sys.argv[1:])
