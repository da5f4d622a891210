"""`stepscope memory`: public snapshots and traces against their reference, and constructed ones."""

import csv
import json

import pytest

from harness import SHARED, column, shared, stepscope, tables, warnings
from pytorch_traces import by_key
from snapshots import MB, MODULE, Snapshot, training

CASES = sorted(path.parent.name for path in SHARED.glob("data/memory/*/expected.json"))
INCONSISTENT = {
    "history-ends-early": "memory_history_inconsistent",
    "not-from-an-allocator": "memory_above_reserved",
}
FAULTS = {"out_of_memory", "memory_leak", "memory_fragmented"}


def case(name):
    expected = json.loads(shared(f"data/memory/{name}/expected.json").read_text())
    place = "" if expected["file"].startswith("profiles/") else f"memory/{name}/"
    return shared(f"data/{place}{expected['file']}"), expected


def faults(result):
    return {row["id"]: row for row in result["findings"] if row["id"] in FAULTS}


def largest(result, device):
    rows = [row for row in result["memory_holders"] if row["device"] == device]
    named = [row for row in rows if row["site"] != "(before the capture)"]
    return [(row["site"], row["bytes"]) for row in named[:5]]


def sites(rows):
    return [(row["name"], row["bytes"]) for row in rows]


@pytest.mark.parametrize("name", CASES)
def test_peaks_and_holders_are_the_references(name):
    path, expected = case(name)
    result = tables("memory", path)
    rows = by_key(result["memory"], "device")
    for key, device in expected.get("devices", {}).items():
        row = rows[int(key.split(":")[-1])]
        held = largest(result, row["device"])
        if history := device.get("history"):
            for figure in ("peak_requested_bytes", "peak_reserved_bytes", "reserved_at_peak_bytes"):
                assert row[figure] == history[figure]
            assert held == sites(history["peak_sites"])
        elif "end" in device:
            assert row["peak_requested_bytes"] == device["end"]["requested_bytes"]
            assert row["peak_reserved_bytes"] == device["end"]["reserved_bytes"]
            assert held == sites(device["end_sites"])
        elif device["has_totals"]:
            assert row["peak_allocated_bytes"] == device["peak_allocated_bytes"]
            assert (row["peak_reserved_bytes"] or 0) == device["peak_reserved_bytes"]
            assert held == sites(device["peak_operators"])
        else:
            assert row["peak_bytes"] == device["peak_above_start_bytes"]
    if "allocators" in expected:
        peaks = column(expected["allocators"].values(), "max_bytes_allocated")
        assert sorted(column(result["memory"], "peak_allocated_bytes")) == sorted(peaks)

    truth, found = expected.get("truth", {}), faults(result)
    if truth.get("peak_allocated_bytes"):
        assert result["memory"][0]["peak_allocated_bytes"] == truth["peak_allocated_bytes"]
    if truth.get("leak_bytes_per_step"):
        assert result["memory"][0]["leak_bytes"] == truth["leak_bytes_per_step"]
        assert truth.get("culprit", "") in found["memory_leak"]["where"]
    if "oom" in name:
        failure = found["out_of_memory"]
        assert (failure["cause"], failure["where"]) == (truth["cause"], truth["culprit"])
    elif name == "npu-two-devices":  # the script of npu-leak-expandable
        assert set(found) == {"memory_leak"}
    elif not truth.get("leak_bytes_per_step"):
        assert not found
    doubts = warnings(result) & set(INCONSISTENT.values())
    assert INCONSISTENT[name] in doubts if name in INCONSISTENT else not doubts


def test_the_fused_loss_shows_in_a_diff():
    (plain, before), (fused, after) = case("cross-entropy-plain"), case("cross-entropy-fused")
    histories = [each["devices"]["0"]["history"] for each in (before, after)]
    peak, first, *_ = tables("diff", plain, fused)["diff_memory"]
    assert [peak["before_bytes"], peak["after_bytes"]] == column(histories, "peak_requested_bytes")
    assert (first["name"], first["before_bytes"]) == sites(histories[0]["peak_sites"])[0]


# ---- Constructed ----


