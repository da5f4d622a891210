"""Passes, modules, annotations, functions and classes; and the command code."""

import json

import pytest

from harness import SHARED, column, shared, stepscope, tables
from ingesting import ingest
from pytorch_traces import Trace, by_key

NAMES = [
    "passes",
    "modules",
    "annotations",
    "functions",
    "kernel_classes",
    "code_tree",
    "attribution",
]
NODE = "autograd::engine::evaluate_function: MmBackward0"


def two_blocks(norm_us=10):
    """Each block: a gemm of 100 µs and a norm forward, and 200 µs backward on another thread."""
    trace = Trace()
    for step in range(3):
        at = 2000 * step
        trace.step(step, at, at + 2000).function("train.py(7): step", at + 1, at + 1900)
        trace.function("nn.Module: Net_0", at + 5, at + 500).annotation("back", at + 500, at + 1200)
        for block in range(2):
            start, back, number = at + 10 + 200 * block, at + 900 - 300 * block, 2 * step + block
            trace.function(f"nn.Module: Block_{block}", start, start + 150)
            trace.span("cpu_op", "aten::mm", start + 5, start + 20, 1, {"Sequence number": number})
            trace.kernel("anything", start + 20, start + 120, launch=start + 10)
            trace.function(f"nn.Module: Norm_{block}", start + 30, start + 60)
            trace.kernel("rmsnorm_kernel", start + 120, start + 120 + norm_us, launch=start + 40)
            trace.span(
                "cpu_op", NODE, back, back + 50, 2, {"Sequence number": number, "Fwd thread id": 1}
            )
            trace.kernel("sm90_gemm", back + 20, back + 220, launch=back + 10, thread=2)
        trace.annotation("Optimizer.step#SGD.step", at + 1200, at + 1300)
        trace.kernel("elementwise_kernel", at + 1220, at + 1270, launch=at + 1210)
    return trace


def step_us(rows, *keys):
    return {" ".join(row[key] for key in keys): row["step_ns"] / 1000 for row in rows}


def test_passes_in_an_optimizers_closure_are_not_its_own_work(tmp_path):
    trace = Trace()
    for step in range(3):
        at = 1000 * step
        trace.step(step, at, at + 1000).annotation("Optimizer.step#SGD.step", at + 5, at + 900)
        trace.kernel("gemm", at + 20, at + 120, launch=at + 10)
        trace.operator(NODE, at + 200, at + 250, thread=2)
        trace.kernel("gemm", at + 220, at + 420, launch=at + 210, thread=2)
        trace.kernel("elementwise_kernel", at + 520, at + 570, launch=at + 510)
    passes = tables(trace.write(tmp_path), names=["passes"])["passes"]
    assert step_us(passes, "pass") == {"forward": 100, "backward": 200, "optimizer": 50}


def test_each_piece_of_work_gets_its_labels(tmp_path):
    result = tables(two_blocks().write(tmp_path), names=NAMES)
    assert step_us(result["passes"], "pass") == {"forward": 220, "backward": 400, "optimizer": 50}
    modules = step_us(result["modules"], "path", "pass")
    assert (modules["Net_0/Block_1 forward"], modules["Net_0/Block_1 backward"]) == (110, 200)
    assert (modules["Net_0/Block_0/Norm_0 forward"], modules["Net_0 backward"]) == (10, 400)
    assert step_us(result["annotations"], "name")["back"] == 400
    assert step_us(result["functions"], "file", "name") == {"train.py step": 670}
    assert step_us(result["kernel_classes"], "class") == {
        "gemm": 600,
        "elementwise": 50,
        "norm": 20,
    }
    assert result["attribution"][0]["no_module_ns"] == 3 * 50_000


def test_like_layers_are_one_row(tmp_path):
    path = two_blocks().write(tmp_path)
    rows = tables(path, names=["code_tree"])["code_tree"]
    assert [(row["path"], row["count"], row["step_ns"] / 1000) for row in rows] == [
        ("Net", 1, 620),
        ("Net/Block", 2, 620),
        ("Net/Block/Norm", 2, 20),
        (None, None, 50),
    ]
    assert "Block ×2" in stepscope("code", path).stdout  # noqa: RUF001
    assert "modules  Block 90%, Norm 3.0%" in stepscope(path).stdout


