"""What is made of reports: growth, the worker that differs, baselines, and the screen."""

import json
import shutil
import statistics

import pytest

from harness import column, shared, stepscope, tables, warnings
from pytorch_traces import CLEAN
from xla_reports import CASES, MS, RECORDING, report, series


def write(folder, **texts):
    folder.mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text)
    return folder


def findings(*arguments):
    return {row["id"]: row for row in tables("metrics", *arguments)["findings"]}


def test_cost_is_for_one_step_and_thresholds_can_be_set(tmp_path):
    write(tmp_path, log=report(40, compiles=30))
    assert findings(tmp_path)["compile_too_frequent"]["cost_ns"] == 30 * 3000 * MS / 40
    assert findings(tmp_path, "--set", "compile_too_frequent=0.75") == {}
    assert findings(tmp_path, "--set", "compile_warm_up_steps=40") == {}
    assert (
        findings(tmp_path, "--set", "compile_too_slow=2.9")["compile_too_slow"]["cost_ns"] is None
    )
    stepscope(tmp_path, "--fail-on", "compile_too_frequent", status=3)


def test_growth_from_report_to_report(tmp_path):
    result = tables(
        "metrics",
        write(tmp_path, log=report(10) + report(30, 5, counters={"aten::a": 7}) + report(4)),
    )
    growth = [
        [
            row[f"new_{name}"]
            for name in ("steps", "compiles", "compile_ns", "execute_ns", "fallbacks")
        ]
        for row in result["metric_reports"]
    ]
    assert growth == [[None] * 5, [20, 3, 9000 * MS, 4000 * MS, 7], [None] * 5]
    second = {row["name"]: row["new_value"] for row in result["counters"] if row["report"] == 1}
    assert second == {"MarkStep": 20, "aten::a": 7, "xla::mm": 480}
    assert column(result["metrics"], "new_samples") == [None, None, 3, 20, None, None]
    assert column(result["diagnostics"], "id") == ["metrics_restart"]


@pytest.mark.parametrize(
    ("compiles", "message", "evidence"),
    [
        (
            [2] + [0] * 59 + [1] * 20,
            "began to recompile at step 60.",
            "20 compiles in the 20 steps",
        ),
        (
            [2] + [0] * 29 + [1, 0] * 5 + [0] * 60,
            "at step 30.",
            "up to step 38, after which it slowed down",
        ),
        ([1] * 30, "still compiles after the warm-up", "up to step 29, the latest"),
        ([1, 0, 0] + [1] * 6, "at step 3.", "6 compiles"),
    ],
)
def test_when_recompiling_began(tmp_path, compiles, message, evidence):
    finding = findings(write(tmp_path, log=series(compiles)))["recompiling"]
    assert message in finding["message"]
    assert evidence in finding["evidence"]


def test_recompiling_between_sparse_reports(tmp_path):
    finding = findings(write(tmp_path, log=report(100) + report(200) + report(300, 52)))[
        "recompiling"
    ]
    assert "between steps 200 and 300" in finding["message"]
    assert finding["cost_ns"] == 50 * 3000 * MS / 100


def test_warming_up_evaluating_and_restarting_are_healthy(tmp_path):
    run = series([3, 2, 1, 1] + [0] * 46 + [3] + [0] * 49 + [1])
    assert findings(write(tmp_path, log=run + run)) == {}


@pytest.mark.parametrize(
    ("odd", "difference"),
    [
        (report(100, execute_ns=300 * MS), ("ExecuteTime", "mean", 300 * MS, 200 * MS)),
        (report(100, compiles=9), ("CompileTime", "samples", 9, 2)),
        (report(100, counters={"aten::nonzero": 100}), ("aten::nonzero", "value", 100, 0)),
    ],
    ids=["slower", "compiles", "fallback"],
)
def test_the_worker_that_differs(tmp_path, odd, difference):
    write(tmp_path, **{f"rank{rank}": odd if rank == 9 else report(100) for rank in range(12)})
    result = tables("metrics", tmp_path)
    (row,) = result["metric_differences"]
    assert (row["name"], row["statistic"], row["value"], row["usual"]) == difference
    assert [r["rank"] for r in result["findings"] if r["id"] == "worker_differs"] == [9]
    screen = stepscope("metrics", tmp_path).stdout.splitlines()
    heading = next(line for line in screen if line.split()[:1] == ["name"])
    marked = next(line for line in screen if line.split()[:1] == [difference[0]])
    assert heading.endswith("rank9")
    assert marked.rindex("* ") > heading.index("rank2")


def test_workers_that_are_further_on_or_a_little_slower_are_alike(tmp_path):
    write(tmp_path, a=report(100), b=report(400), c=report(20), d=report(100, 3, 220 * MS))
    assert findings(tmp_path) == {}


# ---- Baselines ----


def regressed(*arguments):
    rows = tables("metrics", *arguments)["metric_changes"]
    return {f"{row['name']}.{row['statistic']}" for row in rows if row["verdict"] == "regressed"}


