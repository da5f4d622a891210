"""Which recordings belong together, and which of their steps and operations are the same."""

import json
import random

import pytest

import accuracy
import jobgen
from harness import blame, column, stepscope, tables, warnings
from pytorch_traces import ALL_REDUCE, ORIGIN_US, Trace, by_key, microseconds, write_ranks
from xla_profiles import op, tpu, write
from xspace import BASE_NS, space

DAY_US, MINUTE_US = 86_400_000_000, 60_000_000
BROADCAST = "ncclDevKernel_Broadcast_RING_LL"


def member(rank, world_size, host=None):
    trace = Trace(rank, world_size, host)
    group = {"pg_name": "0", "pg_desc": "default_pg", "ranks": list(range(world_size))}
    trace.header["distributedInfo"]["pg_config"] = [group]
    return trace


def communicate(trace, start, end, launch, name=ALL_REDUCE):
    trace.kernel(name, start, end, launch, stream=20)
    trace.events[-1]["args"]["Process Group Name"] = "0"


def ddp(start=0, numbers=range(4), gemm_us=10_000, host=None, delays_us=None, world_size=3):
    """Steps of a noisy gemm and a 500 µs reduction. `delays_us` is by rank and step."""
    rng = random.Random(start)
    traces = [member(rank, world_size, host) for rank in range(world_size)]
    for number in numbers:
        delays = [(delays_us or {}).get((trace.rank, number), 0) for trace in traces]
        ends = [start + delay + gemm_us + rng.randrange(200) for delay in delays]
        for trace, delay, end in zip(traces, delays, ends, strict=True):
            trace.step(number, start, max(ends) + 500)
            trace.kernel("gemm", start + delay + 5, end, launch=start + delay)
            communicate(trace, end, max(ends) + 500, start + delay + 2)
        start = max(ends) + 500
    return traces


def write_as(folder, traces, name):
    folder.mkdir(parents=True, exist_ok=True)
    for trace in traces:
        trace.write(folder).rename(folder / f"{name}-rank{trace.rank}.json")
    return folder


def step_ms(*arguments):
    return by_key(tables(*arguments, names=["usual_step"])["usual_step"])["step"]["mean_ns"] / 1e6


# ---- Runs ----


@pytest.fixture(params=[range(4), range(100, 104)], ids=["same numbers", "later numbers"])
def restarted(tmp_path, request):
    write_as(tmp_path, ddp(host="alpha"), "b")
    return write_as(tmp_path, ddp(DAY_US, request.param, 20_000, "beta"), "a")


def test_two_runs_are_refused_and_listed(restarted):
    message = stepscope(restarted, status=1).stderr
    assert "2 different runs" in message
    assert message.index("alpha") < message.index("beta")


@pytest.mark.parametrize(("which", "expected_ms"), [("1", 10.6), ("2", 20.6), ("latest", 20.6)])
def test_one_run_can_be_chosen(restarted, which, expected_ms):
    assert step_ms(restarted, "--run", which) == pytest.approx(expected_ms, abs=0.1)


@pytest.mark.parametrize("words", [["3"], ["0"], ["last"], ["1", "--run", "2"]])
def test_a_run_that_is_not_there_is_wrong_usage(restarted, words):
    assert words[0] in stepscope(restarted, "--run", *words, status=2).stderr


@pytest.mark.parametrize(("host", "world_size"), [("alpha", 3), ("beta", 4), ("beta", 3)])
def test_what_is_left_of_an_earlier_run_is_a_run(tmp_path, host, world_size):
    """The same host, another size of job, or collectives that do not end together."""
    write_ranks(tmp_path, ddp(host="alpha", numbers=range(8), delays_us={(0, 3): 900, (0, 5): 500}))
    write_ranks(tmp_path, ddp(DAY_US, range(8), 11_000, host, world_size=world_size)[1:])
    assert "2 different runs" in stepscope(tmp_path, status=1).stderr


def test_a_clock_that_is_a_day_off_makes_no_run(tmp_path):
    traces = ddp(numbers=range(8))
    for event in traces[2].events:
        event["ts"] += DAY_US
    assert column(tables(write_ranks(tmp_path, traces))["steps"], "step") == list(range(8)) * 3


def test_a_container_that_restarts_counts_its_collectives_anew(tmp_path):
    for name, start in (("a", 0), ("b", 10 * MINUTE_US)):
        traces = ddp(start, host="pod")
        for trace in traces:
            for number, event in enumerate(e for e in trace.events if e["name"] == ALL_REDUCE):
                event["args"] |= {"Collective name": "allreduce", "Seq": 20 + number}
        write_as(tmp_path, traces, name)
    assert "2 different runs" in stepscope(tmp_path, status=1).stderr


