"""Findings name the user's code, and take their cause and advice from the evidence."""

import random

import pytest

from harness import column, shared, stepscope, tables
from pytorch_traces import ALL_REDUCE, LOADER, Trace, write_ranks

STEPS = 8


def only_finding(path):
    (finding,) = [row for row in tables(path)["findings"] if not row["details"]]
    return finding


def one_rank(after, idle_us):
    """Each step computes for 10 ms, and then `after` fills that step's `idle_us`."""
    trace, at = Trace(), 0
    for step in range(STEPS):
        end = at + 10_000 + idle_us(step)
        trace.step(step, at, end).kernel("gemm", at + 2, at + 10_000, launch=at)
        if idle_us(step):
            after(trace, at + 10_000, end)
        at = end
    return trace.function("train.py(1): train_and_evaluate", 0, at)


def callback(name):
    def fill(trace, start, end):
        trace.function("transformers/trainer_callback.py(50): call_event", start, end)
        trace.function(f"hooks.py(12): {name}", start + 1, end - 1)
        trace.function("json/encoder.py(183): encode", start + 2, end - 2)

    return fill


def test_host_code_is_named_by_the_users_function_and_not_the_librarys(tmp_path):
    finding = only_finding(one_rank(callback("upload"), lambda _: 3000).write(tmp_path))
    assert (finding["id"], finding["where"]) == ("host_bound", "hooks.py:12 upload")
    assert finding["cost_ns"] == pytest.approx(3e6, rel=0.01)
    assert "encode (json/encoder.py:183)" in finding["evidence"]


def test_time_under_no_event_is_placed_between_two(tmp_path):
    def fill(trace, start, end):
        trace.operator("aten::add", start - 5, start).operator("aten::zeros", end - 5, end)

    finding = only_finding(one_rank(fill, lambda _: 3000).write(tmp_path))
    assert "outside any recorded event, between aten::add and aten::zeros" in finding["message"]


def test_a_slow_dataset_is_named_in_one_finding(tmp_path):
    def fill(trace, start, end):
        trace.annotation(LOADER, start, end).function("data.py(9): __getitem__", start + 1, end - 1)

    path = one_rank(fill, lambda _: 3000).write(tmp_path)
    finding = only_finding(path)
    assert (finding["id"], finding["where"]) == ("input_bound", "data.py:9 __getitem__")
    text = stepscope(path).stdout
    assert text.count("Try:") == 1 and "[input_bottleneck]" in text


@pytest.mark.parametrize(
    ("name", "cause"),
    [("save", "checkpoint"), ("evaluate", "eval"), ("plot", "host"), ("refresh_retrieval", "host")],
)
def test_a_long_step_says_what_ran_in_it(tmp_path, name, cause):
    finding = only_finding(
        one_rank(callback(name), lambda step: 80_000 * (step == 4)).write(tmp_path)
    )
    assert (finding["id"], finding["cause"], finding["steps"]) == ("stall", cause, "4")
    assert finding["where"] == f"hooks.py:12 {name}"
    assert finding["cost_ns"] == pytest.approx(80e6 / STEPS, rel=0.01)


@pytest.mark.parametrize(
    ("call", "kernel", "advised", "not_advised"),
    [
        ("cudaLaunchKernel", "add", "CUDA graphs", "already"),
        ("cudaGraphLaunch", "add", "replayed already", "CUDA graphs"),
        ("cudaLaunchKernel", "triton_poi_fused_add_0", "compiled already", "torch.compile"),
    ],
)
def test_many_short_gaps_get_no_advice_that_is_followed_already(
    tmp_path, call, kernel, advised, not_advised
):
    trace = Trace()
    for step in range(4):
        trace.step(step, 1000 * step, 1000 * step + 1000)
        trace.function("model.py(3): route", 1000 * step + 1, 1000 * step + 999)
        for at in range(1000 * step, 1000 * step + 1000, 50):
            trace.kernel(kernel, at + 30, at + 50, launch=at + 29)
            trace.events[-2]["name"] = call
    finding = only_finding(trace.write(tmp_path))
    assert (finding["id"], finding["where"]) == ("launch_bound", "model.py:3 route")
    assert finding["cost_ns"] == pytest.approx(600_000, rel=0.01)
    assert advised in finding["advice"] and not_advised not in finding["advice"]


