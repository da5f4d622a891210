#!/usr/bin/env python3
"""Times `roofline` on public traces with shapes, beside TraceLens if its Python is named, and else
beside the shared reference script. Exits with 1 if Stepscope misses a target."""

import sys
import tempfile
from pathlib import Path

from driver import parser_of, verdict
from long_traces import PROFILES, SHARED
from measure import Command, compare

TRACES = ("qwen-h100", "resnet-mi300", "vllm-tp8-b200")
LEAST_RATIO, MOST_PEAK_MB = 50, 40


def peer(python: Path | None, trace: Path, folder: str) -> Command:
    if not python:
        return [sys.executable, SHARED / "tools/reference_operators.py", trace]
    report: list[str | Path] = [python, "-m", "TraceLens.Reporting.generate_perf_report_pytorch"]
    return [*report, "--profile_json_path", trace, "--output_csvs_dir", folder]


def main() -> int:
    parser = parser_of(__doc__, runs=3)
    parser.add_argument("--tracelens", type=Path, help="a Python that has AMD's TraceLens")
    options = parser.parse_args()
    print(f"{'':16}{'CPU s':>8}{'peak MB':>9}{'peer s':>8}{'peer MB':>9}{'ratio':>7}")
    is_met = True
    for name in TRACES:
        [trace] = (PROFILES / name).glob("*.json.gz")
        with tempfile.TemporaryDirectory() as folder:
            commands = {
                "ours": [options.stepscope, "roofline", trace],
                "peer": peer(options.tracelens, trace, folder),
            }
            ours, theirs = compare(options.runs, commands).values()
        ratio = theirs.cpu_s / ours.cpu_s
        print(
            f"{name:16}{ours.cpu_s:8.3f}{ours.peak_mb:9.0f}"
            f"{theirs.cpu_s:8.2f}{theirs.peak_mb:9.0f}{ratio:7.0f}"
        )
        is_met &= ratio >= LEAST_RATIO and ours.peak_mb < MOST_PEAK_MB
    return verdict(f"{LEAST_RATIO} times less CPU time, and {MOST_PEAK_MB} MB", is_met)


if __name__ == "__main__":
    sys.exit(main())