def test_the_sessions_of_jax_are_runs(tmp_path):
    for minute, length_us in enumerate((1000, 2000)):
        folder = tmp_path / f"plugins/profile/2026_01_01_10_0{minute}_00"
        folder.mkdir(parents=True)
        device = tpu([op("fusion", 1000, length_us)], steps=[(1000, length_us)])
        write(folder, space(device, base_ns=BASE_NS + minute * MINUTE_US * 1000))
    assert "2 different runs" in stepscope(tmp_path, status=1).stderr
    assert [step_ms(tmp_path, "--run", which) for which in ("1", "latest")] == [1, 2]


def merged(traces):
    """As tools merge them: each rank's pids get a prefix, and its correlation ids stay."""
    events = [
        event | {"pid": f"[rank {trace.rank}] {0 if event['cat'] == 'kernel' else event['pid']}"}
        for trace in traces
        for event in trace.events
    ]
    return json.dumps({"traceEvents": events})


@pytest.mark.parametrize("has_ranks_beside", [False, True])
def test_a_merged_trace_gives_each_rank_once(tmp_path, has_ranks_beside):
    traces = ddp(delays_us={(1, number): 4000 for number in range(4)})
    (tmp_path / "merged.json").write_text(merged(traces))
    result = tables(write_ranks(tmp_path, traces) if has_ranks_beside else tmp_path)
    assert column(result["steps"], "rank") == [0] * 4 + [1] * 4 + [2] * 4
    assert microseconds(result["steps"], "compute_ns") == pytest.approx([10_100] * 12, abs=110)
    assert [(row["id"], row["rank"]) for row in blame(result)] == [("slow_rank", 1)]


def test_a_merged_trace_keeps_the_ranks_that_it_names(tmp_path):
    (tmp_path / "merged.json").write_text(merged(ddp()[1:]))
    assert column(tables(tmp_path)["ranks"], "rank") == [1, 2]


def test_traces_of_two_hosts_that_were_put_one_after_another(tmp_path):
    traces = ddp(delays_us={(1, number): 4000 for number in range(4)})
    events = [
        event | {"pid": trace.rank if event["cat"] == "kernel" else pid}
        for trace, pid in zip(traces, (900, 901, 300), strict=True)
        for event in trace.events
    ]
    (tmp_path / "merged.json").write_text(json.dumps({"traceEvents": events}))
    assert [(row["rank"], row["cause"]) for row in blame(tables(tmp_path))] == [(1, "host")]


# ---- Windows ----


def test_a_gate_on_blame_does_not_pass_where_no_ranks_were_compared(tmp_path):
    for window in range(3):
        traces = ddp(window * MINUTE_US, range(10 * window, 10 * window + 4), host="alpha")
        write_as(tmp_path, [trace for trace in traces if trace.rank != window], f"w{window}")
    assert "alignment_failed" in stepscope(tmp_path, "--fail-on", "slow_rank", status=1).stderr
    stepscope(tmp_path, "--fail-on", "copy_bound")


def test_ranks_that_wait_while_one_evaluates_are_not_blamed(tmp_path):
    traces = ddp(numbers=range(8), delays_us={(0, 3): 6000, (0, 6): 6000})
    marks = [event for event in traces[0].events if event["name"].startswith("ProfilerStep")]
    for mark in (marks[3], marks[6]):
        start = mark["ts"] - ORIGIN_US
        traces[0].annotation("evaluate", start, start + 6000).kernel(
            "gemm", start + 5, start + 6000, start
        )
        mark |= {"ts": mark["ts"] + 6000, "dur": mark["dur"] - 6000}
    result = tables(write_ranks(tmp_path, traces))
    assert [row["step"] for row in result["steps"] if row["phase"] != "eval"] == list(range(8)) * 3
    assert result["findings"] == []


@pytest.mark.parametrize("lost", [0, 1, 2])
@pytest.mark.parametrize("counts_on", [False, True])
def test_a_missing_window_pairs_no_others(tmp_path, lost, counts_on):
    for window, gemm_us in enumerate((10_000, 14_000, 18_000)):
        first = 10 * window * counts_on
        traces = ddp(window * MINUTE_US, range(first, first + 4), gemm_us, "alpha")
        write_as(tmp_path, [t for t in traces if (t.rank, window) != (1, lost)], f"w{window}")
    result = tables(tmp_path)
    assert (blame(result), warnings(result)) == ([], set())
    lengths = {}
    for row in result["steps"]:
        lengths.setdefault(row["step"], []).append(row["duration_ns"])
    assert len(lengths.pop(None)) == 2 * 4
    assert [len(set(each)) for each in lengths.values()] == [1] * 8


