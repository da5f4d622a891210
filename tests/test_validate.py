"""validate against the published cases, and against the definitions written out plainly."""

import csv
import itertools
import json
import math
import random
import statistics

import pytest
from pytest import approx

from harness import column, shared, stepscope, tables, warnings
from tables_of_runs import NINE, SMALL_MODEL, arguments, by_part, message, numbered, save, validate

CASES = [
    "upstream-two-rows",
    "classified-unsorted",
    "constant-estimate",
    "vtrain-18b",
    "vtrain-175b",
]
RENAMED = {"kendall_tau_b": "kendall", "topk_strict": "topk", "distance_total": "distance"}


def near(value):
    return None if value is None else approx(value, abs=1e-6)


@pytest.mark.parametrize("case", CASES)
def test_published_cases(case):
    folder = shared("data/layouts/validation") / case
    expected = json.loads((folder / "expected.json").read_text())
    result = tables("validate", folder / "measured.csv", "--estimates", folder / "estimated.csv")
    parts, rows = by_part(result), result["validation_rows"]
    assert column(rows, "row") == expected["rows_by_measured_time"]
    distances = expected["right"].pop("distance_per_row", [None] * len(rows))
    assert column(rows, "distance") == [near(distances[row - 1]) for row in column(rows, "row")]
    for name, value in expected["right"].items():
        assert parts["total"][RENAMED.get(name, name)] == near(value), name
    classified = expected["upstream"].get("classified")
    assert len(parts) == (7 if classified else 1)
    for part in parts.keys() - {"total"}:
        assert parts[part]["pearson"] == near(classified["correlation"][part])
        assert parts[part]["distance"] == near(classified["distance"][part])


@pytest.mark.parametrize(
    ("source", "mape", "spearman"), [("multi", 0.176, 0.73), ("single", 0.42, 0.55)]
)
def test_published_figures_of_calculon(source, mape, spearman):
    folder = shared(f"data/layouts/vtrain-{source}")
    result = tables("validate", folder / "runs.csv", "--estimates", folder / "baseline.csv")
    assert by_part(result)["total"]["mape"] == approx(mape, abs=0.005)
    assert by_part(result)["total"]["spearman"] == approx(spearman, abs=0.005)


def sign(value):
    return (value > 0) - (value < 0)


def by_definition(times, estimates):
    pairs = sorted(zip(times, estimates, strict=True))
    signs = [(sign(a[0] - b[0]), sign(a[1] - b[1])) for a, b in itertools.combinations(pairs, 2)]
    untied = [sum(abs(both[side]) for both in signs) for side in (0, 1)]
    leads = [all(e < other for slower, other in pairs if slower > t) for t, e in pairs]
    picked = max(t for t, e in pairs if e == min(estimates))
    scale = sum(t * e for t, e in pairs) / sum(e * e for e in estimates)
    return {
        "pearson": statistics.correlation(times, estimates),
        "spearman": statistics.correlation(ranks_of(times), ranks_of(estimates)),
        "kendall": sum(a * b for a, b in signs) / math.sqrt(math.prod(untied)),
        "topk": [*leads, False].index(False),
        "pick_rank": 1 + sum(t < picked for t in times),
        "regret": picked / min(times) - 1,
        "mape": statistics.mean(abs(e / t - 1) for t, e in pairs),
        "scale": scale,
        "mape_scaled": statistics.mean(abs(scale * e / t - 1) for t, e in pairs),
    }


def ranks_of(values):
    return [sum(other < v for other in values) + (values.count(v) + 1) / 2 for v in values]


@pytest.mark.parametrize("seed", range(12))
def test_measures_follow_their_definitions_with_many_ties(seed, tmp_path):
    draw = random.Random(seed)
    times = [draw.randint(1, 4 + 3 * seed) for _ in range(8 + 2 * seed)]
    estimates = [2 * time + draw.randint(0, 1 + seed % 5) for time in times]
    result = validate(tmp_path, numbered("time", times), numbered("TOTAL", estimates))
    expected = by_definition(times, estimates)
    assert {name: by_part(result)["total"][name] for name in expected} == approx(expected)


