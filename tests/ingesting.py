"""What the tests of digests share: a small job, and ways to hold up or confine an ingest."""

import functools
import gzip
import json
import subprocess
import sys
import time

import pytest

from harness import stepscope, tables
from pytorch_traces import Trace, write_ranks
from samples import all_tables

RANK_COUNT = 6

# In a network of its own a program has only 127.0.0.1, whatever it binds to or asks for.
RAISE_LOOPBACK = """
import fcntl, os, socket, struct, sys
set_flags, up_and_running = 0x8914, 0x41
fcntl.ioctl(socket.socket(), set_flags, struct.pack("16sH22x", b"lo", up_and_running))
os.execvp(sys.argv[1], sys.argv[1:])
"""


def job(folder):
    """Rank r's two steps take 1,000 + r microseconds."""
    folder.mkdir(parents=True, exist_ok=True)
    traces = (Trace(r, RANK_COUNT).busy_steps([1000 + r] * 2) for r in range(RANK_COUNT))
    return write_ranks(folder, traces)


def everything(*arguments):
    return stepscope(*arguments, *all_tables()).stdout


def ingest(source, output, *options, env=None):
    """What became of each file, by its name."""
    done = stepscope("ingest", source, "-o", output, *options, "--format=json", env=env)
    rows = json.loads(done.stdout)["tables"]["digests"]
    return {row["source"].rpartition("/")[2]: row["status"] for row in rows}


def ranks_in(digests):
    return [row["rank"] for row in tables(digests, names=["ranks"])["ranks"]]


def make_endless(trace):
    """Turns it into a trace that takes many seconds to read. Returns what it held."""
    content = trace.read_bytes()
    spaces = gzip.compress(b" " * (64 << 20))
    trace.write_bytes(gzip.compress(b'{"traceEvents": [') + spaces * 400)
    return content


def wait_for_digests(folder, count, process):
    while len(list(folder.glob("[!.]*.digest"))) < count:
        assert process.poll() is None
        time.sleep(0.005)


@functools.cache
def can_unshare(flag):
    tried = subprocess.run(["unshare", "-r", flag, "true"], capture_output=True, check=False)
    return tried.returncode == 0


def unshared(flag):
    if not can_unshare(flag):
        pytest.skip("namespaces are forbidden here")
    return ["unshare", "-r", flag]


def on_loopback_only():
    """The words to put before a command."""
    return [*unshared("--net"), sys.executable, "-c", RAISE_LOOPBACK]
