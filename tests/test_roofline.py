"""FLOPs, bytes, MFU, the findings on operators, and the command roofline."""

import collections
import json

import pytest

from harness import SHARED, column, shared, stepscope, tables, warnings
from ingesting import ingest
from pytorch_traces import Trace, by_key

NAMES = ["roofline", "mfu", "peak_account", "passes", "modules"]
BF16, FP8 = "c10::BFloat16", "c10::Float8_e4m3fn"
H100_FLOPS_PER_US, H100_BYTES_PER_US = 989e6, 3350e3
POINTWISE = "vectorized_elementwise_kernel"


def call(name, *inputs, us=100, kernel="gemm", dtype=BF16, **around):
    """An input is a tensor's dims, or the text of a value."""
    args = {
        "Input Dims": [each if isinstance(each, list) else [] for each in inputs],
        "Input type": [dtype if isinstance(each, list) else "Scalar" for each in inputs],
        "Concrete Inputs": ["" if isinstance(each, list) else each for each in inputs],
    }
    return {"name": name, "args": args, "us": us, "kernel": kernel} | around


def job(*calls, idle_us=0, device="NVIDIA H100 80GB HBM3"):
    """Three steps, in which the host runs ahead and the kernels follow each other."""
    trace = Trace()
    trace.header["deviceProperties"] = [{"id": 0, "name": device}]
    length = sum(each["us"] for each in calls) + idle_us
    for step in range(3):
        start = busy = step * length
        trace.step(step, start, start + length)
        for i, each in enumerate(calls):
            at = start + i
            if "module" in each:
                trace.function(f"nn.Module: {each['module']}", at, at + 1)
            if "annotation" in each:
                trace.annotation(each["annotation"], at, at + 1)
            trace.span("cpu_op", each["name"], at, at + 0.75, 1, each["args"])
            trace.kernel(each["kernel"], busy + 1, busy + 1 + each["us"], at + 0.25, call_us=0.25)
            busy += each["us"]
    return trace


def analyse(tmp_path, *calls, options=(), **settings):
    return tables("roofline", job(*calls, **settings).write(tmp_path), *options, names=NAMES)


QKV = [[2, 8, 128, 64], [2, 2, 128, 64], [2, 2, 128, 64]]
PAIRS = 2 * 8 * 128 * 128
IMAGE, FILTER = [4, 6, 10, 10], [8, 3, 3, 3]
PLAIN = ["[1, 1]", "[0, 0]", "[1, 1]", "False", "[0, 0]", "2"]
SDPA = "aten::_scaled_dot_product_"
FORMULAS = [
    (call("aten::mm", [8, 16], [16, 32]), 2 * 8 * 16 * 32),
    (call("aten::mm", [8, 16], [16, 32], [8, 32]), 2 * 8 * 16 * 32),
    (call("aten::baddbmm", [1], [3, 8, 16], [3, 16, 32], "1", "1"), 2 * 3 * 8 * 16 * 32),
    (call("aten::_scaled_mm", [16, 32], [32, 64], dtype=FP8), 2 * 16 * 32 * 64),
    (call("aten::_grouped_mm", [40, 16], [4, 16, 32], [4]), 2 * 40 * 16 * 32),
    (call("aten::_grouped_mm", [16, 40], [40, 32], [4]), 2 * 40 * 16 * 32),
    (call("aten::convolution", IMAGE, FILTER, "", *PLAIN), 2 * 4 * 8 * 8 * 8 * 27),
    (call("aten::convolution", IMAGE, FILTER, *[""] * 7), None),
    (
        call(
            "aten::convolution_backward",
            [4, 8, 8, 8],
            IMAGE,
            FILTER,
            "",
            *PLAIN,
            "[False, True, True]",
        ),
        2 * 4 * 8 * 8 * 8 * 27,
    ),
    (call(SDPA + "flash_attention", *QKV, "0.", "False"), 4 * PAIRS * 64),
    (call(SDPA + "flash_attention", *QKV, "0.", "True"), 2 * PAIRS * 64),
    (call(SDPA + "flash_attention", *QKV, "", ""), None),
    (
        call(SDPA + "flash_attention", [1, 1, 4, 8], [1, 1, 16, 8], [1, 1, 16, 8], "0.", "True"),
        4 * 8 * (4 * 16 - 8),
    ),
    (call(SDPA + "cudnn_attention", *QKV, "", "True", "0.", "True"), 2 * PAIRS * 64),
    (call(SDPA + "flash_attention_backward", QKV[0], *QKV, *["0"] * 7, "True"), 5 * PAIRS * 64),
    (call("aten::silu", [8, 16]), None),
]


