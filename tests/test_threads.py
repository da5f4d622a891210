"""The number of threads changes no byte of the output, and ThreadSanitizer finds no race.

STEPSCOPE_TSAN names a command that was built with -fsanitize=thread."""

import functools
import gzip
import os
import shutil
import subprocess
from dataclasses import replace

import pytest

import jobgen
import test_nsight as nsight
from harness import ROOT, stepscope
from pytorch_traces import Trace
from samples import DATA, SAMPLES, all_tables

PROFILES = [
    "trace",
    "rocprof",
    "operations",
    "system samples",
    "log",
    "xplane",
    "minddata ops",
    "ascend timeline",
]


def copies_of(kind, folder):
    """So that several threads are in one reader at once."""
    for copy in "abc":
        arguments = SAMPLES[kind].save(folder / copy)
    return [word.replace(str(folder / "c"), str(folder)) for word in arguments]


def databases(folder):
    for rank in range(3):
        nsight.training().write(folder / f"rank{rank}.sqlite")
    return [folder]


def simulated(folder):
    job = jobgen.draw(1, kind="slow_compute", layout=jobgen.Layout(dp=5, tp=2, pp=2))
    jobgen.generate(replace(job, layers=1, microbatches=2), folder)
    (folder / "broken.trace.json").write_text("{")
    return [folder]


def long_and_compressed(folder):
    """Long enough to be inflated ahead of the parser, and cut short."""
    trace = Trace().busy_steps([1000] * 8_000).write(folder)
    trace.write_bytes(gzip.compress(trace.read_bytes())[:-100])
    return [trace]


INPUTS = {kind: functools.partial(copies_of, kind) for kind in PROFILES} | {
    "nsight": databases,
    "simulated": simulated,
    "gloo": lambda _: [ROOT / "examples/slow-rank"],
    "one long file": long_and_compressed,
    "one compressed file": lambda _: [DATA / "xplane/jax-cpu-mesh.xplane.pb.gz"],
}


@pytest.fixture(params=INPUTS)
def arguments(request, tmp_path):
    return [*INPUTS[request.param](tmp_path), *all_tables()]


def test_output_is_the_same_for_any_number_of_threads(arguments):
    alone, *others = (stepscope(*arguments, "--threads", count).stdout for count in (1, 2, 3, 16))
    assert [output == alone for output in others] == [True] * 3


@pytest.fixture(scope="module")
def sanitized():
    if "STEPSCOPE_TSAN" not in os.environ:
        pytest.skip("STEPSCOPE_TSAN is not set")
    return ROOT / os.environ["STEPSCOPE_TSAN"]


@functools.cache
def fixed_addresses():
    """Before GCC 14, ThreadSanitizer cannot start where the kernel spreads mappings over 32 bits.
    Some containers forbid the remedy."""
    prefix = ["setarch", os.uname().machine, "-R"]
    if not shutil.which("setarch"):
        return []
    tried = subprocess.run([*prefix, "true"], capture_output=True, check=False)
    return prefix if tried.returncode == 0 else []


def assert_no_race(*command):
    done = subprocess.run(
        [*fixed_addresses(), *map(str, command)],
        capture_output=True,
        cwd=ROOT,
        env=os.environ | {"TSAN_OPTIONS": "halt_on_error=1 atexit_sleep_ms=0"},
        encoding="utf-8",
        timeout=300,
        check=False,
    )
    if "ThreadSanitizer: unexpected memory mapping" in done.stderr:
        pytest.skip("ThreadSanitizer cannot start here: set vm.mmap_rnd_bits to 28")
    assert done.returncode == 0, done.stderr


def test_no_race_in_reading(sanitized, arguments):
    assert_no_race(sanitized, *arguments, "--threads", 16)


def test_no_race_in_reading_events_again(sanitized, tmp_path):
    run = simulated(tmp_path / "run")
    assert_no_race(sanitized, "timeline", *run, "-o", tmp_path / "out.json.gz", "--threads", 4)
    assert_no_race(sanitized, "sql", "SELECT count(*) FROM events", *run, "--threads", 4)


def test_no_race_in_digests_or_in_waiting_for_memory(sanitized, tmp_path):
    run = simulated(tmp_path / "run")
    options = ["--threads", 8, "--memory", "6M"]
    assert_no_race(sanitized, "ingest", *run, "-o", tmp_path / "digests", *options)
    assert_no_race(sanitized, tmp_path / "digests", *options)


def test_no_race_in_callbacks_or_between_readers_of_one_run(sanitized):
    assert_no_race(sanitized.parent / "tests/unit/test_threads")
