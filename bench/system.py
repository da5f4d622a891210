#!/usr/bin/env python3
"""Times `stepscope system` on 10 million system samples beside pandas, which makes only the table
of utilisation. Exits with 1 if Stepscope misses its target."""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from driver import parser_of, verdict
from measure import best_of, measure, python_with

SAMPLES = 10_000_000
MOST_CPU_S = 10
MOST_PEAK_MB = 500

START_S = 1_700_000_040
ROUNDS_A_FILE = 120
MOST_STEPS = 6000
# Nodes, cores and GPUs. Few gauges make long series and many files; many make wide snapshots.
SHAPES = {"large": (4, 96, 8), "small": (1, 4, 1)}

PANDAS_RELEASE = "pandas==3.1.2"
PANDAS_SUMMARY = """
import pathlib, sys
import pandas

files = sorted(pathlib.Path(sys.argv[1], "system").rglob("*.json"))
columns = ["NodeId", "Type", "Dimension", "Value"]
samples = pandas.concat(
    pandas.read_json(path, lines=True, convert_dates=False)[columns] for path in files
)
print(samples.groupby(columns[:3])["Value"].describe(percentiles=[0.5, 0.95, 0.99]))
"""


def gauges(cores: int, gpus: int) -> Iterator[tuple[str, str, str]]:
    for gpu in range(gpus):
        yield "gpu", f"gpu{gpu}", "GPUUtilization"
        yield "gpu", f"gpu{gpu}", "GPUMemoryUtilization"
    for core in range(cores):
        yield "cpu", f"cpu{core}", "CPUUtilization"
        yield "cpu", f"cpu{core}", "I/OWaitPercentage"
    yield "i/o", "IOPS", ""
    yield "network", "ReceiveBytesPerSecond", "Algorithm"
    yield "memory", "MemoryUsedPercent", ""


def write_minute(folder: Path, node: str, minute_s: int, starts: list[str]) -> None:
    rng = random.Random(f"{node} {minute_s}")
    with (folder / f"{minute_s}.{node}.json").open("w") as file:
        for turn in range(ROUNDS_A_FILE):
            end = (
                f',"NodeId":"{node}","Timestamp":{minute_s + turn / 2 + rng.random() / 99:.6f}}}\n'
            )
            file.writelines(f"{start}{100 * rng.random():.2f}{end}" for start in starts)


def write_steps(folder: Path, node: str, seconds: int) -> None:
    """A step a second, of which every tenth hundred evaluates."""
    base = {"start_time_since_epoch_in_micros": START_S * 10**6}
    with (folder / f"{(START_S + seconds) * 10**6}_40-{node}_pythontimeline.json").open(
        "w"
    ) as file:
        file.write("[" + json.dumps({"name": "process_name", "ph": "M", "pid": 0, "args": base}))
        for step in range(30, min(seconds - 30, MOST_STEPS)):
            name = "Step:ModeKeys." + ("EVAL" if step // 100 % 10 == 9 else "TRAIN")
            event = {"name": name, "ph": "X", "pid": 1, "ts": step * 10**6, "dur": 900_000}
            file.write(",\n" + json.dumps(event | {"args": {"step_num": str(step)}}))
        file.write("\n]")


def make_output(folder: Path, nodes: int, cores: int, gpus: int) -> None:
    print(f"Making {folder}", file=sys.stderr)
    partial = folder.with_suffix(".partial")
    samples, events = partial / "system/incremental", partial / "framework/pevents"
    samples.mkdir(parents=True, exist_ok=True)
    events.mkdir(parents=True, exist_ok=True)
    starts = [
        f'{{"Type":"{kind}","Name":"{name}","Dimension":"{dimension}","Value":'
        for kind, name, dimension in gauges(cores, gpus)
    ]
    minutes = -(-SAMPLES // (nodes * ROUNDS_A_FILE * len(starts)))
    for node in (f"algo-{number}" for number in range(1, nodes + 1)):
        for minute in range(minutes):
            write_minute(samples, node, START_S + 60 * minute, starts)
        write_steps(events, node, 60 * minutes)
    partial.rename(folder)


def main() -> int:
    parser = parser_of(__doc__, runs=3, keeps="the files and the peer")
    parser.add_argument("--shape", choices=SHAPES, default="large", help="of the cluster")
    parser.add_argument("--no-pandas", action="store_true", help="leave out the slow peer")
    options = parser.parse_args()

    folder = options.cache / f"system-{options.shape}"
    if not folder.exists():
        make_output(folder, *SHAPES[options.shape])
    costs = {"stepscope": best_of(options.runs, [options.stepscope, "system", folder])}
    if not options.no_pandas:
        python = python_with(options.cache / "pandas", "pandas", PANDAS_RELEASE)
        costs["pandas"] = measure([python, "-c", PANDAS_SUMMARY, folder])

    ours = costs["stepscope"]
    print(f"{'':12}{'CPU s':>8}{'x stepscope':>13}{'peak MB':>10}")
    for name, cost in costs.items():
        print(f"{name:12}{cost.cpu_s:8.2f}{cost.cpu_s / ours.cpu_s:13.1f}{cost.peak_mb:10.0f}")
    met = ours.cpu_s <= MOST_CPU_S and ours.peak_mb <= MOST_PEAK_MB
    return verdict(f"{MOST_CPU_S} s and {MOST_PEAK_MB} MB", met)


if __name__ == "__main__":
    sys.exit(main())
