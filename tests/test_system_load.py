"""System samples: their files, their summaries, and the phases of the job."""

import gzip
import json
import random
import shutil
import statistics

import pytest

from harness import column, stepscope, tables, warnings
from pytorch_traces import ORIGIN_US as TRACE_ORIGIN_US
from pytorch_traces import Trace, by_key
from sagemaker_output import (
    ORIGIN_S,
    ORIGIN_US,
    Timeline,
    rounds,
    sample,
    screen,
    system,
    write_samples,
)

S = 10**6


def durations_s(result):
    return [row["duration_ns"] and row["duration_ns"] / 1e9 for row in result["job_phases"]]


def test_utilization_pools_devices_but_not_dimensions_or_nodes(tmp_path):
    rng = random.Random(1)
    noise = dict.fromkeys(["cpu", "io_wait", "gpu", "gpu_memory"], lambda *_: 100 * rng.random())
    samples = rounds(node="algo-10", **noise) + rounds(node="algo-2", **noise)
    for name, top in [("IOPS", 1e3), ("ReadThroughputInBytesPerSecond", 1e13)]:
        extra = {"Type": "i/o", "Name": name, "Dimension": ""}
        samples += [sample("cpu", 0, top * rng.random(), t, "algo-2") | extra for t in range(9)]
    rng.shuffle(samples)
    write_samples(tmp_path, samples[:300], "a.json")
    write_samples(tmp_path, samples[300:], "b.json")

    rows = system(tmp_path)["utilization"]
    assert column(rows, "node") == ["algo-2"] * 6 + ["algo-10"] * 4
    assert column(rows, "measure")[:6] == ["cpu", "io_wait", "gpu_memory", "gpu", None, "disk_read"]
    for row in rows:
        values = [
            each["Value"]
            for each in samples
            if (each["NodeId"], each["Dimension"]) == (row["node"], row["dimension"] or "")
            and row["name"] in (None, each["Name"])
        ]
        cuts = statistics.quantiles(values, n=100, method="inclusive")
        expected = {"count": len(values), "min": min(values), "max": max(values)}
        expected |= {
            "mean": statistics.mean(values),
            "p50": cuts[49],
            "p95": cuts[94],
            "p99": cuts[98],
        }
        assert {key: row[key] for key in expected} == pytest.approx(expected, rel=1e-9)


def test_device_usage_at_the_edges(tmp_path):
    values = [0, 9.99, 10, 50, 89.99, 90, 100, 100, 100]
    path = write_samples(tmp_path, [sample("gpu", 0, v, t) for t, v in enumerate(values)])
    assert system(path)["device_usage"] == [
        {"node": "algo-1", "type": "gpu", "busy": 4, "partial": 3, "idle": 2}
    ]


@pytest.fixture
def job(tmp_path):
    """Samples each second from 0 to 20, whose values are their times."""
    write_samples(tmp_path, [sample("gpu", 0, t, t) for t in range(21)])
    timeline = Timeline().steps([2 * S] * 2, 3 * S).steps([2 * S], 9 * S, "EVAL")
    timeline.steps([4 * S], 11 * S, first_number=2).write(tmp_path)
    return tmp_path


