"""Time PyMaxflow on a flow network, and print one line of JSON.

The file's first line holds the numbers of nodes and edges. A line for each node follows, with its
capacities from the source and to the sink, then a line for each edge, with its two nodes and its
capacities forward and back. `--mesh NODES` first writes such a file: a two-label cut of normal
noise on the Delaunay triangulation of random points.
"""

import argparse
import importlib
import json
import sys
import time
from pathlib import Path

import numpy as np
from scipy.spatial import Delaunay

HERE = Path(__file__).resolve().parent


def write_mesh(path: Path, nodes: int, smoothing: float) -> None:
    random = np.random.default_rng(0)
    points = random.random((nodes, 2))
    # Numbering the points strip by strip keeps neighbours near in memory, as pixels are.
    points = points[np.lexsort((points[:, 0], np.floor(points[:, 1] * nodes**0.5 / 4)))]
    triangles = Delaunay(points).simplices
    sides = np.vstack([triangles[:, :2], triangles[:, 1:], triangles[:, ::2]])
    edges = np.unique(np.sort(sides), axis=0)
    scores = np.round(1000 * random.standard_normal(nodes))
    capacities = np.full(edges.shape, round(1000 * smoothing))
    with path.open("w") as file:
        print(nodes, len(edges), file=file)
        np.savetxt(file, np.maximum(np.column_stack([scores, -scores]), 0), fmt="%d")
        np.savetxt(file, np.hstack([edges, capacities]), fmt="%d")


def measure(path: Path, repeats: int) -> dict[str, object]:
    # This script has the name of the package, and would be imported in its place.
    sys.path = [entry for entry in sys.path if Path(entry).resolve() != HERE]
    maxflow = importlib.import_module("maxflow")
    with path.open() as file:
        nodes = int(file.readline().split()[0])
    terminals = np.loadtxt(path, skiprows=1, max_rows=nodes, ndmin=2)
    edges = np.loadtxt(path, skiprows=1 + nodes, ndmin=2)
    tails, heads = edges[:, :2].astype(np.int32).T
    build_seconds, solve_seconds = [], []
    for _ in range(repeats):
        start = time.process_time()
        graph = maxflow.Graph[float](nodes, len(edges))
        graph.add_grid_tedges(graph.add_nodes(nodes), terminals[:, 0], terminals[:, 1])
        graph.add_edges(tails, heads, edges[:, 2], edges[:, 3])
        built = time.process_time()
        flow = graph.maxflow()
        solve_seconds.append(time.process_time() - built)
        build_seconds.append(built - start)
    return {
        "peer": f"PyMaxflow {maxflow.__version__}",
        "nodes": nodes,
        "edges": len(edges),
        "flow": flow,
        "build_cpu_seconds": min(build_seconds),
        "solve_cpu_seconds": min(solve_seconds),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", type=Path)
    parser.add_argument("--repeats", type=int, default=5, help="the fastest is reported")
    parser.add_argument("--mesh", type=int, metavar="NODES", help="write the file first")
    parser.add_argument("--smoothing", type=float, default=0.3, help="edge capacity over noise")
    arguments = parser.parse_args()
    if arguments.mesh:
        write_mesh(arguments.network, arguments.mesh, arguments.smoothing)
    print(json.dumps(measure(arguments.network, arguments.repeats)))


if __name__ == "__main__":
    main()
