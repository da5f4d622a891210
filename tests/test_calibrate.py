"""Fits to an imaginary cluster whose laws are known, and the file that holds the result."""

import json
from statistics import fmean

import pytest

from cost_formulas import (
    EXAMPLE,
    MODELS,
    imagined_gib,
    imagined_ms,
    imagined_runs,
    llama,
    predict,
    save_calibration,
    save_json,
    save_runs,
)
from harness import ROOT, shared, stepscope, tables, warnings

SHAPES = {
    "small": llama(32, 4096, 32, 11008),
    "large": llama(56, 6656, 52, 17920),
    "unseen": llama(40, 5120, 40, 13824),
}
VERSION_1 = ROOT / "tests/data/calibration-1.json"


@pytest.fixture
def folder(tmp_path):
    for name, shape in SHAPES.items():
        save_json(tmp_path / f"{name}.json", shape)
    return tmp_path


def sweep(*names, **options):
    return [run for name in names for run in imagined_runs(name, SHAPES[name], **options)]


def calibrate(folder, runs):
    seen = save_runs(folder / "seen.csv", runs)
    return tables("calibrate", seen, "--models", folder, "-o", folder / "fitted.json")


def foresee(folder, runs, is_calibrated=True):
    options = ["--calibration", folder / "fitted.json"] * is_calibrated
    return list(zip(runs, predict(folder, runs, *options, models=folder), strict=True))


def time_error(pairs):
    return fmean(
        abs(row["time_ns"] / 1e6 / imagined_ms(SHAPES[run["model"]], run) - 1)
        for run, row in pairs
        if run["status"] == "ok"
    )


def outcomes_right(pairs):
    return fmean((row["fit"] == "no") == (run["status"] == "oom") for run, row in pairs)


def constants(result, variant=None):
    return {row["name"]: row for row in result["constants"] if row["variant"] == variant}


def errors(result):
    return {row["quantity"]: row for row in result["calibration"]}


def test_time_and_the_memory_limit_carry_over_to_another_model(folder):
    result = calibrate(folder, sweep("small", "large"))
    before, after = (foresee(folder, sweep("unseen"), flag) for flag in (False, True))
    assert time_error(after) < 0.03 < 0.08 < time_error(before)
    assert outcomes_right(after) >= 0.97 > 0.9 >= outcomes_right(before)
    reported = errors(result)["time"]
    assert reported["held_out_by"] == "model"
    assert reported["fitted"] < reported["held_out"] < reported["before"]
    assert warnings(result) == set()


def test_outcomes_alone_bound_the_memory_from_both_sides(folder):
    runs = sweep("small", "large")
    timed = constants(calibrate(folder, runs))
    untimed = constants(calibrate(folder, [run | {"time": None} for run in runs]))
    assert untimed["activation_memory"]["value"] == timed["activation_memory"]["value"]
    assert outcomes_right(foresee(folder, sweep("unseen"))) >= 0.97
    options = ["--models", folder, "--calibration", folder / "fitted.json"]
    notes = tables("predict", folder / "seen.csv", *options)["diagnostics"]
    assert "not_calibrated" in {row["id"] for row in notes}


def test_times_that_cannot_be_fitted_are_warned_of(folder):
    run = next(run for run in sweep("small") if run["status"] == "ok")
    assert "poor_calibration" in warnings(calibrate(folder, [run, run | {"time": 9 * run["time"]}]))
    in_seconds = calibrate(folder, [run | {"time": run["time"] / 1000}])
    assert any("time (s)" in row["message"] for row in in_seconds["diagnostics"])


def test_wild_rows_do_not_capture_the_fit(folder):
    runs = [run for run in sweep("small") if run["status"] == "ok"]
    for run in runs[::6]:
        run["time"] *= 5
    result = calibrate(folder, runs)
    assert time_error(foresee(folder, sweep("small"))) < 0.03
    assert errors(result)["time"]["held_out_by"] == "layout"


def test_a_fit_that_would_spoil_the_order_only_sets_the_level(folder):
    """Each model has a quirk of its own, so what one teaches misleads about the other."""
    runs = []
    for model, quirk in (("small", 0.15), ("large", -0.15)):
        own = [run for run in sweep(model) if run["status"] == "ok"]
        for run, row in zip(own, predict(folder, own, models=folder), strict=True):
            runs.append(run | {"time": 2 * row["time_ns"] / 1e6 * row["tp"] ** quirk})
    result = calibrate(folder, runs)
    order = errors(result)["order"]
    assert "fit_tempered" in [row["id"] for row in result["diagnostics"]]
    assert order["held_out"] <= order["before"]
    assert constants(result)["time_scale"]["value"] > 1.2


def test_measured_memory_is_fitted(folder):
    runs = [run for run in sweep("small", "large") if run["status"] == "ok"]
    for run in runs:
        run |= {"time": None, "peak_mem_gib": imagined_gib(SHAPES[run["model"]], run)}
    result = calibrate(folder, runs)
    assert constants(result)["activation_memory"]["value"] == pytest.approx(1.5, rel=0.1)
    assert errors(result).keys() == {"memory", "oom"}
    assert errors(result)["memory"]["held_out"] < 0.04


def test_kernels_of_different_speed_get_their_own_constants(folder):
    runs = [
        run for run in sweep("small", variants=("fast", "slow")) if run["PP"] == run["MBS"] == 1
    ]
    result = calibrate(folder, runs)
    fast, slow = (
        constants(result, name)["attention_efficiency"]["value"] for name in ("fast", "slow")
    )
    assert fast > 2 * slow
    assert time_error(foresee(folder, runs)) < 0.03


