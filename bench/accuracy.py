#!/usr/bin/env python3
"""Scores `stepscope stragglers` on simulated jobs whose faults, clocks and layouts are known."""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from driver import parser_of
from measure import ROOT

sys.path.insert(0, str(ROOT / "tests"))

import jobgen  # noqa: E402

BLAME = {"slow_rank", "stage_imbalance", "uneven_data", "random_pauses", "slow_link", "input_bound"}
CLOCK_TOLERANCE_NS = 20_000
TIGHT_BOUND_NS = 30_000
SWEEP_SIZES = (0.02, 0.03, 0.05, 0.075, 0.1)
DETECTABLE = 0.9  # the share of jobs in which a fault of some size has to be named

Row = dict[str, Any]
Tables = dict[str, list[Row]]


@dataclass(frozen=True)
class Case:
    seed: int
    max_ranks: int
    kind: str | None = None
    size: float | None = None
    rough: bool = False

    def options(self) -> list[str]:
        """What makes `python -m jobgen` write this job."""
        chosen = ["--fault", self.kind, "--size", str(self.size)] if self.kind else []
        chosen += ["--rough"] if self.rough else []
        return ["--seed", str(self.seed), "--max-ranks", str(self.max_ranks), *chosen]

    def job(self) -> jobgen.Job:
        return jobgen.draw(self.seed, self.max_ranks, self.kind, self.size, rough=self.rough)


@dataclass
class Score:
    """For each measure, how many answers were right, wrong and unknown."""

    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    misses: dict[str, str] = field(default_factory=dict)  # the first of each measure
    clock_errors_ns: dict[str, list[int]] = field(default_factory=dict)
    job: str = ""

    def add(self, measure: str, outcome: str, miss: str | None) -> None:
        self.counts[measure, outcome] += 1
        if miss and outcome != "right":
            self.misses.setdefault(measure, miss)

    def compare(self, measure: str, subject: str, got: object, want: object, must: bool) -> None:
        """No answer is a miss only where there `must` be one."""
        outcome = "right" if got == want else "unknown" if got is None else "wrong"
        excused = got is None and not must
        self.add(measure, outcome, None if excused else f"{subject}: {got}, not {want}")


def verdict(finding: Row) -> str:
    """The part of a finding, or of the planted fault, that has to agree."""
    if finding["id"] == "slow_rank":
        return f"slow_rank {finding['rank']} {finding['cause']}"
    if finding["id"] == "stage_imbalance":
        return f"stage_imbalance {finding['stage']}"
    return str(finding["id"])


def score_blame(score: Score, truth: Row, tables: Tables) -> None:
    fault = truth["fault"]
    got = sorted(verdict(row) for row in tables["findings"] if row["id"] in BLAME)
    want = [] if fault["id"] == "none" else [verdict(fault)]
    kind = f"slow_{fault['cause']}" if fault["cause"] else fault["id"]
    outcome = "right" if got == want else "wrong" if got else "unknown"
    score.add(f"blame: {kind}", outcome, f"{got}, not {want} of {fault['size']:.0%}")
    if want:
        score.add("blame: any fault", outcome, None)


def score_clocks(score: Score, truth: Row, tables: Tables) -> None:
    rows = {row["rank"]: row for row in tables["ranks"]}
    lowest, *others = truth["ranks"]
    for rank in others:
        row, tie = rows.get(rank["rank"], {}), rank["clock_tie"]
        got, bound = row.get("clock_offset_ns"), row.get("clock_error_ns")
        time_ns = rank["first_step_ns"] + (row.get("clock_time_ns") or 0)
        want = rank["clock_offset_ns"] - lowest["clock_offset_ns"]
        want += round((rank["clock_drift"] - lowest["clock_drift"]) * time_ns)
        measure = f"clock within 20 us: tied by {tie or 'nothing'}"
        miss = f"rank {rank['rank']}: {got} +- {bound}, not {want}"
        required = miss if tie == "collective" else None
        if got is None:
            score.add(measure, "unknown", required)
            continue
        error = abs(got - want)
        score.clock_errors_ns.setdefault(tie or "nothing", []).append(error)
        score.add(measure, "right" if error <= CLOCK_TOLERANCE_NS else "wrong", required)
        inside = "unknown" if bound is None else "right" if error <= bound else "wrong"
        score.add("clock within its own bound", inside, miss)
        if tie == "collective" and bound is not None:
            score.add(
                "clock's bound under 30 us", "right" if bound < TIGHT_BOUND_NS else "wrong", miss
            )


def score_steps(score: Score, truth: Row, tables: Tables) -> None:
    aligned = {step: index for index, step in enumerate(truth["shared_steps"])}
    got: dict[int, list[int | None]] = {}
    for row in sorted(tables["steps"], key=lambda row: row["local_step"]):
        got.setdefault(row["rank"], []).append(row["step"])
    for rank in truth["ranks"]:
        number, want = rank["rank"], [aligned.get(step) for step in rank["steps"]]
        if got.get(number) != want:
            score.add("aligned steps", "wrong", f"rank {number}: {got.get(number)}, not {want}")
            return
    score.add("aligned steps", "right", None)


