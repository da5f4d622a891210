"""The command what-if and the critical path, on small jobs whose every time is set here."""

import pytest

from harness import ROOT, column, stepscope, tables, warnings
from pytorch_traces import ALL_REDUCE, LOADER, Trace, by_key, microseconds, write_ranks

STEPS = 4


def member(rank, world_size):
    trace = Trace(rank, world_size)
    group = {"pg_name": "0", "pg_desc": "default_pg", "ranks": list(range(world_size))}
    trace.header["distributedInfo"]["pg_config"] = [group]
    return trace


def reduce(trace, start, end, launch, sequence):
    trace.kernel(ALL_REDUCE, start, end, launch, call_us=0, stream=20)
    trace.events[-1]["args"] |= {"Process Group Name": "0", "Seq": sequence}


def ddp(gemm_us=(1000, 1000, 1600), late_end_us=0, first=0):
    """Each step: 100 µs of input, the gemm, a 200 µs transfer, and a 50 µs update."""
    traces = [member(rank, len(gemm_us)) for rank in range(len(gemm_us))]
    for number in range(first, first + STEPS):
        start = number * (350 + max(gemm_us) + late_end_us)
        for trace, own_us in zip(traces, gemm_us, strict=True):
            end = start + 300 + max(gemm_us) + (late_end_us if trace.rank == 0 else 0)
            trace.step(number, start, start + 350 + max(gemm_us) + late_end_us)
            trace.annotation(LOADER, start, start + 100)
            trace.kernel("gemm", start + 100, start + 100 + own_us, start + 100, call_us=0)
            reduce(trace, start + 100 + own_us, end, start + 101, number)
            trace.kernel("update", end, end + 50, start + 102, call_us=0)
            trace.span("cuda_runtime", "cudaStreamSynchronize", start + 103, end + 50)
    return traces


def steps_us(*arguments):
    rows = tables("what-if", *arguments)["what_if"]
    return dict(zip(column(rows, "scenario"), microseconds(rows, "step_ns"), strict=True))


def test_the_usual_scenarios(tmp_path):
    result = tables("what-if", write_ranks(tmp_path, ddp()))
    assert [
        (row["scenario"], row["finding"], row["rank"], row["step_ns"], row["gain_ns"])
        for row in result["what_if"]
    ] == [
        ("measured", None, None, 1_950_000, None),
        ("replayed", None, None, 1_950_000, None),
        ("balanced", None, None, 1_550_000, 400_000),
        ("fix the input pipeline", "input_bound", None, 1_850_000, 100_000),
        ("fix rank 2", "slow_rank", 2, 1_350_000, 600_000),
    ]
    assert set(column(result["what_if"], "replay_error")) == {0}
    assert warnings(result) == set()


@pytest.mark.parametrize(
    ("options", "step_us"),
    [
        ("--fix-rank 2", 1350),
        ("--fix-rank 0", 1950),
        ("--no-input-wait", 1850),
        ("--faster-network dp=2", 1850),
        ("--faster-network ALL=0.5x", 2150),
        ("--faster-kernels GEM*=25%", 1550),
        ("--faster-kernels update=100 --faster-kernels *=50", 1100),
        ("--fix-rank 2 --no-input-wait --faster-network dp=4 --faster-kernels gemm=10", 1000),
    ],
)
def test_requested_changes(tmp_path, options, step_us):
    folder = write_ranks(tmp_path, ddp())
    assert steps_us(folder, *options.split()) == steps_us(folder) | {"requested": step_us}


def test_fixing_one_of_two_slow_ranks_gains_only_its_lead(tmp_path):
    folder = write_ranks(tmp_path, ddp((1000, 1000, 1000, 1500, 1600)))
    costs = {row["subject"]: row["cost_ns"] for row in tables(folder)["findings"]}
    assert (costs["rank 4"], costs["rank 3"]) == (100_000, 0)
    assert steps_us(folder, "--fix-rank", 3, "--fix-rank", 4)["requested"] == 1350


def test_each_recording_is_replayed_from_its_own_start(tmp_path):
    for first in (0, 100):
        (tmp_path / str(first)).mkdir()
        write_ranks(tmp_path / str(first), ddp(first=first))
    assert tables("what-if", tmp_path)["what_if"][0]["steps"] == 2 * STEPS
    assert steps_us(tmp_path) == steps_us(tmp_path / "0")


