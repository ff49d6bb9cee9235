"""scanpy's usual route from counts to clusters: 2,000 genes, 50 components, 15 neighbours.

table IN.h5ad OUT.csv   writes cell,cluster
seeds N IN.h5ad...      adds obs/leiden_SEED and obsp/connectivities_SEED to each file
"""

import sys

import scanpy as sc


def cluster(cells: sc.AnnData, seed: int) -> sc.AnnData:
    sc.pp.normalize_total(cells, target_sum=1e4)
    sc.pp.log1p(cells)
    sc.pp.highly_variable_genes(cells, n_top_genes=2000)
    sc.pp.pca(cells, random_state=seed)
    sc.pp.neighbors(cells, random_state=seed)
    sc.tl.leiden(cells, flavor="igraph", n_iterations=2, random_state=seed)
    return cells


def table(source: str, target: str) -> None:
    cluster(sc.read_h5ad(source), seed=0).obs["leiden"].to_csv(target)


def seeds(count: str, *paths: str) -> None:
    for path in paths:
        cells = sc.read_h5ad(path)
        for seed in range(int(count)):
            result = cluster(cells.copy(), seed)
            cells.obs[f"leiden_{seed}"] = result.obs["leiden"]
            cells.obsp[f"connectivities_{seed}"] = result.obsp["connectivities"]
        cells.write_h5ad(path)
    print("{}")


if __name__ == "__main__":
    (table if sys.argv[1] == "table" else seeds)(*sys.argv[2:])
