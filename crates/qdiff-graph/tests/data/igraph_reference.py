"""Writes the graphs beside this file, each with what igraph finds in it.

Run with igraph, leidenalg, NumPy and SciPy installed: python igraph_reference.py

`NAME.edges` has a line `cell cell weight` for each edge. `NAME.igraph` has a line for each
setting: objective, resolution, iterations (-1: until stable), the mean quality over the seeds,
then the quality and the labels of the last partition.
"""

# mypy: disable-error-code="import-untyped, import-not-found"

import random
from pathlib import Path
from statistics import fmean

import igraph
import leidenalg
import numpy as np
from scipy.spatial import KDTree

HERE = Path(__file__).parent
SEEDS = 200


def neighbor_graph(n_cells: int, n_hubs: int) -> igraph.Graph:
    """Links overlapping clusters of points to their 8 nearest, and to each of the hubs."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(6, 5))[rng.integers(6, size=n_cells)] * 1.5
    points += rng.normal(size=points.shape)
    _, nearest = KDTree(points).query(points, 9)
    edges = [
        (cell, int(other))
        for cell, row in enumerate(np.asarray(nearest))
        for other in [*row, *range(n_hubs)]
    ]
    graph = igraph.Graph(edges).simplify()
    graph.es["weight"] = rng.integers(1, 10, size=graph.ecount()).tolist()
    return graph


def quality(graph: igraph.Graph, objective: str, resolution: float, labels: list[int]) -> float:
    """Scores a partition with the peers' own code."""
    if objective == "modularity":
        return float(graph.modularity(labels, "weight", resolution))
    partition = leidenalg.CPMVertexPartition(
        graph, labels, weights="weight", resolution_parameter=resolution
    )
    # leidenalg counts each pair of cells in both directions.
    return float(partition.quality()) / 2


def outcome(graph: igraph.Graph, objective: str, resolution: float, iterations: int) -> str:
    """Runs one setting under every seed, and describes it in a line."""
    qualities = []
    for seed in range(SEEDS):
        random.seed(seed)
        labels = graph.community_leiden(
            objective, "weight", resolution, n_iterations=iterations
        ).membership
        qualities.append(quality(graph, objective, resolution, labels))
    fields = [objective, resolution, iterations, fmean(qualities), qualities[-1], *labels]
    return " ".join(map(str, fields)) + "\n"


def write(name: str, graph: igraph.Graph) -> None:
    """Writes the two files of one graph."""
    edges = (f"{edge.source} {edge.target} {edge['weight']}\n" for edge in graph.es)
    (HERE / f"{name}.edges").write_text("".join(edges))
    settings = [("modularity", 0.5), ("modularity", 1.0), ("modularity", 2.0), ("cpm", 0.125)]
    lines = (outcome(graph, *setting, iterations) for setting in settings for iterations in (2, -1))
    (HERE / f"{name}.igraph").write_text("".join(lines))


def main() -> None:
    """Writes Zachary's karate club, a neighbour graph, and one with hubs."""
    karate = igraph.Graph.Famous("Zachary")
    karate.es["weight"] = 1
    write("karate", karate)
    write("neighbors", neighbor_graph(500, n_hubs=0))
    write("hubs", neighbor_graph(300, n_hubs=4))


if __name__ == "__main__":
    main()
