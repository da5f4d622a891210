"""Operation-level timelines of pipeline-parallel jobs."""

import gzip
import json
from collections import Counter

import pytest

from harness import column, shared, stepscope, tables, warnings

ALL = ["ranks", "steps", "kernels", "groups"]
ROWS = ["compute", "pp-comm", "tp-comm", "dp-comm", "misc"]
STEPS = [5, 9, 40]
META = "dp_size: 2\npp_size: 2\ntp_size: 4\nworld_size: 16\n"
MS = 1_000_000

# For each stage: row, name, start and length in ms.
SCHEDULE = [
    [
        ("dp-comm", "params-all-gather", 0, 2),
        ("compute", "forward-compute", 2, 10),
        ("pp-comm", "forward-send", 12, 1),
        ("pp-comm", "backward-recv", 63, 1),
        ("compute", "backward-compute", 64, 20),
        ("compute", "gc", 84, 6),
        ("dp-comm", "embedding-grads-all-reduce", 90, 3),
        ("dp-comm", "grads-reduce-scatter", 93, 2),
        ("dp-comm", "optimizer-clip-main-grad", 95, 1),
        ("compute", "optimizer", 96, 4),
    ],
    [
        ("pp-comm", "forward-recv", 12, 1),
        ("compute", "forward-compute", 13, 20),
        ("compute", "backward-compute", 33, 30),
        ("pp-comm", "backward-send", 63, 1),
        ("dp-comm", "layernorm-grads-all-reduce", 64, 5),
        ("dp-comm", "embedding-grads-all-reduce", 90, 3),
        ("dp-comm", "grads-reduce-scatter", 93, 2),
        ("dp-comm", "optimizer-clip-main-grad", 95, 1),
        ("compute", "optimizer", 96, 3),
    ],
]


def job(extra=(), stretch=1):
    """DP 2 x PP 2 x TP 4, of which TP rank 0 is recorded."""
    workers = [(dp, pp, (pp * 2 + dp) * 4 * len(ROWS)) for pp in range(2) for dp in range(2)]
    operations = [
        {
            "name": name,
            "pid": dp,
            "tid": first_tid + ROWS.index(row),
            "ts": (110 * i + start_ms) * 1000.0 * stretch,
            "dur": length_ms * 1000.0 * stretch,
            "ph": "X",
            "args": {"step": step, "model_chunk": 0, "mb_id": 0, "seq_id": 0},
        }
        for i, step in enumerate(STEPS)
        for dp, pp, first_tid in workers
        for row, name, start_ms, length_ms in [*SCHEDULE[pp], *extra]
    ]
    names = [
        {
            "name": "thread_name",
            "pid": dp,
            "tid": first_tid + i,
            "ph": "M",
            "args": {"name": f"PP rank {pp}, TP rank 0, {row}"},
        }
        for dp, pp, first_tid in workers
        for i, row in enumerate(ROWS)
    ]
    return operations + names


def write(folder, events, name="timeline-A.json", **metas):
    for tag, text in metas.items():
        (folder / f"meta-{tag}.yaml").write_text(text)
    (folder / name).write_text(events if isinstance(events, str) else json.dumps(events))
    return folder


def ranks(result):
    return column(result["ranks"], "rank")


def diagnostic(result, name):
    (row,) = (row for row in result["diagnostics"] if row["id"] == name)
    return row


@pytest.mark.parametrize(
    ("folder", "tag", "expected_ranks"),
    [
        ("stage-imbalance", "ST", range(8)),
        ("sequence-imbalance", "SE", range(64)),
        ("slow-worker", "AR", range(0, 64, 4)),
    ],
)
def test_public_steps_equal_the_published_ones(folder, tag, expected_ranks):
    path = shared(f"data/profiles/optimeline/{folder}")
    result = tables(path, names=ALL)
    assert ranks(result) == list(expected_ranks)
    assert warnings(result) <= {"ranks_missing"}
    assert not any("reference" in (row["source"] or "") for row in result["diagnostics"])

    # The published step starts when the first worker begins to wait, which the file leaves out.
    published_s = json.loads((path / f"reference/result-{tag}.json").read_text())["step_t_base"]
    compared = [row for row in result["steps"] if str(row["local_step"]) in published_s]
    assert len(compared) == len(published_s) * len(expected_ranks)
    for row in compared:
        expected_ns = published_s[str(row["local_step"])] * 1e9
        assert row["duration_ns"] == pytest.approx(expected_ns, rel=1e-3)

    calls, total_us = Counter(), Counter()
    for event in json.loads(gzip.decompress((path / f"timeline-{tag}.json.gz").read_bytes())):
        if event["ph"] == "X" and event["name"] != "gc":
            calls[event["name"]] += 1
            total_us[event["name"]] += max(0, event["dur"])
    assert {row["name"]: row["calls"] for row in result["kernels"]} == calls
    for row in result["kernels"]:
        assert row["total_ns"] == pytest.approx(total_us[row["name"]] * 1000, abs=row["calls"])


