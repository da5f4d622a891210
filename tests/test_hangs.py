"""`stepscope hangs`: recorded jobs against their planted faults, and constructed ones."""

import csv
import json
import re

import pytest

from flight_dumps import MS, as_older_gloo, job, log_of, stuck, write
from harness import SHARED, column, shared, stepscope, tables, warnings

CASES = sorted(path.parent.name for path in SHARED.glob("data/hangs/*/truth.json"))


def blamed(result):
    return {row["rank"]: row["kind"] for row in result["hangs"] if row["role"] == "culprit"}


def found(result):
    return [(row["id"], row["rank"]) for row in result["findings"]]


def ranks_in(text):
    bounds = [[int(end) for end in piece.split("-")] for piece in text.split(", ")]
    return [rank for ends in bounds for rank in range(ends[0], ends[-1] + 1)]


@pytest.mark.parametrize("name", CASES)
def test_recorded_jobs_give_their_planted_faults(name):
    folder = shared(f"data/hangs/{name}")
    truth, result = json.loads((folder / "truth.json").read_text()), tables(folder)
    if truth["kind"] in ("none", "slow"):
        assert found(result) == [("slow_rank", rank) for rank in truth["culprits"]]
        assert not result["hangs"]
        return
    assert sorted(blamed(result)) == truth["culprits"]
    assert set(blamed(result).values()) <= {truth["kind"], *truth["also_right"]}
    first = result["hangs"][0]
    [group] = [row for row in result["groups"] if row["name"] == first["group"]]
    assert (ranks_in(group["members"]), first["sequence"]) == (truth["group"], truth["seq"])


# ---- Constructed ----


@pytest.mark.parametrize("how", [{}, {"newest": 3}, {"newest": 1}, {"only_pending": True}])
@pytest.mark.parametrize(
    "name", ["trace_rank_{}", "rank_{}.json", "node02_{}.pkl", "dump_{}_20260314.pickle"]
)
def test_a_stuck_rank_under_any_names_and_in_any_ring(tmp_path, name, how):
    result = tables(write(stuck(5), tmp_path, name, **how))
    first = result["hangs"][0]
    assert blamed(result) == {5: "missing"}
    assert (first["members"], first["sequence"], first["axis"]) == ("4, 5", 14, "tp")
    assert first["where"] == result["findings"][0]["where"] == "train.py:11 step"
    chain = {(row["depth"], row["ranks"], row["waits_for"]) for row in result["hang_chain"]}
    assert chain == {(1, "4", "5"), (1, "1, 3, 7", "5"), (2, "0, 2, 6", "4")}


def test_the_verdict_comes_first_and_a_scheduler_can_act_on_it(tmp_path):
    hung, healthy = write(stuck(5), tmp_path / "hung"), write(job(), tmp_path / "healthy")
    said = " ".join(stepscope(hung, "--fail-on", "hang", status=3).stdout.split())
    assert said.startswith(
        "Rank 5 never joined all_reduce #14 in the TP group of ranks 4, 5, at train.py:11 step"
    )
    rows = list(csv.DictReader(stepscope("hangs", hung, "--format", "csv").stdout.splitlines()))
    assert [row["rank"] for row in rows if row["role"] == "culprit"] == ["5"]
    assert len(rows) == 8
    assert stepscope(healthy, "--fail-on", "hang").stdout.startswith("No sign of a hang")


def test_digests_of_each_node_give_the_same(tmp_path):
    ranks = stuck(5)
    for node in range(2):
        folder = write(ranks[4 * node : 4 * node + 4], tmp_path / f"node{node}")
        stepscope("ingest", folder, "-o", tmp_path / "digests")
    direct, stored = tables(tmp_path / "node0", tmp_path / "node1"), tables(tmp_path / "digests")
    assert blamed(stored) == {5: "missing"}
    assert [direct[name] for name in ("hangs", "findings")] == [stored["hangs"], stored["findings"]]


@pytest.mark.parametrize(
    ("absent", "expected"), [([5], {5: "dead"}), ([4], {5: "missing"}), ([5, 7], {5: "dead"})]
)
def test_an_absent_dump_is_blamed_only_if_nothing_else_explains_the_wait(
    tmp_path, absent, expected
):
    result = tables(write([each for each in stuck(5) if each.rank not in absent], tmp_path))
    assert blamed(result) == expected
    assert "dump_missing" in warnings(result)


