"""MindData: the summary, the rules, and files that are missing, broken or saved by Windows."""

import csv
import gzip
import json
import shutil

import pytest

from harness import ROOT, column, shared, stepscope, tables, warnings

COMPOSED = ROOT / "tests/data/input/minddata-composed"
RECORDED = ROOT / "tests/data/input/minddata"
CASES = sorted(case.name for case in COMPOSED.iterdir() if case.name != "truncated-pipeline")
OPS, CPU, TRACE = (
    "pipeline_profiling_0.json",
    "minddata_cpu_utilization_0.json",
    "device_queue_profiling_0.txt",
)
CPU_RULES = {"cpu_high", "cpu_low"}
QUEUE_RULES = {"device_starved", "leaf_queue_low", "slow_consumer"}


@pytest.fixture
def folder(tmp_path):
    """A device whose Map(id=3) is CPU-bound."""
    ignored = shutil.ignore_patterns("expected.json")
    return shutil.copytree(COMPOSED / "map-cpu-bound", tmp_path / "profile", ignore=ignored)


def edit(path, change):
    document = json.loads(path.read_text())
    change({op["op_id"]: op for op in document["op_info"]})
    path.write_text(json.dumps(document))


def bottlenecks(result):
    found = [row for row in result["findings"] if row["id"] == "input_bottleneck"]
    return [(row["rank"], row["subject"], row["cause"]) for row in found]


def message_of(result, name):
    (message,) = [row["message"] for row in result["diagnostics"] if row["id"] == name]
    return message


