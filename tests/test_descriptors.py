"""With few file descriptors a command gives its usual result, or fails and says why."""

import resource
import shutil
import subprocess

import pytest

import test_nsight as nsight
from harness import stepscope
from pytorch_traces import Trace, write_ranks
from samples import SAMPLES
from test_failures import limit, outcome, start

RANK_COUNT = 24
TABLES = ["--format=json", "--table=ranks", "--table=steps", "--table=input_stages"]


def pytorch(folder):
    write_ranks(folder, (Trace(r, RANK_COUNT).busy_steps([1000] * 40) for r in range(RANK_COUNT)))


def databases(folder):
    for rank in range(RANK_COUNT):
        nsight.training().write(folder / f"rank{rank}.sqlite")


def ascend(folder):
    for rank in range(RANK_COUNT):
        SAMPLES["ascend groups"].save(folder)
        (folder / "x/profiler_info_0.json").unlink()
        (folder / f"x/profiler_info_{rank}.json").write_text(f'{{"rank_id": {rank}}}')
        (folder / "x").rename(folder / f"rank{rank}_ascend_pt")


def digests(folder):
    pytorch(folder)
    stepscope("ingest", folder, "-o", folder)
    for trace in folder.glob("*.json"):
        trace.unlink()


WRITERS = [
    pytorch,
    databases,
    ascend,
    digests,
    SAMPLES["minddata ops"].save,
    SAMPLES["layout"].save,
]
NAMES = ["pytorch", "databases", "ascend", "digests", "minddata", "layout"]


def succeeds(folder, arguments, most):
    """Its output, or None if it failed for the lack of descriptors."""
    with (folder / "printed").open("w") as printed:
        few = limit(resource.RLIMIT_NOFILE, most)
        child = start(
            folder, [*arguments, "--threads=16"], few, stdin=subprocess.DEVNULL, stdout=printed
        )
        status, message = outcome(child)
    assert status == 0 or (status == 1 and "ulimit -n" in message and most < 10), message
    return None if status else (folder / "printed").read_text()


@pytest.mark.parametrize("write", WRITERS, ids=NAMES)
def test_no_rank_is_dropped(tmp_path, write):
    (tmp_path / "in").mkdir()
    write(tmp_path / "in")
    usual = succeeds(tmp_path, ["in", *TABLES], 1000)
    for most in (4, 5, 6, 7, 8, 10, 16):
        assert succeeds(tmp_path, ["in", *TABLES], most) in (usual, None)
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        if write is not digests and succeeds(tmp_path, ["ingest", "in", "-o", "out"], most):
            assert succeeds(tmp_path, ["out", *TABLES], 1000) == usual
