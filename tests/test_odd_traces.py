"""Broken and unusual variations on one small trace. Their outcomes are model-labelled."""

import csv

import pytest

from harness import column, stepscope, tables, waited, warnings
from pytorch_traces import CLEAN, ODD_TRACES, microseconds


def read_table(name):
    with (ODD_TRACES / name).open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {row["file"]: row for row in rows}


CASES = read_table("EXPECTED.tsv")
DEVICE = read_table("EXPECTED_DEVICE.tsv")
REFUSED = [name for name, case in CASES.items() if case["outcome"] == "error"]
INCOMPLETE_STEPS = {
    "bad_truncated_in_kernels.json": [3],
    "bad_truncated.json.gz": [3],
    "bad_truncated_in_number.json": [1, 2],
    "bad_two_writers_middle.json": [2],
    "odd_zero_ts_step3.json": [3],
    "odd_huge_dur.json": [2],
    "odd_cuda_graph_no_kernels.json": [2, 3],
    "odd_no_device_events.json": [1, 2, 3],
}


@pytest.fixture(scope="module")
def clean_warnings():
    return warnings(tables(CLEAN))


@pytest.mark.parametrize("name", [name for name in CASES if name not in REFUSED])
def test_usable_case(name, clean_warnings):
    case, result = CASES[name], tables(ODD_TRACES / name)
    has_two_ranks = name.startswith("dir_") and not name.startswith("dir_same_rank")
    assert len(result["ranks"]) == 1 + has_two_ranks
    assert bool(warnings(result) - clean_warnings) == case["outcome"].endswith("+warning")

    for device in result["device_time"]:
        for part in ("compute", "comm", "exposed_comm"):
            expected = DEVICE[name][f"{part}_us"]
            assert device[f"{part}_ns"] == (None if expected == "-" else int(expected) * 1000)
        steps = [
            s for s in result["steps"] if s["rank"] == device["rank"] and s["status"] != "stub"
        ]
        assert microseconds(steps, "duration_ns") == [
            int(duration) for duration in case["step_durations_us"].split(",")
        ]
        incomplete = [step["local_step"] for step in steps if step["status"] == "incomplete"]
        assert incomplete == INCOMPLETE_STEPS.get(name, [])
        # Every step of the clean trace is split in the same proportions.
        for step in (step for step in steps if step["status"] == "ok"):
            waits_ns = waited(step)
            parts = [step["compute_ns"], waits_ns, step["idle_ns"], step["hidden_comm_ns"]]
            assert parts == [step["duration_ns"] * tenths // 10 for tenths in (5, 2, 3, 1)]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("bad_truncated_in_header.json", "byte {size}: the file is truncated"),
        ("bad_empty_file.json", "byte 0: the file is empty"),
        ("odd_metadata_only.json", "nothing to analyse"),
        ("dir_same_rank_two_runs/", "of 2 different runs"),
    ],
)
def test_refused_case(name, message):
    assert len(REFUSED) == 4
    path = ODD_TRACES / name
    done = stepscope(path, status=1)
    assert done.stdout == ""
    assert str(path) in done.stderr
    assert message.format(size=path.stat().st_size) in done.stderr


def test_absent_ranks_are_named():
    result = tables(ODD_TRACES / "dir_ranks_missing")
    assert column(result["ranks"], "rank") == [0, 2]
    assert any("ranks 1, 3" in message for message in column(result["diagnostics"], "message"))


def test_stub_stays_out_of_the_statistics():
    result = tables(ODD_TRACES / "odd_stub_last_step.json")
    assert column(result["steps"], "status") == ["ok", "ok", "ok", "stub"]
    assert (result["step_stats"][0]["count"], result["step_stats"][0]["min_ns"]) == (3, 1_000_000)


def test_clock_offsets_are_found_and_blame_nobody():
    for name, offset_ns in [("dir_base_time_differs", 0), ("dir_clock_offset", 2_500_000)]:
        result = tables(ODD_TRACES / name)
        assert column(result["ranks"], "clock_offset_ns") == [0, offset_ns]
        assert column(result["steps"], "step") == [0, 1, 2] * 2
        assert "slow_rank" not in column(result["findings"], "id")


def test_a_bracket_left_open_in_the_header_costs_no_event(tmp_path):
    clean = ODD_TRACES / "clean.json"
    damaged = tmp_path / "trace.json"
    damaged.write_text(clean.read_text().replace('"traceEvents"', '"run": {"a": 1, "traceEvents"'))
    result = tables(damaged)
    assert [row["compute_ns"] for row in result["steps"]] == [500_000, 1_000_000, 1_500_000]
    assert warnings(result) == {"value_dropped"}


def test_another_tools_chrome_trace_does_not_pass_for_pytorch(tmp_path):
    trace = tmp_path / "timeline.json"
    trace.write_text('[{"ph": "X", "name": "tick", "pid": 1, "ts": 10, "dur": 5}]')
    result = tables(trace, "--step-marker", "tick")
    assert column(result["run"], "format") == ["Chrome trace"]
    assert [(row["host_ns"], row["compute_ns"]) for row in result["steps"]] == [(5000, None)]
    assert column(tables(CLEAN)["run"], "format") == ["PyTorch"]
