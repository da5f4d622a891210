#!/usr/bin/env python3
"""Times the whole summary of PyTorch traces beside `igzip -t`, which only inflates them: one of
271 MB, with HolisticTraceAnalysis too; each large public one; one of 10 GB; long ones with
stacks and shapes; and 8 ranks on one thread and on two. Ratios are medians of paired runs,
with default flags. Exits with 1 if Stepscope misses a target."""

import argparse
import gzip
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from driver import parser_of, verdict
from long_traces import PROFILES, repeated_trace, several_ranks, trace_of_frames
from measure import Command, Cost, measure, median_ratio, python_with, take_turns, typical

COPIES, HUGE_COPIES, RANKS = 5, 185, 8
MOST_TIMES_IGZIP, MOST_PEAK_MB = 2.6, 64
LEAST_PUBLIC_MB, MOST_PUBLIC_SLOWDOWN = 10, 1.5
MOST_HUGE_SLOWDOWN, MOST_HUGE_PEAK_MB = 1.2, 1_500
LEAST_SPEEDUP, MOST_TWO_THREADS_TIMES_CPU = 1.85, 1.05
WITH_STACKS, STACKS_COPIES = ("resnet-mi300", "vllm-tp8-b200"), 16
MOST_STACKS_TIMES_IGZIP, MOST_STACKS_PEAK_MB = 3.5, 128
FRAMES, MOST_FRAME_BYTES = 3_000_000, 32

HTA_RELEASE = "HolisticTraceAnalysis==0.5.0"
# The nearest that it has to the summary.
HTA_SUMMARY = """
import sys
from hta.trace_analysis import TraceAnalysis

analysis = TraceAnalysis(trace_dir=sys.argv[1])
analysis.get_temporal_breakdown(visualize=False)
analysis.get_comm_comp_overlap(visualize=False)
analysis.get_gpu_kernel_breakdown(visualize=False)
"""


@dataclass(frozen=True)
class Timing:
    size_mb: float  # of the JSON
    ours: list[Cost]  # in each round
    igzip: list[Cost]

    @property
    def cost(self) -> Cost:
        return typical(self.ours)

    @property
    def times_igzip(self) -> float:
        return median_ratio(self.ours, self.igzip).cpu_s

    @property
    def mb_per_s(self) -> float:
        return self.size_mb / self.cost.cpu_s


def inflated_mb(trace: Path) -> float:
    with gzip.open(trace) as file:
        return file.seek(0, os.SEEK_END) / 1e6


def time_traces(
    options: argparse.Namespace, sizes_mb: dict[Path, float], runs: int
) -> list[Timing]:
    """All take turns, so that their rates can be compared."""
    commands: dict[str, Command] = {}
    for trace in sizes_mb:
        commands[f"igzip {trace}"] = ["igzip", "-t", trace]
        commands[str(trace)] = [options.stepscope, trace]
    costs = take_turns(runs, commands)
    return [Timing(mb, costs[str(path)], costs[f"igzip {path}"]) for path, mb in sizes_mb.items()]


def show(name: str, timing: Timing, reference: Timing) -> float:
    """Returns how many times slower it reads than the reference."""
    slowdown = median_ratio(timing.ours, reference.ours).cpu_s * reference.size_mb / timing.size_mb
    print(
        f"{name:26}{timing.size_mb:8.0f}{timing.cost.cpu_s:8.3f}{timing.times_igzip:9.2f}"
        f"{timing.mb_per_s:7.0f}{slowdown:10.2f}{timing.cost.peak_mb:9.0f}",
        flush=True,
    )
    return slowdown


def bench_public(options: argparse.Namespace, trace: Path) -> int:
    sizes_mb = {path: inflated_mb(path) for path in [trace, *sorted(PROFILES.glob("*/*.json.gz"))]}
    large = {path: mb for path, mb in sizes_mb.items() if mb > LEAST_PUBLIC_MB}
    main_timing, *others = time_traces(options, large, options.runs)
    print(f"{'':26}{'MB':>8}{'CPU s':>8}{'x igzip':>9}{'MB/s':>7}{'slowdown':>10}{'peak MB':>9}")
    show("benchmark", main_timing, main_timing)
    names = [path.parent.name for path in list(large)[1:]]
    slowest = max(show(name, each, main_timing) for name, each in zip(names, others, strict=True))
    is_met = main_timing.times_igzip <= MOST_TIMES_IGZIP
    is_met &= main_timing.cost.peak_mb <= MOST_PEAK_MB
    return verdict(f"{MOST_TIMES_IGZIP} times igzip and {MOST_PEAK_MB} MB", is_met) | verdict(
        f"public traces within {MOST_PUBLIC_SLOWDOWN} times", slowest <= MOST_PUBLIC_SLOWDOWN
    )


