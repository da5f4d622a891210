"""An ingest takes its part from srun or mpirun, and digests a node's own disk where it lies."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest

from harness import BINARY, ROOT, SANITIZERS, stepscope, tables, warnings
from ingesting import (
    RANK_COUNT,
    everything,
    ingest,
    job,
    make_endless,
    on_loopback_only,
    ranks_in,
    unshared,
    wait_for_digests,
)
from pytorch_traces import Trace

KERNEL = {"ph": "X", "cat": "kernel", "name": "gemm", "ts": 5, "dur": 7}
SRUN = {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "3"}
SECOND_OF_THREE = {
    "srun": SRUN | {"SLURM_PROCID": "1"},
    "old srun": {"SLURM_PROCID": "1", "SLURM_NTASKS": "3"},
    "Open MPI": {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "3"},
    "MPICH": {"PMI_RANK": "1", "PMI_SIZE": "3"},
    "mpirun in a Slurm job": SRUN | {"SLURM_PROCID": "0", "PMI_RANK": "1", "PMI_SIZE": "3"},
}


@pytest.fixture
def traces(tmp_path):
    return job(tmp_path / "traces")


@pytest.fixture
def digests(tmp_path):
    return tmp_path / "digests"


@pytest.mark.parametrize("launcher", SECOND_OF_THREE)
def test_the_part_comes_from_the_launcher_unless_it_is_given(traces, digests, launcher):
    env = SECOND_OF_THREE[launcher]
    assert list(ingest(traces, digests, env=env)) == ["rank1.json", "rank4.json"]
    assert list(ingest(traces, digests, "--part", "5/6", env=env)) == ["rank5.json"]


def test_a_batch_script_does_all_the_work(traces, digests):
    env = {"SLURM_JOB_ID": "7", "SLURM_PROCID": "0", "SLURM_NTASKS": "64"}
    assert len(ingest(traces, digests, env=env)) == RANK_COUNT


def test_a_launcher_that_makes_no_sense_is_named(traces, digests):
    env = {"PMI_RANK": "3", "PMI_SIZE": "3"}
    assert "PMI_RANK=3" in stepscope("ingest", traces, "-o", digests, env=env, status=2).stderr


# ---- Disks of their own ----


def run_task(node, task, disk, mount_point, digests):
    """One of two tasks on one of three nodes, each with its name and its disk at the same path."""
    script = f'hostname node{node} && mount --bind "$1" "$2" && exec "$0" ingest "$2" -o "$3"'
    slurm = {"PROCID": 2 * node + task, "LOCALID": task, "NODEID": node, "STEP_NUM_TASKS": 6}
    env = SRUN | {f"SLURM_{name}": str(value) for name, value in slurm.items()}
    subprocess.run(
        [*unshared("-um"), "sh", "-c", script, BINARY, disk, mount_point, digests],
        env=os.environ | SANITIZERS | env | {"SLURM_STEP_TASKS_PER_NODE": "2(x3)"},
        check=True,
    )


def test_each_node_digests_its_own_disk(tmp_path, traces, digests):
    for node, ranks in enumerate([[0, 1, 2, 3], [4, 5], []]):
        (tmp_path / f"disk{node}").mkdir()
        for local_rank, rank in enumerate(ranks):
            shutil.move(traces / f"rank{rank}.json", tmp_path / f"disk{node}/{local_rank}.json")
    for node, task in [(0, 0), (0, 1), (2, 0), (2, 1), (1, 0)]:
        run_task(node, task, tmp_path / f"disk{node}", traces, digests)
    assert ranks_in(digests) == [0, 1, 2, 3, 4]
    assert "parts_missing" in warnings(tables(digests))

    run_task(1, 1, tmp_path / "disk1", traces, digests)
    assert ranks_in(digests) == list(range(RANK_COUNT))
    assert warnings(tables(digests)) == set()
    refusal = stepscope("steps", digests, "--by", "op", status=1).stderr
    assert f"{traces}/0.json is not here" in refusal


# ---- One disk under several host names ----


def ingest_as(host, source, digests, *options):
    script = f'hostname {host} && exec "$0" ingest "$@"'
    command = [*unshared("-u"), "sh", "-c", script, BINARY, source, "-o", digests, *options]
    subprocess.run(command, env=os.environ | SANITIZERS, check=True)


def test_two_runs_of_one_rank_are_named_by_digest_and_host(tmp_path, digests):
    for run in ("healthy", "slow-rank"):
        shutil.copy(min(ROOT.glob(f"examples/{run}/*.gz")), tmp_path / f"{run}.json")
        ingest_as(run, tmp_path / f"{run}.json", digests)
    refusal = stepscope(digests, status=1).stderr
    assert f".digest (a digest of {tmp_path}/healthy.json on healthy)" in refusal


@pytest.mark.parametrize(("earlier_parts", "parts"), [(1, 1), (1, 2), (3, 1), (2, 2)])
def test_a_change_is_noticed_and_mended_under_another_name(traces, digests, earlier_parts, parts):
    for part in range(earlier_parts):
        ingest_as(f"first{part}", traces, digests, f"--part={part}/{earlier_parts}")
    assert warnings(tables(digests)) == set()
    Trace(2, RANK_COUNT).busy_steps([1009] * 2).write(traces)
    (stale,) = [row for row in tables(digests)["diagnostics"] if row["id"] == "digest_stale"]
    assert stale["source"] == f"{traces}/rank2.json"
    assert everything(traces, digests) == everything(traces)

    for part in range(parts):
        ingest_as(f"second{part}", traces, digests, f"--part={part}/{parts}")
    assert everything(digests) == everything(traces)
    assert len(list(digests.iterdir())) == RANK_COUNT + parts


def test_files_that_changed_their_ranks_are_mended_too(traces, digests):
    ingest_as("first", traces, digests)
    for name, rank in enumerate(reversed(range(RANK_COUNT))):
        rerun = Trace(rank, RANK_COUNT).busy_steps([2000] * 2).write(digests.parent)
        rerun.rename(traces / f"rank{name}.json")
    ingest_as("second", traces, digests)
    assert everything(digests) == everything(traces)


@pytest.mark.parametrize("earlier", ["", json.dumps([KERNEL])], ids=["unusable", "no rank"])
def test_a_file_that_stated_no_rank_is_mended_too(tmp_path, digests, earlier):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.json").write_text(earlier)
    ingest_as("first", tmp_path / "in", digests, "--part=0/2")
    (tmp_path / "in/a.json").write_text(json.dumps([KERNEL | {"dur": 90}]))
    ingest_as("second", tmp_path / "in", digests)
    assert everything(digests) == everything(tmp_path / "in")


def test_another_nodes_file_at_the_same_path_is_neither_stale_nor_replaced(
    tmp_path, traces, digests
):
    for rank in range(RANK_COUNT):
        shutil.copy(traces / f"rank{rank}.json", tmp_path / "trace.json")
        ingest_as(f"node{rank}", tmp_path / "trace.json", digests)
    assert ranks_in(digests) == list(range(RANK_COUNT))
    assert warnings(tables(digests)) == set()


def test_other_nodes_logs_at_the_same_path_are_kept(tmp_path, digests):
    (tmp_path / "logs").mkdir()
    for node, report in enumerate(["composed-healthy", "composed-slow"]):
        shutil.copytree(ROOT / "tests/data/xla-metrics" / report, tmp_path / f"disk{node}")
    time.sleep(0.02)  # a file's time has the grain of the kernel's tick
    for node in range(2):
        script = (
            f'hostname n{node} && mount --bind disk{node} logs && exec "$0" ingest logs -o "$1"'
        )
        subprocess.run(
            [*unshared("-um"), "sh", "-c", script, BINARY, digests], cwd=tmp_path, check=True
        )
    assert len(list(digests.glob("*.digest"))) == 2


# ---- A real mpirun ----


def mpirun(count, *command):
    if not shutil.which("mpirun"):
        pytest.skip("mpirun is absent")
    local = ["--host", f"localhost:{count}", "--mca", "oob_tcp_if_include", "lo"]
    options = ["--allow-run-as-root", "--mca", "plm", "isolated", *local, "-n", str(count)]
    return subprocess.Popen(
        [*on_loopback_only(), "mpirun", *options, *command], env=os.environ | SANITIZERS
    )


def test_mpirun_goes_on_after_a_process_was_killed(tmp_path, traces, digests):
    content = make_endless(traces / "rank4.json")
    script = f'echo $$ > "{tmp_path}/pid$OMPI_COMM_WORLD_RANK" && exec "$@"'
    command = ["sh", "-c", script, "sh", BINARY, "ingest", traces, "-o", digests, "--threads=1"]
    with mpirun(3, *command) as process:
        wait_for_digests(digests, RANK_COUNT - 1, process)
        os.kill(int((tmp_path / "pid1").read_text()), signal.SIGKILL)
    assert process.returncode != 0
    assert ranks_in(digests) == [0, 1, 2, 3, 5]
    assert "parts_missing" in warnings(tables(digests))

    finished = {path: path.stat().st_mtime_ns for path in digests.glob("*.digest")}
    (traces / "rank4.json").write_bytes(content)
    assert mpirun(4, *command).wait() == 0
    assert {path: path.stat().st_mtime_ns for path in finished} == finished
    assert everything(digests) == everything(traces)