def check_case(case, out):
    expected = json.loads((case / "expected.json").read_text())
    device, summary = expected["device_id"], expected["corrected"]
    findings, bottleneck = summary.pop("findings"), summary.pop("bottleneck")
    labels = dict(zip(summary["op_ids"], summary["pipeline_ops"], strict=True))
    result = tables("input", case, "--minddata-summary", out)

    ruled = [row for row in result["findings"] if row["id"] in CPU_RULES | QUEUE_RULES]
    assert [(row["id"], row["subject"], row["rank"]) for row in ruled] == [
        (name, labels[op], device) for name, op in findings
    ]
    blamed = [(device, labels[bottleneck[1]], bottleneck[0])] if bottleneck else []
    assert bottlenecks(result) == blamed

    written = json.loads((out / f"minddata_pipeline_summary_{device}.json").read_text())
    assert list(written.items())[: len(summary)] == list(summary.items())
    lengths = {
        "cpu_analysis_details": sum(name in CPU_RULES for name, _ in findings),
        "queue_analysis_details": sum(name in QUEUE_RULES for name, _ in findings),
        "bottleneck_warning": len(blamed),
        "bottleneck_suggestion": len(blamed),
    }
    assert [(key, len(values)) for key, values in written.items() if key not in summary] == [
        item for item in lengths.items() if item[1]
    ]
    assert written.get("bottleneck_warning", []) == [subject for _, subject, _ in blamed]
    with (out / f"minddata_pipeline_summary_{device}.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [[key, *map(str, row)] for key, row in written.items()]

    stages = sorted(result["input_stages"], key=lambda row: row["id"])
    for key in summary.keys() & stages[0].keys():
        assert column(stages, key) == [None if value == -1 else value for value in summary[key]]


@pytest.mark.parametrize("case", CASES)
def test_composed_cases(case, tmp_path):
    check_case(COMPOSED / case, tmp_path)


@pytest.mark.parametrize("case", ["both-traces", "branching", "imagefolder", "two-readers"])
def test_files_of_mindinsight(case, tmp_path):
    check_case(shared(f"data/minddata/fixture-{case}"), tmp_path)


@pytest.mark.parametrize("case", ["healthy", "map-cpu-bound", "zip-second-child-slow"])
def test_the_figures_in_the_csv_are_mindspores_bytes(case, tmp_path):
    path = shared(f"data/minddata/composed-{case}")
    stepscope("input", path, "--minddata-summary", tmp_path)
    ours = (tmp_path / "minddata_pipeline_summary_0.csv").read_bytes().split(b"\r\n")
    assert ours[:14] == (path / "expected_upstream.csv").read_bytes().split(b"\r\n")[:14]


@pytest.mark.parametrize(
    ("scenario", "bottleneck", "cause", "slow_stage"),
    [
        ("busy-map", "Map(id=1)", "high_cpu", "Map(id=1)"),
        ("busy-reader", "Generator(id=2)", "high_cpu", "Generator(id=2)"),
        ("waiting-map", "Batch(id=0)", "low_cpu_queue", "Map(id=1)"),
        ("waiting-reader", "Map(id=1)", "low_cpu_queue", "Generator(id=2)"),
    ],
)
def test_recordings_name_the_planted_stage(scenario, bottleneck, cause, slow_stage):
    result = tables("input", RECORDED / scenario)
    (pipeline,) = result["input_pipelines"]
    assert bottlenecks(result) == [(0, bottleneck, cause)]
    assert pipeline["slow_stage"] == slow_stage
    assert f"num_parallel_workers of {slow_stage} from 1 to 2" in result["findings"][0]["advice"]
    assert pipeline["batch_ns"] == pytest.approx(4 * 20e6, rel=0.1)


@pytest.mark.parametrize("path", [RECORDED / "healthy", COMPOSED / "healthy"])
def test_a_healthy_pipeline_raises_nothing(path):
    result = tables("input", path, "--fail-on", "input_bottleneck")
    assert result["findings"] == result["diagnostics"] == []


def test_the_tree_marks_the_starved_stage_and_the_slow_one():
    lines = stepscope("input", COMPOSED / "zip-second-child-slow").stdout.splitlines()
    assert lines[0].endswith("device 0: Generator(id=4) is too slow, and starves Map(id=2)")
    assert [" ".join(line.split()[:4]) for line in lines if "◀" in line] == [
        "└ Map(id=2) ◀ bottleneck",
        "└ Generator(id=4) ◀ too",
    ]
    assert any("├ TFReader(id=5)" in line for line in lines)


@pytest.mark.parametrize(("empty_count", "fires"), [(3, False), (4, True)])
def test_the_host_queue_may_be_empty_three_times_in_ten(folder, empty_count, fires):
    depths = [0] * empty_count + [5] * (10 - empty_count)
    (folder / TRACE).write_text("".join(f"1 16 {n} {d}\n" for n, d in enumerate(depths, 1)))
    assert ("host_queue_empty" in column(tables(folder)["findings"], "id")) == fires


def test_a_gap_of_exactly_fifty_points_is_not_more(folder):
    def change(ops):
        ops[4]["metrics"]["output_queue"] = {"size": [7004], "length": 10000}
        ops[3]["metrics"]["output_queue"] = {"size": [2004], "length": 10000}

    edit(folder / OPS, change)
    assert 70.04 - 20.04 > 50
    assert "slow_consumer" not in column(tables(folder)["findings"], "id")


def test_rounding_is_that_of_the_binary_value(folder):
    sums = {2: 535, 3: 25, 4: 29}  # over 200 samples: 2.675, 0.125 and 0.145

    def change(ops):
        for op, total in sums.items():
            ops[op]["metrics"]["output_queue"]["size"] = [total] + [0] * 199

    edit(folder / OPS, change)
    means = column(tables("input", folder)["input_stages"], "queue_average_size")
    assert means[2:] == [round(total / 200, 2) for total in sums.values()]


def test_thresholds_can_be_set(folder):
    result = tables(folder, "--set", "cpu_high=95")
    assert "cpu_high" not in column(result["findings"], "id")
    assert bottlenecks(result) == []


# ---- Which files ----


@pytest.mark.parametrize("names", [[OPS], [CPU], [TRACE], [OPS, CPU, TRACE]])
def test_any_of_a_devices_files_stands_for_all(folder, names):
    assert tables("input", *(folder / name for name in names)) == tables("input", folder)


def test_several_devices_in_one_folder(folder, tmp_path):
    for path in (COMPOSED / "healthy").glob("*_0.*"):
        shutil.copy(path, folder / path.name.replace("_0.", "_10."))
    for path in list(folder.glob("*_0.*")):
        shutil.copy(path, folder / path.name.replace("_0.", "_2."))
    result = tables("input", folder, "--minddata-summary", tmp_path / "new/deep")
    assert column(result["input_pipelines"], "rank") == [0, 2, 10]
    assert bottlenecks(result) == [(0, "Map(id=3)", "high_cpu"), (2, "Map(id=3)", "high_cpu")]
    assert len(list((tmp_path / "new/deep").iterdir())) == 6
    assert "of devices 0, 2: Map(id=3) is" in stepscope("input", folder).stdout


def test_two_folders_of_one_device_are_told_apart(folder, tmp_path):
    result = tables("input", folder, COMPOSED / "healthy")
    assert sorted(map(str, column(result["input_pipelines"], "cause"))) == ["None", "high_cpu"]
    assert result["findings"][0]["message"].startswith(str(folder))
    out = tmp_path / "out"
    done = stepscope("input", folder, COMPOSED / "healthy", "--minddata-summary", out, status=2)
    assert "both of device 0" in done.stderr
    assert not out.exists()


def test_the_summary_may_be_written_again_beside_the_input(folder):
    first = tables("input", folder, "--minddata-summary", folder)
    assert tables("input", folder, "--minddata-summary", folder) == first
    assert first["diagnostics"] == []


def test_a_summary_that_cannot_be_written(folder):
    done = stepscope("input", folder, "--minddata-summary", folder / OPS, status=1)
    assert "cannot be made a folder" in done.stderr
    done = stepscope("input", ROOT / "examples/slow-rank", "--minddata-summary", folder, status=1)
    assert "no MindData files" in done.stderr


def test_beside_traces_it_is_one_summary(folder):
    text = stepscope(folder, ROOT / "examples/slow-rank").stdout
    assert "[slow_rank]" in text
    assert "MindData pipeline of device 0: Map(id=3) is the bottleneck" in text


def test_a_renamed_file_is_known_by_its_contents(folder):
    renamed = (folder / OPS).rename(folder / "ops.json")
    assert bottlenecks(tables(renamed)) == [(0, "Map(id=3)", "high_cpu")]


# ---- Missing and broken ----


def test_without_the_cpu_file_the_queue_rules_run(folder):
    (folder / CPU).unlink()
    result = tables("input", folder)
    assert CPU in message_of(result, "input_file_missing")
    assert set(column(result["input_stages"], "avg_cpu_pct")) == {None}
    assert column(result["findings"], "id") == [
        "device_starved",
        "slow_consumer",
        "host_queue_empty",
    ]


def test_without_the_ops_file_cpu_and_batch_times_remain(folder, tmp_path):
    expected = json.loads((COMPOSED / "map-cpu-bound/expected.json").read_text())["corrected"]
    (folder / OPS).unlink()
    result = tables("input", folder)
    assert column(result["input_stages"], "avg_cpu_pct") == expected["avg_cpu_pct"]
    assert column(result["findings"], "id") == ["host_queue_empty"]
    (folder / CPU).unlink()
    stepscope("input", folder, "--minddata-summary", tmp_path)
    written = json.loads((tmp_path / "minddata_pipeline_summary_0.json").read_text())
    assert (written["op_ids"], written["per_batch_time"]) == ([], expected["per_batch_time"])


def test_missing_keys_are_unknown_values(folder):
    def change(ops):
        del ops[3]["num_workers"], ops[4]["metrics"]["output_queue"]["length"], ops[2]["op_type"]

    edit(folder / OPS, change)
    stages = tables("input", folder)["input_stages"]
    assert stages[2]["label"] == "Op(id=2)"
    assert (stages[3]["avg_cpu_pct"], stages[3]["avg_cpu_pct_per_worker"]) == (363.65, None)
    assert stages[4]["queue_utilization_pct"] is None


def test_a_cut_ops_file_is_refused():
    done = stepscope("input", COMPOSED / "truncated-pipeline", status=1)
    assert f"{OPS}: line 1, column 500: not valid JSON" in done.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "line 1: the file is empty"),
        ('{\n"op_info": [\n{"op_id": 1,}]}', "line 3"),
        ('{"op_info": 3}', "no op is listed"),
        ('{"op_info": [{"op_id": 1}, {}]}', "entry 2"),
        ('{"op_info": [{"op_id": 1}, {"op_id": 1}]}', "an earlier op's"),
    ],
)
def test_one_broken_device_does_not_stop_the_others(folder, text, cause):
    (folder / "pipeline_profiling_1.json").write_text(text)
    result = tables(folder)
    assert "pipeline_profiling_1.json" in message_of(result, "file_unusable")
    assert cause in message_of(result, "file_unusable")
    assert bottlenecks(result) == [(0, "Map(id=3)", "high_cpu")]


