"""Runs a command RUNS times, and prints its shortest time and its peak memory."""

import json
import resource
import subprocess
import sys
import time


def main(runs: str, *command: str) -> None:
    times = []
    for _ in range(int(runs)):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit
    print(json.dumps({"seconds": min(times), "bytes": peak}))


if __name__ == "__main__":
    main(*sys.argv[1:])