def ddp(folder, compute_us, rows, recorded=range(4), extra=None):
    """Four ranks, whose time and shape are functions of the rank and the step."""
    traces, at = [Trace(rank, 4) for rank in range(4)], 0
    for step in range(STEPS):
        times_us = [compute_us(rank, step) for rank in range(4)]
        end = at + max(times_us) + 200
        for trace, own_us in zip(traces, times_us, strict=True):
            trace.header["distributedInfo"]["pg_config"] = [{"pg_name": "0", "ranks": [0, 1, 2, 3]}]
            shape = {"Input Dims": [[rows(trace.rank, step), 64], [64, 64]]}
            trace.step(step, at, end).span("cpu_op", "aten::mm", at, at + 30, 1, shape)
            for i in range(10):
                if extra and own_us > min(times_us) and i >= 7:
                    trace.function(extra, at + 40 + 2 * i, at + 42 + 2 * i)
                launch = at + 2 * i + (40 if extra and i >= 7 else 0)
                trace.kernel("gemm", at + own_us * i // 10, at + own_us * (i + 1) // 10, launch)
            trace.kernel(ALL_REDUCE, at + own_us, end, at + 70, stream=20)
            trace.events[-1]["args"] |= {
                "Process Group Name": "0",
                "Seq": step,
                "Collective name": "allreduce",
                "In msg nelems": 1000,
                "Out msg nelems": 1000,
                "dtype": "Float",
            }
        at = end
    return write_ranks(folder, [traces[rank] for rank in recorded])


def rank_2_is_slow(rank, _):
    return 20_000 if rank == 2 else 10_000


@pytest.mark.parametrize(
    ("its_rows", "cause", "advice"),
    [(512, "compute", "replace the node"), (1024, "work", "equal work")],
)
def test_shapes_tell_more_work_from_a_slow_device(tmp_path, its_rows, cause, advice):
    finding = only_finding(
        ddp(tmp_path, rank_2_is_slow, lambda rank, _: its_rows if rank == 2 else 512)
    )
    assert (finding["id"], finding["rank"], finding["cause"]) == ("slow_rank", 2, cause)
    assert advice in finding["advice"]


def test_code_that_one_rank_runs_is_named(tmp_path):
    def compute_us(rank, _):
        return 14_000 if rank == 0 else 10_000

    finding = only_finding(ddp(tmp_path, compute_us, lambda *_: 512, extra="train.py(30): score"))
    assert (finding["rank"], finding["cause"], finding["where"]) == (0, "work", "train.py:30 score")


@pytest.mark.parametrize("shapes_differ", [False, True])
def test_uneven_data_needs_uneven_shapes(tmp_path, shapes_differ):
    def compute_us(rank, step):
        return random.Random(10 * step + rank).randrange(8000, 14_000)

    result = tables(ddp(tmp_path, compute_us, compute_us if shapes_differ else lambda *_: 512))
    assert ("uneven_data" in column(result["findings"], "id")) == shapes_differ


@pytest.mark.parametrize(("recorded", "candidates"), [([0, 1, 3], "rank 2"), ([0], "ranks 1-3")])
def test_a_late_rank_that_was_not_recorded_is_not_the_networks_fault(
    tmp_path, recorded, candidates
):
    finding = only_finding(ddp(tmp_path, rank_2_is_slow, lambda *_: 512, recorded))
    assert (finding["id"], finding["subject"]) == ("late_member", candidates)
    assert 7e6 < finding["cost_ns"] <= 10e6


def test_a_wait_in_the_step_after_a_stall_is_no_second_stall():
    findings = tables(shared("data/jobs/checkpoint-on-rank0"))["findings"]
    assert [row["where"] for row in findings if row["id"] == "stall"] == ["save_checkpoint"]


@pytest.mark.parametrize(
    ("path", "finding", "field", "words"),
    [
        ("profiles/kineto/ddp-unbucketed", "exposed_comm", "evidence", "404 small all-reduces"),
        ("profiles/kineto/ddp-unbucketed", "exposed_comm", "advice", "in buckets"),
        ("profiles/kineto/ddp-pg-metadata", "host_bound", "where", "aten::unflatten_dense_tensors"),
        ("jobs/cold-start", "host_bound", "where", "Module Loading"),
        ("jobs/torchrec-sleep-1s", "slow_rank", "where", "running sparse arch"),
    ],
)
def test_public_jobs(path, finding, field, words):
    found = next(row for row in tables(shared("data") / path)["findings"] if row["id"] == finding)
    assert words in found[field]


def test_each_place_in_one_gap_is_told(tmp_path):
    def fill(trace, start, _):
        for i, line in enumerate([10, 20, 30]):
            trace.function(f"hooks.py({line}): log", start + 2000 * i, start + 2000 * (i + 1))

    findings = tables(one_rank(fill, lambda _: 6000).write(tmp_path))["findings"]
    assert sorted(column(findings, "where")) == [f"hooks.py:{line} log" for line in (10, 20, 30)]


def test_a_checkpoint_that_recurs_is_still_a_stall(tmp_path):
    trace = one_rank(callback("save"), lambda step: 80_000 * (step % 3 == 1))
    finding = only_finding(trace.write(tmp_path))
    assert (finding["id"], finding["cause"], finding["steps"]) == ("stall", "checkpoint", "1,4,7")


def test_a_device_that_does_not_start_is_explained_by_its_work(tmp_path):
    trace = Trace()
    for at in range(0, 40_000, 10_000):
        trace.step(at, at, at + 10_000).kernel("first", at + 2, at + 3000, launch=at)
        trace.kernel("second", at + 7000, at + 10_000, launch=at + 10)
    assert "4.00 ms    40%  between first and second" in stepscope(trace.write(tmp_path)).stdout


def test_synchronising_in_a_loop_is_named(tmp_path):
    trace = Trace()
    for start in range(0, 40_000, 10_000):
        trace.step(start, start, start + 10_000).function(
            "train.py(5): accuracy", start + 1, start + 9999
        )
        for at in range(start, start + 10_000, 2000):
            trace.kernel("sum", at + 300, at + 2000, launch=at + 299)
            trace.span("cuda_runtime", "cudaStreamSynchronize", at + 310, at + 2005)
    finding = only_finding(trace.write(tmp_path))
    assert (finding["cause"], finding["where"]) == ("sync", "train.py:5 accuracy")
    assert ".item()" in finding["advice"]


def test_ranks_that_run_the_same_extra_code_are_one_finding(tmp_path):
    def compute_us(rank, _):
        return 14_000 if rank % 2 == 0 else 10_000

    finding = only_finding(ddp(tmp_path, compute_us, lambda *_: 512, extra="train.py(30): score"))
    assert (finding["subject"], finding["cost_ns"]) == ("ranks 0, 2", pytest.approx(4e6, rel=0.02))
