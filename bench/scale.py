#!/usr/bin/env python3
"""Measures the whole summary of very large jobs, from digests: the memory that a further
collective takes, 10,000 ranks of 2,000 collectives, and 100,000 ranks in DP x TP x PP. Each job is
a small simulated or public one, widened to more replicas. Exits with 1 if Stepscope misses a
target, the culprit or its gain."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from driver import build_tool, parser_of, verdict
from long_traces import repeated_trace
from measure import ROOT, Cost, medians
from ranks import with_culprit
from replay import mended, true_step_ns

sys.path.insert(0, str(ROOT / "tests"))

import jobgen

MOST_BYTES_EACH, MOST_GROWTH, MOST_GAIN_MISS = 24, 13, 0.05
MOST_PEAK_MB = {10_000: 1_000, 100_000: 4_000}


def data_parallel(collectives: int) -> jobgen.Job:
    """Each layer's gradients are reduced under the backward pass, in five steps."""
    return with_culprit(
        jobgen.Job(
            jobgen.Layout(dp=40),
            layers=collectives // 5,
            layer_ns=500_000,
            gradient_axis="world",
            recording=jobgen.Recording(steps=5),
        )
    )


def three_axes() -> jobgen.Job:
    """A rank has about 500 operations. Nothing says what the groups are for, or which collectives
    are the same ones."""
    return with_culprit(
        jobgen.Job(
            jobgen.Layout(dp=5, tp=4, pp=4),
            layers=2,
            microbatches=7,
            world_all_reduce=True,
            recording=jobgen.Recording(seq=False, descriptions="undefined"),
        )
    )


def widened(
    options: argparse.Namespace, name: str, source: Path | jobgen.Job, rank_count: int
) -> Path:
    """A folder of digests, from a job or from one rank's trace."""
    folder = Path(options.cache, "scale", f"{name}-{rank_count}")
    if folder.exists():
        return folder
    print(f"Making {folder}", file=sys.stderr)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        traces, digests, wide = (Path(scratch, part) for part in ("traces", "digests", "wide"))
        if isinstance(source, Path):
            traces, shape = source, (1, 1, rank_count, -1)
        else:
            with ProcessPoolExecutor(1) as apart:  # its memory would count towards Stepscope's
                apart.submit(jobgen.generate, source, traces).result()
            layout = source.layout
            slow = layout.coordinates[source.fault.rank or 0]["dp"]
            shape = (layout.tp, layout.dp, rank_count // layout.world, slow)
        subprocess.check_output([options.stepscope, "ingest", traces, "-o", digests])
        wide.mkdir()
        tool = build_tool(options.stepscope, "widen", options.cache)
        subprocess.run([tool, wide, *map(str, shape), *digests.glob("*.digest")], check=True)
        shutil.move(wide, folder)
    return folder


def table(options: argparse.Namespace, folder: Path, name: str) -> list[dict[str, Any]]:
    command = [options.stepscope, folder, "--table", name, "--format", "json"]
    return list(json.loads(subprocess.check_output(command))["tables"][name])


def costs_of(options: argparse.Namespace, *folders: Path) -> list[Cost]:
    costs = medians(options.runs, {each.name: [options.stepscope, each] for each in folders})
    for name, cost in costs.items():
        print(f"{name:20}{cost.cpu_s:8.2f} CPU s{cost.wall_s:8.2f} s{cost.peak_mb:7.0f} MB")
    return list(costs.values())


def check_culprit(options: argparse.Namespace, job: jobgen.Job, folder: Path, ranks: int) -> int:
    """Against the simulation, with its fault and without."""
    layout = job.layout
    place = layout.coordinates[job.fault.rank or 0]
    planted = place["tp"] + layout.tp * place["dp"] + ranks // layout.pp * place["pp"]
    true_ns = true_step_ns(job) - true_step_ns(mended(job))
    found = [row for row in table(options, folder, "findings") if row["id"] == "slow_rank"]
    is_right = [row["subject"] for row in found] == [f"rank {planted}"]
    miss = found[0]["cost_ns"] / true_ns - 1 if is_right else float("nan")
    return verdict(f"the culprit and its gain ({miss:+.1%})", abs(miss) <= MOST_GAIN_MISS)


def bench_further(options: argparse.Namespace) -> int:
    """Jobs of 1,000 ranks, with 2,000 collectives and with twice as many."""
    pairs: dict[str, list[Path | jobgen.Job]] = {
        "simulated": [data_parallel(2_000), data_parallel(4_000)],
        "public": [repeated_trace(options.cache, copies) for copies in (1, 2)],
    }
    status = 0
    for name, sources in pairs.items():
        folders = [widened(options, f"{name}{i}", each, 1_000) for i, each in enumerate(sources)]
        few, many = costs_of(options, *folders)
        calls = [sum(row["calls"] for row in table(options, f, "collectives")) for f in folders]
        each_bytes = 1e6 * (many.peak_mb - few.peak_mb) / (calls[1] - calls[0])
        status |= verdict(
            f"{MOST_BYTES_EACH} bytes for a further collective ({each_bytes:.1f})",
            each_bytes <= MOST_BYTES_EACH,
        )
    return status


def bench_dp(options: argparse.Namespace) -> int:
    job, ranks = data_parallel(2_000), 10_000
    simulated = widened(options, "simulated0", job, ranks)
    public = widened(options, "public0", repeated_trace(options.cache, 1), ranks)
    peak_mb = max(cost.peak_mb for cost in costs_of(options, simulated, public))
    is_met = peak_mb <= MOST_PEAK_MB[ranks]
    return verdict(f"{MOST_PEAK_MB[ranks]:,} MB", is_met) | check_culprit(
        options, job, simulated, ranks
    )


def bench_three_axes(options: argparse.Namespace) -> int:
    job, ranks = three_axes(), 100_000
    folders = [widened(options, "dp-tp-pp", job, count) for count in (ranks // 10, ranks)]
    few, many = costs_of(options, *folders)
    growth = many.cpu_s / few.cpu_s
    return (
        verdict(f"{MOST_PEAK_MB[ranks]:,} MB", many.peak_mb <= MOST_PEAK_MB[ranks])
        | verdict(f"{MOST_GROWTH} times the CPU time ({growth:.1f})", growth <= MOST_GROWTH)
        | check_culprit(options, job, folders[1], ranks)
    )


PARTS: dict[str, Callable[[argparse.Namespace], int]] = {
    "further": bench_further,
    "dp": bench_dp,
    "dp-tp-pp": bench_three_axes,
}


def main() -> int:
    parser = parser_of(__doc__, runs=3, keeps="the digests")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    options = parser.parse_args()
    return max(PARTS[part](options) for part in options.only)


if __name__ == "__main__":
    sys.exit(main())
