"""--memory decides how many files are read at once, and threads follow the CPU affinity."""

import gzip
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

from harness import BINARY, stepscope
from ingesting import everything, ingest, make_endless, wait_for_digests
from pytorch_traces import Trace, write_ranks

RANK_COUNT, KERNEL_COUNT = 4, 20_000
# A kernel and its launch are two spans of 40 bytes, and arrays grow in steps.
ROOM_FOR_ONE = "7M"


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    ranks = [Trace(rank, RANK_COUNT).step(1, 0, 10 * KERNEL_COUNT) for rank in range(RANK_COUNT)]
    for trace in ranks:
        for start in range(0, 10 * KERNEL_COUNT, 10):
            trace.kernel("gemm", start + 2, start + 9, launch=start)
    return write_ranks(tmp_path_factory.mktemp("traces"), ranks)


def test_threads_wait_for_room_and_give_the_same_result(traces, tmp_path):
    tight = ["--threads", RANK_COUNT, "--memory", ROOM_FOR_ONE]
    expected = everything(traces)
    assert everything(traces, *tight) == expected
    ingest(traces, tmp_path, *tight)
    assert everything(tmp_path, "--memory", "1M") == expected


def test_what_fits_on_one_thread_fits_on_two(traces, tmp_path):
    """The second would inflate ahead, into buffers of its own."""
    packed = tmp_path / "rank0.json.gz"
    packed.write_bytes(gzip.compress((traces / "rank0.json").read_bytes(), 0))
    for megabytes in range(3, 12):
        one = stepscope(packed, "--threads=1", f"--memory={megabytes}M", status=None)
        if one.returncode == 0:
            break
    assert megabytes > 3
    assert stepscope(packed, "--threads=2", f"--memory={megabytes}M").stdout == one.stdout


@pytest.mark.parametrize("threads", [1, RANK_COUNT])
def test_a_rank_that_cannot_fit_is_named_with_the_remedy(traces, threads):
    refusal = stepscope(traces, "--threads", threads, "--memory", "3500K", status=1).stderr
    assert re.search(r"rank0\.json: out of memory: even alone.* 4 MB; raise --memory", refusal)


@pytest.mark.parametrize("size", ["0", "4000", "-1G", "lots", "4X", "1,5G", ""])
def test_a_size_that_is_none_is_refused(traces, size):
    assert "--memory" in stepscope(traces, f"--memory={size}", status=2).stderr


@pytest.mark.parametrize("processor_count", [1, 2])
def test_threads_follow_the_affinity(tmp_path, processor_count):
    allowed = sorted(os.sched_getaffinity(0))[:processor_count]
    if len(allowed) < processor_count:
        pytest.skip("there is one processor")
    (tmp_path / "in").mkdir()
    first, *others = (Trace(r, 4).busy_steps([1000]).write(tmp_path / "in") for r in range(4))
    make_endless(others[0])
    for other in others[1:]:
        other.write_bytes(others[0].read_bytes())
    with subprocess.Popen(
        [BINARY, "ingest", first.parent, "-o", tmp_path / "out"],
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    ) as process:
        wait_for_digests(tmp_path / "out", 1, process)
        # Workers start in turn, and then each stays in its endless file.
        thread_count, deadline = 0, time.monotonic() + 10
        while thread_count < processor_count and time.monotonic() < deadline:
            time.sleep(0.1)
            thread_count = len(list(Path(f"/proc/{process.pid}/task").iterdir()))
        process.kill()
    assert thread_count == processor_count