def test_digests_keep_it_all(tmp_path):
    path = two_blocks().write(tmp_path)
    ingest(path, tmp_path / "digests")
    names = [*NAMES, "idle_places"]
    stored, direct = tables(tmp_path / "digests", names=names), tables(path, names=names)
    assert all(stored[name] == direct[name] != [] for name in names)


def test_folded_stacks_add_up_and_replace_nothing_else(tmp_path):
    path, stacks = two_blocks().write(tmp_path), tmp_path / "stacks.txt"
    for _ in range(2):
        stepscope("code", path, "--folded", stacks)
    lines = dict(line.rsplit(" ", 1) for line in stacks.read_text().splitlines())
    assert sum(map(int, lines.values())) == 3 * 670_000
    assert lines["stepscope;ProfilerStep;step (train.py:7);Net_0;Block_0;aten::mm"] == "300000"
    stacks.write_text("my notes")
    stepscope("code", path, "--folded", stacks, status=2)
    assert stacks.read_text() == "my notes"


def test_diff_names_the_module_that_grew(tmp_path):
    for name, norm_us in [("before", 10), ("after", 60)]:
        (tmp_path / name).mkdir()
        two_blocks(norm_us).write(tmp_path / name)
    items = tables("diff", tmp_path / "before", tmp_path / "after")["diff_items"]
    changed = [(row["name"], row["change_ns"]) for row in items if row["kind"] == "module"]
    assert changed == [("Norm", 100_000)]


def test_says_which_setting_would_tell_more(tmp_path):
    (row,) = tables(Trace().busy_steps([1000] * 3).write(tmp_path), names=NAMES)["attribution"]
    assert row["no_module_ns"] == row["work_ns"] and "with_stack=True" in row["hint"]


PUBLIC = [
    path for path in sorted(SHARED.glob("data/operators/*.json")) if "phase_ns" in path.read_text()
]


@pytest.mark.parametrize("name", [path.name for path in PUBLIC] or ["absent"])
def test_public_profiles_agree_with_the_reference(name):
    expected = json.loads((shared("data/operators") / name).read_text())
    result = tables(shared("data") / expected["file"], names=NAMES)
    passes = {row["pass"]: row["total_ns"] for row in result["passes"]}
    assert passes == pytest.approx(expected["phase_ns"], rel=0.01)
    modules = {(row["path"], row["pass"]): row["total_ns"] for row in result["modules"]}
    for path, times in expected.get("module_ns", {}).items():
        for each, time_ns in times.items() if path else ():
            assert modules[path, each] == pytest.approx(time_ns, rel=0.01), path
    annotations = by_key(result["annotations"])
    for label, times in expected["annotations"].items():
        found_ns = annotations[label]["total_ns"] + annotations[label]["comm_ns"]
        assert found_ns == pytest.approx(times["device_ns"], rel=0.01), label

    classes = {row["class"]: row["total_ns"] for row in result["kernel_classes"]}
    assert sum(column(result["kernel_classes"], "total_ns")) == expected["totals"]["device_ns"]
    labelled = {key: ns for key, ns in expected["class_ns"].items() if key != "unlabelled"}
    agreed_ns = sum(min(ns, classes.get(key, 0)) for key, ns in labelled.items())
    # The reference takes FBGEMM's embedding kernels for matrix products, by their name.
    assert agreed_ns > (0.87 if name == "recsys-2of128.json" else 0.98) * sum(labelled.values())


@pytest.mark.parametrize(
    ("path", "table", "key", "value"),
    [
        ("xplane/jax-tpu-v6e-4chip", "functions", "line", 29),
        ("xplane/tf-bert-v100", "code_tree", "name", "self_attention"),
        (
            "nsight/fsdp-2gpu-window",
            "code_tree",
            "name",
            "FSDP::pre_forward (encoder.block.*.layer.*)",
        ),
        ("ascend/ddp-level1", "passes", "pass", "backward"),
    ],
)
def test_other_producers_name_their_code(path, table, key, value):
    assert value in column(tables(shared("data/profiles") / path, names=[table])[table], key)
