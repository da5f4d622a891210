"""Comparing two runs, on small traces whose every time is set here, and on recordings."""

import re

import pytest

from harness import ROOT, column, shared, stepscope, tables, warnings
from pytorch_traces import ALL_REDUCE, LOADER, ODD_TRACES, Trace, by_key, write_ranks

EXAMPLE = ROOT / "examples/slow-rank"


def job(folder, kernels, *, steps=6, ranks=1, loader_us=0, jitter_us=0):
    """Each step loads, runs the kernels one after another, and idles for 100 us. The first kernel
    takes `jitter_us` more in odd steps."""
    folder.mkdir()
    traces = [Trace(rank, ranks) for rank in range(ranks)]
    for trace in traces:
        now = 0
        for step in range(steps):
            start = now
            if loader_us:
                trace.annotation(LOADER, now, now + loader_us)
            launch = now = now + loader_us
            now += 100
            for position, (name, length) in enumerate(kernels.items()):
                length += jitter_us if position == 0 and step % 2 else 0
                trace.kernel(name, now, now + length, launch=launch + position)
                now += length
            trace.step(step, start, now)
    return write_ranks(folder, traces)


def items(result, kind):
    return by_key([row for row in result["diff_items"] if row["kind"] == kind])


def times(row):
    return row["before_ns"], row["after_ns"], row["change_ns"], row["verdict"]


def test_runs_of_other_lengths_and_sizes_compare_by_the_step(tmp_path):
    before = job(tmp_path / "a", {"gemm": 1000, "norm": 200, "old": 50})
    kernels = {"gemm": 1300, "norm": 200, "fused": 20, ALL_REDUCE: 400}
    after = job(tmp_path / "b", kernels, steps=9, ranks=3, loader_us=30)
    result = tables("diff", before, after)
    parts = by_key(result["diff"])
    assert times(parts["step"]) == (1_350_000, 2_050_000, 700_000, "slower")
    assert times(parts["compute"]) == (1_250_000, 1_520_000, 270_000, "slower")
    assert times(parts["input_wait"]) == (0, 30_000, 30_000, "slower")
    assert times(parts["idle"]) == (100_000, 100_000, 0, "same")
    assert {name: times(row) for name, row in items(result, "kernel").items()} == {
        "gemm": (1_000_000, 1_300_000, 300_000, "slower"),
        "old": (50_000, None, -50_000, "vanished"),
        "fused": (None, 20_000, 20_000, "new"),
        ALL_REDUCE: (None, 400_000, 400_000, "new"),
    }
    (collective,) = items(result, "collective").values()
    assert (collective["after_ns"], collective["calls_after"]) == (400_000, 1)
    assert column(result["diff_runs"], "ranks") == [1, 3]
    assert "diff_one_loader" in warnings(result)


def test_parts_add_up_to_the_nanosecond(tmp_path):
    before = job(tmp_path / "a", {"gemm": 1000}, steps=7, jitter_us=1)
    step, *parts = tables("diff", before, EXAMPLE)["diff"]
    for name in ("before_ns", "after_ns", "change_ns"):
        assert sum(column(parts, name)) == step[name]
    assert step["before_ns"] == round(1_100_000 + 3000 / 7)


def test_a_run_against_itself_shows_nothing():
    result = tables("diff", EXAMPLE, EXAMPLE, "--max-regression", "0")
    assert set(column(result["diff"], "verdict")) == {"same"}
    assert result["diff_items"] == result["diff_metrics"] == result["findings"] == []
    assert stepscope("diff", EXAMPLE, EXAMPLE).stdout.startswith("No change")