def test_against_one_report(tmp_path):
    write(
        tmp_path,
        before=report(40, counters={"Old": 1, "Zero": 0}),
        now=report(40, 4, 290 * MS, {"New": 1, "Zero": 1, "aten::a": 1}),
    )
    arguments = [tmp_path / "now.txt", "--baseline", tmp_path / "before.txt"]
    rows = {(r["name"], r["statistic"]): r for r in tables("metrics", *arguments)["metric_changes"]}
    assert rows["ExecuteTime", "p50"]["change"] == pytest.approx(0.45)
    assert [rows[name, "value"]["verdict"] for name in ("Old", "New", "MarkStep")] == [
        "gone",
        "new",
        "passed",
    ]
    assert rows["Zero", "value"]["change"] is None
    assert regressed(*arguments) == {
        "CompileTime.samples",
        "CompileTime.total",
        "Zero.value",
        "aten::a.value",
    }
    allowed = [f"--tolerance={text}" for text in ("*=any", "ExecuteTime.p5?=40")]
    assert regressed(*arguments, *allowed) == {"ExecuteTime.p50"}
    screen = stepscope("metrics", *arguments, "--fail-on", "metric_regression", status=3).stdout
    assert "+100%" in screen
    assert "Only in the baseline: Old." in screen


def test_against_a_history(tmp_path):
    past = [190, 200, 200, 210]
    write(tmp_path / "history", **{f"run{i}": report(40, 2, ms * MS) for i, ms in enumerate(past)})
    limit_ms = statistics.mean(past) + 2 * statistics.pstdev(past)
    for ms, status in [(int(limit_ms), 0), (int(limit_ms) + 1, 3)]:
        write(tmp_path, now=report(40, 2, ms * MS))
        gate = ["--baseline", tmp_path / "history", "--fail-on", "metric_regression"]
        stepscope("metrics", tmp_path / "now.txt", *gate, status=status)


def test_a_figure_that_one_report_of_a_history_has(tmp_path):
    write(tmp_path / "history", a=report(40), b=report(40, counters={"Retries": 10}))
    write(tmp_path, now=report(40, counters={"Retries": 11}))
    assert regressed(tmp_path / "now.txt", "--baseline", tmp_path / "history") == {"Retries.value"}


def test_the_public_history():
    folder = shared("data/xla-metrics/compare-history")
    baselines = [f"--baseline={path}" for path in folder.glob("history-*.txt")]
    lines = json.loads((folder / "expected.json").read_text())["upstream_compare"]
    expected = {line.split("__Value")[0].split()[-1] + ".value" for line in lines}
    # Upstream reads 08s721ms as 8.72 s, not 7.72 s; the noise of that hides four rises of a time.
    expected |= {f"CompileTime.p{label}" for label in (1, 5, 10, 20)}
    assert regressed(folder / "report.txt", *baselines) == expected


def test_a_worker_is_compared_with_its_own_past(tmp_path):
    write(tmp_path / "before", rank0=report(40), rank1=report(40, 2, 900 * MS))
    write(tmp_path / "now", rank0=report(40, 2, 400 * MS), rank1=report(40, 2, 900 * MS))
    assert (
        findings(tmp_path / "now", "--baseline", tmp_path / "before")["metric_regression"]["rank"]
        == 0
    )


def test_a_comparison_that_is_unfair_or_impossible(tmp_path):
    write(tmp_path, before=report(40), now=report(80))
    now = ["metrics", tmp_path / "now.txt"]
    assert warnings(tables(*now, "--baseline", tmp_path / "before.txt")) == {
        "baseline_steps_differ"
    }
    assert "baseline_lacks_worker" in warnings(
        tables(*now, "--baseline", CASES / "composed-xrt-invalid-unit")
    )
    assert "no metrics report" in stepscope(*now, "--baseline", CLEAN, status=1).stderr
    assert "no metrics report" in stepscope("metrics", CLEAN, "--baseline", now[1], status=1).stderr
    assert "needs --baseline" in stepscope(*now, "--fail-on", "metric_regression", status=2).stderr
    assert "NAME=PCT" in stepscope(*now, "--baseline", now[1], "--tolerance", "5", status=2).stderr


# ---- Screens ----


@pytest.mark.parametrize("width", [40, 80, 200])
@pytest.mark.parametrize("name", ["collected", "series.txt.gz"])
def test_the_screen_fits_the_terminal(name, width):
    screen = stepscope("metrics", RECORDING / name, env={"COLUMNS": str(width)}).stdout
    assert max(map(len, screen.splitlines())) <= width
    assert all(word in screen for word in ("CompileTime", "MarkStep", "Growth", "[recompiling]"))


def test_the_summary_has_metrics_beside_traces(tmp_path):
    shutil.copy(CLEAN, tmp_path)
    assert "Not in this profile" in stepscope("metrics", tmp_path).stdout
    screen = stepscope(write(tmp_path, log=report(40, compiles=30))).stdout
    assert "A step takes" in screen
    assert "Compiling took 90.0 s, or 2.25 s a step." in screen
    assert "[compile_too_frequent]" in screen
