"""Device time by kernel and operator, why the device was idle, and the findings about it."""

import pytest

from harness import ROOT, column, stepscope, tables
from pytorch_traces import ALL_REDUCE, LOADER, Trace, by_key, write_ranks


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    """One step of 1000 µs that is idle for every cause."""
    trace = Trace().step(1, 0, 1000).annotation(LOADER, 0, 100)
    trace.operator("aten::linear", 100, 200).operator("aten::addmm", 110, 190)
    trace.kernel("gemm", 150, 300, launch=120, call_us=10)  # late by 30, then queued for 20
    trace.kernel("relu", 305, 310, launch=192, call_us=6)  # queued for 5
    trace.operator("aten::addmm", 210, 230, thread=2)
    trace.kernel("gemm", 310, 500, launch=215, call_us=2, thread=2)
    trace.annotation("nccl:all_reduce", 220, 240)
    trace.kernel(ALL_REDUCE, 450, 600, launch=225, call_us=2, stream=20)
    trace.span("cuda_runtime", "cudaStreamSynchronize", 250, 605)
    trace.kernel("Memcpy DtoH", 680, 700, launch=660, call_us=10, category="gpu_memcpy")
    trace.kernel("mystery", 760, 1000, launch=None)
    return tables("kernels", trace.write(tmp_path_factory.mktemp("worked")))


def test_kernels_by_total_time(worked):
    assert [(r["name"], r["kind"], r["calls"], r["total_ns"]) for r in worked["kernels"]] == [
        ("gemm", "compute", 2, 340_000),
        ("mystery", "compute", 1, 240_000),
        (ALL_REDUCE, "comm", 1, 150_000),
        ("Memcpy DtoH", "copy", 1, 20_000),
        ("relu", "compute", 1, 5_000),
    ]
    assert column(worked["kernels"], "hidden_ns") == [None, None, 50_000, None, None]
    assert worked["device_time"][0]["comm_overlap"] == pytest.approx(1 / 3)


def test_work_goes_to_the_innermost_operator_of_the_launching_thread(worked):
    assert {row["name"]: row["total_ns"] / 1000 for row in worked["operators"]} == {
        "aten::addmm": 340,
        "aten::linear": 5,
        "nccl:all_reduce": 150,
        None: 260,
    }


def test_causes_of_idleness(worked):
    causes_us = {row["cause"]: row["mean_ns"] / 1000 for row in worked["idle"]}
    assert causes_us == {
        "input": 100,
        "compile": 0,
        "launch": 30,
        "sync": 70,
        "gap": 20 + 5 + 10,
        "unknown": 60,
    }


def test_launch_delays(worked):
    delays_us = [20, 107, 93, 223, 10]
    assert worked["launches"] == [
        {"rank": 0, "launches": 5, "mean_call_ns": 6000, "shorter_than_call": 0.2}
        | {"mean_delay_ns": sum(delays_us) * 1000 // 5, "max_delay_ns": 223_000}
    ]


def test_an_unrecorded_loader_is_unknown_not_zero(tmp_path):
    result = tables(Trace().busy_steps([100, 100]).write(tmp_path))
    assert by_key(result["idle"], "cause")["input"]["mean_ns"] is None


def test_the_text_leaves_out_a_table_that_knows_nothing(tmp_path):
    heading = "Device time over the whole capture"
    on_device = tmp_path / "trace.json"
    on_device.write_text('[{"ph": "X", "cat": "kernel", "name": "gemm", "ts": 5, "dur": 7}]')
    assert heading in stepscope("kernels", on_device).stdout
    on_cpus = ROOT / "examples/healthy"
    assert heading not in stepscope("kernels", on_cpus).stdout
    assert heading in stepscope("kernels", on_cpus, "--table", "device_time").stdout


def test_operators_of_a_cpu_run_have_their_own_time(tmp_path):
    trace = Trace().step(1, 0, 100).operator("aten::linear", 10, 90).operator("aten::mm", 20, 70)
    rows = tables("kernels", trace.write(tmp_path))["operators"]
    assert [(row["name"], row["runs_on"], row["total_ns"]) for row in rows] == [
        ("aten::mm", "host", 50_000),
        ("aten::linear", "host", 30_000),
    ]


# ---- Findings: each step has a gap of a given length before its compute ----


def loading(trace, start, end):
    trace.annotation(LOADER, start, end)
    return start


def launching_late(trace, start, end):
    return end - 1


def communicating(trace, start, end):
    trace.kernel(ALL_REDUCE, start, end, launch=start, call_us=0, stream=20)
    return start


def with_gap(fill, gap_us, rank=0, world_size=1):
    trace = Trace(rank, world_size)
    for start in range(0, 5000, 1000):
        trace.step(start // 1000, start, start + 1000)
        trace.kernel("gemm", start + gap_us, start + 1000, fill(trace, start, start + gap_us))
    return trace


@pytest.mark.parametrize(
    ("finding", "fill"),
    [("input_bound", loading), ("host_bound", launching_late), ("exposed_comm", communicating)],
)
def test_finding_fires_with_its_cost_and_only_when_it_matters(tmp_path, finding, fill):
    path = with_gap(fill, 400).write(tmp_path)
    (found,) = [row for row in tables(path)["findings"] if row["id"] != "input_bottleneck"]
    assert (found["id"], found["cost_ns"]) == (finding, 400_000)
    assert "400 µs" in found["message"] and found["advice"] and found["evidence"]
    assert f"[{finding}]" in stepscope(path, "--fail-on", finding, status=3).stdout
    assert tables(path, "--set", f"{finding}=0.41")["findings"] == []

    path = with_gap(fill, 20).write(tmp_path)
    assert tables(path, "--fail-on", finding)["findings"] == []


def test_hidden_communication_is_no_finding(tmp_path):
    trace = Trace().busy_steps([1000] * 3)
    for start in range(0, 3000, 1000):
        communicating(trace, start + 100, start + 900)
    assert tables(trace.write(tmp_path))["findings"] == []


def test_one_slow_loader_does_not_make_the_job_input_bound(tmp_path):
    traces = [with_gap(loading, 400 if rank == 2 else 5, rank, 4) for rank in range(4)]
    assert "input_bound" not in column(tables(write_ranks(tmp_path, traces))["findings"], "id")


@pytest.mark.parametrize(("copy_end_us", "expected"), [(700, []), (1000, [400_000])])
def test_copy_bound_counts_only_copies_that_nothing_hides(tmp_path, copy_end_us, expected):
    trace = Trace().step(1, 0, 1000).kernel("gemm", 0, 600, launch=0, call_us=0)
    trace.kernel("Memcpy HtoD", 100, copy_end_us, launch=1, category="gpu_memcpy", stream=9)
    findings = tables(trace.write(tmp_path))["findings"]
    assert [row["cost_ns"] for row in findings if row["id"] == "copy_bound"] == expected
