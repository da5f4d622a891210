"""How well the cost model foresees the published runs in ../shared, and how fast `plan` is.

python bench/layouts.py [--binary build/stepscope] [SOURCE...]
"""

import csv
import json
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import StatisticsError, correlation, fmean
from typing import Any

from driver import parser_of
from measure import ROOT, best_of

LAYOUTS = ROOT.parent / "shared/data/layouts"
SMALLEST_GROUP = 5

Row = dict[str, str]


@dataclass(frozen=True)
class Pair:
    run: Row
    estimate: dict[str, Any]

    @property
    def measured_ns(self) -> float:
        return float(self.run["time"]) * 1e6

    @property
    def estimated_ns(self) -> float:
        return float(self.estimate["time_ns"])


def tables(*command: str | Path) -> Any:
    return json.loads(subprocess.check_output([*command, "--format", "json"]))["tables"]


def save(path: Path, runs: Sequence[Row]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, runs[0])
        writer.writeheader()
        writer.writerows(runs)
    return path


def predict(binary: Path, source: Path, runs: Sequence[Row], seen: Sequence[Row]) -> list[Pair]:
    """Calibrates on `seen` first, if there are any."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        options: list[str | Path] = ["--models", source / "models"]
        if seen:
            fitted = scratch / "fitted.json"
            tables(binary, "calibrate", save(scratch / "seen.csv", seen), *options, "-o", fitted)
            options += ["--calibration", fitted]
        result = tables(binary, "predict", save(scratch / "runs.csv", runs), *options)
    return [Pair(*pair) for pair in zip(runs, result["predictions"], strict=True)]


def held_out(binary: Path, source: Path, runs: Sequence[Row]) -> list[Pair]:
    pairs = []
    for model in sorted({run["model"] for run in runs}):
        own = [run for run in runs if run["model"] == model]
        pairs += predict(binary, source, own, [run for run in runs if run["model"] != model])
    return pairs


def ranks(values: Sequence[float]) -> list[float]:
    """Ties share their mean rank."""
    return [sum(x < value for x in values) + (values.count(value) + 1) / 2 for value in values]


def spearman(group: Sequence[Pair]) -> float:
    try:
        return correlation(
            ranks([pair.measured_ns for pair in group]),
            ranks([pair.estimated_ns for pair in group]),
        )
    except StatisticsError:
        return 0


def regret(group: Sequence[Pair]) -> float:
    pick = min(group, key=lambda pair: (pair.estimated_ns, -pair.measured_ns))
    return pick.measured_ns / min(pair.measured_ns for pair in group) - 1


def mean(values: Sequence[float], style: str) -> str:
    return format(fmean(values), style) if values else ""


def report(name: str, constants: str, pairs: Sequence[Pair]) -> None:
    timed = [pair for pair in pairs if pair.run["time"]]
    groups = defaultdict(list)
    for pair in timed:
        groups[pair.run["group"]].append(pair)
    large = [group for group in groups.values() if len(group) >= SMALLEST_GROUP]
    memory_errors = [
        abs(pair.estimate["memory_bytes"] / 2**30 / float(pair.run["peak_mem_gib"]) - 1)
        for pair in pairs
        if pair.run["peak_mem_gib"]
    ]
    outcomes = [(pair.estimate["fit"] == "no") == (pair.run["status"] == "oom") for pair in pairs]
    cells = [
        name,
        constants,
        str(len(pairs)),
        mean([abs(pair.estimated_ns / pair.measured_ns - 1) for pair in timed], ".1%"),
        mean([spearman(group) for group in large], ".3f"),
        mean([regret(group) for group in large], ".1%"),
        mean(memory_errors, ".1%"),
        mean(outcomes, ".0%"),
    ]
    print("| " + " | ".join(cells) + " |", flush=True)


def report_source(binary: Path, source: Path) -> None:
    with (source / "runs.csv").open(newline="") as file:
        runs = list(csv.DictReader(file))
    trials = {"usual": predict(binary, source, runs, [])}
    if len({run["model"] for run in runs}) > 1:
        trials["held out"] = held_out(binary, source, runs)
    for constants, pairs in trials.items():
        report(source.name, constants, pairs)
        if recent := [pair for pair in pairs if pair.run["variant"].startswith("2022")]:
            report(f"{source.name}, 2022", constants, recent)


def report_speed(binary: Path) -> None:
    model = LAYOUTS / "megatron-bridge/models/deepseek-v3.json"
    job = ["--gpus", "2048", "--device", "H100", "--global-batch", "16384", "--seq-len", "4096"]
    command: list[str | Path] = [binary, "plan", "--model", model, *job]
    search = tables(*command)["search"][0]
    cpu_s = best_of(3, [*command, "--format", "json"]).cpu_s
    print(
        f"\nDeepSeek-V3 on 2,048 devices: {search['layouts']:,} layouts, of which "
        f"{search['fitting']:,} fit, in {cpu_s:.2f} CPU-seconds: "
        f"{search['layouts'] / cpu_s:,.0f} a second"
    )


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("sources", nargs="*", metavar="SOURCE")
    arguments = parser.parse_args()
    print("| Table | Constants | Rows | Time | Rank | Regret | Memory | Fit |")
    print("|---|---|---|---|---|---|---|---|")
    for path in sorted(LAYOUTS.glob("*/runs.csv")):
        if not arguments.sources or path.parent.name in arguments.sources:
            report_source(arguments.stepscope, path.parent)
    if not arguments.sources:
        report_speed(arguments.stepscope)


if __name__ == "__main__":
    main()