def bench_huge(options: argparse.Namespace, trace: Path) -> int:
    huge = repeated_trace(options.cache, HUGE_COPIES)
    reference, timing = time_traces(options, {path: inflated_mb(path) for path in (trace, huge)}, 3)
    slowdown = show("huge", timing, reference)
    return verdict(
        f"10 GB within {MOST_HUGE_SLOWDOWN} times and {MOST_HUGE_PEAK_MB:,} MB",
        slowdown <= MOST_HUGE_SLOWDOWN and timing.cost.peak_mb < MOST_HUGE_PEAK_MB,
    )


def bench_stacks(options: argparse.Namespace, trace: Path) -> int:
    traces = [trace, *(repeated_trace(options.cache, STACKS_COPIES, name) for name in WITH_STACKS)]
    sizes_mb = {path: inflated_mb(path) for path in traces}
    reference, *timings = time_traces(options, sizes_mb, options.runs)
    for name, timing in zip(WITH_STACKS, timings, strict=True):
        show(f"{name} x{STACKS_COPIES}", timing, reference)
    few, many = (
        measure([options.stepscope, trace_of_frames(options.cache, n * FRAMES)]) for n in (1, 2)
    )
    frame_bytes = 1e6 * (many.peak_mb - few.peak_mb) / FRAMES
    print(f"A Python frame takes {frame_bytes:.1f} bytes")
    is_met = max(timing.times_igzip for timing in timings) <= MOST_STACKS_TIMES_IGZIP
    is_met &= max(timing.cost.peak_mb for timing in timings) <= MOST_STACKS_PEAK_MB
    target = f"stacks and shapes in {MOST_STACKS_TIMES_IGZIP} times igzip, {MOST_STACKS_PEAK_MB} MB"
    return verdict(target, is_met) | verdict(
        f"{MOST_FRAME_BYTES} bytes a frame", frame_bytes <= MOST_FRAME_BYTES
    )


def show_second_thread(options: argparse.Namespace, name: str, path: Path) -> Cost:
    """Returns the cost with two threads over that with one."""
    commands: dict[str, Command] = {n: [options.stepscope, path, "--threads", n] for n in "12"}
    one, two = take_turns(options.runs, commands).values()
    ratio = median_ratio(two, one)
    print(
        f"{name}: {typical(one).wall_s:.3f} s on one thread, {typical(two).wall_s:.3f} s on two, "
        f"which is {1 / ratio.wall_s:.2f} times as fast, for {ratio.cpu_s:.2f} times the CPU time "
        f"and {typical(two).peak_mb:.0f} MB"
    )
    return ratio


def bench_threads(options: argparse.Namespace, trace: Path) -> int:
    alone = show_second_thread(options, "One trace", trace)
    job = show_second_thread(options, f"{RANKS} ranks", several_ranks(options.cache, COPIES, RANKS))
    return verdict(
        f"a second thread within {MOST_TWO_THREADS_TIMES_CPU} times the CPU time",
        max(alone.cpu_s, job.cpu_s) <= MOST_TWO_THREADS_TIMES_CPU,
    ) | verdict(f"{LEAST_SPEEDUP} times on two threads", 1 / job.wall_s >= LEAST_SPEEDUP)


def bench_hta(options: argparse.Namespace, trace: Path) -> int:
    python = python_with(options.cache / "hta", "hta", HTA_RELEASE)
    theirs = measure([python, "-c", HTA_SUMMARY, trace.parent])
    [timing] = time_traces(options, {trace: inflated_mb(trace)}, options.runs)
    print(
        f"HolisticTraceAnalysis: {theirs.cpu_s:.1f} CPU s, {theirs.cpu_s / timing.cost.cpu_s:.0f} "
        f"times Stepscope's, and {theirs.peak_mb:,.0f} MB"
    )
    return 0


PARTS = {
    "public": bench_public,
    "huge": bench_huge,
    "stacks": bench_stacks,
    "threads": bench_threads,
    "hta": bench_hta,
}


def main() -> int:
    parser = parser_of(__doc__, runs=15, keeps="the traces and the peer")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    options = parser.parse_args()
    trace = repeated_trace(options.cache, COPIES)
    return max(PARTS[part](options, trace) for part in options.only)


if __name__ == "__main__":
    sys.exit(main())
