"""Times two iterations of igraph's Leiden on a file of (u32, u32, f32) edges, over SEEDS seeds."""

import json
import random
import sys
import time

import igraph
import numpy as np


def main(path: str, seeds: str) -> None:
    edges = np.fromfile(path, dtype=[("ends", "<u4", 2), ("weight", "<f4")])
    graph = igraph.Graph(edges=edges["ends"].tolist())
    weights = edges["weight"].tolist()
    times, modularities = [], []
    for seed in range(int(seeds)):
        random.seed(seed)
        start = time.perf_counter()
        found = graph.community_leiden("modularity", weights=weights, n_iterations=2)
        times.append(time.perf_counter() - start)
        modularities.append(graph.modularity(found.membership, weights=weights))
    print(json.dumps({"seconds": np.mean(times), "modularity": np.mean(modularities)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
