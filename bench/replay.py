#!/usr/bin/env python3
"""Measures replay. `accuracy` predicts simulated jobs without their fault, and compares that with
the same jobs simulated without it. `speed` times a scenario as the job grows. Either exits with 1
if Stepscope misses its target."""

import argparse
import gzip
import json
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from driver import build_tool, parser_of
from measure import ROOT, measure

sys.path.insert(0, str(ROOT / "tests"))

import jobgen

MOST_MISS = 0.03
MOST_MEDIAN_ERROR = 0.013
LEAST_SHARE_WITHIN = 0.95
MOST_SCENARIO_S = 1.0

# The timed job: pairs of ranks reduce after each kernel, and all ranks at the end of a step.
PAIRS, STEPS = 32, 10
OPERATION_COUNTS = (250_000, 1_000_000)


def true_step_ns(job: jobgen.Job) -> float:
    """The pace of the simulation itself, over the steps that all ranks record."""
    ranks, steps = jobgen.simulate(job), job.shared_steps
    before, after = (
        max(rank[index].kernels[-1].end for rank in ranks) for index in (steps[0] - 1, steps[-1])
    )
    return (after - before) / len(steps)


@dataclass(frozen=True)
class Trial:
    replay_error: float | None
    withheld: str | None
    miss: float | None  # of the prediction; None if there is none for the planted fault


def mended(job: jobgen.Job) -> jobgen.Job:
    """As the advice would leave it. A heavy stage's work goes to the others."""
    if job.fault.kind != "stage_imbalance":
        return replace(job, fault=jobgen.Fault())
    extra = (max(job.fault.extra_compute.values()) + job.last_stage_extra) / job.layout.pp
    everywhere = product(range(job.layout.world), range(job.recording.total_steps))
    fault = jobgen.Fault(extra_compute=dict.fromkeys(everywhere, extra))
    return replace(job, fault=fault, last_stage_extra=0)


def try_job(job: jobgen.Job, folder: Path, binary: Path) -> Trial:
    if not (folder / "truth.json").exists():
        jobgen.generate(job, folder)
    output = subprocess.check_output([binary, "what-if", folder, "--format", "json"])
    rows = json.loads(output)["tables"]["what_if"]
    fixed = [row["step_ns"] for row in rows if row["finding"] == job.fault.kind and row["step_ns"]]
    healthy_ns = true_step_ns(mended(job))
    miss = min(fixed) / healthy_ns - 1 if fixed else None
    return Trial(rows[0]["replay_error"], rows[0]["withheld"], miss)


def print_misses(name: str, trials: list[Trial]) -> float:
    """Returns the share of the predictions that are within the target."""
    misses = [abs(trial.miss) for trial in trials if trial.miss is not None]
    within = sum(miss <= MOST_MISS for miss in misses)
    withheld = sum(trial.withheld is not None for trial in trials)
    figures = f"{statistics.median(misses):9.2%}{max(misses):9.2%}" if misses else ""
    print(f"{name:18}{len(trials):6}{withheld:10}{len(misses):11}{within:11}{figures}")
    return within / len(misses) if misses else 0


def accuracy(args: argparse.Namespace) -> bool:
    by_kind: dict[str, list[Trial]] = {kind: [] for kind in jobgen.KINDS}
    for seed in range(args.first_seed, args.first_seed + args.count):
        kind = jobgen.KINDS[seed % len(jobgen.KINDS)]
        job = jobgen.draw(seed, args.max_ranks, kind)
        with tempfile.TemporaryDirectory() as scratch:
            kept = args.cache / f"replay-{seed}-{args.max_ranks}"
            trial = try_job(job, kept if args.keep else Path(scratch), args.stepscope)
        by_kind[kind].append(trial)
        if trial.miss is not None and abs(trial.miss) > MOST_MISS:
            print(f"seed {seed} ({kind}, {job.layout}): off by {trial.miss:+.1%}", flush=True)
        elif trial.miss is None and not job.recording.missing:
            print(f"seed {seed} ({kind}, {job.layout}): {trial.withheld or 'no such finding'}")

    print(f"\n{'':18}  jobs  withheld  predicted  within 3%   median    worst")
    for kind, trials in by_kind.items():
        print_misses(kind, trials)
    everything = [trial for trials in by_kind.values() for trial in trials]
    share = print_misses("all", everything)
    errors = [trial.replay_error for trial in everything if trial.replay_error is not None]
    print(f"replay error: median {statistics.median(errors):.3%}, worst {max(errors):.2%}")
    return share >= LEAST_SHARE_WITHIN and statistics.median(errors) < MOST_MEDIAN_ERROR


