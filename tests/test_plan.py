"""The search, its flags and its advice."""

import itertools
import re
import shlex

import pytest

from cost_formulas import MODELS, llama, predict, save_calibration, save_json
from harness import changed, column, stepscope, tables

DIMENSIONS = ["dp", "tp", "pp", "vpp", "cp", "ep", "mbs", "mbn", "zero", "op", "sp", "recompute"]


PLAIN = ["--recipe", "plain"]


def job(model=MODELS / "dense-8b.json", gpus=16, batch=16, seq_len=2048):
    sizes = ["--gpus", gpus, "--global-batch", batch, "--seq-len", seq_len]
    return ["plan", "--model", model, "--device", "H100", *sizes]


def layouts(result):
    return [tuple(row[name] for name in DIMENSIONS) for row in result["predictions"]]


def test_every_valid_layout_is_found_once(tmp_path):
    config = llama(6, 96, 6, 192, num_key_value_heads=2, num_experts=4, num_experts_per_tok=1)
    limits = ["--zero", 0, "--sp", "0,1", "--recompute", "none", "--cp", "1-12"]
    result = tables(*job(save_json(tmp_path / "c.json", config), 12, 12, 24), *limits)
    expected = set()
    up_to = range(1, 13)
    for t, p, c, v, x, b, sp in itertools.product(
        up_to, up_to, up_to, (1, 2, 3), (1, 2, 4), up_to, (0, 1)
    ):
        d = 12 // (t * p * c)
        if d * t * p * c != 12 or 12 % (d * b):
            continue
        m = 12 // (d * b)
        if (
            t in (1, 2, 6)
            and p * v <= 6
            and (v == 1 or (p > 1 and m % p == 0))
            and (c == 1 or 24 % (2 * c) == 0)
            and d * c * t % x == 0
            and (not sp or (t > 1 and 24 // c % t == 0))
        ):
            expected.add((d, t, p, v, c, x, b, m, 0, 1, sp, "none"))
    assert len(expected) > 300
    assert sorted(layouts(result)) == sorted(expected)
    assert result["search"][0]["layouts"] == len(expected)


def test_those_that_fit_come_best_first_and_agree_with_predict(tmp_path):
    result = tables(*job(gpus=8, batch=8, seq_len=8192))
    rows, search = result["predictions"], result["search"][0]
    assert len(rows) == search["fitting"] < search["layouts"]
    assert set(column(rows, "fit")) == {"fits", "tight"}
    assert column(rows, "time_ns") == sorted(column(rows, "time_ns"))
    assert result["findings"] == []
    settings = ["recompute_modules", "grad_bytes", "tp_overlap", "stage_layers"]
    names = ["model", "device", "seq_len", *DIMENSIONS, *settings]
    given = [{name: row[name] for name in names} for row in rows]
    assert predict(tmp_path, given) == rows


def test_the_csv_is_read_back_without_remark(tmp_path):
    planned = tmp_path / "planned.csv"
    planned.write_text(stepscope(*job(), "--top", 20, "--format", "csv").stdout)
    result = tables("predict", planned, "--models", MODELS)
    assert result["predictions"] == tables(*job(), "--top", 20)["predictions"]
    assert column(result["diagnostics"], "id") == ["not_calibrated"]


def test_a_tight_row_comes_with_a_fallback():
    crowded = job(gpus=8, batch=8, seq_len=8192)
    fits = column(tables(*crowded)["predictions"], "fit")
    tight, roomy = fits.index("tight") + 1, fits.index("fits") + 1
    assert f"memory headroom is row {roomy}," in stepscope(*crowded, "--row", tight).stdout
    assert "memory headroom" not in stepscope(*crowded, "--row", roomy).stdout


def test_top_keeps_the_best():
    assert layouts(tables(*job(), "--top", 7)) == layouts(tables(*job(), "--top", 2000))[:7]


def test_dimensions_are_pinned_and_limited():
    limits = ["--tp", 2, "--pp", "1,4", "--mbs", "2-4", "--recompute", "selective,full"]
    rows = tables(*job(), *limits)["predictions"]
    seen = [set(column(rows, name)) for name in ("tp", "pp", "mbs", "recompute")]
    assert seen == [{2}, {1, 4}, {2, 4}, {"selective", "full"}]


@pytest.mark.parametrize(
    "wrong",
    [
        ["--tp", "0"],
        ["--tp", "4-2"],
        ["--pp", "1,"],
        ["--mbs", "1.5"],
        ["--zero", "4"],
        ["--recompute", "2"],
        ["--precision", "int3"],
        ["--framework", "jax"],
        ["--row", "9999"],
        ["--gpus", "0"],
    ],
)
def test_a_wrong_option_is_named(wrong):
    assert f"{wrong[0]} '{wrong[1]}'" in stepscope(*changed(job(), *wrong), status=2).stderr


@pytest.mark.parametrize(
    ("pins", "said"),
    [
        (["--tp", 3, "--gpus", 24], "TP 3 does not divide the number of attention heads"),
        (["--pp", 3], "does not divide 16 devices"),
        (["--ep", 2], "has no experts"),
        (["--dp", 8, "--tp", 4], "DP x TP is 32, which does not divide 16 devices"),
        (["--op", 3], "OP is 3, which does not divide 16 devices"),
        (["--mbs", 7], "MBS is 7, which does not divide"),
        (["--pp", 1, "--vpp", 2], "possible: VPP needs a PP above 1"),
        (["--tp", 1, "--sp", 1], "SP needs a TP above 1"),
        (["--gpus", 37], "DP x TP x PP x CP must be 37"),
    ],
)
def test_an_impossible_job_names_the_constraint(pins, said):
    assert said in stepscope(*changed(job(), *pins), status=1).stderr


def test_when_nothing_fits_the_advice_works():
    result = tables(*job(gpus=1))
    (finding,) = result["findings"]
    assert (finding["id"], result["predictions"]) == ("nothing_fits", [])
    assert "full recompute" in finding["subject"]
    assert f"{8_030_261_248 * 16 / 2**30:.0f} GiB of weights" in finding["evidence"]
    gpus = int(re.search(r"--gpus (\d+)", finding["advice"])[1])
    assert tables(*job(gpus=gpus), "--top", 1)["predictions"]
    assert not tables(*job(gpus=gpus // 2), "--top", 1)["predictions"]


def test_the_users_limits_are_blamed_when_they_are_the_cause():
    (finding,) = tables(*job(), "--dp", 16, "--zero", 0)["findings"]
    assert finding["advice"].startswith("remove the search restrictions")


def flags_of(*arguments):
    (row,) = tables(*arguments, names=["launch_flags"])["launch_flags"]
    pieces = [shlex.split(piece) for piece in (" " + row["flags"]).split(" --")[1:]]
    return {piece[0]: " ".join(piece[1:]) for piece in pieces}, row["caveat"]


PINS = ["--tp", 2, "--pp", 2, "--vpp", 4, "--cp", 2, "--mbs", 2, "--zero", 1, "--sp", 1]


def test_megatron_flags():
    assert flags_of(*job(), *PINS, *PLAIN, "--recompute", "full") == (
        {
            "tensor-model-parallel-size": "2",
            "pipeline-model-parallel-size": "2",
            "num-virtual-stages-per-pipeline-rank": "4",
            "context-parallel-size": "2",
            "sequence-parallel": "",
            "micro-batch-size": "2",
            "global-batch-size": "16",
            "seq-length": "2048",
            "use-distributed-optimizer": "",
            "overlap-param-gather": "",
            "overlap-grad-reduce": "",
            "recompute-granularity": "full",
            "recompute-method": "uniform",
            "recompute-num-layers": "1",
            "bf16": "",
        },
        None,
    )


@pytest.mark.parametrize(("pp", "vpp"), [(3, 1), (6, 1), (3, 3), (12, 2), (2, 15)])
def test_uneven_stages_hold_every_layer(pp, vpp):
    flags, _ = flags_of(*job(gpus=24, batch=48), "--pp", pp, "--vpp", vpp, "--top", 1, *PLAIN)
    text = flags["pipeline-model-parallel-layout"]
    for repeat in (r"\((.*?)\)\*(\d+)", r"(t)\*(\d+)"):
        text = re.sub(repeat, lambda found: found[1] * int(found[2]), text)
    sizes = [chunk.count("t") for chunk in text.split("|")]
    assert (text[0], text[-1], len(sizes), sum(sizes)) == ("E", "L", pp * vpp, 32)
    assert max(sizes) - 1 == min(sizes) == sizes[-1]


def test_stages_are_cut_by_cost():
    """The head of dense-8b has the weights of 2.4 layers."""
    [row] = tables(*job(), "--pp", 2, "--vpp", 1, "--top", 1)["predictions"]
    assert row["stage_layers"] == "17+15"


def test_a_recipe_is_assumed_unless_a_calibration_has_absorbed_it(tmp_path):
    arguments = [*job(), "--tp", 2, "--sp", 1, "--top", 1]
    old = save_calibration(tmp_path / "old.json", step_us=1)
    rows = [
        tables(*arguments, *more)["predictions"][0]
        for more in ([], ["--grad-bytes", 4], ["--recipe", "plain"], ["--calibration", old])
    ]
    expected = [(2, 1), (4, 1), (None, None), (None, None)]
    assert [(row["grad_bytes"], row["tp_overlap"]) for row in rows] == expected


def test_modules_are_recomputed_only_where_that_makes_a_layout_fit(tmp_path):
    rows = tables(*job(MODELS / "sparse-30b.json", batch=64, seq_len=8192))["predictions"]
    mended = [row for row in rows if row["recompute"] == "selective"][:50]
    plain = [row | {"recompute": "none", "recompute_modules": "none"} for row in mended]
    again = predict(tmp_path, [{k: v for k, v in row.items() if "_ns" not in k} for row in plain])
    assert mended and set(column(again, "fit")) == {"no"}
    assert all(row["remedy"].startswith("recompute_modules layernorm+moe_act") for row in again)


def test_ranges_tiers_and_the_runs_to_measure():
    rows = tables(*job(), "--top", 2000)["predictions"]
    assert all(row["time_low_ns"] < row["time_ns"] < row["time_high_ns"] for row in rows)
    tied = [row for row in rows if row["tier"] == 1]
    assert tied[-1]["time_ns"] < 1.08 * rows[0]["time_ns"] and column(rows, "tier")[-1] > 2
    chosen = [row for row in rows if row["measure_next"]]
    assert chosen[0] is rows[0] and sorted(column(chosen, "measure_next")) == [1, 2, 3]


def test_flags_are_the_chosen_rows():
    arguments = [*job(MODELS / "sparse-30b.json"), "--ep", "8-16", "--top", 40, "--row", 40]
    row = tables(*arguments)["predictions"][39]
    flags, _ = flags_of(*arguments)
    sizes = [int(flags[f"{name}-model-parallel-size"]) for name in ("tensor", "pipeline", "expert")]
    assert sizes == [row["tp"], row["pp"], row["ep"]]
    assert f"Row 40: DP {row['dp']}," in stepscope(*arguments).stdout


def test_the_screen_fits_and_its_flags_can_be_pasted():
    arguments = [*job(), "--top", 200]
    text = stepscope(*arguments, env={"COLUMNS": "80"}).stdout
    assert len(text.splitlines()) <= 36
    assert max(map(len, text.splitlines())) <= 80
    shown = text.split("Flags for megatron 0.21\n")[1].split("\n\n")[0].replace("\\\n", "")
    [row] = tables(*arguments)["launch_flags"]
    assert shlex.split(shown) == shlex.split(f"{row['environment'] or ''} {row['flags']}")


def test_the_ranking_is_charted_and_written(tmp_path):
    debug = tmp_path / "debug.csv"
    result = tables(*job(), "--top", 30, "--debug-csv", debug, names=["chart_slots"])
    assert len(result["chart_slots"]) == 20
    assert len(debug.read_text().splitlines()) == 31