@pytest.mark.parametrize(("operator", "flops"), FORMULAS)
def test_flops_of_one_call(tmp_path, operator, flops):
    [row] = analyse(tmp_path, operator)["roofline"]
    assert (row["operator"], row["calls"]) == (operator["name"], 3)
    assert row["flops"] == (flops and 3 * flops)


def with_args(operator, **more):
    operator["args"] |= {f"Input {key}": value for key, value in more.items()}
    return operator


BYTES = [
    (call("aten::mul", [8, 16], [16]), 2 * (128 + 16 + 128)),
    (call("aten::mul", [8, 1], [1, 16], [8, 16]), 2 * (8 + 16 + 128)),
    (with_args(call("aten::add", [8, 16], [8, 16]), Strides=[[16, 1], [0, 1]]), 2 * 272),
    (with_args(call("aten::copy_", [8, 16], [8, 16]), type=["float", BF16]), 6 * 128),
    (call("aten::index_select", [1000, 16], "0", [8]), 2 * (8 + 2 * 128)),
    (call("aten::cat", [[8, 4], [8, 12]], dtype="TensorList", kernel="Cat<OpaqueType<2u>>"), 512),
    (call("aten::cat", [[8, 4], [8, 12]], dtype="TensorList", kernel="unknown"), None),
    (call("aten::cat", [], dtype="TensorList", kernel="Cat<OpaqueType<2u>>"), None),
    (call("aten::neg", [8, 16], dtype="c10::complex<float>"), None),
    (call("ours::kernel", [8, 16]), None),
    (call("aten::_grouped_mm", [16, 40], [40, 32], [4]), 2 * (640 + 1280 + 4 * 512)),
    (call("aten::embedding_dense_backward", [8, 16], [8], "1000"), 2 * (128 + 8 + 16000)),
    (call("aten::_fused_adamw_", *[[[100]]] * 4, dtype="TensorList", kernel="Adam<float>"), 2800),
]


@pytest.mark.parametrize(("operator", "size_bytes"), BYTES)
def test_bytes_of_one_call(tmp_path, operator, size_bytes):
    rows = by_key(
        analyse(tmp_path, operator, call("aten::mm", [8, 8], [8, 8]))["roofline"], "operator"
    )
    assert rows[operator["name"]]["bytes"] == (size_bytes and 3 * size_bytes)


SIDE = 4096
BIG_US = 2 * SIDE**3 / H100_FLOPS_PER_US
BIG = call("aten::mm", [SIDE, SIDE], [SIDE, SIDE], us=200)


def test_the_account_goes_from_the_peak_to_the_step(tmp_path):
    result = analyse(tmp_path, BIG, call("aten::silu", [SIDE, SIDE], kernel=POINTWISE, us=50))
    [mfu] = result["mfu"]
    assert mfu["mfu"] == mfu["hfu"] == pytest.approx(BIG_US / 250, rel=0.01)
    assert mfu["costed_share"] == 1
    parts = {row["part"]: row["step_ns"] / 1000 for row in result["peak_account"]}
    assert parts["useful"] == pytest.approx(BIG_US, abs=0.01)
    assert parts["below_peak"] == pytest.approx(200 - BIG_US, abs=0.01)
    assert parts["not_matrix"] == 50
    assert sum(column(result["peak_account"], "step_ns")) == mfu["step_ns"]
    assert column(result["roofline"], "bound") == ["compute", "memory"]
    silu_us = 50 - 4 * SIDE**2 / H100_BYTES_PER_US
    assert column(result["roofline"], "gain_ns") == pytest.approx(
        [1000 * (200 - BIG_US), 1000 * silu_us], rel=0.01
    )
    assert result["findings"] == []


@pytest.mark.parametrize("kernel", ["paged_attention", "_kernel_of_ours"])
def test_products_of_unknown_size_leave_a_lower_bound(tmp_path, kernel):
    result = analyse(tmp_path, BIG, call("vllm::attend", [8, 8], kernel=kernel, us=200))
    [mfu] = result["mfu"]
    assert (mfu["mfu"], mfu["costed_share"]) == (None, 0.5)
    assert mfu["least_mfu"] == pytest.approx(BIG_US / 400, rel=0.01)


def test_an_unknown_device_has_no_limits_until_one_is_given(tmp_path):
    result = analyse(tmp_path, BIG, device="Abacus")
    assert (result["mfu"][0]["mfu"], result["roofline"][0]["least_ns"]) == (None, None)
    assert "Abacus" in result["mfu"][0]["hint"]
    result = analyse(tmp_path, BIG, device="Abacus", options=["--device", "H100"])
    assert result["roofline"][0]["least_ns"] == pytest.approx(3000 * BIG_US, abs=1)


