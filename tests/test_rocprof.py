"""rocprofv3's JSON output."""

import gzip
import json
from collections import Counter

import pytest

from harness import column, shared, stepscope, tables, waited, warnings

ALL = ["ranks", "steps", "kernels", "device_time"]
START_NS = 63_000_000_000_000
CPU, GPU_A, GPU_B = 70, 71, 72
HIP, MARKER, COPY, RCCL = 1, 2, 3, 4
KERNELS = ["", "gemm(float*)", "ncclDevKernel_Generic_1", "__amd_rocclr_fillBufferAligned"]
SECRET = "hunter2"


def record(kind, operation, start_us, end_us, correlation, **more):
    return {
        "kind": kind,
        "operation": operation,
        "thread_id": 9,
        "correlation_id": {"internal": correlation, "external": 0},
        "start_timestamp": START_NS + start_us * 1000,
        "end_timestamp": START_NS + end_us * 1000,
        **more,
    }


def kernel(kernel_id, start_us, end_us, correlation=0, agent=GPU_A):
    info = {"agent_id": {"handle": agent}, "queue_id": {"handle": 1}, "kernel_id": kernel_id}
    return record(11, 2, start_us, end_us, correlation, dispatch_info=info)


def copy(start_us, end_us, source, target):
    ends = {"src_agent_id": {"handle": source}, "dst_agent_id": {"handle": target}}
    return record(COPY, 1, start_us, end_us, 0, **ends)


def process(pid=9, messages=(), **records):
    operations = [[], ["hipMalloc", "hipLaunchKernel"], ["roctxMarkA"], ["NONE", "MEMORY_COPY_X"]]
    return {
        "metadata": {
            "node": {"hostname": "node7"},
            "pid": pid,
            "command": ["train.py", f"--token={SECRET}"],
            "environment": [f"TOKEN={SECRET}"],
        },
        "agents": [
            {"id": {"handle": CPU}, "type": 1, "product_name": "EPYC", "gpu_index": -1},
            {"id": {"handle": GPU_A}, "type": 2, "product_name": "MI300A", "gpu_index": 0},
            {"id": {"handle": GPU_B}, "type": 2, "product_name": "MI300X", "gpu_index": 1},
        ],
        "strings": {
            "buffer_records": [{"operations": names} for names in [*operations, ["ncclAllReduce"]]],
            "marker_api": [{"key": key, "value": value} for key, value in messages],
        },
        "kernel_symbols": [
            {"kernel_id": i, "formatted_kernel_name": name} for i, name in enumerate(KERNELS)
        ],
        "buffer_records": records,
    }


def text_of(*processes):
    return json.dumps({"rocprofiler-sdk-tool": processes})


def write(folder, *processes, name="9_results.json"):
    path = folder / name
    path.write_text(text_of(*processes))
    return path


def training():
    """Three 100 us ranges, each of which launches a kernel that ends 20 us after it."""
    starts = [0, 200, 400]
    return process(
        messages=[(50 + i, f"iteration {7 + i}") for i in range(3)],
        kernel_dispatch=[kernel(1, at + 30, at + 120, 1 + i) for i, at in enumerate(starts)],
        hip_api=[record(HIP, 1, at + 10, at + 15, 1 + i) for i, at in enumerate(starts)],
        marker_api=[record(MARKER, 0, at, at + 100, 50 + i) for i, at in enumerate(starts)],
    )


def totals(result):
    return {row["name"]: (row["calls"], row["total_ns"]) for row in result["kernels"]}


def test_public_file_equals_a_direct_sum():
    path = shared("data/profiles/rocprof/mi350-kernels/908_results.json.gz")
    (recorded,) = json.loads(gzip.decompress(path.read_bytes()))["rocprofiler-sdk-tool"]
    names = {s["kernel_id"]: s["formatted_kernel_name"] for s in recorded["kernel_symbols"]}
    calls, total_ns = Counter(), Counter()
    for dispatch in recorded["buffer_records"]["kernel_dispatch"]:
        name = names[dispatch["dispatch_info"]["kernel_id"]]
        calls[name] += 1
        total_ns[name] += dispatch["end_timestamp"] - dispatch["start_timestamp"]

    result = tables(path.parent, names=ALL)
    assert totals(result) == {name: (calls[name], total_ns[name]) for name in calls}
    assert sum(row["calls"] for row in result["kernels"] if row["kind"] == "comm") == 1310
    assert column(result["ranks"], "device") == ["AMD Instinct MI350X"]
    assert "train.py" not in json.dumps(result)


