"""scanpy's usual route to clusters, with Harmony between the components and the neighbours.

IN.h5ad BATCH OUT.csv SEEDS   writes cell, then a column of clusters for each seed
"""

import sys

import harmonypy
import scanpy as sc


def cluster(cells: sc.AnnData, batch: str, seed: int) -> None:
    sc.pp.pca(cells, random_state=seed)
    fit = harmonypy.run_harmony(
        cells.obsm["X_pca"], cells.obs, batch, random_state=seed, verbose=False
    )
    cells.obsm["X_harmony"] = fit.Z_corr
    sc.pp.neighbors(cells, use_rep="X_harmony", random_state=seed)
    sc.tl.leiden(cells, flavor="igraph", n_iterations=2, random_state=seed, key_added=f"seed{seed}")


def main(source: str, batch: str, target: str, seeds: str) -> None:
    cells = sc.read_h5ad(source)
    sc.pp.normalize_total(cells, target_sum=1e4)
    sc.pp.log1p(cells)
    sc.pp.highly_variable_genes(cells, n_top_genes=2000, batch_key=batch)
    for seed in range(int(seeds)):
        cluster(cells, batch, seed)
    cells.obs[[f"seed{seed}" for seed in range(int(seeds))]].to_csv(target)
    print("{}")


if __name__ == "__main__":
    main(*sys.argv[1:])