def span(category: str, name: str, stream: int, start_us: int, end_us: int, args: str = "") -> str:
    return (
        f'{{"ph":"X","cat":"{category}","name":"{name}","pid":0,"tid":{stream},'
        f'"ts":{start_us},"dur":{end_us - start_us},"args":{{"stream":{stream}{args}}}}}'
    )


def timed_events(rank: int, layers: int) -> Iterator[str]:
    def reduction(group: int, stream: int, start_us: int, end_us: int) -> str:
        args = f',"Process Group Name":"{group}"'
        return span("kernel", "nccl_AllReduce", stream, start_us, end_us, args)

    shared = random.Random(rank // 2)
    step_us = 250 * layers
    for step in range(STEPS):
        now_us = start_us = 1_000_000 + step * step_us
        yield span("user_annotation", f"ProfilerStep#{step}", 1, start_us, start_us + step_us)
        for _ in range(layers):
            lengths_us = shared.randrange(150, 200), shared.randrange(150, 200)
            end_us = now_us + max(lengths_us) + 40
            yield span("kernel", "gemm", 7, now_us, now_us + lengths_us[rank % 2])
            yield reduction(1 + rank // 2, 20, now_us + lengths_us[rank % 2], end_us)
            now_us = end_us
        yield reduction(0, 24, now_us, start_us + step_us)


def make_timed_job(folder: Path, operation_count: int) -> None:
    if (folder / "done").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    for rank in range(2 * PAIRS):
        first = rank - rank % 2
        groups = [
            {"pg_name": "0", "pg_desc": "default_pg", "ranks": list(range(2 * PAIRS))},
            {"pg_name": str(1 + rank // 2), "pg_desc": "mesh_tp", "ranks": [first, first + 1]},
        ]
        info = json.dumps({"rank": rank, "world_size": 2 * PAIRS, "pg_config": groups})
        events = ",\n".join(timed_events(rank, -(-operation_count // (PAIRS * STEPS))))
        text = f'{{"distributedInfo":{info},"traceEvents":[\n{events}]}}'
        (folder / f"rank{rank}.json.gz").write_bytes(gzip.compress(text.encode(), 1))
    (folder / "done").touch()


def speed(args: argparse.Namespace) -> bool:
    timer = build_tool(args.stepscope, "scenarios", args.cache)
    print("matched operations  fixing a rank  balancing  whole command  peak memory")
    for count in OPERATION_COUNTS:
        folder = args.cache / f"replay-{count}"
        make_timed_job(folder, count)
        replayed, fix_s, balance_s = map(float, subprocess.check_output([timer, folder]).split())
        whole = measure([args.stepscope, "what-if", folder])
        print(
            f"{replayed:18,.0f}{fix_s:13.2f} s{balance_s:9.2f} s"
            f"{whole.cpu_s:13.2f} s{whole.peak_mb:10.0f} MB"
        )
    return replayed >= count and max(fix_s, balance_s) < MOST_SCENARIO_S


def main() -> int:
    parser = parser_of(__doc__, keeps="the timed jobs")
    parser.add_argument("subject", choices=["accuracy", "speed"])
    parser.add_argument("--keep", action="store_true", help="keep the jobs in the cache")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("-n", "--count", type=int, default=240, help="how many jobs")
    parser.add_argument("--max-ranks", type=int, default=64, help="the largest job")
    args = parser.parse_args()
    return 0 if (accuracy if args.subject == "accuracy" else speed)(args) else 1


if __name__ == "__main__":
    sys.exit(main())