@pytest.mark.parametrize("tp_ms", [1000, 3500])
def test_parts_say_which_link_is_slow(folder, tp_ms):
    """The total alone could not: it is the same in both."""
    run = next(run for run in sweep("small") if run["TP"] == 4)
    run |= {"time": 9000, "comp": 4500, "mp_wait": tp_ms, "dp_wait": 4500 - tp_ms}
    assert errors(calibrate(folder, [run]))["parts"]["fitted"] < 0.06
    row = foresee(folder, [run])[0][1]
    waits_ms = row["tp_comm_ns"] / 1e6, row["dp_comm_ns"] / 1e6
    assert waits_ms == pytest.approx((tp_ms, 4500 - tp_ms), abs=450)


def test_one_row_moves_little_and_says_what_it_cannot_tell(folder):
    run = next(run for run in sweep("small") if run["status"] == "ok")
    usual = predict(folder, [run], models=folder)[0]["time_ns"] / 1e6
    result = calibrate(folder, [run | {"time": 1.15 * usual}])
    fitted = constants(result)
    assert foresee(folder, [run])[0][1]["time_ns"] / 1e6 == pytest.approx(1.15 * usual, rel=0.02)
    assert fitted.pop("time_scale")["value"] == 1
    assert all(row["low"] < row["usual"] < row["high"] for row in fitted.values())
    for unused in ("ep_traffic", "send_latency_us", "score_traffic"):
        assert fitted[unused]["value"] == pytest.approx(fitted[unused]["usual"])
        assert fitted[unused]["determined"] == 0
    assert errors(result)["time"]["held_out"] is None
    assert warnings(result) == {"nothing_held_out"}


@pytest.mark.parametrize("slowness", [0.8, 3, 20])
def test_a_few_rows_are_believed_however_far_off(folder, slowness):
    runs = [run for run in sweep("small") if run["status"] == "ok"][::20]
    for run in runs:
        run["time"] *= slowness
    assert errors(calibrate(folder, runs))["time"]["fitted"] < 0.1


def test_runs_that_failed_for_unknown_causes_teach_nothing(folder):
    good = [run for run in sweep("small") if run["status"] == "ok"][:3]
    alone = calibrate(folder, good)
    beside = calibrate(folder, [*good, good[0] | {"status": "failed", "time": None}])
    assert beside["constants"] == alone["constants"]
    assert "row_not_measured" in {row["id"] for row in beside["diagnostics"]}


def test_without_measurements_no_file_is_written(folder):
    runs = save_runs(folder / "runs.csv", [sweep("small")[0] | {"status": "ok", "time": None}])
    done = stepscope("calibrate", runs, "--models", folder, "-o", folder / "out.json", status=1)
    assert "no row has" in done.stderr
    assert not (folder / "out.json").exists()


def test_a_version_1_file_keeps_its_meaning(tmp_path):
    """Never change the fixture: it stands for the files that users have."""
    row = {"model": "dense-8b", "device": "H100", "global_batch": 8, "seq_len": 4096, "DP": 8}
    runs = save_runs(
        tmp_path / "runs.csv", [row, row | {"variant": "eager"}, row | {"device": "B200"}]
    )
    result = tables("predict", runs, "--models", MODELS, "--calibration", VERSION_1)
    common, eager, _ = result["predictions"]
    assert warnings(result) == {"calibrated_elsewhere"}
    assert common["limit_bytes"] == 0.75 * 80 * 2**30
    assert eager["time_ns"] > common["time_ns"]
    assert common["state_bytes"] == pytest.approx(8_030_261_248 * (2 + 0.5 * 4 + 12), rel=1e-5)


def test_the_file_names_every_constant(tmp_path):
    fitted = tmp_path / "fitted.json"
    result = tables("calibrate", EXAMPLE / "runs.csv", "--models", MODELS, "-o", fitted)
    written = json.loads(fitted.read_text())
    assert written["constants"] == pytest.approx(
        {name: row["value"] for name, row in constants(result).items()}, rel=1e-5
    )
    assert written["constants"].keys() >= json.loads(VERSION_1.read_text())["constants"].keys()
    assert (written["version"], written["devices"]) == (2, ["H100-80GB"])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"format": "stepscope-calibration", "version": 3}', "needs a later Stepscope"),
        ('{"format": "stepscope-calibration", "version": 1}', '"constants" needs an object'),
        ('{"hidden_size": 4096}', "is not a calibration"),
        ('{"format": ', "line 1"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, said):
    (tmp_path / "bad.json").write_text(text)
    arguments = [EXAMPLE / "runs.csv", "--models", MODELS, "--calibration", tmp_path / "bad.json"]
    assert said in stepscope("predict", *arguments, status=1).stderr


def test_constants_are_checked(tmp_path):
    arguments = ["predict", EXAMPLE / "runs.csv", "--models", MODELS, "--calibration"]
    unknown = save_calibration(tmp_path / "a.json", warp_factor=9)
    assert warnings(tables(*arguments, unknown)) == {"unknown_constant"}
    absurd = save_calibration(tmp_path / "b.json", matmul_efficiency=0)
    assert '"matmul_efficiency" needs a number' in stepscope(*arguments, absurd, status=1).stderr


def test_published_runs_held_out(tmp_path):
    source = shared("data/layouts/simumax-b200")
    arguments = [source / "runs.csv", "--models", source / "models", "-o", tmp_path / "out.json"]
    found = errors(tables("calibrate", *arguments))
    assert found["time"]["held_out"] <= 0.08
    assert found["memory"]["held_out"] <= 0.05