def test_a_broken_cpu_file_and_trace_line_are_named(folder):
    (folder / CPU).write_text('{"op_info":\n[oops]}')
    lines = (folder / TRACE).read_text().splitlines()
    (folder / TRACE).write_text("\n".join([*lines[:6], "0 2 x 1", *lines[6:], "0 2"]))
    result = tables("input", folder)
    assert f"{CPU}: line 2" in message_of(result, "file_unusable")
    (dropped,) = [row for row in result["diagnostics"] if row["id"] == "row_dropped"]
    assert (dropped["source"], dropped["count"]) == (str(folder / TRACE), 2)
    assert dropped["message"].startswith("line 7 ")
    assert result["input_pipelines"][0]["batches"] == 60


@pytest.mark.parametrize("child", [0, 3, 4, 99, "x"])
def test_links_that_make_no_tree_are_dropped(folder, child):
    edit(folder / OPS, lambda ops: ops[4].update(children=[child]))
    result = tables("input", folder)
    assert warnings(result) == {"input_link_dropped"}
    assert sorted(column(result["input_stages"], "id")) == [0, 1, 2, 3, 4]


def test_samples_that_are_no_counts_are_dropped(folder):
    sizes = [None, 4, -1, "n/a", 2**64 - 1, "2"]
    edit(folder / OPS, lambda ops: ops[4]["metrics"]["output_queue"].update(size=sizes))
    result = tables("input", folder)
    assert warnings(result) == {"value_dropped"}
    assert result["input_stages"][4]["queue_average_size"] == 3