def test_a_healthy_job_without_one_dump_did_not_hang(tmp_path):
    assert not tables(write(job()[1:], tmp_path))["findings"]


@pytest.mark.parametrize("name", ["rank_{}", "rank_{}.json"])
def test_a_cut_dump_is_reported_and_the_rest_are_judged(tmp_path, name):
    path = write(stuck(5), tmp_path, name) / name.format(0)
    path.write_bytes(path.read_bytes()[:900])
    result = tables(tmp_path)
    assert blamed(result) == {5: "missing"}
    assert "file_unusable" in warnings(result)


@pytest.mark.parametrize(("steps", "is_left_over"), [(3, True), (6, False)])
def test_an_old_dump_is_left_over_unless_only_its_clock_is_wrong(tmp_path, steps, is_left_over):
    ranks = stuck(5)
    ranks[2] = stuck(5, steps=steps)[2]
    for entry in ranks[2].entries:
        entry["time_created_ns"] -= 3_600_000 * MS
    result = tables(write(ranks, tmp_path))
    assert blamed(result) == {5: "missing"}
    assert ("dump_left_over" in warnings(result)) == is_left_over


def test_where_all_joined_none_is_blamed(tmp_path):
    ranks = stuck(5)
    ranks[5].call("tp", 11, done=False)
    result = tables(write(ranks, tmp_path))
    [finding] = result["findings"]
    assert (finding["id"], finding["subject"]) == ("hang", "the TP group of ranks 4, 5")
    assert column(result["hangs"], "role") == ["victim"] * 8


@pytest.mark.parametrize("only_pending", [False, True])
@pytest.mark.parametrize("hangs", [False, True])
def test_the_parts_of_a_batch_take_its_state(tmp_path, hangs, only_pending):
    ranks = job(world=4, tp=1, steps=0)
    for each in ranks:
        for _ in range(3):
            each.exchange(each.rank ^ 1).call("dp", 20)
        if hangs and each.rank == 2:
            each.exchange(3, done=False)
        elif hangs and each.rank != 3:
            each.exchange(each.rank ^ 1).call("dp", 20, done=False)
    result = tables(write(ranks, tmp_path, only_pending=only_pending))
    assert found(result) == [("hang", 3)] * hangs


def test_hosts_that_run_ahead_in_another_order(tmp_path):
    ranks = job()
    for each in ranks:
        each.call("tp", 10).call("tp", 11)
        calls = [("dp", 20, 512), ("default_pg", 30, 1)]
        for group, line, size in calls[:: -1 if each.rank == 3 else 1]:
            each.call(group, line, size=size, done=group == "dp" and each.rank % 2 == 0)
    result = tables(write(ranks, tmp_path))
    assert blamed(result) == {3: "order"}
    assert (result["hangs"][0]["axis"], result["hangs"][0]["sequence"]) == ("dp", 7)


def test_a_call_that_only_one_rank_makes_is_its_fault(tmp_path):
    ranks = job()
    ranks[0].call("default_pg", 99, done=False)
    assert blamed(tables(write(ranks, tmp_path))) == {0: "order"}


@pytest.mark.parametrize(("world", "steps", "culprits"), [(8, 0, [1]), (2, 3, [1]), (2, 0, [0, 1])])
def test_a_tie_is_broken_by_like_groups_or_earlier_calls(tmp_path, world, steps, culprits):
    ranks = job(world, steps=steps)
    for each in ranks:
        each.call("tp", 10, size=64 + (each.rank == 1), done=each.rank > 1)
    assert blamed(tables(write(ranks, tmp_path))) == dict.fromkeys(culprits, "mismatch")


def test_a_device_that_never_began_what_the_others_did_is_blamed(tmp_path):
    ranks = job()
    for each in ranks:
        state = "scheduled" if each.rank == 3 else "started"
        each.call("default_pg", 30, done=False, state=state)
    assert blamed(tables(write(ranks, tmp_path))) == {3: "missing"}


def test_the_dumps_of_one_node_blame_nobody_on_the_other(tmp_path):
    [finding] = tables(write(stuck(5)[:4], tmp_path))["findings"]
    assert finding["rank"] is None and "do not show who" in finding["message"]


def test_dumps_of_a_running_job_raise_nothing(tmp_path):
    ranks = [each.steps(each.rank % 3).call("tp", 10, done=False) for each in job()]
    result = tables(write(ranks, tmp_path))
    assert (result["flight_records"][0]["state"], result["findings"]) == ("different_moments", [])


