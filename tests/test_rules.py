"""What names mean: the built-in rules, --rules and --step-marker."""

import json

import pytest

from harness import column, stepscope, tables, warnings
from pytorch_traces import CLEAN, Trace, microseconds

KINDS = {
    "ncclKernel_AllReduce_RING_LL_Sum_float(ncclWorkElem)": "comm",
    "ncclDevKernel_Generic_4(ncclDevKernelArgsStorage<4096ul>)": "comm",
    "void rccl_main_kernel<false>(ncclDevComm*)": "comm",
    "void deep_ep::intranode::combine<__nv_bfloat16, 8, 768>(int4*)": "comm",
    "void dpsk::ep::internode::dispatch<false, 8>(int4*)": "comm",
    "void deep_ep::layout::get_dispatch_layout<256, 32, 8>(long const*)": "compute",
    "nvshmemi_proxy_rma_entrypoint(void*, void*)": "comm",
    "void multimem_all_reduce_kernel<c10::BFloat16, 16>(c10::BFloat16*)": "comm",
    "void two_shot_all_reduce_kernel_inplace<float, 16, 8>(float**)": "comm",
    "void vllm::cross_device_reduce_1stage<__half, 2>(vllm::RankData*)": "comm",
    "__amd_rocclr_fillBufferAligned": "copy",
    "void at::native::reduce_kernel<512, 1, at::native::ReduceOp<float>>()": "compute",
    "void at::native::_scatter_gather_elementwise_kernel<128, 4>(int)": "compute",
    "void at::native::direct_copy_kernel_cuda(at::TensorIteratorBase&)": "compute",
}


def rule_file(folder, *rules, name="rules.txt"):
    path = folder / name
    path.write_text(json.dumps({"version": 1, "rules": rules}))
    return path


def kinds(*arguments):
    return {row["name"]: row["kind"] for row in tables("kernels", *arguments)["kernels"]}


def test_built_in_families(tmp_path):
    trace = Trace().step(1, 0, 1000)
    for i, name in enumerate(KINDS):
        trace.kernel(name, 10 * i + 5, 10 * i + 9, launch=10 * i)
    assert kinds(trace.write(tmp_path)) == KINDS


def test_users_rules_come_first_and_in_order(tmp_path):
    first = rule_file(tmp_path, {"on": "device", "match": "GEMM_*", "role": "copy"}, name="a")
    second = rule_file(tmp_path, {"on": "device", "match": "*", "role": "compute"}, name="b")
    assert sorted(kinds(CLEAN, "--rules", first).values()) == ["comm", "copy"]
    assert sorted(kinds(CLEAN, "--rules", first, "--rules", second).values()) == ["compute", "copy"]
    assert set(kinds(CLEAN, "--rules", second, "--rules", first).values()) == {"compute"}


def test_rules_reach_the_ledger(tmp_path):
    trace = Trace().annotation("iteration", 0, 100).annotation("fetch batch", 0, 20)
    trace.kernel("my_exchange", 30, 60, launch=21).kernel("spin", 60, 70, launch=22)
    rules = rule_file(
        tmp_path,
        {"on": "host", "match": "iteration", "role": "step"},
        {"on": "host", "match": "fetch ?atch", "role": "input"},
        {"on": "device", "match": "my_*", "role": "comm", "op": "all_to_all", "axis": "ep"},
    )
    (step,) = tables(trace.write(tmp_path), "--rules", rules)["steps"]
    parts = ["duration_ns", "input_wait_ns", "ep_wait_ns", "compute_ns"]
    assert [step[part] / 1000 for part in parts] == [100, 20, 30, 10]


def test_work_that_a_rule_calls_a_label_is_not_a_lost_record(tmp_path):
    trace = Trace().busy_steps([100, 100]).kernel("spin", 10, 20, launch=5, stream=9)
    rules = rule_file(tmp_path, {"on": "device", "match": "spin", "role": "label"})
    result = tables(trace.kernel("spin", 110, 120, launch=105).write(tmp_path), "--rules", rules)
    assert column(result["steps"], "status") == ["ok", "ok"]
    assert warnings(result) == set()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1"),
        (b'{"version": 1,\n "rules": [}', "line 2"),
        (b"[]", '"version": 1'),
        (b'{"version": 2, "rules": []}', "needs a later"),
        ([7], "rule 1: needs a pattern"),
        ([{"on": "gpu", "match": "x", "role": "comm"}], '"on" must be one of: device, host'),
        ([{"on": "device", "match": "x", "role": "step"}], '"role" must be one of: compute'),
        ([{"on": "device", "match": "x", "rôle": "comm"}], 'unknown key "rôle"'),
        ([{"on": "group", "match": "x", "axis": "tp"}, {"on": "group", "match": "y"}], "rule 2"),
    ],
)
def test_bad_rule_file(tmp_path, content, message):
    path = rule_file(tmp_path, *content)
    if isinstance(content, bytes):
        path.write_bytes(content)
    error = stepscope(CLEAN, "--rules", path, status=1).stderr
    assert str(path) in error and message in error


@pytest.fixture
def annotated(tmp_path):
    trace = Trace().step(1, 0, 600)
    for number, (start, end) in enumerate([(0, 100), (100, 300), (300, 600)], 7):
        trace.annotation(f"train[{number}] batch {number}", start, end)
        trace.annotation("train", start + 10, start + 20)
        trace.kernel("gemm", start + 12, start + 18, launch=start + 11)
    return trace.write(tmp_path)


@pytest.mark.parametrize(
    "pattern", ["train[*", "TRAIN[?] batch ?", "batch", r"^train\[[0-9]+\]", r"\[\d\] batch [\d.]+"]
)
def test_step_marker_as_wildcards_a_part_or_a_regular_expression(annotated, pattern):
    steps = tables(annotated, "--step-marker", pattern)["steps"]
    assert microseconds(steps, "duration_ns") == [100, 200, 300]
    assert column(steps, "local_step") == [7, 8, 9]


def test_step_marker_prefers_a_whole_name(annotated):
    steps = tables(annotated, "--step-marker", "train")["steps"]
    assert microseconds(steps, "host_ns") == [10, 10, 10]


def test_step_marker_that_matches_nothing(annotated):
    result = tables(annotated, "--step-marker", "epoch(")
    assert "step_marker_not_found" in warnings(result)
    assert microseconds(result["steps"], "duration_ns") == [600]
