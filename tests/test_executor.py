"""stepscope.load(executor=...) gives what it gives without one, also if a worker is killed."""

import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor, wait
from pathlib import Path

import pytest

import stepscope
from harness import ROOT
from ingesting import RANK_COUNT, job, on_loopback_only

EXAMPLE = ROOT / "examples/slow-rank"
os.environ.setdefault("STEPSCOPE_LIBRARY", str(ROOT / "build/libstepscope.so"))


def contents(run):
    return {name: run.table(name) for name in run.tables}


def processes(**options):
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"), **options)


def work_then_die_once(witness, function, *arguments):
    result = function(*arguments)
    if not witness.exists():
        witness.write_text(str(os.getpid()))
        os.kill(os.getpid(), signal.SIGKILL)
    return result


class Lethal(Executor):
    """The worker that takes the third task is killed before it can answer.

    That task runs alone. Dask keeps a result on its worker until it is fetched, so any other task
    that the worker had just done would be lost too."""

    def __init__(self, executor, witness):
        self.executor, self.witness, self.futures = executor, witness, []

    def submit(self, function, *arguments):
        if len(self.futures) == 2:
            wait(self.futures)
            future = self.executor.submit(work_then_die_once, self.witness, function, *arguments)
            wait([future])
        else:
            future = self.executor.submit(function, *arguments)
        self.futures.append(future)
        return future


@pytest.mark.parametrize("make", [ThreadPoolExecutor, processes])
def test_an_executor_changes_nothing(make):
    with make() as executor:
        run = stepscope.load(EXAMPLE, executor=executor, set={"slow_rank": 0.02})
    assert contents(run) == contents(stepscope.load(EXAMPLE, set={"slow_rank": 0.02}))
    query = "SELECT count(*) FROM events"
    assert run.sql(query) == stepscope.load(EXAMPLE).sql(query)


def test_workers_elsewhere_find_relative_paths_and_take_the_rules(tmp_path, monkeypatch):
    job(tmp_path / "traces")
    rules = '{"version": 1, "rules": [{"on": "device", "match": "gemm", "role": "copy"}]}'
    (tmp_path / "rules.json").write_text(rules)
    monkeypatch.chdir(tmp_path)
    with processes(initializer=os.chdir, initargs=("/",)) as executor:
        run = stepscope.load("traces", executor=executor, rules="rules.json")
    assert len(run.table("ranks")) == RANK_COUNT
    assert set(run.table("steps").column("compute_ns")) == {0}


def test_digests_and_errors_pass_through(tmp_path):
    traces = job(tmp_path / "traces")
    stepscope.command("ingest", traces, output=tmp_path / "digests")
    with processes() as executor:
        run = stepscope.load(tmp_path / "digests", executor=executor)
        assert contents(run) == contents(stepscope.load(traces))
        with pytest.raises(stepscope.InputError, match="absent"):
            stepscope.load(traces, tmp_path / "absent", executor=executor)
        with pytest.raises(stepscope.InputError, match=r"README\.md"):
            stepscope.load(EXAMPLE / "README.md", executor=executor)
        with pytest.raises(MemoryError, match="--memory"):
            stepscope.load(EXAMPLE, executor=executor, memory="200K")


def test_what_a_broken_pool_loses_is_read_here(tmp_path):
    traces = job(tmp_path / "traces")
    with processes() as pool, pytest.warns(UserWarning, match="lost . of 6 parts") as caught:
        run = stepscope.load(traces, executor=Lethal(pool, tmp_path / "killed"))
    assert caught[0].filename == __file__
    assert contents(run) == contents(stepscope.load(traces))


def load_on_dask(folder):
    from distributed import Client, LocalCluster

    traces, here = job(folder / "traces"), "127.0.0.1"
    addresses = {"host": here, "dashboard_address": f"{here}:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **addresses) as cluster,
        Client(cluster) as client,
    ):
        workers = set(client.run(os.getpid).values())
        run = stepscope.load(traces, executor=Lethal(client.get_executor(), folder / "killed"))
    assert int((folder / "killed").read_text()) in workers
    assert contents(run) == contents(stepscope.load(traces))


def test_dask_outlives_a_killed_worker(tmp_path):
    """Dask gives the part to another worker, so nothing is read here and nothing warns."""
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    strict = ["-W", "error:the executor lost"]
    command = [*on_loopback_only(), sys.executable, *strict, __file__, tmp_path]
    subprocess.run(command, env=env, check=True, timeout=120)


if __name__ == "__main__":
    load_on_dask(Path(sys.argv[1]))