@pytest.mark.parametrize("newest", [None, 30])
def test_roles_at_the_peak_also_when_the_history_starts_late(tmp_path, newest):
    result = tables("memory", training().write(tmp_path, newest=newest))
    [row] = result["memory"]
    assert (row["peak_requested_bytes"], row["peak_pass"]) == (700 * MB, "backward")
    assert {row["name"]: row["bytes"] / MB for row in result["memory_roles"]} == {
        "activations": 300,
        "optimizer_state": 200,
        "weights": 100,
        "gradients": 100,
    }
    assert not faults(result) and not warnings(result)


def test_without_a_history_the_dump_stands_for_the_peak(tmp_path):
    result = tables("memory", training().write(tmp_path, newest=0))
    [row] = result["memory"]
    assert (row["basis"], row["peak_bytes"], row["leak_bytes"]) == ("dump", 300 * MB, None)
    assert "memory_without_history" in column(result["diagnostics"], "id")


def test_a_leak_has_its_line_its_rate_and_the_steps_left(tmp_path):
    path = training(keeps=lambda step: 20 * MB).write(tmp_path)
    result = tables("memory", path, "--capacity", "1")
    leak = faults(result)["memory_leak"]
    assert (leak["where"], result["memory"][0]["leak_bytes"]) == ("train.py:14 main", 20 * MB)
    assert f"at most {(1024 - 700 - 5 * 20) // 20} steps" in leak["evidence"]
    stepscope(path, "--fail-on", "memory_leak", status=3)


@pytest.mark.parametrize(
    "how", [{"keeps": lambda step: 20 * MB * (step < 4)}, {"keeps": lambda _: 20 * MB, "queue": 4}]
)
def test_a_cache_that_fills_and_a_queue_are_no_leaks(tmp_path, how):
    assert not faults(tables("memory", training(steps=12, **how).write(tmp_path)))


@pytest.mark.parametrize(
    ("cause", "line", "request_mb"),
    [("leak", 14, 100), ("fragmentation", 30, 100), ("capacity", 40, 5000)],
)
def test_a_failure_has_its_cause(tmp_path, cause, line, request_mb):
    snapshot = training(keeps=lambda step: 50 * MB * (cause == "leak"))
    for _ in range(20 * (cause == "fragmentation")):
        snapshot.allocate(2 * MB, 30, segment=60 * MB)
    snapshot.fail(request_mb * MB, 10 * MB, 40)
    first = tables(snapshot.write(tmp_path))["findings"][0]
    assert (first["id"], first["cause"]) == ("out_of_memory", cause)
    assert first["where"] == f"train.py:{line} main"


def test_a_leak_is_not_charged_with_the_activations_of_its_line(tmp_path):
    line = ("/src/model.py", 20, "forward"), MODULE, 10
    snapshot = Snapshot()
    for step in range(8):
        snapshot.step()
        snapshot.allocate(2 * MB, *line)
        saved = snapshot.allocate(900 * MB, *line)
        if step < 7:
            snapshot.free(saved)
    snapshot.fail(500 * MB, 10 * MB, 40)
    found = faults(tables(snapshot.write(tmp_path)))
    assert found["out_of_memory"]["cause"] == "capacity"
    assert "16.8 MB in all" in found["memory_leak"]["evidence"]


def grow_by_cat(stack, sizes):
    snapshot, old = Snapshot(), None
    for size in sizes:
        snapshot.step()
        new = snapshot.allocate(size * MB, *stack)
        if old:
            snapshot.free(old)
        old = new
    return snapshot


def test_a_tensor_that_grows_leaks_and_fails_by_that(tmp_path):
    snapshot = grow_by_cat([23], range(50, 550, 50))
    snapshot.fail(550 * MB, 10 * MB, 23)
    result = tables(snapshot.write(tmp_path))
    assert result["memory"][0]["leak_bytes"] == 50 * MB
    assert faults(result)["out_of_memory"]["cause"] == "leak"