def test_parts_are_folded_and_idle_stands_beside_the_distance(tmp_path):
    header = "time,comp,dp_wait,op_wait,mp_wait,sp_wait,pp_wait,recompute"
    measured = numbered(header, ["200,100,10,10,30,10,20,7", "100,50,5,5,10,10,20,7"])
    estimated = numbered(f"{NINE},TOTAL", ["1,2,1,1,1,0,0,1,1,8", "10,30,10,10,20,0,0,5,15,100"])
    result = validate(tmp_path, measured, estimated)
    parts = by_part(result)
    assert parts["comp"]["distance"] == approx(0)
    assert parts["dp_wait"]["distance"] == approx(0.025 / 2)
    assert parts["mp_wait"]["distance"] == approx(0.075 / 2)
    assert parts["pp_wait"]["distance"] == approx(0.15 / 2)
    assert parts["total"]["distance"] == approx(math.hypot(0.025, 0.075, 0.15) / 2)
    assert parts["total"]["idle"] == approx(0.1 / 2)
    assert parts["ep_wait"]["pearson"] is parts["ep_wait"]["topk"] is None
    assert column(result["validation_rows"], "idle_ns") == [0, 20e6]


def test_sums_that_are_equal_on_paper_do_not_correlate(tmp_path):
    measured = numbered("time,comp,dp_wait,op_wait", ["9,1,0.1000001,0.2", "8,2,0.3000001,0"])
    result = validate(tmp_path, measured, numbered("FW_COMPUTE,DP_COMM", ["1,2", "2,3"]))
    assert by_part(result)["dp_wait"]["pearson"] is by_part(result)["dp_wait"]["spearman"] is None
    assert "dp_wait" in message(result, "constant_part")


@pytest.mark.parametrize(("times", "estimates"), [([5], [4]), ([5, 6], [4, 4]), ([5, 5], [3, 4])])
def test_what_is_undefined_is_null(times, estimates, tmp_path):
    result = validate(tmp_path, numbered("time", times), numbered("TOTAL", estimates))
    total = by_part(result)["total"]
    assert total["pearson"] is total["spearman"] is total["kendall"] is total["distance"] is None
    assert not total["topk"]
    assert warnings(result) == {"undefined_correlation"}


def test_zeros_are_rejected_and_negative_idle_is_named(tmp_path):
    measured = numbered("time,comp,dp_wait", ["10,8,3", "0,0,0", "30,9,9", "40,9,9"])
    result = validate(tmp_path, measured, numbered("TOTAL", [1, 2, 0, 4]))
    assert column(result["validation_rows"], "row") == [1, 4]
    assert "line 2 add up to 10% more" in message(result, "negative_idle")
    assert "Line 3, column 2 (time)" in message(result, "not_positive")
    assert "line 4" in message(result, "no_estimate")


def test_order_is_judged_within_groups(tmp_path):
    groups = {"right": [1, 2, 3, 4, 5], "wrong": [15, 14, 13, 12, 11], "small": [22, 21]}
    lines = [
        f"{10 * i + j + 1},{name}"
        for i, name in enumerate(groups)
        for j in range(len(groups[name]))
    ]
    estimates = list(itertools.chain(*groups.values()))
    result = validate(tmp_path, numbered("time,group", lines), numbered("TOTAL", estimates))
    total = by_part(result)["total"]
    assert (total["groups"], total["topk"], total["pick_rank"]) == (2, 2.5, 3)
    assert total["spearman"] == approx(0)
    assert total["regret"] == approx(4 / 11 / 2)
    assert total["pearson"] > 0.9
    assert column(result["validation_groups"], "picked_row") == [1, 10, 12]