def test_a_long_stall_shifts_no_pairing(tmp_path):
    """Rank 1 stalls at the end of step 2, so the others wait for it in step 3."""
    traces = ddp(numbers=range(6), delays_us={(1, 3): 5_000_000})
    marks = [event for event in traces[1].events if event["name"].startswith("ProfilerStep")]
    marks[2]["dur"] += 5_000_000
    marks[3] |= {"ts": marks[3]["ts"] + 5_000_000, "dur": marks[3]["dur"] - 5_000_000}
    steps = tables(write_ranks(tmp_path, traces))["steps"]
    assert column(steps, "step") == list(range(6)) * 3


def test_ranks_that_start_profiling_apart_colour_no_finding(tmp_path):
    traces = ddp(numbers=range(6), delays_us={(2, 0): 2_000_000})
    first = next(event for event in traces[2].events if event["name"] == "ProfilerStep#0")
    first |= {"ts": first["ts"] + 2_000_000, "dur": first["dur"] - 2_000_000}
    assert tables(write_ranks(tmp_path, traces))["findings"] == []
    assert step_ms(tmp_path) == pytest.approx(10.65, abs=0.06)


def test_the_wait_for_a_late_start_is_no_exposed_communication(tmp_path):
    traces = ddp(numbers=[0], delays_us={(2, 0): 50_000})
    first = traces[2].events[0]
    first |= {"ts": first["ts"] + 50_000, "dur": first["dur"] - 50_000}
    assert tables(write_ranks(tmp_path, traces))["findings"] == []


# ---- Matching and clocks ----


def matched_shares(folder):
    rows = tables("comm", folder)["collectives"]
    return {row["op"]: row["matched"] / row["calls"] for row in rows}


def test_operations_back_to_back_and_broadcasts_match_in_full(tmp_path):
    """Members end 8 µs operations up to 6 µs apart, and the root of a broadcast runs ahead."""
    rng, traces = random.Random(1), [member(rank, 3) for rank in range(3)]
    for number, start in enumerate(range(0, 40_000, 10_000)):
        for trace in traces:
            trace.step(number, start, start + 10_000)
            late = start + 100 + 700 * trace.rank
            communicate(trace, late, late + 20, start, BROADCAST)
            trace.kernel("gemm", late + 20, start + 9000, launch=start + 2)
            for begin in range(start + 9000, start + 9400, 8):
                communicate(trace, begin, begin + 2 + rng.randrange(6), start + 4)
    assert matched_shares(write_ranks(tmp_path, traces)) == {"all_reduce": 1, "broadcast": 1}


def test_drift_is_followed(tmp_path):
    """Over 33 s, 50 ppm move the offset by more than a collective lasts."""
    recording = jobgen.Recording(
        steps=10, gpus_per_host=2, host_offsets_ns={1: 3_000_000}, host_drifts={1: 50e-6}, seq=False
    )
    job = jobgen.Job(
        jobgen.Layout(dp=2, tp=2),
        layer_ns=530_000_000,
        activation_share=0.001,
        kernel_noise=0.01,
        end_jitter_ns=5000,
        recording=recording,
    )
    truth = jobgen.generate(job, tmp_path)
    result = tables(tmp_path, names=["ranks", "steps", "groups"])
    assert accuracy.score_tables(truth, result).misses == {}
    assert column(result["ranks"], "clock_drift_ppm") == pytest.approx([0, 0, 50, 50], abs=0.5)
    assert matched_shares(tmp_path) == {"all_reduce": 1}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("noise", [0, 0.001, 0.02])
def test_a_pipeline_with_clocks_seconds_apart_and_no_sequence_numbers(tmp_path, seed, noise):
    rng = random.Random(seed)
    offsets_ns = {host: rng.randrange(-(10**9), 10**9) for host in range(4)}
    recording = jobgen.Recording(steps=7, gpus_per_host=1, host_offsets_ns=offsets_ns, seq=False)
    job = jobgen.Job(
        jobgen.Layout(pp=4), seed, microbatches=8, kernel_noise=noise, recording=recording
    )
    truth = jobgen.generate(job, tmp_path)
    result = tables(tmp_path, names=["ranks", "steps", "groups"])
    assert accuracy.score_tables(truth, result).misses == {}
    assert warnings(result) <= {"clock_offset", "clock_ambiguous"}
