"""The Python package, against the library that STEPSCOPE_LIBRARY names or that build/ holds."""

import json
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser

import pytest

import harness
import stepscope
from harness import ROOT, tables
from pytorch_traces import Trace

EXAMPLE = ROOT / "examples/slow-rank"
RUNS, MODELS = ROOT / "examples/planner/runs.csv", ROOT / "examples/planner/models"
os.environ.setdefault("STEPSCOPE_LIBRARY", str(ROOT / "build/libstepscope.so"))


@pytest.fixture(scope="module")
def run():
    return stepscope.load(EXAMPLE)


def test_findings_name_the_planted_culprit(run):
    (finding,) = run.findings
    assert (finding.id, finding["rank"], finding.cause) == ("slow_rank", 2, "compute")
    assert not run.tripped_gate


def test_every_table_is_the_commands(run):
    assert {"steps", "findings", "collectives"} <= set(run.tables)
    assert "kernels" not in run.tables
    printed = tables(EXAMPLE, names=run.tables)
    assert {name: run.table(name) for name in run.tables} == {n: printed[n] for n in run.tables}
    assert repr(run) == harness.stepscope(EXAMPLE).stdout.rstrip()
    assert (
        run.render("csv", command="comm")
        == harness.stepscope("comm", EXAMPLE, "--format=csv").stdout
    )


def test_pandas_keeps_integers_and_unknowns(tmp_path):
    path = Trace().busy_steps([100, 250]).write(tmp_path)
    run = stepscope.load(path)
    assert run.table("steps").to_pandas()["duration_ns"].tolist() == [100_000, 250_000]
    ranks = run.table("ranks").to_pandas()
    assert (str(ranks["tp"].dtype), ranks["tp"].isna().all()) == ("Int64", True)
    empty = run.table("collectives").to_pandas()
    assert empty.empty and "op" in empty.columns
    assert type(run.table("step_stats")[0].mean_ns) is float


def test_sql(tmp_path):
    run = stepscope.load(Trace().busy_steps([100, 250]).write(tmp_path))
    assert run.sql("SELECT sum(duration_ns) AS total FROM steps") == [{"total": 350_000}]
    assert run.sql("SELECT count(*) AS n FROM events WHERE name = 'gemm'").column("n") == [2]
    with pytest.raises(stepscope.UsageError, match="no such table: stepz"):
        run.sql("SELECT * FROM stepz")


def test_options_are_the_flags():
    files = sorted(EXAMPLE.glob("*.gz"))
    assert stepscope.load(files, fail_on=["input_bound", "slow_rank"], threads=1).tripped_gate
    lenient = stepscope.load(*files, set={"slow_rank": 5}, layout={"tp": 2, "dp": 2}, align=None)
    assert "slow_rank" not in lenient.findings.column("id")


def test_other_commands(tmp_path):
    before = Trace().busy_steps([100] * 3).write(tmp_path).rename(tmp_path / "before.json")
    after = Trace().busy_steps([150] * 3).write(tmp_path)
    change = stepscope.diff(before, after, max_regression=10)
    assert (change.table("diff")[0].change_ns, change.tripped_gate) == (50_000, True)


@pytest.mark.parametrize("names", [("healthy", "slow-rank"), ("slow-rank", "healthy")])
def test_a_diff_of_runs_is_the_commands_and_leaves_them_as_they_are(names):
    paths = [ROOT / "examples" / name for name in names]
    before, after = map(stepscope.load, paths)
    pages = [run.render("html") for run in (before, after)]
    changes = [stepscope.diff(before, side, max_regression=5) for side in (after, paths[1])]
    assert [run.render("html") for run in (before, after)] == pages
    before.close()
    after.close()
    expected = stepscope.command("diff", *paths, max_regression=5)
    for change in changes:
        assert change.tripped_gate == (names[1] == "slow-rank")
        assert change.render("html") == expected.render("html")
        assert change.render("json", tables=change.tables) == expected.render(
            "json", tables=expected.tables
        )


def test_a_diff_of_runs_refuses_what_it_cannot_heed(run):
    with pytest.raises(stepscope.UsageError, match="give layout to load"):
        stepscope.diff(run, run, layout="tp=4")
    for other in (stepscope.diff(run, run), stepscope.predict(RUNS, models=MODELS)):
        with pytest.raises(stepscope.UsageError, match="each read one job's profiles"):
            stepscope.diff(other, run)
    with pytest.raises(stepscope.UsageError, match="a path or a profiler, not a Run"):
        stepscope.load(run)


def test_plan_keeps_to_every_value_of_a_list():
    job = {"gpus": 8, "device": "H100", "global_batch": 16, "seq_len": 2048}
    plan = stepscope.plan(MODELS / "dense-3b.json", **job, tp=[1, 4], recompute=["none", "full"])
    layouts = plan.table("predictions")
    assert set(layouts.column("tp")) == {1, 4}
    assert set(layouts.column("recompute")) == {"none", "full"}
    assert {row.dp * row.tp * row.pp * row.cp for row in layouts} == {8}


def test_a_calibration_serves_predict_and_validate(tmp_path):
    fit = tmp_path / "fit.json"
    assert stepscope.calibrate(RUNS, models=MODELS, output=fit).table("constants")
    usual, fitted = (
        stepscope.validate(RUNS, models=MODELS, calibration=each).table("validation")[0]
        for each in (None, fit)
    )
    assert fitted.mape < usual.mape
    printed = tables("predict", RUNS, "--models", MODELS, "--calibration", fit)["predictions"]
    assert stepscope.predict(RUNS, models=MODELS, calibration=fit).table("predictions") == printed


