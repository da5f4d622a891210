import random
import statistics
from collections import defaultdict

import pytest

from harness import PARTS, column, stepscope, tables
from pytorch_traces import LOADER, Trace, by_key, write_ranks

HOSTS = ["alpha", "alpha", "beta"]
BACKWARD = "autograd::engine::evaluate_function: MmBackward0"


def check_summary(row, values_ns):
    cuts = statistics.quantiles(values_ns, n=100, method="inclusive")
    expected = {"count": len(values_ns), "min_ns": min(values_ns), "max_ns": max(values_ns)}
    expected |= {"mean_ns": statistics.mean(values_ns)}
    expected |= {f"p{percent}_ns": cuts[percent - 1] for percent in (50, 95, 99)}
    assert {key: row[key] for key in expected} == pytest.approx(expected, rel=1e-12)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A folder of three ranks, and its spans as spans[by][name][step]."""
    rng, traces = random.Random(1), [Trace(rank, 3, host) for rank, host in enumerate(HOSTS)]
    spans = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    last_ends = {}
    for step in range(12):
        phase = "eval" if step % 4 == 3 else "train"
        for trace in traces:
            start, end = step * 1000 + rng.randrange(50), step * 1000 + rng.randrange(850, 1000)
            trace.step(step, start, end)
            period, last_ends[trace.rank] = (last_ends.get(trace.rank, start), end), end
            spans["phase"][phase][step] += period
            spans["rank"][str(trace.rank)][step] += period
            spans["host"][HOSTS[trace.rank]][step, trace.rank] += period
            events = [("gemm", "device_compute"), ("gemm", "device_compute"), (LOADER, "input")]
            events += [("aten::mm", "operator")] + [(BACKWARD, "operator")] * (phase == "train")
            for name, process in events:
                first = start + rng.randrange(10, 600)
                last = first + rng.randrange(1, 150)
                if name == "gemm":
                    trace.kernel(name, first, last, launch=first - 5)
                    spans["op"]["cudaLaunchKernel"][step] += first - 5, first - 4
                    spans["process"]["runtime"][step] += first - 5, first - 4
                else:
                    (trace.annotation if name == LOADER else trace.operator)(name, first, last)
                spans["op"][name][step] += first, last
                spans["process"][process][step] += first, last
    return write_ranks(tmp_path_factory.mktemp("run"), traces), spans


@pytest.mark.parametrize("by", ["phase", "op", "process", "rank", "host"])
def test_each_step_is_one_span_over_its_workers(run, by):
    folder, spans = run
    rows = tables("steps", folder, "--by", by)["step_stats"]
    assert column(rows, "name") == sorted(spans[by])
    for row in rows:
        check_summary(row, [(max(t) - min(t)) * 1000 for t in spans[by][row["name"]].values()])


def test_by_part_summarises_the_ledger(run):
    result = tables("steps", run[0])
    rows = by_key(result["step_stats"])
    training = [step for step in result["steps"] if step["local_step"] % 4 != 3]
    check_summary(rows["step"], column(training, "duration_ns"))
    for part in PARTS:
        check_summary(rows[part.removesuffix("_ns")], column(training, part))


def test_incomplete_steps_stay_out(tmp_path):
    trace = Trace().busy_steps([100, 200]).step(3, 300, 5000)
    trace.span("cuda_runtime", "cudaLaunchKernel", 310, 311, args={"correlation": 1})
    check_summary(tables(trace.write(tmp_path))["step_stats"][0], [100_000, 200_000])


@pytest.mark.parametrize(
    ("lengths", "remarks"),
    [
        ([1000, 1020, 990, 1010, 1000, 980], {}),
        ([1000, 5000], {}),
        ([9000, 3000, 1000, 1010, 990, 1000, 1005], {1: "warmup", 2: "warmup"}),
        ([1000, 1010, 990, 2500, 1000, 400, 1005], {4: "outlier", 6: "outlier"}),
    ],
)
def test_warm_up_and_outliers_are_pointed_out(tmp_path, lengths, remarks):
    path = Trace().busy_steps(lengths).write(tmp_path)
    result, text = tables(path), stepscope(path).stdout
    assert {s["local_step"]: s["remark"] for s in result["steps"] if s["remark"]} == remarks
    assert ("warm-up" in text) == ("warmup" in remarks.values())
    assert ("outlier" in text) == ("outlier" in remarks.values())
    assert result["step_stats"][0]["count"] == len(lengths)
