"""A running job: the collector, --follow, and what Prometheus reads."""

import contextlib
import json
import os
import runpy
import signal
import subprocess
import threading

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from harness import BINARY, ROOT, SANITIZERS, column, stepscope, tables
from xla_reports import CASES, MS, RECORDING, report

save_metrics = runpy.run_path(str(ROOT / "python/stepscope/collect.py"))["save_metrics"]


def test_the_collector_saves_each_worker_under_its_name(tmp_path, monkeypatch):
    monkeypatch.setenv("RANK", "3")
    for step in range(1, 21):
        for worker in (None, "../host a]"):
            save_metrics(
                tmp_path / "new", step, every=10, worker=worker, report=lambda n=step: report(n)
            )
    assert len(list(tmp_path.glob("new/*"))) == 2
    assert [(r["worker"], r["step"]) for r in tables("metrics", tmp_path)["metric_reports"]] == [
        (worker, step) for worker in ("_._host_a_", "rank3") for step in (10, 20)
    ]


def test_the_collector_does_not_end_a_job_for_a_file_it_cannot_write(tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(RuntimeWarning, match="could not save"):
        assert save_metrics(tmp_path / "file", 0, report=str) is None


@contextlib.contextmanager
def following(*arguments):
    command = [BINARY, "metrics", *arguments, "--follow", "--format", "json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | SANITIZERS, text=True, **pipes) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def result_with(process, statuses):
    """The next result whose reports have these statuses."""
    text = ""
    for line in process.stdout:
        text += line
        if line == "}}\n":
            result, text = json.loads(text)["tables"], ""
            if column(result["metric_reports"], "status") == statuses:
                return result
    raise AssertionError(process.stderr.read())


def test_a_gate_that_never_read_a_file_does_not_pass_when_it_is_ended(tmp_path):
    with following(tmp_path, "--fail-on", "compile_too_frequent") as process:
        assert "waiting" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 1


def test_following_waits_for_files_and_ends_at_a_gate(tmp_path):
    folder = tmp_path / "metrics"
    with following(folder, "--fail-on", "compile_too_frequent") as process:
        assert "waiting" in process.stderr.readline()
        path = save_metrics(folder, 20, worker="a", report=lambda: report(20))
        result_with(process, ["latest"])
        # Up to the middle of the number of steps, where 12 compiles in 11 steps would be too many.
        first, rest = report(1100, compiles=12).split("00\nCounter: xla")
        with path.open("a") as file:
            print(first, end="", file=file, flush=True)
            assert result_with(process, ["latest", "cut"])["findings"] == []
            print("00\nCounter: xla" + rest, file=file, flush=True)
        assert result_with(process, ["earlier", "latest"])["findings"] == []
        save_metrics(folder, 20, worker="b", report=lambda: report(20, compiles=20))
        result_with(process, ["earlier", "latest", "latest"])
        assert process.wait() == 3


def test_following_ends_cleanly_on_ctrl_c():
    with following(CASES / "composed-healthy/report.txt") as process:
        result_with(process, ["latest"])
        process.send_signal(signal.SIGINT)
        assert process.communicate() == ("", "")
        assert process.returncode == 0


def scrape(*arguments):
    text = stepscope(*arguments, "--format", "openmetrics").stdout
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    found = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert len(found) == len(samples)
    return found


def test_prometheus_reads_each_workers_latest_report(tmp_path):
    (tmp_path / 'a"\\é').write_text(report(10) + report(40, 30, 250 * MS))
    (tmp_path / "b").write_text(report(20, counters={"Below": -1}))
    found, worker = scrape("metrics", tmp_path), 'a"\\é'
    assert found["stepscope_metric_seconds_count", worker, "ExecuteTime"] == 40
    assert found["stepscope_metric_seconds_sum", worker, "ExecuteTime"] == 10
    assert found["stepscope_metric_seconds", worker, "ExecuteTime", "0.99"] == 0.25
    assert found["stepscope_counter_total", "b", "MarkStep"] == 20
    assert (
        found["stepscope_findings_cost_seconds", "compile_too_frequent", worker, "compile"] == 2.25
    )


@pytest.mark.parametrize(
    "path", [ROOT / "examples/slow-rank", CASES, RECORDING], ids=lambda p: p.name
)
def test_prometheus_reads_any_table(path):
    names = dict.fromkeys(column(tables("--describe")["columns"], "table"))
    assert len(scrape(path, *(f"--table={name}" for name in names))) > 100


def test_prometheus_gets_a_tables_times_in_seconds():
    run = ROOT / "examples/slow-rank"
    found = scrape(run)
    for row in tables(run)["step_stats"]:
        assert found["stepscope_step_stats_mean_seconds", row["name"]] == pytest.approx(
            row["mean_ns"] / 1e9
        )