@pytest.mark.parametrize(
    ("gemm_us", "verdict"), [(1150, "noise"), (1250, "slower"), (750, "faster")]
)
def test_noise_is_welchs_interval(tmp_path, gemm_us, verdict):
    before = job(tmp_path / "a", {"gemm": 1000}, jitter_us=200)
    after = job(tmp_path / "b", {"gemm": gemm_us}, jitter_us=200)
    result = tables("diff", before, after)
    step, kernel = result["diff"][0], items(result, "kernel")["gemm"]
    assert (kernel["noise_ns"], kernel["verdict"]) == (step["noise_ns"], verdict)
    # Each run has a variance of 12,000 us^2 over 6 steps; Student's 99 % quantile at 10 is 3.169.
    assert step["noise_ns"] == pytest.approx(3.169 * (2 * 12_000 / 6) ** 0.5 * 1000, rel=0.005)
    assert step["verdict"] == verdict


def test_one_step_tells_nothing_of_noise(tmp_path):
    before, after = (job(tmp_path / f"{us}", {"gemm": us}, steps=1) for us in (1000, 1001))
    step = tables("diff", before, after)["diff"][0]
    assert (step["noise_ns"], step["verdict"]) == (None, "slower")


@pytest.mark.parametrize(("limit", "status"), [("9.9", 3), ("10", 0), ("5%", 3), ("25", 0)])
def test_gate(tmp_path, limit, status):
    before, after = (job(tmp_path / f"{us}", {"gemm": us}) for us in (900, 1000))
    done = stepscope("diff", before, after, "--max-regression", limit, status=status)
    assert ("[step_regression]" in done.stdout) == (status == 3)
    stepscope("diff", after, before, "--max-regression", limit)


def test_only_new_findings_are_findings(tmp_path):
    quick = job(tmp_path / "a", {"gemm": 1000})
    starved = job(tmp_path / "b", {"gemm": 1000}, loader_us=500)
    new = column(tables("diff", quick, starved)["findings"], "id")
    assert new == ["input_bound", "input_bottleneck"]
    stepscope("diff", quick, starved, "--fail-on", "input_bound", status=3)
    mended = tables("diff", starved, quick, "--fail-on", "input_bound")
    assert column(items(mended, "finding").values(), "verdict") == ["vanished"] * 2


def test_parts_of_incomplete_steps_are_unknown(tmp_path):
    trace = Trace().step(1, 0, 1000).step(2, 1000, 2000)
    for start in (5, 1005):
        trace.span(
            "cuda_runtime", "cudaLaunchKernel", start, start + 5, args={"correlation": start}
        )
    result = tables("diff", trace.write(tmp_path), job(tmp_path / "b", {"gemm": 1400}))
    step, *parts = result["diff"]
    assert times(step) == (1_000_000, 1_500_000, 500_000, "slower")
    assert set(column(parts, "before_ns")) == set(column(parts, "verdict")) == {None}
    assert items(result, "kernel") == {}


def test_a_capture_without_steps_is_flagged(tmp_path):
    unmarked = Trace().kernel("gemm", 10, 500, launch=0).write(tmp_path)
    assert "diff_without_steps" in warnings(tables("diff", unmarked, EXAMPLE))
    done = stepscope("diff", unmarked, EXAMPLE, "--max-regression", "5", status=1)
    assert f"{unmarked}: no steps are marked" in done.stderr


def test_instances_of_a_template_are_told_apart(tmp_path):
    stem = "void " + "embedding_backward_" * 8
    before, after = (job(tmp_path / kind, {f"{stem}<{kind}>": 500}) for kind in ("half", "float"))
    for style in ("text", "markdown"):
        text = stepscope("diff", before, after, "--format", style).stdout
        assert re.findall(r"… \\?\[(half|float)", text) == ["float", "half"]


def test_markdown_leads_with_the_answer_and_keeps_names_as_text(tmp_path):
    before = job(tmp_path / "a", {"gemm": 900})
    after = job(tmp_path / "b", {"gemm": 900, "<img>|*x*": 250})
    text = stepscope("diff", before, after, "--format", "markdown").stdout
    assert text.startswith("## A step is 250 µs slower (+25%): from 1.00 ms to 1.25 ms\n")
    assert "| &lt;img&gt;\\|\\*x\\* | - | 250 µs | +250 µs | new |\n" in text


