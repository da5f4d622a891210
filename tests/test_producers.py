"""How PyTorch, Megatron-LM, torchtitan and their libraries spell communication."""

import random
import re

import pytest

import jobgen
from harness import blame, column, tables, warnings
from pytorch_traces import ALL_REDUCE, Trace, microseconds, write_ranks

STEPS = 5


def lockstep(name, slow_us=3000, world_size=4, noise_us=100, groups=(), stream=20):
    """Each step is a gemm, longer on rank 1, and then `name`, which ends on all ranks at once."""
    rng, start = random.Random(1), 0
    traces = [Trace(rank, world_size) for rank in range(world_size)]
    for trace in traces:
        trace.header["distributedInfo"]["pg_config"] = [
            {"pg_name": str(index), "pg_desc": description, "ranks": ranks}
            for index, (description, ranks) in enumerate(groups)
        ]
    for number in range(STEPS):
        ends = [start + 10_000 + rng.randrange(noise_us) + slow_us * (t.rank == 1) for t in traces]
        for trace, end in zip(traces, ends, strict=True):
            trace.step(number, start, max(ends) + 500)
            trace.kernel("gemm", start + 5, end, launch=start)
            trace.kernel(name, end, max(ends) + 500, launch=start + 20, stream=stream)
        start = max(ends) + 500
    return traces


def culprits(result):
    return [(row["id"], row["rank"]) for row in blame(result)]


@pytest.mark.parametrize(
    ("name", "op", "axis"),
    [
        ("void userbuffers_fp16_sum_inplace_gpu_rr_rs_oop<4>(int)", "reduce_scatter", "tp"),
        ("void userbuffers_fp16_sum_inplace_gpu_mc_ag<4>(int)", "all_gather", "tp"),
        ("void userbuffers_fp16_sum_inplace_gpu_rw<4>(int)", "all_reduce", "tp"),
        ("kuserbuffers_pushrecv(int, int)", "send_recv", "tp"),
        ("void hybrid_ep::dispatch_kernel<8>(int)", "all_to_all", "ep"),
        ("void deep_ep::elastic::combine_impl<4>(ncclDevComm, int)", "all_to_all", "ep"),
    ],
)
def test_communication_outside_nccl(tmp_path, name, op, axis):
    result = tables(write_ranks(tmp_path, lockstep(name)), names=["collectives", "pipeline"])
    assert [(row["op"], row["axis"]) for row in result["collectives"]] == [(op, axis)]
    assert culprits(result) == [("slow_rank", 1)]
    assert result["pipeline"] == []


@pytest.mark.parametrize(
    "name",
    [
        "void reduce_bf16_cuda<4>(void*)",
        "void hybrid_ep::scan<8>(int)",
        "void deep_ep::elastic::dispatch_copy_epilogue_impl<4>(int)",
        "triton_poi_fused_all_to_all_single_index_3",
    ],
)
def test_their_helpers_compute(tmp_path, name):
    path = Trace().step(1, 0, 100).kernel(name, 10, 100, launch=0).write(tmp_path)
    assert microseconds(tables(path)["steps"], "compute_ns") == [90]


@pytest.mark.parametrize(
    "job",
    [{}, {"world_size": 2, "slow_us": 9000}, {"slow_us": 0, "noise_us": 4000, "world_size": 8}],
    ids=["a slow rank", "two ranks", "uneven steps"],
)
def test_an_unknown_kernel_that_waits_is_warned_of(tmp_path, job):
    result = tables(write_ranks(tmp_path, lockstep("exchange_v9", stream=7, **job)))
    (warning,) = (row for row in result["diagnostics"] if row["id"] == "kernel_waits")
    assert warning["level"] == "warning"
    assert "exchange_v9" in warning["message"]


def test_so_is_a_steady_one_that_holds_up_the_main_stream(tmp_path):
    traces = lockstep("exchange_v9", slow_us=0, noise_us=1)
    result = tables(traces[0].write(tmp_path))
    (warning,) = (row for row in result["diagnostics"] if row["id"] == "kernel_waits")
    assert "exchange_v9" in warning["message"]


@pytest.mark.parametrize("job", [{}, {"world_size": 2}, {"slow_us": 0, "noise_us": 4000}])
def test_a_kernel_that_is_only_slow_is_not(tmp_path, job):
    traces = lockstep(ALL_REDUCE, **job)
    assert "kernel_waits" not in warnings(tables(write_ranks(tmp_path, traces)))


def label(traces, group, collective="allreduce"):
    for trace in traces:
        for event in trace.events:
            if "nccl" in event["name"]:
                event["args"] |= {"Process Group Name": group, "Collective name": collective}
    return traces


@pytest.mark.parametrize(
    ("description", "part"),
    [
        ("mesh_edp_shard", "dp_wait_ns"),
        ("mesh_loss_mesh", "dp_wait_ns"),
        ("mesh_batch", "dp_wait_ns"),
        ("fsdp_reduce_scatter", "dp_wait_ns"),
        ("EXPERT_TENSOR_AND_MODEL_PARALLEL_GROUP", "ep_wait_ns"),
        ("WEIGHT_GRADIENT_COMM_GROUP", "other_comm_ns"),
    ],
)
def test_the_names_of_groups(tmp_path, description, part):
    groups = [("default_pg", [0, 1, 2, 3]), (description, [0, 1, 2, 3])]
    traces = label(lockstep(ALL_REDUCE, groups=groups), "1")
    result = tables(write_ranks(tmp_path, traces))
    assert microseconds(result["steps"][STEPS : 2 * STEPS], part) == [500] * STEPS
    assert "axes_inferred" not in column(result["diagnostics"], "id")