def test_time_between_markers_is_replayed(tmp_path):
    trace = Trace()
    for number in range(3):
        trace.busy_steps([1000], start=1300 * number, first_number=number)
    unchanged = dict.fromkeys(["measured", "replayed", "balanced"], 1300)
    assert steps_us(trace.write(tmp_path)) == unchanged | {"fix the host": 1000}


@pytest.mark.parametrize("lead_us", [-10, 0, 10])
def test_a_launch_near_the_end_of_a_wait_leaves_it_a_wait(tmp_path, lead_us):
    traces = [member(rank, 3) for rank in range(3)]
    for trace, own_us in zip(traces, (1000, 1000, 1600), strict=True):
        for number, start in enumerate(range(0, 1870 * STEPS, 1870)):
            trace.step(number, start, start + 1870)
            trace.kernel("gemm", start, start + own_us, start, 0)
            reduce(trace, start + own_us, start + 1800, start + 1, number)
            trace.kernel("update", start + 1820, start + 1870, start + 1800 - lead_us, 0)
    assert steps_us(write_ranks(tmp_path, traces))["fix rank 2"] == 1270


@pytest.mark.parametrize("overlap_us", [0, 1])
def test_queued_transfers_may_overlap_by_rounding(tmp_path, overlap_us):
    """Rank 2 starts 3 ms late. Without that, all but the last bucket are hidden."""
    traces = [member(rank, 3) for rank in range(3)]
    for trace, late_us in zip(traces, (0, 0, 3000), strict=True):
        for number, start in enumerate(range(0, 6200 * STEPS, 6200)):
            trace.step(number, start, start + 6200)
            free = 0
            for bucket in range(3):
                ready, launch = start + late_us + 1000 * (bucket + 1), start + late_us + 2 * bucket
                trace.kernel("gemm", ready - 1000, ready, launch, 0)
                end = start + 4200 + 1000 * bucket
                reduce(trace, max(ready, free - overlap_us), end, launch + 1, 3 * number + bucket)
                free = end
    assert steps_us(write_ranks(tmp_path, traces))["fix rank 2"] == 3200


def message(trace, name, peer, time, launch):
    trace.kernel("ncclDevKernel_SendRecv", *time, launch, call_us=0, stream=20)
    arguments = trace.events[-1]["args"]
    arguments |= {"Collective name": name, "Process Group Name": "0"}
    if peer is not None:
        arguments["Dst Rank" if name == "send" else "Src Rank"] = peer


def pipeline(stage_us, *, names_peers, is_buffered, microbatches=4):
    """GPipe. A message takes 100 µs, and a step starts when all stages have finished the last."""
    stages = range(len(stage_us))
    traces, start = [member(rank, len(stages)) for rank in stages], 0

    for number in range(STEPS):
        now = [start for _ in stages]
        for order in [stages] * microbatches + [stages[::-1]] * microbatches:
            for sender, rank in zip([None, *order], order, strict=False):
                if sender is not None:
                    arrival = max(now[sender], now[rank]) + 100
                    sent = now[sender] + 100 if is_buffered else arrival
                    source, target = (sender, rank) if names_peers else (None, None)
                    message(traces[sender], "send", target, (now[sender], sent), start)
                    message(traces[rank], "recv", source, (now[rank], arrival), start)
                    now[sender], now[rank] = sent, arrival
                traces[rank].kernel("gemm", now[rank], now[rank] + stage_us[rank], start, 0)
                now[rank] += stage_us[rank]
        end = max(now) + 100 + 30 * number
        for trace in traces:
            reduce(trace, now[trace.rank], end, start, number)
            trace.step(number, start, end)
            trace.span("cuda_runtime", "cudaStreamSynchronize", start + 1, end)
        start = end
    return traces, start / STEPS


@pytest.mark.parametrize(
    ("stage_us", "names_peers", "is_buffered"),
    [
        pytest.param((1000, 1500, 1000, 1000), False, False, id="no peers"),
        pytest.param((2100, 1000), True, True, id="a late receive ends with a later send"),
        pytest.param((1000, 1000, 1600), True, True, id="buffered"),
    ],
)
def test_a_lighter_stage_predicts_the_even_pipeline(tmp_path, stage_us, names_peers, is_buffered):
    style = {"names_peers": names_peers, "is_buffered": is_buffered}
    traces, _ = pipeline(stage_us, **style)
    _, even_us = pipeline([1000] * len(stage_us), **style)
    slow_stage = stage_us.index(max(stage_us))
    result = steps_us(write_ranks(tmp_path, traces), "--fix-rank", slow_stage)
    assert result["requested"] == pytest.approx(even_us, rel=0.001)