def test_estimates_are_found_by_layout_in_a_larger_search(tmp_path):
    measured = "DP,TP,MBN,time\n4,2,8,30\n8,1,4,20\n4,2,8,31\n1,8,2,50\n"
    search = (
        "DP,MP,VPP,SP,MB,FW_COMPUTE,DP_REDUCE,TOTAL,MEMORY\n"
        "2,4,1,True,16,1,1,9e15,1024\n8,1,1,False,4,1,1,2e15,2048\n"
        "4,2,1,True,8,1,1,3e15,1024\n4,2,2,True,8,1,1,7e15,1024\n4,2,1,False,8,1,1,8e15,1024\n"
    )
    result = validate(tmp_path, measured, search)
    assert column(result["validation_rows"], "estimated_ns") == approx([2e21, 3e21, 3e21])
    assert "line 4 was taken" in message(result, "several_estimates")
    assert "line 5" in message(result, "no_estimate")
    assert "units" in message(result, "different_units")


@pytest.mark.parametrize("key", ["DP", "model", "device", "group"])
def test_rows_in_another_order_are_not_paired_by_place(key, tmp_path):
    result = validate(tmp_path, f"{key},time\n1,10\n2,20\n", f"{key},TOTAL\n2,20\n1,10\n")
    assert by_part(result)["total"]["mape"] == 0


def test_a_device_may_be_spelt_in_two_ways(tmp_path):
    measured = numbered("device,time", ["H100,10", "H100,20"])
    result = validate(tmp_path, measured, "DP,device,TOTAL\n2,H100-80GB,20\n1,H100-80GB,10\n")
    assert by_part(result)["total"]["mape"] == 0


def test_estimates_may_name_their_rows(tmp_path):
    result = validate(tmp_path, numbered("time", [10, 20, 40]), "row,peer_time\n3,44\n1,11\n")
    assert column(result["validation_rows"], "error") == approx([0.1, 0.1])


@pytest.mark.parametrize(
    ("measured", "estimated", "cause"),
    [
        ("DP,time\n1,5\n", "TOTAL\n1\n2\n", "share no dimension"),
        ("DP,time\n1,5\n", "DP,TOTAL\n2,5\n", "no run has both"),
        ("DP,time\n1,5\n", "DP,PP\n1,5\n", "expected a column TOTAL"),
        ("DP,TOTAL\n1,5\n", "DP,time\n1,5\n", "give it as --estimates"),
    ],
)
def test_files_that_do_not_go_together(measured, estimated, cause, tmp_path):
    assert cause in stepscope(*arguments(tmp_path, measured, estimated), status=1).stderr


@pytest.mark.parametrize(
    "words",
    [
        "--estimates e",
        "m",
        "m --estimates e --models d",
        "m --estimates e --calibration c",
        "m --estimates e --estimates f",
    ],
)
def test_wrong_usage(words):
    stepscope("validate", *words.split(), status=2)


def test_several_files_are_averaged_without_weights(tmp_path):
    a = save(tmp_path, "a.csv", numbered("time", [10, 20]))
    b = save(tmp_path, "b.csv", numbered("time", [44, 22, 11]))
    estimates = save(tmp_path, "e.csv", numbered("TOTAL", [11, 22, 44]))
    rows = tables("validate", a, b, "--estimates", estimates)["validation"]
    assert column(rows, "file") == [str(a), str(b), "avg"]
    assert column(rows, "mape") == approx([0.1, 1.25, 0.675])
    assert column(rows, "spearman") == approx([1, -1, 0])
    assert column(rows, "rows") == [2, 3, 5]
    own = save(tmp_path, "f.csv", numbered("TOTAL", [44, 22, 11]))
    rows = tables("validate", a, b, "--estimates", estimates, "--estimates", own)["validation"]
    assert column(rows, "mape") == approx([0.1, 0, 0.05])