@pytest.mark.parametrize("order", [list, reversed])
def test_kinds_of_work_whichever_table_comes_first(tmp_path, order):
    recorded = process(
        kernel_dispatch=[kernel(1, 0, 40), kernel(2, 30, 60), kernel(3, 70, 75)],
        memory_copy=[copy(80, 90, CPU, GPU_A), copy(90, 100, GPU_A, GPU_B), copy(0, 500, CPU, CPU)],
    )
    result = tables(write(tmp_path, dict(order(recorded.items()))), names=ALL)
    (step,) = result["steps"]
    assert (step["compute_ns"], step["copy_ns"], step["idle_ns"]) == (40_000, 25_000, 15_000)
    assert waited(step) == 20_000
    assert totals(result)["MEMORY_COPY_X"] == (2, 20_000)
    assert [(row["host"], row["device"]) for row in result["ranks"]] == [("node7", "MI300A")]
    assert SECRET not in json.dumps(result)


def test_ranges_mark_steps_that_follow_their_launches(tmp_path):
    result = tables(write(tmp_path, training()), "--step-marker", "iteration *", names=ALL)
    assert column(result["steps"], "local_step") == [7, 8, 9]
    assert column(result["steps"], "host_ns") == [100_000] * 3
    assert column(result["steps"], "duration_ns") == [120_000, 200_000, 200_000]
    assert not warnings(result)


def test_each_gpu_keeps_its_own_launches(tmp_path):
    recorded = training()
    for i, at in enumerate([0, 200, 400]):
        recorded["buffer_records"]["hip_api"].append(record(HIP, 1, at + 20, at + 25, 11 + i))
        recorded["buffer_records"]["kernel_dispatch"].insert(
            0, kernel(1, at + 40, at + 50, 11 + i, GPU_B)
        )
    result = tables(write(tmp_path, recorded), "--step-marker", "iteration *", names=ALL)
    assert column(result["ranks"], "device") == ["MI300A", "MI300X"]
    assert column(result["steps"], "compute_ns") == [90_000] * 3 + [10_000] * 3
    assert "launch_without_work" not in warnings(result)


@pytest.mark.parametrize("in_one_file", [True, False])
def test_processes_are_ranks(tmp_path, in_one_file):
    first = process(pid=8, kernel_dispatch=[kernel(1, 0, 10)])
    second = process(pid=9, kernel_dispatch=[kernel(1, 0, 30, agent=GPU_B)])
    if in_one_file:
        write(tmp_path, first, second)
    else:
        write(tmp_path, first, name="8_results.json")
        write(tmp_path, second)
    assert column(tables(tmp_path, names=ALL)["device_time"], "compute_ns") == [10_000, 30_000]


def test_rccl_call_is_the_launcher_of_a_generic_kernel(tmp_path):
    recorded = process(
        kernel_dispatch=[kernel(2, 30, 60, 2)],
        hip_api=[record(HIP, 1, 10, 15, 2)],
        rccl_api=[record(RCCL, 0, 5, 20, 1)],
    )
    result = tables(write(tmp_path, recorded), names=["operators"])
    assert [(row["name"], row["total_ns"]) for row in result["operators"]] == [
        ("ncclAllReduce", 30_000)
    ]


def test_kernel_without_a_symbol_keeps_its_time(tmp_path):
    result = tables(write(tmp_path, process(kernel_dispatch=[kernel(99, 0, 10)])), names=ALL)
    assert totals(result) == {"unnamed kernel": (1, 10_000)}
    assert "name_missing" in warnings(result)


def test_process_without_kernels_is_refused(tmp_path):
    path = write(tmp_path, process(kernel_dispatch=[]))
    assert "--kernel-trace" in stepscope(path, status=1).stderr


@pytest.mark.parametrize(("tail", "warning"), [("", "file_truncated"), ("}{" * 40, "file_damaged")])
def test_damage_among_kernels_keeps_the_whole_ones(tmp_path, tail, warning):
    text = text_of(training())
    path = tmp_path / "cut.json"
    path.write_text(text[: text.rindex('"dispatch_info"')] + tail)
    result = tables(path, names=ALL)
    assert totals(result) == {KERNELS[1]: (2, 180_000)}
    assert column(result["steps"], "status") == ["incomplete"]
    assert warning in warnings(result)


def test_cut_before_the_kernels_is_an_error_with_its_offset(tmp_path):
    text = text_of(training())
    size = text.index('"kernel_symbols"')
    path = tmp_path / "cut.json"
    path.write_text(text[:size])
    assert f"{path}: byte {size}: the file is truncated" in stepscope(path, status=1).stderr


def test_kernels_that_name_no_gpu_share_one(tmp_path):
    dispatches = [kernel(1, 0, 30), kernel(2, 50, 70)]
    for dispatch in dispatches:
        del dispatch["dispatch_info"]["agent_id"]
    result = tables(write(tmp_path, process(kernel_dispatch=dispatches)), names=ALL)
    assert len(result["ranks"]) == 1
    assert totals(result) == {KERNELS[1]: (1, 30_000), KERNELS[2]: (1, 20_000)}