@pytest.mark.parametrize(
    ("stack", "sizes"),
    [
        ([("/src/model.py", 9, "forward"), MODULE, 10], range(50, 550, 50)),
        ([23], [300, 50, 100, 150, 200, 250, 300]),
    ],
)
def test_a_cache_of_keys_and_inputs_of_any_length_are_no_leaks(tmp_path, stack, sizes):
    assert not faults(tables(grow_by_cat(stack, sizes).write(tmp_path)))


def test_a_list_that_gains_more_than_it_drops_leaks(tmp_path):
    snapshot, kept = Snapshot(), []
    for step in range(10):
        snapshot.step()
        kept += [snapshot.allocate(20 * MB, 23) for _ in range(2)]
        if step:
            snapshot.free(kept.pop(0))
    assert tables(snapshot.write(tmp_path))["memory"][0]["leak_bytes"] == 20 * MB


def test_a_leak_in_the_evaluation_after_training_trips_the_gate(tmp_path):
    snapshot = training()
    before = snapshot.write(tmp_path / "before")
    snapshot.step()
    for _ in range(10):
        snapshot.free(snapshot.allocate(30 * MB, ("/src/model.py", 20, "forward"), MODULE, 30))
        snapshot.allocate(30 * MB, ("/src/model.py", 77, "forward"), MODULE, 30)
    snapshot.fail(100 * MB, 0, 30)
    after = snapshot.write(tmp_path / "after")
    failure = faults(tables(after))["out_of_memory"]
    assert (failure["cause"], failure["where"]) == ("leak", "model.py:77 forward")
    stepscope("diff", before, after, "--max-memory-growth", 5, status=3)


def test_a_capacity_below_the_peak_is_not_believed(tmp_path):
    result = tables("memory", training().write(tmp_path), "--capacity", "0.5")
    assert result["memory"][0]["capacity_bytes"] is None
    assert "capacity_too_small" in warnings(result)


def test_a_spike_is_worth_the_way_down_to_the_next_peak(tmp_path):
    snapshot = training()
    snapshot.free(snapshot.allocate(900 * MB, 50))
    [row] = tables("memory", snapshot.write(tmp_path))["memory"]
    assert (row["spike_site"], row["spike_bytes"]) == ("train.py:50 main", (1200 - 700) * MB)


def test_the_fullest_rank_comes_first_also_from_digests(tmp_path):
    for rank in range(3):
        snapshot = training(activations=(300 + 400 * (rank == 1)) * MB)
        snapshot.write(tmp_path / "job", f"rank{rank}_memory_snapshot.pickle")
    stepscope("ingest", tmp_path / "job", "-o", tmp_path / "digests")
    direct, stored = (tables("memory", tmp_path / name) for name in ("job", "digests"))
    assert (direct["memory"][0]["rank"], direct["memory"][0]["peak_bytes"]) == (1, 1100 * MB)
    for name in ("memory_holders", "memory_roles", "findings"):
        assert direct[name] == stored[name]


@pytest.mark.parametrize(("percent", "status"), [(5, 3), (10, 0)])
def test_growth_is_gated(tmp_path, percent, status):
    before = training().write(tmp_path / "before")
    after = training(activations=370 * MB).write(tmp_path / "after")
    said = stepscope("diff", before, after, "--max-memory-growth", percent, status=status).stdout
    assert ("memory_regression" in said) == (status == 3)
    assert "model.py:20 forward" in said


def test_an_empty_snapshot_is_told_so(tmp_path):
    assert "no segments" in stepscope(Snapshot().write(tmp_path), status=1).stderr


def test_the_timeline_and_measure_have_the_peak_of_a_trace(tmp_path):
    path, expected = case("kineto-qwen-h100")
    peak = max(device.get("peak_allocated_bytes", 0) for device in expected["devices"].values())
    stepscope("timeline", path, "-o", tmp_path / "timeline.json")
    events = json.loads((tmp_path / "timeline.json").read_text())["traceEvents"]
    assert peak in {value for e in events if e["ph"] == "C" for value in e["args"].values()}
    [row] = csv.DictReader(stepscope("measure", path, "--format", "csv").stdout.splitlines())
    assert float(row["peak_mem_gib"]) == pytest.approx(peak / 2**30, rel=1e-3)