def test_wrong_usage_and_unusable_input():
    assert "BEFORE and AFTER" in stepscope("diff", EXAMPLE, status=2).stderr
    done = stepscope("diff", EXAMPLE, EXAMPLE, "--max-regression", "lots", status=2)
    assert "percentage" in done.stderr
    empty = ODD_TRACES / "bad_empty_file.json"
    assert str(empty) in stepscope("diff", empty, EXAMPLE, status=1).stderr


def test_a_slow_loader_shows_in_input_wait():
    runs = shared("data/runs")
    parts = by_key(tables("diff", runs / "ddp-healthy", runs / "ddp-slow-loader")["diff"])
    assert parts["input_wait"]["change_ns"] == pytest.approx(parts["step"]["change_ns"], rel=0.05)


def test_formats_can_be_mixed():
    runs = shared("data/runs")
    result = tables("diff", runs / "ddp-healthy", runs / "jax-healthy")
    assert column(result["diff_runs"], "format")[0] == "PyTorch"
    assert sum(column(result["diff"][1:], "change_ns")) == result["diff"][0]["change_ns"] != 0


def test_metrics_compare_by_the_step(tmp_path):
    def report(steps, compile_ms, fallbacks):
        text = f"Metric: CompileTime\n  TotalSamples: 2\n  Accumulator: {compile_ms}ms000.000us\n"
        text += f"Counter: MarkStep\n  Value: {steps}\n"
        return text + (f"Counter: aten::nonzero\n  Value: {fallbacks}\n" if fallbacks else "")

    (tmp_path / "a.txt").write_text(report(5, 100, 0) + report(10, 100, 0))
    (tmp_path / "b.txt").write_text(report(20, 400, 60))
    result = tables("diff", tmp_path / "a.txt", tmp_path / "b.txt")
    assert [(r["name"], r["before"], r["after"], r["verdict"]) for r in result["diff_metrics"]] == [
        ("aten::nonzero", None, 3, "new"),
        ("CompileTime", 10e6, 20e6, "more"),
    ]
    assert result["diff"][0]["before_ns"] is None
    stepscope("diff", tmp_path / "a.txt", tmp_path / "b.txt", "--max-regression", "5", status=1)


def test_as_a_page(tmp_path):
    stepscope("diff", EXAMPLE, EXAMPLE, "-o", tmp_path / "diff.html")
    assert (tmp_path / "diff.html").read_text() == stepscope(
        "diff", EXAMPLE, EXAMPLE, "--format", "html"
    ).stdout


def test_only_work_inside_the_steps_counts(tmp_path):
    plain = Trace().busy_steps([100] * 3, start=1000).write(tmp_path).rename(tmp_path / "a.json")
    trace = Trace().kernel("init", 5, 300, launch=1).kernel("gemm", 300, 900, launch=3)
    after = trace.busy_steps([100] * 3, start=1000).write(tmp_path)
    assert tables("diff", plain, after)["diff_items"] == []


def test_operators_of_a_run_without_a_device(tmp_path):
    for name, inner_us in (("a", 30), ("b", 50)):
        trace = Trace()
        for start in (0, 100, 200):
            trace.step(start, start, start + 100).operator("aten::linear", start, start + 90)
            trace.operator("aten::mm", start + 10, start + 10 + inner_us)
        trace.write(tmp_path).rename(tmp_path / name)
    operators = items(tables("diff", tmp_path / "a", tmp_path / "b"), "operator")
    assert times(operators["aten::mm"]) == (30_000, 50_000, 20_000, "slower")
    assert times(operators["aten::linear"]) == (60_000, 40_000, -20_000, "faster")
    assert column(operators.values(), "calls_after") == [1, 1]
