"""Blame, clocks, steps and axes on simulated jobs. bench/accuracy.py runs more and larger ones."""

import pytest

import accuracy
import jobgen
from harness import tables

KINDS = [*jobgen.KINDS, *jobgen.KINDS, *["none"] * 14]


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS, start=1000)))
def test_the_planted_fault_is_named_and_nothing_else(tmp_path, seed, kind):
    truth = jobgen.generate(jobgen.draw(seed, max_ranks=32, kind=kind), tmp_path)
    result = tables("stragglers", tmp_path, names=["ranks", "steps", "groups"])
    assert accuracy.score_tables(truth, result).misses == {}


@pytest.mark.parametrize("seed", range(1000, 1030))
def test_clocks_and_steps_of_rough_jobs(tmp_path, seed):
    """One step cannot show every fault, so blame is only held to naming no innocent rank."""
    job = jobgen.draw(seed, max_ranks=32, rough=True)
    truth = jobgen.generate(job, tmp_path)
    result = tables("stragglers", tmp_path, names=["ranks", "steps", "groups"])
    misses = accuracy.score_tables(truth, result).misses
    assert [measure for measure in misses if measure.startswith(("clock", "aligned"))] == []
    guilty = {None, job.fault.rank, *(rank for rank, _ in job.fault.pauses)}
    assert {finding["rank"] for finding in result["findings"]} <= guilty


@pytest.mark.parametrize(
    ("table", "column", "value", "measure"),
    [
        ("findings", "rank", 99, "blame: slow_compute"),
        ("findings", "cause", "host", "blame: slow_compute"),
        ("findings", "id", "exposed_comm", "blame: slow_compute"),
        ("ranks", "clock_offset_ns", 20_001, "clock within 20 us: tied by collective"),
        ("ranks", "clock_error_ns", 0, "clock within its own bound"),
        ("ranks", "clock_error_ns", 30_000, "clock's bound under 30 us"),
        ("ranks", "tp", None, "coordinates: declared"),
        ("steps", "step", None, "aligned steps"),
        ("groups", "axis", "pp", "axes: declared"),
    ],
)
def test_the_scorer_notices_a_wrong_answer(tmp_path, table, column, value, measure):
    fault = jobgen.Fault("slow_rank", rank=1, cause="compute")
    truth = jobgen.generate(jobgen.Job(jobgen.Layout(tp=2), fault=fault), tmp_path)
    answer = {
        "findings": [{"id": "slow_rank", "rank": 1, "cause": "compute"}],
        "ranks": [
            {"rank": r, "tp": r, "clock_offset_ns": r, "clock_error_ns": 25_000} for r in (0, 1)
        ],
        "steps": [{"rank": r, "local_step": s, "step": s} for r in (0, 1) for s in range(6)],
        "groups": [{"name": "1", "axis": "tp"}],
    }
    assert accuracy.score_tables(truth, answer).misses == {}
    answer[table][-1][column] = value
    assert list(accuracy.score_tables(truth, answer).misses) == [measure]
