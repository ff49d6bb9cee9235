"""Runs the Snakemake workflow, and kills one of its shards."""

import os
import subprocess
import sys
from pathlib import Path

SNAKEFILE = Path(__file__).parents[4] / "docs/workflow/Snakefile"

# Logs each call. The first try at the second shard dies with a broken output in place.
WRAPPER = """#!/bin/sh
echo "$*" >> calls
case "$*" in *"--shard 2/3"*)
    if [ ! -e killed ]; then
        for output; do :; done
        touch killed
        echo half > "$output"
        kill -KILL $$
    fi
esac
exec "$QDIFF" "$@"
"""


def test_the_workflow_resumes_after_a_killed_shard(tmp_path) -> None:
    def run(*command: str) -> subprocess.CompletedProcess:
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    qdiff = os.environ["QDIFF"]
    run(qdiff, "simulate", "cells", "--cells", "1100", "--genes", "1000", "-o", "my cells.h5ad")
    (tmp_path / "wrapper").write_text(WRAPPER)
    (tmp_path / "wrapper").chmod(0o755)
    workflow = [sys.executable, "-m", "snakemake", "-s", str(SNAKEFILE), "--cores", "2", "-k"]
    workflow += ["--config", "input=my cells.h5ad", "output=g.csv", "shards=3", "qdiff=./wrapper"]

    assert run(*workflow).returncode != 0 and not (tmp_path / "g.csv").exists()
    (tmp_path / "calls").unlink()
    resumed = run(*workflow)
    assert resumed.returncode == 0, resumed.stderr

    shard, merge = (tmp_path / "calls").read_text().splitlines()
    assert "--shard 2/3" in shard and merge.startswith("merge")
    whole = run(qdiff, "graph", "my cells.h5ad", "--method", "paper").stdout
    assert (tmp_path / "g.csv").read_text() == whole