def test_a_very_deep_pipeline(tmp_path):
    ops = [{"op_id": n, "op_type": "MapOp", "children": [n + 1]} for n in range(4095)]
    (tmp_path / OPS).write_text(json.dumps({"op_info": [*ops, {"op_id": 4095}]}))
    assert tables("input", tmp_path)["input_stages"][-1]["depth"] == 4095
    assert len(stepscope("input", tmp_path).stdout.splitlines()) < 60


def test_names_stay_text(folder, tmp_path):
    name = '=A,"\x1b[31m'
    edit(folder / OPS, lambda ops: ops[3].update(op_type=name))
    assert "\x1b" not in stepscope("input", folder, "--minddata-summary", tmp_path).stdout
    written = json.loads((tmp_path / "minddata_pipeline_summary_0.json").read_text())
    assert written["op_names"][3] == name
    with (tmp_path / "minddata_pipeline_summary_0.csv").open(newline="") as file:
        assert list(csv.reader(file))[1][4] == "'=A,\"\\x1b[31m"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gzip"])
def test_files_saved_by_windows_or_compressed(folder, encoding):
    plain = tables("input", folder)
    for path in list(folder.iterdir()):
        text = path.read_text()
        text = json.dumps(json.loads(text), indent=1) if path.suffix == ".json" else text
        if encoding == "gzip":
            path.with_name(path.name + ".gz").write_bytes(gzip.compress(text.encode()))
            path.unlink()
        else:
            path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    result = tables("input", folder)
    result["input_pipelines"][0]["source"] = plain["input_pipelines"][0]["source"]
    assert result == plain


def test_a_long_recording_on_one_line(folder):
    sizes = [10, 11, 12] * 100_000
    edit(folder / OPS, lambda ops: ops[4]["metrics"]["output_queue"].update(size=sizes))
    assert tables("input", folder)["input_stages"][4]["queue_average_size"] == 11


def test_without_cpu_figures_the_bottleneck_is_unknown_and_not_absent(folder):
    (folder / CPU).unlink()
    assert "device 0: the bottleneck is unknown" in stepscope("input", folder).stdout
    assert "device 0: no bottleneck found" in stepscope("input", COMPOSED / "healthy").stdout