def test_a_default_group_that_exchanges_tokens_is_no_dp(tmp_path):
    traces = lockstep("ncclDevKernel_SendRecv", groups=[("default_pg", [0, 1, 2, 3])])
    result = tables(write_ranks(tmp_path, label(traces, "0", "all_to_allv")))
    assert column(result["run"], "layout") == ["ep=4"]


def test_copies_under_a_collectives_record_are_that_collective(tmp_path):
    """The copy engines wait without a trace, so the wait lies before their copy."""
    traces = lockstep("Memcpy PtoP", groups=[("default_pg", [0, 1, 2, 3])])
    record = {"Collective name": "all_gather", "Process Group Name": "0", "Group size": 4}
    for trace in traces:
        for call, copy in zip(trace.events[3::5], trace.events[4::5], strict=True):
            copy |= {"cat": "gpu_memcpy", "ts": copy["ts"] + copy["dur"] - 500, "dur": 500}
            trace.events.append(
                call
                | {"cat": "cpu_op", "name": "record_param_comms", "args": record}
                | {"ts": call["ts"] - 2, "dur": 5}
            )
    result = tables(write_ranks(tmp_path, traces), names=["collectives"])
    assert column(result["collectives"], "op") == ["all_gather"]
    assert culprits(result) == [("slow_rank", 1)]


def test_the_nodes_of_a_graph_are_no_work(tmp_path):
    trace = Trace().busy_steps([100])
    for category in ("graph_event_node", "graph_host_node"):
        trace.kernel("node", 0, 2, launch=None, category=category)
    result = tables(trace.write(tmp_path))
    assert microseconds(result["steps"], "idle_ns") == [2]
    assert warnings(result) == set()


def test_a_device_that_does_not_start_launched_work_is_not_the_hosts_fault(tmp_path):
    traces = lockstep(ALL_REDUCE)
    for gemm in (event for event in traces[1].events if event["name"] == "gemm"):
        gemm |= {"ts": gemm["ts"] + 3000, "dur": gemm["dur"] - 3000}
    (finding,) = blame(tables(write_ranks(tmp_path, traces)))
    assert (finding["rank"], finding["cause"]) == (1, "device")


# ---- Whole jobs ----


def simulated(folder, layout, dialect, shapes=False, **settings):
    recording = jobgen.Recording(dialect=dialect, shapes=shapes, seq=False)
    job = jobgen.Job(layout, kernel_noise=0.01, end_jitter_ns=3000, recording=recording, **settings)
    jobgen.generate(job, folder)
    return tables(folder, names=["run", "collectives", "pipeline", "what_if"])


@pytest.mark.parametrize("dialect", jobgen.job.DIALECTS)
@pytest.mark.parametrize("is_batched", [False, True])
def test_every_dialect_gives_the_layout_and_a_replay(tmp_path, dialect, is_batched):
    layout = jobgen.Layout(dp=2, tp=2, pp=4)
    result = simulated(tmp_path, layout, dialect, microbatches=6, batched_sends=is_batched)
    assert column(result["run"], "layout") == ["dp=2,tp=2,pp=4"]
    assert set(column(result["what_if"], "withheld")) == {None}
    assert blame(result) == []


@pytest.mark.parametrize("dialect", ["2.4", "2.16", "2.0"])
def test_batched_sends_count_as_microbatches(tmp_path, dialect):
    result = simulated(tmp_path, jobgen.Layout(pp=4), dialect, microbatches=6, batched_sends=True)
    assert column(result["pipeline"], "microbatches") == [6] * 4
    assert column(result["pipeline"], "ideal_share") == pytest.approx([1 / 3] * 4)


def test_peers_are_places_in_the_group_since_2_16(tmp_path):
    layout = jobgen.Layout(dp=2, cp=4)
    result = simulated(tmp_path, layout, "2.16", ring_attention=True)
    assert {row["matched"] / row["calls"] for row in result["collectives"]} == {1}


def test_a_ring_whose_kernels_name_no_direction(tmp_path):
    result = simulated(tmp_path, jobgen.Layout(dp=2, cp=4), "graphs", ring_attention=True)
    assert column(result["run"], "layout") == ["dp=2,cp=4"]
    assert {row["matched"] / row["calls"] for row in result["collectives"]} == {1}


def test_sizes_come_from_the_shapes_of_old_traces(tmp_path):
    """A layer's gradients take a fifth of 10 ms at 100 bytes a nanosecond."""
    result = simulated(tmp_path, jobgen.Layout(dp=2), "2.0", shapes=True)
    assert column(result["collectives"], "bytes") == [200_000_000]


def test_two_stages_that_send_back_on_the_default_group(tmp_path):
    job = jobgen.Job(jobgen.Layout(dp=2, pp=2), microbatches=4, kernel_noise=0.01)
    truth = jobgen.generate(job, tmp_path, compress=False)
    expected = tables(tmp_path)["steps"]
    default = (
        '"Process Group Name": "0", "Process Group Ranks": "[0, 1, 2, 3]", '
        '"Process Group Description": "default_pg"'
    )
    for rank in truth["ranks"]:
        back = "send" if rank["coordinates"]["pp"] else "recv"
        path = tmp_path / rank["file"]
        pattern = rf'("{back}", "In msg.*"Group size": )2(.*)"Process Group Name.*PARALLEL_GROUP"'
        text, count = re.subn(pattern, rf"\g<1>4\2{default}", path.read_text())
        assert count
        path.write_text(text)
    assert tables(tmp_path)["steps"] == expected