@pytest.mark.parametrize("late_ms", [0, 4])
def test_the_device_whose_collectives_are_shortest_is_slow(tmp_path, late_ms):
    """Rank 5 is late in TP, and so its partner is late in DP too."""
    ranks = job(steps=0)
    for each in ranks:
        for _ in range(10):
            each.call("tp", 10, duration_ms=1.0 + late_ms * (each.rank == 4))
            each.call(
                "dp", 20, duration_ms=2.0 + 3 * (each.rank % 2) + late_ms * (each.rank // 2 != 2)
            )
    result = tables(write(ranks, tmp_path))
    assert found(result) == [("slow_rank", 5)] * bool(late_ms)
    assert result["flight_records"][0]["timed"] == "devices"


def test_without_durations_only_hosts_are_judged(tmp_path):
    assert "Only hosts" in stepscope(write(job(), tmp_path)).stdout


@pytest.mark.parametrize("late_ms", [0, 20])
def test_clocks_that_differ_are_no_stragglers_in_older_gloo(tmp_path, late_ms):
    ranks = job(world=4, tp=1, steps=0)
    for each in ranks:
        own_ms = late_ms * (each.rank == 2)
        each.now_ns += 700 * MS * each.rank
        for _ in range(10):
            each.call("dp", 10, work_ms=50 + own_ms).call("dp", 11, work_ms=1 + late_ms - own_ms)
            each.call("dp", 12, work_ms=1)
    result = tables(write(as_older_gloo(ranks), tmp_path))
    assert found(result) == [("slow_rank", 2)] * bool(late_ms)
    assert result["flight_records"][0]["timed"] == "ranks"


def test_stages_whose_messages_are_not_recorded_are_only_suspects(tmp_path):
    ranks = job(world=4, tp=2, steps=0)
    for each in ranks:
        for _ in range(5 + each.rank % 2):
            each.call("tp", 10)
    [finding] = tables(write(as_older_gloo(ranks), tmp_path))["findings"]
    assert finding["message"].endswith("the waits lead to ranks 0, 2.")


# ---- Logs ----


@pytest.mark.parametrize("tp", [2, 4])
@pytest.mark.parametrize("culprit", [0, 5, 7])
@pytest.mark.parametrize("older", [False, True])
def test_the_rank_that_is_silent_in_a_noisy_log(tmp_path, tp, culprit, older):
    text = log_of(stuck(culprit, tp=tp))
    if older:
        text = re.sub(r"PG ID (\d+) PG GUID \S+", r"PG \1", text)
    lines = [f"(Worker pid=41) {line}\nstep 7 [Rank 3] loss 2.5\n" for line in text.splitlines()]
    (tmp_path / "slurm-17.out").write_text("".join(lines))
    result = tables(tmp_path)
    assert blamed(result) == {culprit: "dead"}
    assert result["findings"][0]["where"] == "train.py:11 step"


def test_messages_and_their_frames_may_lie_far_apart(tmp_path):
    noise = "[rank1]: step 7 took a while\n" * 5000  # more than is read at a time
    lines = log_of(stuck(5)).splitlines(keepends=True)
    (tmp_path / "job.log").write_text(noise.join(lines))
    result = tables(tmp_path)
    assert blamed(result) == {5: "dead"}
    assert result["findings"][0]["where"] == "train.py:11 step"


def test_of_two_hangs_in_one_log_the_last_is_judged(tmp_path):
    text = log_of(stuck(2, steps=3), clock="314 07:00:00") + log_of(stuck(5))
    (tmp_path / "job.log").write_text(text)
    result = tables(tmp_path)
    assert blamed(result) == {5: "dead"}
    assert "earlier_hang_dropped" in warnings(result)


def test_messages_on_one_line_and_a_rank_that_only_left_a_traceback(tmp_path):
    ranks = [each.call("default_pg", 30, done=False) for each in job(world=4)[:3]]
    text = "[rank3]: torch.OutOfMemoryError\n" + "".join(next(each.messages()) for each in ranks)
    (tmp_path / "job.log").write_text(text)
    assert blamed(tables(tmp_path)) == {3: "dead"}


def test_the_log_of_one_rank_blames_nobody(tmp_path):
    ranks = [each.call("default_pg", 30, done=False) for each in job()]
    (tmp_path / "job.log").write_text(log_of(ranks[6:7]))
    assert found(tables(tmp_path)) == [("hang", None)]