def test_a_list_of_values_must_not_contradict_itself():
    with pytest.raises(stepscope.UsageError, match="--threads is given as '1' and as '2'"):
        stepscope.load("absent", threads=[1, 2])


def test_a_gate_that_could_not_read_a_rank_does_not_pass(tmp_path):
    Trace(0, 2).busy_steps([100, 100]).write(tmp_path)
    assert not stepscope.load(tmp_path, fail_on="slow_rank").tripped_gate
    (tmp_path / "rank1.json").touch()
    assert stepscope.load(tmp_path, fail_on="slow_rank").tripped_gate
    assert not stepscope.load(tmp_path).tripped_gate


def test_a_path_may_be_bytes_that_are_not_utf8(tmp_path):
    path = os.fsencode(tmp_path) + b"/a \xff.json"
    Trace().busy_steps([100, 250]).write(tmp_path).rename(os.fsdecode(path))
    for spelling in (path, os.fsdecode(path)):
        assert len(stepscope.load(spelling).sql("SELECT * FROM events WHERE name = 'gemm'")) == 2
        with pytest.raises(stepscope.UsageError, match="this is an input"):
            stepscope.command("report", spelling, output=spelling)


@pytest.mark.filterwarnings("error")
def test_a_query_warns_only_if_it_finds_no_events():
    run = stepscope.load(ROOT / "tests/data/input/minddata-composed/cpu-entry-missing")
    assert run.diagnostics and run.sql("SELECT 1")
    with pytest.warns(UserWarning, match="no_events"):
        assert run.sql("SELECT * FROM events") == []


def test_a_long_table_slices_and_shows_in_part(run):
    events = run.sql("SELECT rank, name FROM events WHERE rank = 0 LIMIT 500")
    assert events[10:13].to_pandas().shape == (3, 2)
    printed = []
    events._repr_pretty_(types.SimpleNamespace(text=printed.append), False)
    caption, *rows = "".join(printed).splitlines()
    assert (caption, len(rows)) == ("result: 20 of 500 rows", 20)


@pytest.mark.parametrize(
    ("arguments", "options", "exception", "message"),
    [
        (["absent"], {}, stepscope.InputError, "absent: No such file"),
        ([], {}, stepscope.UsageError, "no file or folder"),
        ([EXAMPLE], {"threads": 0}, stepscope.UsageError, "--threads '0'"),
        ([EXAMPLE], {"colour": 1}, stepscope.UsageError, "no option 'colour'"),
        ([EXAMPLE], {"max_regression": 1}, stepscope.UsageError, "does not go with"),
        ([f"{EXAMPLE}\0x"], {}, stepscope.UsageError, "NUL"),
    ],
)
def test_exceptions_carry_the_message(arguments, options, exception, message):
    with pytest.raises(exception, match=message):
        stepscope.load(*arguments, **options)


def test_tables_outlive_their_run():
    with stepscope.load(EXAMPLE) as run:
        steps = run.table("steps")
        with pytest.raises(stepscope.UsageError, match="there are: run, ranks"):
            run.table("step")
    with pytest.raises(stepscope.UsageError, match="closed"):
        run.table("steps")
    copy = pickle.loads(pickle.dumps(steps))
    assert copy == steps and list(copy[0]) == steps.columns and len(copy) == 4 * 5


def test_threads_share_a_run(run):
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: run.sql("SELECT count(*) AS n FROM ranks"), range(12)))
    assert answers == [[{"n": 4}]] * 12


class Markup(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, _attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_notebooks_show_names_as_text(tmp_path):
    name = "<script>x</script>\x1b[1m"
    path = Trace().step(1, 0, 100).kernel(name, 5, 90, launch=1).write(tmp_path)
    run = stepscope.command("kernels", path)
    for shown in (Markup(run._repr_html_()), Markup(run.table("kernels")._repr_html_())):
        assert "script" not in shown.tags
        assert "<script>x</script>" in shown.text
    assert "\x1b" not in run._repr_html_()


INTERRUPTED = """
import signal, sys, threading, stepscope
try:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    stepscope.load(sys.argv[1])
except KeyboardInterrupt:
    for thread in threading.enumerate():
        if thread.name == "stepscope":
            thread.join()
    print(len(stepscope.load(sys.argv[2]).findings))
"""


def test_ctrl_c_stops_the_reading_of_an_endless_trace():
    child = subprocess.Popen(
        [sys.executable, "-c", INTERRUPTED, "/dev/stdin", EXAMPLE],
        env=os.environ | {"PYTHONPATH": str(ROOT / "python")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    )
    watchdog = threading.Timer(60, child.kill)
    watchdog.start()
    flows = (json.dumps({"ph": "s", "cat": "ac2g", "name": "flow", "ts": 1}) + ",").encode() * 9999
    with pytest.raises(BrokenPipeError):
        child.stdin.write(b'{"traceEvents": [' + flows)
        child.send_signal(signal.SIGINT)
        while True:
            child.stdin.write(flows)
    assert (child.stdout.read(), child.wait()) == (b"1\n", 0)
    watchdog.cancel()


def test_the_manuals_examples_run(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S):
        if "stepscope.record(" not in example and "StepscopeCallback" not in example:
            exec(example, names)
    assert capsys.readouterr().out.startswith("slow_rank 2 ")
    assert (len(names["steps"]), len(names["idle"])) == (20, 4)