def test_ledger(tmp_path):
    result = tables(write(tmp_path, job(), A=META), names=ALL)
    assert ranks(result) == [0, 4, 8, 12]
    assert column(result["steps"], "local_step") == STEPS * 4
    parts = ["duration", "compute", "dp_wait", "pp_wait", "tp_wait", "other_comm", "idle"]
    rows = [[row[f"{part}_ns"] / MS for part in parts] for row in result["steps"]]
    assert rows == [[100, 34, 4, 5, 0, 1, 56]] * 6 + [[100, 53, 2, 5, 5, 1, 34]] * 6
    assert diagnostic(result, "waits_are_gaps")["count"] == 1
    assert diagnostic(result, "ranks_missing")["count"] == 12


def test_groups_are_declared(tmp_path):
    groups = tables(write(tmp_path, job(), A=META), names=ALL)["groups"]
    found = {row["name"]: (row["axis"], row["size"]) for row in groups}
    assert (found["dp-8"], found["pp-4"], found["mp-0"]) == (("dp", 2), ("pp", 2), (None, 16))
    assert found["tp-12"] == ("tp", 4)


@pytest.mark.parametrize("order", [list, reversed])
def test_thread_names_suffice_under_any_file_name(tmp_path, order):
    result = tables(write(tmp_path, list(order(job())), name="export.dat"), names=ALL)
    assert ranks(result) == [0, 1, 2, 3]
    assert "DP 2 x PP 2 x TP 1" in diagnostic(result, "layout_from_names")["message"]
    assert not warnings(result)


def test_sequence_parallel_ranks_count_in_the_world_only(tmp_path):
    meta = "dp_size: 2\npp_size: 2\ntp_size: 1\ndsp_size: 4\n"
    result = tables(write(tmp_path, job(), A=meta), names=ALL)
    assert ranks(result) == [0, 1, 2, 3]
    assert diagnostic(result, "ranks_missing")["count"] == 12


@pytest.mark.parametrize(
    ("metas", "stride", "is_warned"),
    [
        ({"A": META, "0": "{dp_size: 2, pp_size: 2, tp_size: 2}"}, 4, False),
        ({"B": META, "C": "{dp_size: 8, pp_size: 2, tp_size: 2}"}, 4, False),
        ({"B": META, "C": "{dp_size: 2, pp_size: 2, tp_size: 2}"}, 1, True),
        ({"B": "{dp_size: 8, pp_size: 2, tp_size: 2}"}, 1, True),
    ],
)
def test_choice_among_layout_files(tmp_path, metas, stride, is_warned):
    result = tables(write(tmp_path, job(), **metas), names=ALL)
    assert ranks(result) == [0, stride, 2 * stride, 3 * stride]
    assert ("layout_file_unusable" in warnings(result)) == is_warned


@pytest.mark.parametrize(
    ("meta", "cause"),
    [
        ("", "dp_size must be"),
        ("dp_size: [2", "line 2"),
        (META.replace("tp_size: 4", "tp_size: four"), "tp_size must be"),
        (META.replace("16", "17"), "world_size"),
        ("{dp_size: 1, pp_size: 2, tp_size: 1}", "workers outside"),
        ("{dp_size: 9e18, pp_size: 9e18, tp_size: 1}", "limit of 16777216 ranks"),
    ],
)
def test_bad_layout_file_is_a_warning(tmp_path, meta, cause):
    result = tables(write(tmp_path, job(), A=meta), names=ALL)
    assert ranks(result) == [0, 1, 2, 3]
    assert cause in diagnostic(result, "layout_file_unusable")["message"]


def test_other_operations_follow_their_row(tmp_path):
    extra = [
        ("compute", "data-load", 70, 2),
        ("compute", "forward-backward", 2, 80),
        ("tp-comm", "tp-allgather", 72, 3),
        ("misc", "checkpoint", 75, 9),
    ]
    result = tables(write(tmp_path, job(extra), A=META), names=ALL)
    last = result["steps"][-1]
    parts = [last[part] / MS for part in ("compute_ns", "input_wait_ns", "tp_wait_ns")]
    assert parts == [53, 2, 8]
    assert diagnostic(result, "operation_unknown")["count"] == 12


def test_stray_time_does_not_stretch_a_step(tmp_path):
    events = job()
    events[1]["ts"] = 9e12
    result = tables(write(tmp_path, events), names=ALL)
    assert column(result["steps"], "duration_ns") == [100 * MS] * 12
    assert "time_far_away" in warnings(result)


def test_two_runs_in_a_folder_are_refused(tmp_path):
    write(tmp_path, job())
    write(tmp_path, job(stretch=2), name="timeline-B.json")
    assert "different runs" in stepscope(tmp_path, status=1).stderr


@pytest.mark.parametrize("into_event", [0, 20])
def test_cut_file_needs_the_layout_and_loses_its_last_step(tmp_path, into_event):
    text = json.dumps(job())
    text = text[: text.rindex('{"name": "forward-recv"') + into_event]
    refusal = stepscope(write(tmp_path, text), status=1).stderr
    assert f"timeline-A.json: byte {len(text)}: " in refusal

    result = tables(write(tmp_path, text, A=META), names=ALL)
    assert ranks(result) == [0, 4, 8, 12]
    assert column(result["steps"], "local_step") == STEPS[:2] * 4
    assert column(result["steps"], "compute_ns") == [34 * MS] * 4 + [53 * MS] * 4
    assert {"thread_names_missing", "cut_step_dropped"} <= warnings(result)