def test_nothing_passes_a_peak_without_a_warning(tmp_path):
    result = analyse(tmp_path, BIG, options=["--device", "V100"])
    assert "above_peak" in warnings(result)
    assert (result["mfu"][0]["least_mfu"], result["peak_account"]) == (None, [])
    result = analyse(tmp_path, call("aten::silu", [SIDE, SIDE], us=10))
    assert "above_bandwidth" in warnings(result)
    assert (result["roofline"][0]["bound"], result["roofline"][0]["least_ns"]) == ("cache", None)


@pytest.mark.parametrize(
    ("kernel", "us", "dtype"), [("tf32", 3000, "tf32"), ("x", 400, "tf32"), ("x", 3000, "fp32")]
)
def test_tf32_is_known_by_name_or_by_speed(tmp_path, kernel, us, dtype):
    product = call("aten::mm", [SIDE, SIDE], [SIDE, SIDE], us=us, dtype="float", kernel=kernel)
    assert column(analyse(tmp_path, product)["roofline"], "dtype") == [dtype]


def test_a_model_gives_mfu_without_shapes(tmp_path):
    config = {"model_type": "llama", "hidden_size": 1024, "intermediate_size": 4096}
    config |= {"num_hidden_layers": 2, "num_attention_heads": 8, "vocab_size": 1000}
    (tmp_path / "config.json").write_text(json.dumps(config))
    trace = Trace(world_size=4).busy_steps([1000] * 3)
    for step in range(3):
        trace.annotation("Optimizer.step#SGD.step", 1000 * step + 900, 1000 * step + 950)
    stated = ["--model", tmp_path, "--global-batch", 8, "--seq-len", 512, "--device", "H100"]
    [mfu] = tables("roofline", trace.write(tmp_path), *stated)["mfu"]
    weights = 2 * (4 * 1024**2 + 3 * 1024 * 4096) + 1024 * 1000
    flops = 3 * (2 * weights + 2 * 2 * 512 * 1024) * 8 * 512 / 4
    assert (mfu["basis"], mfu["flops"]) == ("model", pytest.approx(flops, rel=1e-3))
    assert mfu["mfu"] == pytest.approx(flops / H100_FLOPS_PER_US / 1000, rel=1e-3)
    served = Trace()
    for at in range(0, 3000, 1000):
        served.annotation("step[DECODE bs=8]", at, at + 1000).kernel("gemm", at + 2, at + 1000, at)
        served.span("cuda_runtime", "cudaGraphLaunch", at + 3, at + 4)
    [mfu] = tables("roofline", served.write(tmp_path), *stated[:-1], "B200")["mfu"]
    assert mfu["flops"] == pytest.approx(flops * 4 / 3, rel=1e-3)
    assert "--seq-len" in stepscope("roofline", tmp_path, *stated[:4], status=2).stderr


def chain(*names, **around):
    return [call(f"aten::{name}", [64], kernel=POINTWISE, us=30, **around) for name in names]


