"""A server's steps: their kinds, and comparing like with like."""

import pytest

from harness import column, shared, stepscope, tables, warnings
from pytorch_traces import Trace, by_key

PREFILL, DECODE = "execute_context_2(900)_generation_0(0)", "execute_context_0(0)_generation_4(4)"


def server(folder, *steps, outer=False):
    trace, at = Trace(), 0
    for number, (name, length) in enumerate(steps):
        if outer:
            trace.step(number, at, at + length)
        trace.annotation(name, at + outer, at + length)
        trace.kernel("gemm", at + 3, at + length, launch=at + 2)
        at += length
    folder.mkdir(exist_ok=True)
    return trace.write(folder)


@pytest.mark.parametrize("outer", [False, True])
@pytest.mark.parametrize(
    ("name", "batch"),
    [
        (PREFILL, ("prefill", 2, 900)),
        ("execute_context_1(888_788544)_generation_3(3)", ("mixed", 4, 891)),
        (
            "execute_9_context_0(sq0sk0sqsq0sqsk0)_generation_9(sq9sk80sqsq9sqsk80)",
            ("decode", 9, 9),
        ),
        ("execute_new_1_cached_3", ("mixed", 4, None)),
        ("step[DECODE bs=16]", ("decode", 16, 16)),
        ("step[EXTEND bs=2 toks=70]", ("prefill", 2, 70)),
        ("step[MIXED bs=5]", ("mixed", 5, None)),
    ],
)
def test_a_marker_tells_its_batch(tmp_path, name, batch, outer):
    result = tables(server(tmp_path, *[(name, 1000)] * 3, outer=outer))
    rows = result["serving_steps"]
    assert [(row["kind"], row["requests"], row["tokens"]) for row in rows] == [batch] * 3
    assert set(column(result["steps"], "phase")) == {"predict"}


def traffic(prefills, decode_us=1000, decodes=6):
    return [(DECODE, decode_us), *[(PREFILL, 9000)] * prefills, *[(DECODE, decode_us)] * decodes]


def test_kinds_have_their_own_figures(tmp_path):
    result = tables(server(tmp_path, *traffic(2)))
    kinds = by_key(result["serving"], "kind")
    assert (kinds["decode"]["p50_ns"], kinds["prefill"]["p50_ns"]) == (1e6, 9e6)
    assert kinds["decode"]["tokens_per_s"] == pytest.approx(4000, rel=0.01)
    assert kinds["prefill"]["tokens_per_s"] == pytest.approx(100_000, rel=0.01)
    assert by_key(result["usual_step"])["step"]["mean_ns"] == pytest.approx(9e6, rel=0.01)
    assert result["findings"] == []


def test_more_prefill_is_no_regression_and_slower_decoding_is(tmp_path):
    before = server(tmp_path / "before", *traffic(1))
    stepscope("diff", before, server(tmp_path / "busier", *traffic(4)), "--max-regression", 5)
    slower = server(tmp_path / "slower", *traffic(1, 1200))
    stepscope("diff", before, slower, "--max-regression", 5, status=3)


def test_slower_prefill_is_a_regression_however_few_its_steps(tmp_path):
    before = server(tmp_path / "before", (PREFILL, 4000), *[(DECODE, 1000)] * 9)
    after = server(tmp_path / "after", (PREFILL, 8000), *[(DECODE, 1000)] * 9)
    result = tables("diff", before, after)
    assert result["diff"][0]["change_ns"] == pytest.approx(4e5, rel=0.01)
    change_ns = by_key(result["diff_items"])["prefill of about 900"]["change_ns"]
    assert change_ns == pytest.approx(4e6, rel=0.01)
    stepscope("diff", before, after, "--max-regression", 5, status=3)


def test_another_mix_of_batches_is_no_regression(tmp_path):
    small, large = ("step[DECODE bs=8]", 1000), ("step[DECODE bs=64]", 2000)
    before = server(tmp_path / "before", *[small] * 8, *[large] * 2)
    after = server(tmp_path / "after", *[small] * 2, *[large] * 8)
    stepscope("diff", before, after, "--max-regression", 1)


def test_without_like_batches_nothing_is_judged(tmp_path):
    before = server(tmp_path / "before", *[("step[EXTEND bs=1 toks=1100]", 1100)] * 3)
    after = server(tmp_path / "after", *[("step[EXTEND bs=1 toks=2000]", 2000)] * 3)
    result = tables("diff", before, after)
    assert "diff_unlike_batches" in warnings(result)
    assert result["diff"] == []
    assert "batch" in stepscope("diff", before, after, "--max-regression", 5, status=1).stderr


@pytest.mark.parametrize(
    ("folder", "batches"),
    [
        ("jobs/vllm-decode-10/traces", [("decode", 4, 4)] * 10),
        ("profiles/kineto/sglang-b300", [("decode", 16, 16)]),
        ("profiles/kineto/vllm-tp8-b200", [("prefill", 1, 888)]),
    ],
)
def test_public_servers(folder, batches):
    rows = tables(shared(f"data/{folder}"))["serving_steps"]
    assert [(row["kind"], row["requests"], row["tokens"]) for row in rows] == batches
