#!/usr/bin/env python3
"""Measures how the whole summary grows with the ranks of a simulated job that has one slow rank:
from 128 to 1,280, and at 10,000 from traces and from digests. Exits with 1 if Stepscope misses a
target or the culprit."""

import argparse
import gc
import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from driver import parser_of
from measure import ROOT, Cost, measure, medians

sys.path.insert(0, str(ROOT / "tests"))

import jobgen

FEW, MANY, MOST = 128, 1_280, 10_000
MOST_GROWTH = 13
MOST_PEAK_MB = {MANY: 200, MOST: 2_000}
MOST_DIGESTS_S = 10


def data_parallel(rank_count: int) -> jobgen.Job:
    """One group, which every trace lists in full. Its collectives are numbered."""
    return jobgen.Job(jobgen.Layout(dp=rank_count), layers=29, gradient_axis="world")


def three_axes(rank_count: int) -> jobgen.Job:
    """Nothing says what the groups are for, or which collectives are the same ones."""
    return jobgen.Job(
        jobgen.Layout(dp=rank_count // 16, tp=4, pp=4),
        layers=2,
        microbatches=6,
        world_all_reduce=True,
        recording=jobgen.Recording(seq=False, descriptions="undefined"),
    )


# Each gives a rank about 3,000 events.
SHAPES: dict[str, Callable[[int], jobgen.Job]] = {"dp": data_parallel, "dp-tp-pp": three_axes}


def with_culprit(job: jobgen.Job) -> jobgen.Job:
    """Noisy, with hosts' clocks up to 100 ms apart, and one rank that computes 30% longer."""
    rng = random.Random(job.layers)
    hosts = range(job.recording.host(job.layout.world - 1) + 1)
    offsets_ns = {host: rng.randint(-50_000_000, 50_000_000) for host in hosts}
    noisy = replace(
        job,
        kernel_noise=0.01,
        step_noise=0.005,
        gpu_spread=0.005,
        end_jitter_ns=4_000,
        load_share=0.003,
        recording=replace(job.recording, host_offsets_ns=offsets_ns),
    )
    return jobgen.plant(noisy, "slow_compute", 0.3, rng)


def write_job(shape: str, rank_count: int, folder: Path) -> None:
    gc.disable()  # it would walk millions of kernels again and again
    jobgen.generate(with_culprit(SHAPES[shape](rank_count)), folder)


def job_folder(cache: Path, shape: str, rank_count: int) -> Path:
    folder = cache / "ranks" / f"{shape}-{rank_count}"
    if not (folder / "truth.json").exists():
        print(f"Making {folder}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        with ProcessPoolExecutor(1) as apart:  # its memory would count towards Stepscope's
            apart.submit(write_job, shape, rank_count, folder).result()
    return folder


def blames_culprit(binary: Path, path: Path, job: Path) -> bool:
    """Whether the planted rank, and no other, is called slow."""
    output = subprocess.check_output([binary, path, "--table", "findings", "--format", "json"])
    findings = json.loads(output)["tables"]["findings"]
    planted = json.loads((job / "truth.json").read_text())["fault"]["rank"]
    return [row["subject"] for row in findings if row["id"] == "slow_rank"] == [f"rank {planted}"]


@dataclass(frozen=True)
class Row:
    work: str
    cost: Cost
    is_right: bool
    target: str = ""
    is_met: bool = True


def measure_growth(options: argparse.Namespace, shape: str) -> Iterator[Row]:
    binary = options.stepscope
    few, many = (job_folder(options.cache, shape, count) for count in (FEW, MANY))
    costs = medians(options.runs, {"few": [binary, few], "many": [binary, many]})
    growth = costs["many"].cpu_s / costs["few"].cpu_s
    yield Row(f"{shape}, {FEW:,} ranks", costs["few"], blames_culprit(binary, few, few))
    yield Row(
        f"{shape}, {MANY:,} ranks",
        costs["many"],
        blames_culprit(binary, many, many),
        f"{growth:.1f} times the CPU time, of {MOST_GROWTH}; {MOST_PEAK_MB[MANY]} MB",
        growth <= MOST_GROWTH and costs["many"].peak_mb < MOST_PEAK_MB[MANY],
    )


def measure_largest(options: argparse.Namespace, shape: str) -> Iterator[Row]:
    binary, most_mb = options.stepscope, MOST_PEAK_MB[MOST]
    job = job_folder(options.cache, shape, MOST)
    cost = measure([binary, job])
    is_right = blames_culprit(binary, job, job)
    yield Row(f"{shape}, {MOST:,} ranks", cost, is_right, f"{most_mb:,} MB", cost.peak_mb < most_mb)

    with tempfile.TemporaryDirectory(dir=options.cache) as scratch:
        digests = Path(scratch, "digests")
        measure([binary, "ingest", job, "-o", digests])
        cost = measure([binary, digests])
        yield Row(
            "  from digests",
            cost,
            blames_culprit(binary, digests, job),
            f"{cost.wall_s:.1f} s on the clock, of {MOST_DIGESTS_S}; {most_mb:,} MB",
            cost.wall_s <= MOST_DIGESTS_S and cost.peak_mb < most_mb,
        )


def measure_all(options: argparse.Namespace) -> Iterator[Row]:
    for shape in [options.shape] if options.shape else SHAPES:
        yield from measure_growth(options, shape)
        if not options.quick:
            yield from measure_largest(options, shape)


def main() -> int:
    parser = parser_of(__doc__, runs=3, keeps="the jobs")
    parser.add_argument("--shape", choices=SHAPES, help="only this one")
    parser.add_argument("--quick", action="store_true", help=f"leave out {MOST:,} ranks")
    options = parser.parse_args()

    print(f"{'':24}{'CPU s':>8}{'peak MB':>9}  {'culprit':9}target")
    all_met = True
    for row in measure_all(options):
        all_met &= row.is_right and row.is_met
        verdict = row.target and f"{row.target}: {'met' if row.is_met else 'MISSED'}"
        print(
            f"{row.work:24}{row.cost.cpu_s:8.2f}{row.cost.peak_mb:9.0f}  "
            f"{'right' if row.is_right else 'WRONG':9}{verdict}".rstrip(),
            flush=True,
        )
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
