"""The commands, as functions."""

from __future__ import annotations

import functools
import os
import pathlib
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Union

from . import _native, _parts, _profilers
from ._errors import UsageError
from ._native import Path
from ._profilers import Profiler
from ._run import Run

Paths = Union[Path, Profiler, Iterable[Union[Path, Profiler]]]
Value = Union[Path, float, bool]
Option = Union[Value, Iterable[Value], Mapping[str, float], None]

PATH_TYPES = (str, bytes, os.PathLike)
# The values of these options are one word with commas, as in `--tp 1,2`.
COMMA_LISTS = ("LIST", "SIZES", "VALUES")
# The options of `diff` that are not about reading or analysing its runs.
OF_COMPARING = ("max_regression", "max_memory_growth", "output", "fail_on")


def version() -> str:
    """The library's version, and the optional parts that were built in."""
    return str(_native.library().ssc_version().decode())


def command(name: str, /, *operands: Paths, **options: Option) -> Run:
    """Does what `stepscope NAME OPERANDS...` does, and returns the result instead of printing it.

    A list gives an option several values, a dict gives `NAME=VALUE` pairs, and None leaves it
    out: `command("report", "traces/", output="report.html", set={"slow_rank": 0.02})`.
    """
    settings = _settings(name, options)
    paths = _listed(operands)
    arguments = _native.encode(name), _native.strings(paths), len(paths)
    return Run(_native.compute(_native.library().ssc_run_command, *arguments, settings), paths)


def load(*paths: Paths, executor: Executor | None = None, **options: Option) -> Run:
    """Reads and analyses one run's profiles, given as files, folders or finished profilers.

    With an executor its workers read the files, which they must see under the same paths, and send
    back digests. The result is the same.
    """
    if executor is None:
        return command("summary", *paths, **options)
    listed = [os.fsdecode(path) for path in _listed(paths)]
    ingest = functools.partial(_ingest_part, pathlib.Path.cwd(), listed, options)
    with _parts.digested(executor, listed, ingest) as digests:
        return command("summary", digests, **options)


def diff(before: Run | Paths, after: Run | Paths, **options: Option) -> Run:
    """What changed between two runs, or whatever `load` takes: see the table `diff`."""
    settings = _settings("diff", options)
    reading = {key: value for key, value in options.items() if key not in OF_COMPARING}
    too_late = [key for key, value in reading.items() if key != "set" and value is not None]
    if too_late and isinstance(before, Run) and isinstance(after, Run):
        raise UsageError(f"the runs are loaded already; give {', '.join(too_late)} to load()")
    runs = [
        side if isinstance(side, Run) else command("summary", side, **reading)
        for side in (before, after)
    ]
    handles = [run._handle() for run in runs]
    change = _native.compute(_native.library().ssc_run_diff, *handles, settings)
    return Run(change, runs[1]._sources)


def plan(
    model: Path, *, gpus: int, device: Path, global_batch: int, seq_len: int, **options: Option
) -> Run:
    """Parallel layouts for a model's config.json, best first: see the table `predictions`."""
    options.update(gpus=gpus, device=device, global_batch=global_batch, seq_len=seq_len)
    return command("plan", model=model, **options)


def predict(runs: Path, *, models: Path, **options: Option) -> Run:
    """Time and memory for each row of a CSV: see the table `predictions`."""
    return command("predict", runs, models=models, **options)


def calibrate(runs: Paths, *, models: Path, output: Path, **options: Option) -> Run:
    """Fits the cost model to measured rows, and writes its constants to `output`."""
    return command("calibrate", runs, models=models, output=output, **options)


def validate(*measured: Paths, **options: Option) -> Run:
    """Judges `estimates`, or the model's own for `models`: see the table `validation`."""
    return command("validate", *measured, **options)


def _ingest_part(
    origin: pathlib.Path, paths: list[str], options: dict[str, Option], part: str, output: str
) -> None:
    """Runs on a worker. Relative paths start at `origin`, the caller's working folder."""

    def reach(path: Path) -> Path:
        return path if pathlib.Path.cwd() == origin else origin / os.fsdecode(path)

    command(
        "ingest",
        map(reach, paths),
        output=output,
        part=part,
        threads=1,
        memory=options.get("memory"),
        step_marker=options.get("step_marker"),
        rules=list(map(reach, _spell("ingest", "rules", options.get("rules")))),
    ).close()


def _settings(name: str, options: Mapping[str, Option]) -> _native.Handle:
    library, settings = _native.library(), _native.new_options()
    for keyword, option in options.items():
        flag = keyword.replace("_", "-")
        for value in _spell(name, flag, option):
            _native.call(library.ssc_options_set, settings, flag.encode(), _native.encode(value))
    _native.call(library.ssc_options_check_repeats, settings, _native.encode(name))
    return settings


def _listed(paths: Paths | Iterable[Paths]) -> list[Path]:
    if isinstance(paths, PATH_TYPES):
        return [paths]
    if isinstance(paths, Profiler):
        return [*_profilers.traces_of(paths)]
    if not isinstance(paths, Iterable):
        raise UsageError(f"expected a path or a profiler, not a {type(paths).__name__}")
    return [path for each in paths for path in _listed(each)]


@functools.cache
def _kinds_of_value(name: str) -> dict[str, str | None]:
    """What `--help` calls the value of each of a command's options. A switch has None."""
    product = Run(_native.open_run(_native.library().ssc_run_open_empty))
    return {row.name: row.value for row in product.table("options") if row.command == name}


def _spell(name: str, flag: str, option: Option) -> list[Path]:
    """The values that the flag would be given on the command line, one after another."""
    if option is None:
        return []
    kind = _kinds_of_value(name).get(flag, "")
    if kind is None:
        if not isinstance(option, bool):
            raise UsageError(f"{flag} is a switch: give True or False")
        return [""] if option else []
    words = _words(option)
    return [",".join(map(os.fsdecode, words))] if kind in COMMA_LISTS else words


def _words(option: Option) -> list[Path]:
    if isinstance(option, PATH_TYPES):
        return [option]
    if isinstance(option, Mapping):
        return [f"{name}={value}" for name, value in option.items()]
    if isinstance(option, Iterable):
        return [word for value in option for word in _words(value)]
    return [str(int(option) if isinstance(option, bool) else option)]
