"""Drives the command as a user would. STEPSCOPE names the binary under test."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BINARY = ROOT / os.environ.get("STEPSCOPE", "build/stepscope")
SHARED = Path(os.environ.get("STEPSCOPE_SHARED", ROOT.parent / "shared"))
# More rounds try the seeded tests on other random input.
ROUNDS = int(os.environ.get("STEPSCOPE_ROUNDS", "1"))

WAITS = ["dp_wait_ns", "tp_wait_ns", "pp_wait_ns", "cp_wait_ns", "ep_wait_ns", "other_comm_ns"]
PARTS = ["compute_ns", *WAITS, "copy_ns", "input_wait_ns", "compile_ns", "idle_ns"]
BLAME = {"slow_rank", "stage_imbalance", "uneven_data", "random_pauses", "slow_link", "input_bound"}

# Sanitizers exit with 1 by default, which would pass for a refusal.
SANITIZERS = {"ASAN_OPTIONS": "exitcode=99:malloc_context_size=3", "UBSAN_OPTIONS": "exitcode=99"}

# Under nohup or `&` these are ignored, and the commands that tests send them to would inherit that.
for ending in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(ending) == signal.SIG_IGN:
        signal.signal(
            ending, signal.default_int_handler if ending == signal.SIGINT else signal.SIG_DFL
        )


def shared(relative):
    """A path in the folder of public files; skips the test where that is absent."""
    if not SHARED.is_dir():
        pytest.skip("../shared is absent")
    return SHARED / relative


def stepscope(*arguments, status=0, env=None, binary=BINARY):
    """Runs the command and checks its exit status, unless that is None."""
    inherited = {key: value for key, value in os.environ.items() if key != "COLUMNS"}
    done = subprocess.run(
        [binary, *map(str, arguments)],
        capture_output=True,
        env=inherited | SANITIZERS | (env or {}),
        encoding="utf-8",
        timeout=300,
        check=False,
    )
    assert done.returncode in ((0, 1) if status is None else (status,)), done.stderr
    return done


def tables(*arguments, names=()):
    """The summary's tables, or the named ones. Checks that every step's parts add up."""
    chosen = [word for name in names for word in ("--table", name)]
    result = json.loads(stepscope(*arguments, "--format", "json", *chosen).stdout)["tables"]
    for row in result.get("steps", []):
        parts = [row[part] for part in PARTS]
        if row["status"] == "incomplete":
            assert parts == [None] * len(PARTS)
        else:
            assert min(parts) >= 0
            assert sum(parts) == row["duration_ns"]
    return result


def changed(words, flag, value, *more):
    """With this value for the flag, whether it had one or not."""
    at = words.index(flag) if flag in words else len(words)
    words = [*words[:at], flag, value, *words[at + 2 :]]
    return changed(words, *more) if more else words


def warnings(result):
    return {row["id"] for row in result["diagnostics"] if row["level"] == "warning"}


def column(rows, name):
    return [row[name] for row in rows]


def waited(step):
    return sum(step[part] for part in WAITS)


def blame(result):
    return [row for row in result["findings"] if row["id"] in BLAME]