BMM = call("aten::bmm", [64, 1024, 1024], [64, 1024, 1024], us=200)
SOFTMAX = call("aten::_softmax", [64], kernel="softmax_warp_forward", module="Attend_0")
FAULTS = {
    "unfused_kernels": ([BIG, *chain("pow", "mean", "mul", module="Norm_0")], "Norm", 60),
    "unfused_optimizer": (
        [BIG, *chain("mul_", "add_", "sqrt", annotation="Optimizer.step#Adam.step")],
        "Adam",
        60,
    ),
    "unfused_attention": ([BMM, SOFTMAX, BMM], "Attend", 100),
    "copies_and_casts": ([BIG, *chain("copy_", module="Cast_0")], "Cast", 30),
    "fp32_matmul": (
        [call("aten::mm", [SIDE, SIDE], [SIDE, SIDE], us=3000, dtype="float", module="Head_0")],
        "Head",
        3000 - 2 * SIDE**3 / 495e6 / 0.6,
    ),
    "misaligned_matmul": (
        [call("aten::mm", [SIDE, SIDE], [SIDE, SIDE + 1], us=900, module="Head_0")],
        "Head",
        900 - BIG_US / 0.6,
    ),
    "small_matmul": (
        [BIG] + [call("aten::mm", [8, 8], [8, 8], us=10, module="Gate_0")] * 10,
        "Gate",
        50,
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_named_and_priced(tmp_path, fault):
    calls, where, gain_us = FAULTS[fault]
    [finding] = analyse(tmp_path, *calls)["findings"]
    assert finding["id"] == fault
    assert where in finding["where"]
    assert finding["cost_ns"] == pytest.approx(1000 * gain_us, rel=0.02)


@pytest.mark.parametrize(
    "calls",
    [
        [BIG, *chain("add", module="A_0"), *chain("mul", "silu", module="B_0")],
        [BIG, *chain("add", "add", "add", "add")],
        [BIG, SOFTMAX, BIG],
        [BIG, *chain("mul", "_index_put_impl_", "add")],
        [BIG, *[call(f"triton_poi_fused_{i}", [64], kernel="triton_poi_fused") for i in range(4)]],
    ],
)
def test_what_cannot_be_fused_is_no_finding(tmp_path, calls):
    assert analyse(tmp_path, *calls)["findings"] == []


def test_digests_give_the_same(tmp_path):
    (tmp_path / "traces").mkdir()
    job(*FAULTS["unfused_kernels"][0]).write(tmp_path / "traces")
    ingest(tmp_path / "traces", tmp_path / "digests")
    direct, stored = (tables(tmp_path / name, names=NAMES) for name in ("traces", "digests"))
    assert direct["roofline"]
    assert all(direct[name] == stored[name] for name in [*NAMES, "findings"])


def test_the_plot_has_a_roof_and_a_dot_for_each_product(tmp_path):
    path = job(BIG, BMM).write(tmp_path)
    points = tables("roofline", path, names=["chart_points"])["chart_points"]
    assert max(row["y"] for row in points if row["mark"] == "line") == 989
    dots = by_key([row for row in points if row["mark"] == "dot"], "series")
    assert dots["aten::mm"]["x"] == pytest.approx(SIDE / 3)
    assert dots["aten::mm"]["y"] == pytest.approx(2 * SIDE**3 / 200e6)
    stepscope("roofline", path, "--plot", tmp_path / "roof.svg")
    stepscope(path, "--plot", tmp_path / "ranks.svg")
    assert (tmp_path / "roof.svg").read_bytes() != (tmp_path / "ranks.svg").read_bytes()


# ---- Public profiles ----

OPERATORS = SHARED / "data/operators"
CASES = sorted([*OPERATORS.glob("*.json"), *OPERATORS.glob("*/expected.json")])


def summed(rows, name):
    sums = collections.Counter()
    for row in rows:
        sums[row["operator"]] += row[name] or 0
    return +sums


@pytest.mark.parametrize("path", CASES, ids=lambda path: str(path.relative_to(OPERATORS)))
def test_public_flops(path):
    expected = json.loads(path.read_text())
    folder = SHARED / "data" if expected["file"].startswith("profiles/") else path.parent
    result = tables("roofline", folder / expected["file"], names=NAMES)
    flops = summed(result["roofline"], "flops")
    if "devices" in expected:
        theirs = collections.Counter()
        for device in expected["devices"].values():
            theirs.update({name: row["flops"] for name, row in device["categories"].items()})
        del theirs["all-reduce"]
        assert flops == +theirs
        return
    wanted = {name: row for name, row in expected["matrix_operators"].items() if "flops" in row}
    assert flops == {name: row["flops"] for name, row in wanted.items()}
    for ours, theirs in [("calls", "calls"), ("bytes", "bytes"), ("total_ns", "device_ns")]:
        sums = summed(result["roofline"], ours)
        assert all(sums[name] == row[theirs] for name, row in wanted.items() if row[theirs])
    passes = {row["pass"]: row["flops"] for row in result["passes"] if row["flops"]}
    assert passes == expected["flops_by_phase"]
    modules = {(row["path"], row["pass"]): row["flops"] for row in result["modules"]}
    for module, by_pass in expected.get("module_flops", {}).items():
        assert {name: modules[module, name] for name in by_pass} == by_pass
    for name, count in expected.get("flop_counter", {}).get("flops", {}).items():
        if name != "aten::convolution_backward":  # the counter is wrong for groups
            assert flops[name] * (2 if "attention" in name else 1) == count


@pytest.mark.parametrize("name", ["qwen-h100", "qwen-mi300", "resnet-mi300"])
def test_nearly_all_public_compute_has_a_cost(name):
    [mfu] = tables("roofline", shared(f"data/profiles/kineto/{name}"))["mfu"]
    assert mfu["costed_share"] > 0.97
    assert 0 < mfu["mfu"] <= mfu["hfu"] < 1


def test_an_eager_norm_is_named_and_a_compiled_job_left_alone():
    findings = by_key(tables(shared("data/profiles/kineto/qwen-h100"))["findings"], "subject")
    assert 3e6 < findings["Qwen2RMSNorm"]["cost_ns"] < 7.4e6
    assert column(tables(shared("data/jobs/nanogpt-dp8/traces"))["findings"], "id") == ["slow_rank"]