def test_phases_of_the_job(job):
    result = system(job)
    assert durations_s(result) == [20, 3, 12, 5]
    assert column(result["job_phases"], "share") == [1, 0.15, 0.6, 0.25]
    assert [
        (row["phase"], row["start_ns"] // 1000, row["end_ns"] // 1000, row["steps"])
        for row in result["phase_intervals"]
    ] == [
        ("before train", 0, 3 * S - 1, 0),
        ("train", 3 * S, 7 * S, 2),
        ("between eval and train", 7 * S + 1, 9 * S - 1, 0),
        ("eval", 9 * S, 11 * S, 1),
        ("train", 11 * S, 15 * S, 1),
        ("after train", 15 * S + 1, 20 * S, 0),
    ]
    assert [
        (row["phase"], row["count"], row["min"], row["max"])
        for row in result["utilization_by_phase"]
    ] == [
        ("before train", 3, 0, 2),
        ("train", 10, 3, 15),
        ("between eval and train", 1, 8, 8),
        ("eval", 3, 9, 11),
        ("after train", 5, 16, 20),
    ]


def test_screens(job):
    phases = "initialization 3.00 s (15%), training loop 12.0 s (60%), finalization 5.00 s (25%)"
    assert phases in screen(job)
    assert "Mean utilization: GPU 10%" in screen(job)
    assert phases in screen("system", job)
    assert "after train 18%" in screen("system", job)
    for width in (40, 80):
        text = stepscope("system", job, env={"COLUMNS": str(width)}).stdout
        assert max(map(len, text.splitlines())) <= width


def test_history_is_bounded_and_follows_the_load(tmp_path):
    for node, late in (("algo-1", 80), ("algo-2", 40)):
        samples = [sample("gpu", 0, late * (t >= 500), t, node) for t in range(1000)]
        write_samples(tmp_path, samples)
    rows = system(tmp_path)["utilization_history"]
    for node, late in ((None, 0.6), ("algo-1", 0.8), ("algo-2", 0.4)):
        own = [row for row in rows if row["node"] == node]
        assert column(own, "gpu") == pytest.approx([0] * 50 + [late] * 50)
        assert column(own, "start_ns")[1:] == column(own, "end_ns")[:-1]
        assert set(column(own, "cpu")) == {None}
    assert "▁" * 30 + "▅" * 30 in screen("system", tmp_path)


def test_one_side_gives_what_can_be_known(job):
    assert durations_s(system(job / "system")) == [20, None, None, None]
    assert "steps are not in this profile" in screen(job / "system")
    assert durations_s(system(job / "framework")) == [None, None, 12, None]
    assert "Samples of load are not in this profile" in screen("system", job / "framework")


@pytest.mark.parametrize(
    ("start_s", "durations", "level"),
    [(9000, [20, None, 4, None], "warning"), (18, [20, 18, 4, None], "note")],
)
def test_steps_outside_the_samples(tmp_path, start_s, durations, level):
    write_samples(tmp_path, [sample("gpu", 0, 90, t) for t in range(21)])
    Timeline().steps([2 * S] * 2, start_s * S).write(tmp_path)
    result = system(tmp_path)
    assert durations_s(result) == durations
    assert by_key(result["diagnostics"], "id")["samples_miss_steps"]["level"] == level
    assert result["findings"] == []


def write_trace(folder):
    trace = Trace().busy_steps([S] * 3, start=4 * S)
    trace.header["baseTimeNanoseconds"] = (ORIGIN_US - TRACE_ORIGIN_US) * 1000
    return trace.write(folder)


def test_traces_give_the_steps_where_there_is_no_timeline(job):
    trace = write_trace(job)
    assert "Not in this profile" in screen("system", trace)
    result = system(job / "system", trace, "--set", "max_initialization_time=0")
    assert durations_s(result) == [20, 4, 3, 13]
    assert result["findings"] == []
    assert tables(job / "system", trace)["steps"] == tables(trace)["steps"]
    text = screen(job / "system", trace)
    assert "A step takes 1.00 s" in text
    assert "training loop 3.00 s" in text


def test_traces_and_timelines_do_not_double_the_ranks(job):
    trace = write_trace(job)
    assert tables(job)["steps"] == tables(trace)["steps"]
    assert durations_s(system(job)) == [20, 3, 12, 5]
    assert column(tables("steps", job, "--by", "phase")["step_stats"], "count") == [1, 3]


# ---- Files ----

FORMS = {
    "windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "pasted": lambda text: ("\n  " + text.replace("\n", "  \n\n  ")).encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "compressed": lambda text: gzip.compress(text.encode()),
    "zeros after a crash": lambda text: text.encode() + bytes(5000),
    "through jq": lambda text: "".join(
        json.dumps(json.loads(line), indent=2, sort_keys=True) + "\n" for line in text.splitlines()
    ).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_give_the_same(tmp_path, form):
    path = write_samples(tmp_path, rounds(3))
    expected = system(tmp_path)
    path.write_bytes(FORMS[form](path.read_text()))
    assert system(tmp_path) == expected


def break_line(path, number, replace):
    lines = path.read_text().splitlines()
    lines[number - 1] = replace(lines[number - 1])
    path.write_text("\n".join(lines) + "\n")


def test_a_broken_last_line_is_skipped(tmp_path):
    path = write_samples(tmp_path, rounds(3))
    break_line(path, 24, lambda line: line[:-9])
    result = system(path)
    assert result["system_run"][0]["samples"] == 23
    assert "line, 24," in by_key(result["diagnostics"], "id")["file_truncated"]["message"]


@pytest.mark.parametrize("number", [1, 7, 23])
@pytest.mark.parametrize("replace", [lambda line: line[:40], lambda line: line[:-1], lambda _: "x"])
def test_another_broken_line_is_an_error(tmp_path, number, replace):
    path = write_samples(tmp_path, rounds(3))
    break_line(path, number, replace)
    assert f"{path}: line {number}: " in stepscope("system", tmp_path, status=1).stderr


def test_a_broken_file_leaves_the_others(tmp_path):
    break_line(write_samples(tmp_path, rounds(3)), 5, lambda line: line[:40])
    write_samples(tmp_path, rounds(3, "algo-2"))
    result = system(tmp_path)
    assert set(column(result["utilization"], "node")) == {"algo-2"}
    assert ": line 5: " in by_key(result["diagnostics"], "id")["file_unusable"]["message"]


@pytest.mark.parametrize("fault", [{"Value": None}, {"Value": float("nan")}, {"Timestamp": 1e30}])
def test_an_unusable_sample_is_counted(tmp_path, fault):
    samples = rounds(3)
    samples[4] |= fault
    result = system(write_samples(tmp_path, samples))
    assert result["system_run"][0]["samples"] == 23
    assert "line 5" in by_key(result["diagnostics"], "id")["sample_unusable"]["message"]


@pytest.mark.parametrize("key", ["Name", "NodeId"])
def test_a_missing_label_loses_no_sample(tmp_path, key):
    expected = system(write_samples(tmp_path, rounds(3)))
    samples = [{k: v for k, v in each.items() if k != key} for each in rounds(3)]
    result = system(write_samples(tmp_path, samples, f"{ORIGIN_S}.algo-1.json"))
    assert result["utilization"] == expected["utilization"]
    assert result["system_run"][0]["gpus"] == (None if key == "Name" else 2)


def test_copies_and_threads_change_nothing(job, tmp_path_factory):
    expected, copy = system(job, "--threads", "1"), tmp_path_factory.mktemp("copy") / "job"
    shutil.copytree(job, copy)
    result = system(copy, job, "--threads", "4")
    assert warnings(result) == {"duplicate_file"}
    assert result | {"diagnostics": []} == expected | {"diagnostics": []}
