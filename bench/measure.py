"""Measures what a command costs, for the benchmarks beside this file."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "stepscope-bench"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    cpu_s: float  # user and system, of all threads and of the children that it waited for
    peak_mb: float  # Linux starts a child at its parent's peak, so keep the caller small
    wall_s: float


def measure(command: Command) -> Cost:
    """Runs the command once and discards its output. Stops the benchmark if it fails."""
    with tempfile.TemporaryFile() as errors:
        began_s = time.monotonic()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall_s = time.monotonic() - began_s
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            errors.seek(0)
            raise SystemExit(
                f"{shlex.join(map(str, command))} exited with {child.returncode}\n"
                + errors.read().decode(errors="replace")
            )
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, wall_s)


def best(costs: Sequence[Cost]) -> Cost:
    """The least time, since a busy machine only adds to it, and the most memory."""
    return Cost(
        min(cost.cpu_s for cost in costs),
        max(cost.peak_mb for cost in costs),
        min(cost.wall_s for cost in costs),
    )


def best_of(runs: int, command: Command) -> Cost:
    return best([measure(command) for _ in range(runs)])


def take_turns(runs: int, commands: Mapping[str, Command]) -> dict[str, list[Cost]]:
    """Each command's cost in each round. A busy spell falls on all of a round alike."""
    rounds = [{name: measure(command) for name, command in commands.items()} for _ in range(runs)]
    return {name: [costs[name] for costs in rounds] for name in commands}


def compare(runs: int, commands: Mapping[str, Command]) -> dict[str, Cost]:
    """The best of each command, as they take turns."""
    return {name: best(costs) for name, costs in take_turns(runs, commands).items()}


def typical(costs: Sequence[Cost]) -> Cost:
    """The median times, and the most memory."""
    return Cost(
        median(cost.cpu_s for cost in costs),
        max(cost.peak_mb for cost in costs),
        median(cost.wall_s for cost in costs),
    )


def medians(runs: int, commands: Mapping[str, Command]) -> dict[str, Cost]:
    """The typical cost of each command, as they take turns."""
    return {name: typical(costs) for name, costs in take_turns(runs, commands).items()}


def median_ratio(costs: Sequence[Cost], others: Sequence[Cost]) -> Cost:
    """How many times the other's each cost is: the median over the rounds of take_turns()."""
    pairs = list(zip(costs, others, strict=True))
    return Cost(
        median(cost.cpu_s / other.cpu_s for cost, other in pairs),
        median(cost.peak_mb / other.peak_mb for cost, other in pairs),
        median(cost.wall_s / other.wall_s for cost, other in pairs),
    )


def python_with(venv: Path, module: str, release: str) -> Path:
    """The Python of an environment that has a peer, which is installed if need be."""
    python = venv / "bin/python"
    if not any(venv.glob(f"lib/*/site-packages/{module}")):
        print(f"Installing {release} in {venv}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", release], check=True)
    return python