def score_layout(score: Score, truth: Row, tables: Tables) -> None:
    declared = truth["descriptions"] != "undefined"
    basis = "declared" if declared else "inferred"
    if truth["dialect"] in ("graphs", "2.0", "kernels"):
        declared, basis = False, "recovered"
    axes = {row["name"]: row["axis"] for row in tables["groups"]}
    for group in truth["groups"]:
        if group["axis"] != "world" and basis != "recovered":
            name = group["name"]
            score.compare(
                f"axes: {basis}", f"group {name}", axes.get(name), group["axis"], declared
            )
    rows = {row["rank"]: row for row in tables["ranks"]}
    for rank in truth["ranks"]:
        for axis, want in rank["coordinates"].items():
            got = rows.get(rank["rank"], {}).get(axis)
            if truth["layout"][axis] > 1 or got:
                subject = f"{axis} of rank {rank['rank']}"
                score.compare(f"coordinates: {basis}", subject, got, want, declared)


def score_replay(score: Score, truth: Row, what_if: list[Row]) -> None:
    """With all its ranks, a job should get predictions."""
    if not truth["missing_ranks"]:
        withheld = what_if[0]["withheld"] if what_if else "no replay"
        score.add("replay predicts", "unknown" if withheld else "right", withheld)


def score_tables(truth: Row, tables: Tables) -> Score:
    score = Score()
    for part in (score_blame, score_clocks, score_steps, score_layout):
        part(score, truth, tables)
    return score


def generator_version() -> str:
    """Keeps a cache from serving the jobs of an older generator."""
    sources = sorted(Path(jobgen.__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]


def run_case(case: Case, binary: Path, cache: Path | None) -> Score:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if cache:
            folder = cache / generator_version() / "".join(case.options())
        if not (folder / "truth.json").exists():
            jobgen.generate(case.job(), folder)
        truth = json.loads((folder / "truth.json").read_text())
        tables = [f"--table={name}" for name in ("ranks", "steps", "groups", "what_if")]
        command = [str(binary), "stragglers", str(folder), "--format", "json", *tables]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        answer = json.loads(done.stdout)["tables"]
        score = score_tables(truth, answer)
        score_replay(score, truth, answer["what_if"])
        score.add("runs", "right", None)
    else:
        score = Score()
        message = done.stderr.strip().partition("\n")[0]
        score.add("runs", "wrong", f"status {done.returncode}: {message}")
    score.job = f"{jobgen.Layout(**truth['layout'])} {truth['descriptions']} {truth['dialect']}"
    return score


def run_cases(cases: list[Case], args: argparse.Namespace) -> Iterator[tuple[Case, Score]]:
    with ProcessPoolExecutor(args.jobs) as pool:
        run = partial(run_case, binary=args.stepscope, cache=args.cache)
        yield from zip(cases, pool.map(run, cases), strict=True)


def report(seeds: range, args: argparse.Namespace) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    errors_ns: dict[str, list[int]] = {}
    cases = [Case(seed, args.max_ranks, rough=args.rough) for seed in seeds]
    for case, score in run_cases(cases, args):
        counts += score.counts
        for tie, errors in score.clock_errors_ns.items():
            errors_ns.setdefault(tie, []).extend(errors)
        if score.misses:
            misses = "; ".join(f"{measure}: {miss}" for measure, miss in score.misses.items())
            command = (
                f"PYTHONPATH=tests python3 -m jobgen job{case.seed} {' '.join(case.options())}"
            )
            print(f"seed {case.seed} ({score.job}): {misses} | {command}", flush=True)

    print(f"\n{'':40}{'right':>8}{'wrong':>8}{'unknown':>8}{'share':>9}")
    for measure in sorted({measure for measure, _ in counts}):
        right, wrong, unknown = (counts[measure, key] for key in ("right", "wrong", "unknown"))
        print(f"{measure:40}{right:8}{wrong:8}{unknown:8}{right / (right + wrong + unknown):9.1%}")
    for tie, errors in sorted(errors_ns.items()):
        median, worst = sorted(errors)[len(errors) // 2] / 1000, max(errors) / 1000
        print(f"clock error, tied by {tie}: median {median:.1f} us, worst {worst:.1f} us")


def sweep(seeds: range, args: argparse.Namespace) -> None:
    """A size is detectable if it and every larger one are named in nine jobs of ten."""
    print(f"{'':18}{''.join(f'{size:8.1%}' for size in SWEEP_SIZES)}  smallest detectable")
    for kind in jobgen.KINDS:
        cases = [Case(seed, args.max_ranks, kind, size) for size in SWEEP_SIZES for seed in seeds]
        named: Counter[float | None] = Counter()
        for case, score in run_cases(cases, args):
            named[case.size] += score.counts["blame: any fault", "right"]
        shares = [named[size] / len(seeds) for size in SWEEP_SIZES]
        found = [size for i, size in enumerate(SWEEP_SIZES) if min(shares[i:]) >= DETECTABLE]
        smallest = f"{found[0]:.1%}" if found else f"over {SWEEP_SIZES[-1]:.0%}"
        print(f"{kind:18}{''.join(f'{share:8.0%}' for share in shares)}  {smallest}", flush=True)


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("-n", "--count", type=int, help="seeds (240; in a sweep, 20)")
    parser.add_argument("--max-ranks", type=int, help="the largest job (512; in a sweep, 32)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many run at once")
    parser.add_argument("--cache", type=Path, help="keep the generated jobs here, and reuse them")
    parser.add_argument("--rough", action="store_true", help="other dialects, few steps and drift")
    parser.add_argument("--sweep", action="store_true", help="find the smallest detectable faults")
    args = parser.parse_args()
    if not args.stepscope.is_file():
        parser.error(f"{args.stepscope} does not exist")
    args.max_ranks = args.max_ranks or (32 if args.sweep else 512)
    seeds = range(args.first_seed, args.first_seed + (args.count or (20 if args.sweep else 240)))
    (sweep if args.sweep else report)(seeds, args)


if __name__ == "__main__":
    main()