def test_change_against_an_earlier_result(tmp_path):
    measured = numbered("time", [100, 200, 400])
    before = arguments(tmp_path, measured, numbered("TOTAL", [150, 300, 600]))
    earlier = save(tmp_path, "before.json", stepscope(*before, "--format", "json").stdout)
    same = validate(tmp_path, measured, numbered("TOTAL", [150.1, 300, 600]), "--against", earlier)
    assert same["validation_changes"] == []

    after = [
        *arguments(tmp_path, measured, numbered("TOTAL", [130, 120, 400])),
        "--against",
        earlier,
    ]
    verdicts = {row["measure"]: row["verdict"] for row in tables(*after)["validation_changes"]}
    assert (verdicts["mape"], verdicts["spearman"], verdicts["regret"]) == (
        "improved",
        "worsened",
        "worsened",
    )
    assert "error improved by 26.7 points, from 50.0% to 23.3%" in stepscope(*after).stdout
    earlier.write_text("{}")
    assert "no table validation" in stepscope(*after, status=1).stderr


@pytest.mark.parametrize("width", [40, 80, 100])
def test_text_gives_the_answer_first_and_fits(width, tmp_path):
    words = arguments(
        tmp_path, numbered("time", [100, 110, 200]), numbered("TOTAL", [110, 99, 220])
    )
    text = stepscope(*words, env={"COLUMNS": str(width)}).stdout
    assert max(map(len, text.splitlines())) <= width
    assert "off by 10.0% on average" in text
    assert "10.0% slower than the best, and is beaten by 1 run." in " ".join(text.split())


OWN = """model,device,global_batch,seq_len,DP,TP,MBS,status,time,peak_mem_gib
small,A100-40GB,64,2048,8,1,1,ok,300,5
small,A100-40GB,64,2048,4,2,2,ok,400,5
small,A100-40GB,64,2048,2,4,4,oom,,
small,A100-40GB,8192,2048,8,1,1024,oom,,
"""


def test_own_model_is_judged_as_its_predictions_are(tmp_path):
    models = save(tmp_path, "models/small.json", SMALL_MODEL).parent
    runs = save(tmp_path, "runs.csv", OWN)
    predicted = stepscope("predict", runs, "--models", models, "--format", "csv").stdout
    times = [float(row["time_ns"]) for row in csv.DictReader(predicted.splitlines())]
    expected = (abs(times[0] / 300e6 - 1) + abs(times[1] / 400e6 - 1)) / 2
    own = tables("validate", runs, "--models", models)
    assert by_part(own)["total"]["mape"] == approx(expected)
    assert by_part(validate(tmp_path, OWN, predicted))["total"]["mape"] == approx(expected)
    faster = tables("validate", runs, "--models", models, "--device", "B200")
    assert by_part(faster)["total"]["scale"] > by_part(own)["total"]["scale"]
    (memory,) = own["validation_memory"]
    assert (memory["rows"], memory["outcomes_right"], memory["missed_oom"]) == (2, 0.75, 1)


def test_an_impossible_layout_names_its_constraint(tmp_path):
    models = save(tmp_path, "models/small.json", SMALL_MODEL).parent
    impossible = "small,A100-40GB,64,2048,2,3,1,ok,9,\n"
    result = tables("validate", save(tmp_path, "a.csv", OWN + impossible), "--models", models)
    assert "line 6: TP 3" in message(result, "row_not_estimated")
    alone = save(tmp_path, "b.csv", OWN.splitlines(keepends=True)[0] + impossible)
    assert "line 2: TP 3" in stepscope("validate", alone, "--models", models, status=1).stderr


def test_the_debug_csv_of_plan_is_read_back_in_full(tmp_path):
    model, debug = save(tmp_path, "small.json", SMALL_MODEL), tmp_path / "debug.csv"
    job = ["--gpus", 4, "--device", "A100-40GB", "--global-batch", 16, "--seq-len", 2048]
    planned = tables("plan", "--model", model, *job, "--debug-csv", debug)["predictions"][:6]
    names = ["dp", "tp", "pp", "vpp", "cp", "mbs", "zero", "op", "sp", "recompute", "time_ns"]
    lines = [",".join(str(row[name]) for name in names) for row in reversed(planned)]
    result = validate(tmp_path, "\n".join([",".join(names), *lines]), debug.read_text())
    assert by_part(result)["total"]["rows"] == 6
    assert by_part(result)["total"]["mape"] < 1e-7
    assert not warnings(result)
