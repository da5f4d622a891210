"""Replay against the same job without its fault: simulated, recorded and published."""

import itertools
import json
import random
import statistics
from dataclasses import replace

import pytest

import jobgen
from harness import BINARY, column, shared, stepscope, tables
from pytorch_traces import by_key
from replay import mended, true_step_ns, try_job

HYBRID = jobgen.Job(jobgen.Layout(dp=2, tp=2, pp=2), microbatches=4, kernel_noise=0.01)


def scenarios(*arguments):
    return by_key(tables("what-if", *arguments)["what_if"], "scenario")


def without(job, ranks):
    return replace(job, recording=replace(job.recording, missing=frozenset(ranks)))


def extra_compute(job, ranks, share):
    steps = range(job.recording.total_steps)
    return jobgen.Fault(extra_compute=dict.fromkeys(itertools.product(ranks, steps), share))


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(jobgen.KINDS * 2, start=2000)))
def test_a_fixed_fault_predicts_the_job_without_it(tmp_path, seed, kind):
    trial = try_job(without(jobgen.draw(seed, max_ranks=12, kind=kind), ()), tmp_path, BINARY)
    assert trial.replay_error < 0.013
    assert abs(trial.miss) < 0.03


@pytest.mark.parametrize(
    ("option", "fault"),
    [
        (("--faster-kernels", "*=30"), extra_compute(HYBRID, range(8), -0.3)),
        (
            ("--faster-network", "tp=4"),
            jobgen.Fault(
                slow_groups=frozenset(g.name for g in HYBRID.layout.groups if g.axis == "tp"),
                stretch=0.25,
            ),
        ),
    ],
)
def test_a_requested_change_predicts_the_job_with_it(tmp_path, option, fault):
    jobgen.generate(HYBRID, tmp_path)
    gain_ns = true_step_ns(HYBRID) - true_step_ns(replace(HYBRID, fault=fault))
    assert scenarios(tmp_path, *option)["requested"]["gain_ns"] == pytest.approx(gain_ns, rel=0.02)


def test_a_finding_costs_what_fixing_it_gains_and_not_its_delay(tmp_path):
    """The first stage has slack while the pipeline is full, which takes up some of its delay."""
    job = replace(HYBRID, fault=extra_compute(HYBRID, [0], 0.4), last_stage_extra=0.07)
    jobgen.generate(job, tmp_path)
    gain_ns = true_step_ns(job) - true_step_ns(replace(job, fault=jobgen.Fault()))
    assert gain_ns < 0.95 * 0.4 * job.compute_ns
    (finding,) = [row for row in tables(tmp_path)["findings"] if row["id"] == "slow_rank"]
    assert finding["cost_ns"] == pytest.approx(gain_ns, rel=0.02)
    assert scenarios(tmp_path)["fix rank 0"]["gain_ns"] == finding["cost_ns"]
    assert f"gains {finding['cost_ns'] / 1e6:.3g} ms a step" in finding["evidence"]


def test_one_rank_of_each_tp_group_is_enough(tmp_path):
    job = replace(HYBRID, fault=extra_compute(HYBRID, [0], 0.4), world_all_reduce=True)
    jobgen.generate(without(job, [1, 3, 5, 7]), tmp_path)
    fixed_ns = scenarios(tmp_path)["fix rank 0"]["step_ns"]
    assert fixed_ns == pytest.approx(true_step_ns(replace(job, fault=jobgen.Fault())), rel=0.03)


def test_a_step_in_which_a_rank_lost_an_operation_is_left_out(tmp_path):
    job = replace(HYBRID, recording=jobgen.Recording(steps=5, miss_first=frozenset([1])))
    jobgen.generate(job, tmp_path)
    assert scenarios(tmp_path)["replayed"]["steps"] == 4


def mean_step_ns(folder):
    return statistics.mean(column(tables(folder)["steps"], "duration_ns"))


@pytest.mark.parametrize(
    ("faulty", "healthy"),
    [
        ("ddp-slow-rank", "ddp-healthy"),
        ("ddp-clock-skew", "ddp-healthy"),
        ("ddp-one-slow-loader", "ddp-healthy"),
        ("ddp-slow-loader", "ddp-healthy"),
        ("ddp-gc-pauses", "ddp-healthy"),
        ("dp2-tp2-pp2-slow-rank", "dp2-tp2-pp2-healthy"),
        ("jax-slow-process", "jax-healthy"),
    ],
)
def test_fixing_a_recorded_fault_predicts_the_healthy_run(faulty, healthy):
    runs = shared("data/runs")
    (fixed,) = [row for row in scenarios(runs / faulty).values() if row["finding"]]
    assert fixed["step_ns"] == pytest.approx(mean_step_ns(runs / healthy), rel=0.05)


@pytest.mark.parametrize("name", ["stage-imbalance", "sequence-imbalance", "slow-worker"])
def test_the_published_slowdowns(name):
    folder = shared("data/profiles/optimeline") / name
    published = json.loads(next(folder.glob("reference/result-*.json")).read_text())
    step_ns = {name: row["step_ns"] for name, row in scenarios(folder).items()}
    measured_ns = 1e9 * statistics.mean(published["step_t_base"].values())
    assert step_ns["measured"] == pytest.approx(measured_ns, rel=0.003)
    assert step_ns["replayed"] == pytest.approx(measured_ns, rel=0.03)
    slowdown = step_ns["replayed"] / step_ns["balanced"]
    assert slowdown == pytest.approx(published["blocking_slowdown"], rel=0.05)


def test_a_collective_takes_a_few_bytes(tmp_path):
    """Unpacked, the 48,000 operations alone would take 5 MB."""
    recording = jobgen.Recording(steps=5)
    job = jobgen.Job(jobgen.Layout(dp=48), layers=200, kernel_noise=0.01, recording=recording)
    job = jobgen.plant(job, "slow_compute", 0.3, random.Random(0))
    jobgen.generate(job, tmp_path / "traces", compress=False)
    stepscope("ingest", tmp_path / "traces", "-o", tmp_path / "digests")
    [row] = (
        row
        for row in tables("what-if", tmp_path / "digests", "--memory", "4MB")["what_if"]
        if row["finding"] == "slow_rank"
    )
    assert row["rank"] == job.fault.rank
    assert row["step_ns"] == pytest.approx(true_step_ns(mended(job)), rel=0.01)
