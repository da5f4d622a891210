"""Time by the call path from which work came."""

import pytest

from harness import shared, tables
from ingesting import ingest
from pytorch_traces import Trace, write_ranks


def paths(*arguments):
    """Each path's calls, own time and total, in microseconds, in the table's order."""
    rows = tables(*arguments, names=["call_paths"])["call_paths"]
    names = {None: ()}
    for row in rows:
        names[row["id"]] = (*names[row["parent_id"]], row["name"])
        assert row["depth"] == len(names[row["id"]]) - 1
    return [
        (
            "/".join(map(str, names[row["id"]])),
            row["calls"],
            row["self_ns"] / 1e3,
            row["total_ns"] / 1e3,
        )
        for row in rows
    ]


def model(rank=0, world_size=1, start=0, first_step=1):
    trace = Trace(rank, world_size)
    for step in range(2):
        at = start + 1000 * step
        trace.step(first_step + step, at, at + 1000).annotation("forward", at + 10, at + 400)
        trace.operator("aten::linear", at + 20, at + 100).operator("aten::mm", at + 30, at + 90)
        trace.kernel("gemm", at + 50, at + 250, launch=at + 40)
        trace.operator("aten::view", at + 110, at + 120)
        trace.kernel("custom", at + 250, at + 280, launch=at + 200)
        trace.operator("aten::mm", at + 500, at + 600, thread=2)
        trace.kernel("gemm", at + 520, at + 920, launch=at + 510, thread=2)
    return trace


def expected(times):
    rows = [
        ("aten::mm", 1, 400, 400),
        ("ProfilerStep", 0, 0, 230),
        ("ProfilerStep/forward", 1, 30, 230),
        ("ProfilerStep/forward/aten::linear", 0, 0, 200),
        ("ProfilerStep/forward/aten::linear/aten::mm", 1, 200, 200),
    ]
    return [(path, *(times * number for number in numbers)) for path, *numbers in rows]


def test_work_belongs_to_the_spans_around_its_launch(tmp_path):
    assert paths(write_ranks(tmp_path, [model()])) == expected(2)


def test_ranks_windows_and_digests_share_one_tree(tmp_path):
    for folder, start, first_step in [("early", 0, 1), ("late", 50_000, 20)]:
        (tmp_path / "traces" / folder).mkdir(parents=True)
        write_ranks(
            tmp_path / "traces" / folder, [model(r, 2, start, first_step) for r in range(2)]
        )
    ingest(tmp_path / "traces", tmp_path / "digests")
    assert paths(tmp_path / "traces") == paths(tmp_path / "digests") == expected(8)


def test_without_a_device_operators_count_their_own_time(tmp_path):
    trace = Trace().step(1, 0, 1000).annotation("block", 5, 500)
    trace.operator("aten::linear", 10, 110).operator("aten::mm", 30, 90)
    assert paths(write_ranks(tmp_path, [trace])) == [
        ("ProfilerStep", 0, 0, 100),
        ("ProfilerStep/block", 0, 0, 100),
        ("ProfilerStep/block/aten::linear", 1, 40, 100),
        ("ProfilerStep/block/aten::linear/aten::mm", 1, 60, 60),
    ]


@pytest.mark.parametrize("job", ["nersc-loader-after", "tpu-vllm-json", "megatron-tp2"])
def test_all_device_work_is_in_the_tree_once(job):
    result = tables(shared(f"data/jobs/{job}"), names=["call_paths", "kernels"])
    for ours, theirs in [("self_ns", "total_ns"), ("calls", "calls")]:
        assert sum(row[ours] for row in result["call_paths"]) == sum(
            row[theirs] for row in result["kernels"]
        )
    assert not [row for row in result["call_paths"] if (row["name"] or "").startswith("step ")]
