"""From profiles to rows, and on to calibrate and validate."""

import csv
import json
import statistics

import pytest
from pytest import approx

from harness import ROOT, column, shared, stepscope, tables, warnings
from jobgen import Job, Layout, Recording, generate
from tables_of_runs import SMALL_MODEL, by_part, message, save

BRIEFLY = Recording(steps=3, gpus_per_host=4)
JOBS = {
    "dp": Job(Layout(dp=4), microbatches=2, recording=BRIEFLY),
    "tp": Job(Layout(dp=2, tp=2), microbatches=4, layer_ns=6_000_000, recording=BRIEFLY),
    "pp": Job(
        Layout(tp=2, pp=2),
        microbatches=8,
        layers=1,
        layer_ns=6_000_000,
        sequence_parallel=True,
        last_stage_extra=0.1,
        recording=BRIEFLY,
    ),
    "moe": Job(Layout(dp=4, cp=2, ep=2), fsdp=True, recording=BRIEFLY),
}
STATED = ["--model", "small", "--global-batch", 64, "--seq-len", 2048]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name, job in JOBS.items():
        generate(job, folder / name)
    return folder


@pytest.mark.parametrize("name", JOBS)
def test_a_row_has_the_layout_and_parts_of_its_run(name, runs):
    job = JOBS[name]
    (row,) = tables("measure", runs / name)["measured"]
    assert {axis: row[axis] for axis in job.layout.sizes} == job.layout.sizes
    assert row["gpus"] == job.layout.world
    assert row["gpus_per_node"] == (4 if job.layout.world > 4 else None)
    assert row["sp"] == (job.sequence_parallel if job.layout.tp > 1 else None)
    assert row["mbn"] == (job.microbatches if job.layout.pp > 1 else None)
    assert row["zero"] == (0 if job.layout.dp > 1 and not job.fsdp else None)
    assert row["comp_ns"] == approx(job.compute_ns, rel=0.005)

    ledger = tables(runs / name)
    first_stage = {rank["rank"] for rank in ledger["ranks"] if not rank["pp"]}
    steps = [s for s in ledger["steps"] if s["rank"] in first_stage and s["status"] == "ok"]
    names = {"time": "duration", "mp_wait": "tp_wait"}
    for part in ["time", "dp_wait", "mp_wait", "ep_wait", "cp_wait", "pp_wait"]:
        mean = statistics.mean(column(steps, names.get(part, part) + "_ns"))
        assert row[part + "_ns"] == approx(mean, abs=1)
    assert sum(value for key, value in row.items() if key.endswith("_ns")) == 2 * row["time_ns"]


def test_options_go_to_all_runs_or_one_to_each(runs):
    paths = runs / "dp", runs / "tp"
    rows = tables("measure", *paths, "--mbs", 1, "--mbs", 2, "--recompute", "full")["measured"]
    assert (column(rows, "mbs"), column(rows, "recompute")) == ([1, 2], ["full", "full"])
    assert (
        "3 times for 2"
        in stepscope("measure", *paths, "--mbs=1", "--mbs=2", "--mbs=1", status=2).stderr
    )
    stepscope("measure", *paths, "--zero", 4, status=2)
    assert tables("measure", runs / "pp", "--vpp", 2)["measured"][0]["mbn"] == 4


def test_what_would_mislead_a_fit_is_said(runs):
    assert warnings(tables("measure", runs / "dp")) == set()
    assert warnings(tables("measure", runs / "moe")) == {"zero_unknown"}
    assert warnings(tables("measure", runs / "moe", "--zero", 3)) == set()
    assert "--seq-len" in message(tables("measure", runs / "dp"), "left_blank")
    assert "slow_rank" in message(tables("measure", ROOT / "examples/slow-rank"), "unhealthy_run")
    wrong = stepscope("measure", runs / "dp", "--global-batch", 6, "--mbs", 1, status=1)
    assert "does not divide global_batch 6" in wrong.stderr


def test_a_run_without_its_first_stage(tmp_path):
    recording = Recording(steps=3, missing=frozenset({0}))
    generate(Job(Layout(pp=3), microbatches=3, recording=recording), tmp_path)
    assert "stage 1" in message(tables("measure", tmp_path), "not_first_stage")


def kernels(*names):
    marker = {"cat": "user_annotation", "name": "ProfilerStep#1", "ts": 0, "dur": 10 * len(names)}
    work = [
        {"cat": "kernel", "name": name, "ts": 10 * i, "dur": 10} for i, name in enumerate(names)
    ]
    return json.dumps([{"ph": "X", **event} for event in [marker, *work]])


def test_what_the_profile_cannot_place_is_blank_not_zero(tmp_path):
    result = tables("measure", save(tmp_path, "a.json", kernels("gemm", "ncclKernel_AllReduce")))
    (row,) = result["measured"]
    assert (row["time_ns"], row["comp_ns"], row["dp_wait_ns"]) == (20000, None, None)
    assert "50% of the step" in message(result, "unplaced_comm")

    result = tables("measure", save(tmp_path, "b.json", kernels("gemm", "deep_ep::dispatch")))
    (row,) = result["measured"]
    assert (row["ep"], row["ep_wait_ns"]) == (None, 10000)
    assert "axis_size_unknown" in warnings(result)


def test_a_bubble_that_leaves_no_event_is_a_pipeline_wait():
    (folder,) = shared("data/profiles").glob("*/stage-imbalance")
    (row,) = tables("measure", folder)["measured"]
    bubble_ns = tables(folder, names=["pipeline"])["pipeline"][0]["bubble_ns"]
    assert row["pp_wait_ns"] == approx(bubble_ns, rel=0.05)


def test_a_profile_without_steps_gives_no_row(tmp_path):
    kernel = {"ph": "X", "cat": "kernel", "name": "gemm", "ts": 5, "dur": 7}
    trace = save(tmp_path, "trace.json", json.dumps([kernel]))
    done = stepscope("measure", trace, "-o", tmp_path / "runs.csv", status=1)
    assert "--step-marker" in done.stderr
    assert not (tmp_path / "runs.csv").exists()


def test_output_never_replaces_a_profile(runs):
    trace = next((runs / "dp").glob("*.gz"))
    before = trace.read_bytes()
    stepscope("measure", runs / "dp", "-o", trace, status=2)
    assert trace.read_bytes() == before


def test_the_whole_loop(runs, tmp_path):
    models = save(tmp_path, "models/small.json", SMALL_MODEL).parent
    measured, fit = tmp_path / "runs.csv", tmp_path / "fit.json"
    paths = [runs / name for name in ("dp", "tp", "pp")]
    printed = stepscope("measure", *paths, *STATED, "--mbs", 8, "-o", measured, "--format", "csv")
    assert printed.stdout == measured.read_text()
    times = [int(row["time_ns"]) for row in csv.DictReader(printed.stdout.splitlines())]

    before = tables("validate", measured, "--models", models)
    assert column(before["validation_rows"], "measured_ns") == sorted(times)
    assert by_part(before)["pp_wait"]["distance"] is not None
    assert "unknown_columns" not in column(before["diagnostics"], "id")
    stepscope("calibrate", measured, "--models", models, "-o", fit)
    after = tables("validate", measured, "--models", models, "--calibration", fit)
    assert by_part(after)["total"]["mape"] < by_part(before)["total"]["mape"]
