"""Blame on real recordings, against the faults that were planted or published."""

import gzip
import json
import re
import statistics
from decimal import Decimal

import pytest

from harness import ROOT, SHARED, blame, column, shared, tables, warnings

EXAMPLE = ROOT / "examples/slow-rank"
RUNS = sorted(path.parent.name for path in SHARED.glob("data/runs/*/truth.json")) or ["absent"]


def planted(truth):
    """The finding that the truth calls for: id, rank, cause."""
    rank = truth["culprit_rank"]
    return {
        "none": None,
        "slow_compute": ("slow_rank", rank, "compute"),
        "slow_input": ("input_bound" if rank is None else "slow_rank", rank, "input"),
        "random_pauses": ("random_pauses", None, "host"),
        "stage_imbalance": ("stage_imbalance", None, "compute"),
    }[truth["cause"]]


def mean_step_ms(folder):
    return statistics.mean(column(tables(folder)["steps"], "duration_ns")) / 1e6


def check_against_truth(folder):
    truth = json.loads((folder / "truth.json").read_text())
    result = tables(folder)
    found = [(row["id"], row["rank"], row["cause"]) for row in result["findings"]]
    if truth["cause"] == "slow_input":
        assert found.pop()[0] == "input_bottleneck"
        detail = result["findings"].pop()
        assert (detail["details"], detail["cost_ns"]) == (found[0][0], None)
    assert found == ([planted(truth)] if planted(truth) else [])
    for finding in result["findings"]:
        share = len(set(truth["affected_steps"]) & set(truth["shared_steps"]))
        cost_ms = truth["delay_ms"] * share / len(truth["shared_steps"])
        if truth["cause"] == "stage_imbalance":  # an even split scales the healthy step
            work = sum(truth["stage_layers"]) / (
                len(truth["stage_layers"]) * min(truth["stage_layers"])
            )
            healthy_ms = mean_step_ms(folder.parent / "dp2-tp2-pp2-healthy")
            cost_ms = mean_step_ms(folder) - work * healthy_ms
        assert finding["cost_ns"] / 1e6 == pytest.approx(cost_ms, abs=45)
        assert truth["culprit_stage"] in (None, finding["stage"])

    first_offset_ns = truth["ranks"][0]["clock_offset_ns"]
    for row, true in zip(result["ranks"], truth["ranks"], strict=True):
        miss_ns = abs(row["clock_offset_ns"] - (true["clock_offset_ns"] - first_offset_ns))
        assert miss_ns <= min(500_000, row["clock_error_ns"])
    assert set(column(result["alignment"], "num_steps")) == {len(truth["shared_steps"])}
    for axis, groups in truth["groups"].items():
        for members in (members for members in groups if len(members) > 1):
            assert [result["ranks"][rank][axis] for rank in members] == list(range(len(members)))
    assert not any(column(result["steps"], "other_comm_ns"))


@pytest.mark.parametrize("name", RUNS)
def test_recorded_run(name):
    check_against_truth(shared("data/runs") / name)


def test_the_example_run():
    check_against_truth(EXAMPLE)
    check_against_truth(ROOT / "examples/healthy")


def test_gloo_waits_land_on_their_axis():
    """The figures are those that the run's description gives."""
    steps = tables(shared("data/runs/dp2-tp2-pp2-slow-rank"))["steps"]

    def mean_ms(rank, part):
        values = [row[part] for row in steps if row["rank"] == rank]
        return sum(values) / len(values) / 1e6

    assert mean_ms(4, "tp_wait_ns") == pytest.approx(467, abs=15)
    assert [mean_ms(rank, "dp_wait_ns") for rank in range(8)] == pytest.approx(
        [0, 0, 450, 450, 0, 0, 450, 450], abs=15
    )


def test_the_bubble_of_a_healthy_pipeline_is_near_its_ideal():
    stages = tables("comm", shared("data/runs/dp2-tp2-pp2-healthy"))["pipeline"]
    assert [(row["microbatches"], row["ideal_share"]) for row in stages] == [(3, 0.25)] * 2
    assert column(stages, "bubble_share") == pytest.approx([0.25, 0.25], abs=0.03)


@pytest.mark.parametrize("shift_us", [-7, 2500, 1_234_567, -86_400_000_000])
def test_clocks_and_file_names_change_no_finding(tmp_path, shift_us):
    for index, path in enumerate(sorted(EXAMPLE.glob("*.gz"), reverse=True)):
        text = gzip.decompress(path.read_bytes()).decode()
        shift = Decimal(shift_us * (index % 3))
        text = re.sub(
            r'("ts": ?)([0-9.]+)', lambda m, by=shift: f"{m[1]}{Decimal(m[2]) + by}", text
        )
        (tmp_path / f"rank{index}.json").write_text(text)
    (found,), (expected,) = tables(tmp_path)["findings"], tables(EXAMPLE)["findings"]
    # Replay starts each rank on the corrected clock, which is an estimate.
    assert found == expected | {"cost_ns": pytest.approx(expected["cost_ns"], abs=50_000)}


def test_an_offset_clock_is_reported_and_nobody_blamed():
    result = tables(shared("data/odd-traces/dir_clock_offset"))
    assert column(result["ranks"], "clock_offset_ns") == [0, 2_500_000]
    assert column(result["steps"], "step") == [0, 1, 2] * 2
    assert "clock_offset" in warnings(result)
    assert blame(result) == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("stage-imbalance", ("stage_imbalance", None, 3)),
        ("sequence-imbalance", ("uneven_data", None, None)),
        ("slow-worker", ("slow_rank", 0, 0)),
    ],
)
def test_production_job(name, expected):
    result = tables(shared("data/profiles/optimeline") / name)
    assert [(row["id"], row["rank"], row["stage"]) for row in result["findings"]] == [expected]


def test_the_rank_with_the_longest_step_is_not_blamed():
    result = tables(shared("data/profiles/kineto/dlrm-8rank"), names=["waits", "ranks"])
    assert not any(row["id"] == "slow_rank" for row in result["findings"])
    assert (result["waits"][0]["rank"], result["waits"][0]["waits_for"]) == (1, 7)
    assert max(abs(row["clock_offset_ns"]) for row in result["ranks"]) <= 7000
    (note,) = [row for row in result["diagnostics"] if row["id"] == "single_step"]
    assert "Rank 7 entered it last" in note["message"]