def test_a_buffered_send_never_waits_for_a_receiver_that_becomes_late(tmp_path):
    """The first message shows that sends do not wait. The second is waited for, as recorded."""
    sender, receiver = traces = [member(rank, 2) for rank in range(2)]
    for number, start in enumerate(range(0, 5300 * STEPS, 5300)):
        message(sender, "send", 1, (start, start + 100), start)
        sender.kernel("first", start + 100, start + 2100, start, 0)
        message(sender, "send", 1, (start + 2100, start + 2200), start)
        sender.kernel("gemm", start + 2200, start + 5200, start, 0)
        receiver.kernel("gemm", start, start + 1500, start, 0)
        message(receiver, "recv", 0, (start + 1500, start + 1600), start)
        message(receiver, "recv", 0, (start + 1600, start + 2200), start)
        for trace, ready_us in zip(traces, (5200, 2200), strict=True):
            reduce(trace, start + ready_us, start + 5300, start, number)
            trace.step(number, start, start + 5300)
            trace.span("cuda_runtime", "cudaStreamSynchronize", start + 1, start + 5300)
    result = steps_us(write_ranks(tmp_path, traces), "--faster-kernels", "first=75")
    assert result["requested"] == 3800


def test_ranks_that_do_not_communicate_keep_their_own_pace(tmp_path):
    traces = [Trace(rank, 2).busy_steps([length] * 3) for rank, length in enumerate((1002, 1042))]
    result = steps_us(write_ranks(tmp_path, traces))
    assert (result["measured"], result["balanced"]) == (1022, 1022)


def test_a_transfer_under_compute_gains_nothing(tmp_path):
    traces = [member(rank, 2) for rank in range(2)]
    for trace in traces:
        for number, start in enumerate(range(0, 1000 * STEPS, 1000)):
            trace.step(number, start, start + 1000).kernel("gemm", start, start + 400, start, 0)
            reduce(trace, start + 400, start + 700 + 9 * number, start + 1, number)
            trace.kernel("gemm", start + 400, start + 1000, start + 2, 0)
    assert steps_us(write_ranks(tmp_path, traces), "--faster-network", "dp=2")["requested"] == 1000


@pytest.mark.parametrize(("second_launch_us", "step_us"), [(1, 500), (400, 650), (500, 750)])
def test_faster_kernels_gain_only_until_the_host_is_the_limit(tmp_path, second_launch_us, step_us):
    trace = Trace().step(1, 0, 1000).kernel("gemm", 0, 500, launch=0, call_us=0)
    trace.kernel("gemm", 500, 1000, launch=second_launch_us, call_us=0)
    assert steps_us(trace.write(tmp_path), "--faster-kernels", "gemm=50")["requested"] == step_us


@pytest.mark.parametrize(("saved", "step_us"), [(25, 750), (60, 600)])
def test_a_faster_kernel_gains_only_until_another_is_the_limit(tmp_path, saved, step_us):
    trace = Trace().step(1, 0, 1000).kernel("gemm", 0, 1000, launch=0, call_us=0)
    trace.kernel("other", 0, 600, launch=0, call_us=0, stream=8)
    result = steps_us(trace.write(tmp_path), "--faster-kernels", f"gemm={saved}")
    assert result["requested"] == step_us


def test_the_critical_path_runs_through_the_slow_rank(tmp_path):
    result = tables("what-if", write_ranks(tmp_path, ddp()))
    path = result["critical_path"]
    assert sum(column(path, "time_ns")) == 1_950_000
    assert sum(column(path, "share")) == pytest.approx(1)
    # The update is equally long on all ranks, so the last may be any rank's.
    assert [(row["rank"], row["part"], row["axis"], row["time_ns"]) for row in path[:3]] == [
        (2, "compute", None, pytest.approx(1_650_000, abs=50_000 / STEPS)),
        (2, "transfer", "dp", 200_000),
        (2, "input", None, 100_000),
    ]
    kernels = by_key(result["critical_kernels"])
    assert {name: row["time_ns"] for name, row in kernels.items()} == {
        "gemm": 1_600_000,
        "update": 50_000,
    }


def test_the_screen_has_the_error_and_the_best_fix_first():
    lines = stepscope("what-if", ROOT / "examples/slow-rank").stdout.splitlines()
    assert "an error of" in lines[1]
    assert lines[4].endswith("rank 2 as fast as its peers [slow_rank]")
    assert any(line.startswith("  ranks    rank 2 ") for line in lines)


def lacking_a_rank():
    return ddp()[1:]


def with_records_that_disagree():
    return ddp((1000, 1000, 1000), late_end_us=300)[:1] + ddp((1000, 1000, 1000))[1:]


def with_an_unseen_barrier():
    traces = [member(rank, 3) for rank in range(3)]
    for trace in traces:
        for number, start in enumerate(range(0, 2000 * STEPS, 2000)):
            trace.step(number, start, start + 2000)
            reduce(trace, start, start + 200 - 7 * number, start, number)
            trace.kernel("gemm", start + 200, start + (2000 if trace.rank == 2 else 1200), start, 0)
    return traces


def with_unmatched_operations():
    traces = ddp()
    for event in traces[1].events:
        if event["name"] == ALL_REDUCE:
            event["name"] = ALL_REDUCE.replace("AllReduce", "AllGather")
    return traces


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lacking_a_rank, "lacks rank 0"),
        (with_records_that_disagree, "misses the measured step"),
        (with_an_unseen_barrier, "barrier"),
        (with_unmatched_operations, "could not be matched"),
    ],
)
def test_predictions_are_withheld_with_the_reason(tmp_path, make, reason):
    folder = write_ranks(tmp_path, make())
    result = tables("what-if", folder, "--no-input-wait")
    rows = result["what_if"]
    assert rows[-1]["scenario"] == "requested"
    assert set(column(rows[2:], "step_ns")) == {None}
    assert rows[1]["replay_error"] is not None
    assert result["critical_path"] == []
    assert reason in by_key(result["diagnostics"], "id")["predictions_withheld"]["message"]
    assert "an error of" in stepscope("what-if", folder).stdout

    summary = tables(folder)
    assert "predictions_withheld" not in warnings(summary)
    assert not any("Replayed" in row["evidence"] for row in summary["findings"])


def test_the_limit_on_the_error_can_be_raised(tmp_path):
    folder = write_ranks(tmp_path, with_records_that_disagree())
    assert steps_us(folder, "--set", "replay_error=0.5")["balanced"] is not None


@pytest.mark.parametrize(
    ("option", "warning"),
    [
        (("--faster-kernels", "gem=30"), "no_kernel_matches"),
        (("--faster-kernels", "*nccl*=30"), "no_kernel_matches"),
        (("--faster-network", "tp=2"), "no_transfer_matches"),
    ],
)
def test_a_change_that_touches_nothing_says_so(tmp_path, option, warning):
    assert warnings(tables("what-if", write_ranks(tmp_path, ddp()), *option)) == {warning}


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *(("--fix-rank", value) for value in ("3", "-1", "one")),
        *(("--faster-network", value) for value in ("2", "dp", "dp=0", "dp=-2", "xp=2", "dp=")),
        *(("--faster-kernels", value) for value in ("gemm", "=30", "gemm=0", "gemm=101")),
    ],
)
def test_a_bad_request_is_wrong_usage(tmp_path, option, value):
    folder = write_ranks(tmp_path, ddp())
    assert option in stepscope("what-if", folder, option, value, status=2).stderr


def test_ranks_whose_records_wait_for_each_other(tmp_path):
    """In one of 20 steps, rank 1 has its two groups the other way round. Rank 0 is let go on, so
    rank 1 leaves its first when rank 0 leaves its second, and then still has 500 µs to do."""
    traces = [member(rank, 2) for rank in range(2)]
    for trace in traces:
        groups = trace.header["distributedInfo"]["pg_config"]
        groups.append(groups[0] | {"pg_name": "1", "pg_desc": "undefined"})
        for number in range(20):
            start = number * 1900
            trace.step(number, start, start + 1900)
            names = "10" if (trace.rank, number) == (1, 10) else "01"
            for name, first, end in zip(names, (0, 1200), (1000, 1700), strict=True):
                trace.kernel("gemm", start + first, start + end, start, call_us=0)
                reduce(trace, start + end, start + end + 200, start + 1, number)
                trace.events[-1]["args"] |= {
                    "Process Group Name": name,
                    "Collective name": "allreduce",
                }
    steps = steps_us(write_ranks(tmp_path, traces))
    assert (steps["measured"], steps["replayed"]) == (1900, 1900 + 500 / 20)
