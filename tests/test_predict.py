"""Each term of the cost model against its closed form, on a device that has no other costs."""

import csv

import pytest
from pytest import approx

from cost_formulas import (
    EXAMPLE,
    GIB,
    MODELS,
    PARTS,
    layer_weights,
    llama,
    predict,
    save_calibration,
    save_json,
    save_runs,
)
from harness import column, shared, stepscope, tables, warnings

LAYERS, H, WIDTH, V, S = 16, 8192, 28672, 1024, 8192
DENSE = llama(LAYERS, H, 64, WIDTH, V, num_key_value_heads=8)
SPARSE = DENSE | {"num_experts": 16, "num_experts_per_tok": 2, "moe_intermediate_size": 4096}
WEIGHTS = LAYERS * layer_weights(DENSE) + 2 * H * V
FLOPS_PER_NS, LINK, NETWORK = 1e4, 10, 1
STREAM_BYTES = 2 * S * H

DEVICE = {"version": 1, "peak_tflops": 10, "matmul_tflops": 10, "fp8_tflops": 20, "memory_gib": 80}
DEVICE |= {"memory_gb_per_s": 1e6, "link_gb_per_s": LINK, "network_gb_per_s": NETWORK}
ONES = "matmul_efficiency attention_efficiency link_efficiency network_efficiency send_efficiency "
ONES += "sp_traffic expert_imbalance launch_us micro_batch_us step_us logit_memory recompute_cost"
NOUGHTS = (
    "congestion dp_overlap shard_overlap cp_overlap send_overlap pipeline_jitter stage_balance"
)
IDEAL = dict.fromkeys(ONES.split(), 1) | dict.fromkeys(NOUGHTS.split(), 0)
IDEAL |= {"link_latency_us": 0.1, "network_latency_us": 0.1, "send_latency_us": 0.1}
IDEAL |= {"working_memory": 0.01, "fixed_memory_gib": 0.01, "low_precision_gain": 1}


@pytest.fixture
def ideal(tmp_path):
    def estimate(model=DENSE, constants=None, **layout):
        options = ["--device", save_json(tmp_path / "device.json", DEVICE | {"gpus_per_node": 8})]
        calibration = save_calibration(tmp_path / "ideal.json", **IDEAL | (constants or {}))
        config = save_json(tmp_path / "model.json", model)
        row = {"seq_len": S, "MBS": 1, "SP": 0} | layout
        return predict(tmp_path, [row], *options, "--calibration", calibration, models=config)[0]

    return estimate


def near(value):
    return approx(value, rel=0.01)


def test_compute_is_flops_over_the_rate(ideal):
    row = ideal(flash=0)
    scores = LAYERS * 4 * S * H
    forward = S * (2 * (WEIGHTS - H * V) + scores) / FLOPS_PER_NS
    assert (row["forward_ns"], row["backward_ns"]) == (near(forward), near(2 * forward))
    assert row["time_ns"] == near(3 * forward)
    assert ideal(flash=0, recompute="full")["recompute_ns"] == near(forward)
    assert ideal(flash=0, recompute="selective")["recompute_ns"] == near(S * scores / FLOPS_PER_NS)
    assert ideal()["forward_ns"] == near(forward - S * scores / 2 / FLOPS_PER_NS)
    saved = row["forward_ns"] - ideal(flash=0, precision="fp8")["forward_ns"]
    assert saved == near(S * WEIGHTS / FLOPS_PER_NS)


def test_small_layers_wait_for_the_host(ideal):
    row = ideal(llama(10, 64, 2, 64), {"launch_us": 1000}, seq_len=16)
    assert row["time_ns"] == near(10 * 3e6)


@pytest.mark.parametrize(("recompute", "each_layer"), [("none", 4), ("full", 6)])
def test_tp_all_reduces_the_stream(ideal, recompute, each_layer):
    all_reduce = 2 * 3 / 4 * STREAM_BYTES / LINK
    assert ideal(TP=4, recompute=recompute)["tp_comm_ns"] == near(
        (each_layer * LAYERS + 2) * all_reduce
    )


@pytest.mark.parametrize(("zero", "bytes_each"), [(0, 8), (1, 6), (2, 3 * 4 + 2), (3, 3 * 8)])
def test_dp_traffic_follows_the_zero_stage(ideal, zero, bytes_each):
    assert ideal(DP=4, MBN=3, zero=zero)["dp_comm_ns"] == near(3 / 4 * bytes_each * WEIGHTS / LINK)


def test_a_group_leaves_its_node_by_its_own_adapters(ideal):
    all_reduce_bytes = 2 * 4 * WEIGHTS
    assert ideal(DP=16)["dp_comm_ns"] == near(15 / 16 * all_reduce_bytes / (8 * NETWORK))
    assert ideal(DP=2, TP=8)["dp_comm_ns"] == near(1 / 2 * all_reduce_bytes / 8 / NETWORK)
    assert ideal(DP=16, gpus_per_node=16)["dp_comm_ns"] == near(15 / 16 * all_reduce_bytes / LINK)


def test_compute_hides_only_as_much_as_it_lasts(ideal):
    row = ideal(constants={"dp_overlap": 1}, DP=4, seq_len=64)
    assert row["time_ns"] == near(3 / 4 * 8 * WEIGHTS / LINK)
    assert ideal(constants={"dp_overlap": 1}, DP=4)["dp_comm_ns"] == 0


def test_cp_passes_keys_and_values_round(ideal):
    send_bytes = 4 * (S / 4) * 8 * 128
    assert ideal(CP=4)["cp_comm_ns"] == near(LAYERS * 3 * 3 * send_bytes / LINK)


def test_ep_sends_each_token_to_its_experts(ideal):
    all_to_all = 3 / 4 * 2 * STREAM_BYTES / LINK
    assert ideal(SPARSE, DP=4, EP=4)["ep_comm_ns"] == near(LAYERS * 4 * all_to_all)


@pytest.mark.parametrize(("vpp", "mbn"), [(1, 2), (1, 8), (2, 8), (4, 4)])
def test_the_bubble_and_the_sends(ideal, vpp, mbn):
    row = ideal(PP=4, VPP=vpp, MBN=mbn)
    assert row["bubble_ns"] / row["time_ns"] == near(3 / (mbn * vpp + 3))
    assert row["pp_comm_ns"] == near(2 * mbn * vpp * STREAM_BYTES / LINK)


def test_the_fullest_stage_sets_the_pace(ideal):
    assert ideal(PP=3, MBN=3)["forward_ns"] == near(3 * 6 / LAYERS * ideal()["forward_ns"])


@pytest.mark.parametrize(
    ("zero", "bytes_each"), [(0, 18), (1, 6 + 12 / 4), (2, 2 + 16 / 4), (3, 18 / 4)]
)
def test_state_is_sharded(ideal, zero, bytes_each):
    layers_in_use = {2: 4, 3: 8}.get(zero, 0) * layer_weights(DENSE)
    assert ideal(DP=4, zero=zero)["state_bytes"] == near(bytes_each * WEIGHTS + layers_in_use)


def test_experts_are_sharded_only_over_their_copies(ideal):
    routed = LAYERS * 16 * 3 * H * 4096 / 4
    common = WEIGHTS - LAYERS * 3 * H * WIDTH
    expected = common * (6 + 12 / 8) + routed * (6 + 12 / 2)
    assert ideal(SPARSE, DP=8, EP=4, zero=1)["state_bytes"] == near(expected)


def test_activations(ideal):
    inner = S * (4 * 128 * (64 + 8) + 6 * WIDTH)
    layer = 8 * S * H + inner
    cases = [
        ({}, LAYERS * layer),
        ({"TP": 4}, LAYERS * (8 * S * H + inner / 4)),
        ({"TP": 4, "SP": 1}, LAYERS * layer / 4),
        ({"flash": 0}, LAYERS * (layer + 5 * 64 * S * S)),
        ({"flash": 0, "recompute": "selective"}, LAYERS * layer + 5 * 64 * S * S),
        ({"recompute": "full"}, (LAYERS - 1) * STREAM_BYTES + layer),
        ({"PP": 4, "MBN": 8}, LAYERS * layer),
        ({"PP": 4, "MBN": 2}, LAYERS * layer / 2),
        ({"PP": 4, "MBN": 8, "VPP": 2}, LAYERS * layer * (1 + 3 / 8)),
    ]
    assert [ideal(**layout)["activation_bytes"] for layout, _ in cases] == [
        near(size) for _, size in cases
    ]


def test_the_last_stage_can_be_the_fullest(ideal):
    row = ideal(llama(2, 64, 2, 64, 1_000_000), PP=2, MBN=2)
    assert row["activation_bytes"] == near(2 * S * 1_000_000)


def test_three_states_of_fit(ideal):
    model = llama(8, 4096, 32, 14336)
    share = ideal(model)["memory_bytes"] / (80 * GIB)
    fits = [ideal(model, {"usable_memory": share * room})["fit"] for room in (1.2, 1.05, 0.99)]
    assert fits == ["fits", "tight", "no"]


def test_parts_add_up_and_rates_follow():
    rows = tables("predict", EXAMPLE / "runs.csv", "--models", MODELS)["predictions"]
    assert column(rows, "row") == list(range(1, len(rows) + 1))
    for row in rows:
        assert sum(row[part] for part in PARTS) == row["time_ns"]
        tokens = row["global_batch"] * row["seq_len"]
        assert row["tokens_per_s"] == approx(tokens / row["time_ns"] * 1e9)
        if row["model"] == "dense-8b":
            assert row["mfu"] == near(row["tokens_per_s"] * 51.47e9 / row["gpus"] / 989e12)


ROW = {"model": "dense-8b", "device": "H100", "gpus": 48, "global_batch": 96, "seq_len": 4096}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"DP": 4, "TP": 2}, "DP x TP x PP x CP is 8, but gpus is 48"),
        ({"TP": 5}, "does not divide 48 devices"),
        ({"TP": 3}, "TP 3 does not divide the number of attention heads, which is 32"),
        ({"MBS": 2, "MBN": 2}, "DP x MBS x MBN is 192, but global_batch is 96"),
        ({"MBS": 4}, "DP x MBS is 192, which does not divide global_batch 96"),
        ({"PP": 48}, "the model has 32 layers"),
        ({"VPP": 2}, "VPP 2 needs PP above 1"),
        ({"PP": 4, "VPP": 2, "MBN": 2}, "PP 4 does not divide MBN"),
        ({"CP": 3}, "CP 3 does not divide seq_len"),
        ({"EP": 2}, "has no experts"),
        ({"EP": 3, "model": "sparse-30b"}, "EP 3 does not divide the number of experts"),
        ({"OP": 5}, "OP 5 does not divide DP x CP"),
        ({"seq_len": None}, "seq_len is not given"),
        ({"model": "absent"}, "absent.json"),
        ({"device": "abacus"}, "no device 'abacus'"),
    ],
)
def test_an_impossible_row_names_its_constraint(tmp_path, change, said):
    runs = save_runs(tmp_path / "runs.csv", [ROW | change])
    message = stepscope("predict", runs, "--models", MODELS, status=1).stderr
    assert "runs.csv, line 2" in message
    assert said in message


def test_other_rows_survive_an_impossible_one(tmp_path):
    runs = save_runs(tmp_path / "runs.csv", [ROW, ROW | {"TP": 3}, ROW])
    result = tables("predict", runs, "--models", MODELS)
    good, bad, last = result["predictions"]
    assert good["time_ns"] == last["time_ns"] > 0
    assert (bad["time_ns"], bad["fit"], bad["tp"]) == (None, None, 3)
    assert "attention heads" in bad["problem"]
    assert warnings(result) == {"row_not_estimated"}
    assert "line 3" in " ".join(stepscope("predict", runs, "--models", MODELS).stdout.split())


def test_a_missing_format_falls_back_with_a_warning(tmp_path):
    rows = [ROW | {"device": "A100", "precision": name} for name in ("bf16", "fp8")]
    result = tables("predict", save_runs(tmp_path / "runs.csv", rows), "--models", MODELS)
    assert len(set(column(result["predictions"], "time_ns"))) == 1
    assert warnings(result) == {"precision_unsupported"}


def test_debug_csv_has_the_rows_in_order(tmp_path):
    debug = tmp_path / "debug.csv"
    result = tables("predict", EXAMPLE / "runs.csv", "--models", MODELS, "--debug-csv", debug)
    written = [float(row["TOTAL"]) * 1e6 for row in csv.DictReader(debug.read_text().splitlines())]
    assert written == approx(column(result["predictions"], "time_ns"))


def test_a_config_is_never_replaced(tmp_path):
    config = save_json(tmp_path / "dense-8b.json", DENSE)
    runs = save_runs(tmp_path / "runs.csv", [ROW])
    done = stepscope("predict", runs, "--models", tmp_path, "--debug-csv", config, status=2)
    assert "is an input" in done.stderr


@pytest.mark.parametrize(
    ("source", "variant", "most"),
    [("vtrain-multi", "", 0.12), ("megatron-papers", "2022-table5", 0.08)],
)
def test_published_runs_without_calibration(source, variant, most):
    folder = shared("data/layouts") / source
    rows = tables("predict", folder / "runs.csv", "--models", folder / "models")["predictions"]
    runs = csv.DictReader((folder / "runs.csv").read_text().splitlines())
    errors = [
        abs(row["time_ns"] / 1e6 / float(run["time"]) - 1)
        for run, row in zip(runs, rows, strict=True)
        if run["variant"] == variant
    ]
    assert sum(errors) / len(errors) <= most


# ---- Settings ----


def test_overlap_hides_a_share_of_the_traffic(ideal):
    layout, constants = {"TP": 2, "SP": 1, "EP": 2}, {"tp_overlap": 0.5, "ep_overlap": 0.75}
    plain = ideal(SPARSE, constants, **layout)
    hidden = ideal(SPARSE, constants, **layout, tp_overlap=1, ep_overlap=1)
    assert hidden["ep_comm_ns"] == near(plain["ep_comm_ns"] / 4)
    ends_ns = 2 * STREAM_BYTES / LINK
    assert hidden["tp_comm_ns"] - ends_ns == near((plain["tp_comm_ns"] - ends_ns) / 2)


def test_tp_inside_experts_gathers_their_tokens_and_spreads_ep(ideal):
    one, two = (ideal(SPARSE, DP=16, EP=8, ETP=etp, zero=0) for etp in (1, 2))
    tokens = 2 * S * 2  # two copies of each, from two ranks
    assert two["tp_comm_ns"] == near(LAYERS * 2 * 2 * (2 * H * tokens) / 2 / LINK)
    assert two["forward_ns"] == near(one["forward_ns"])
    experts = LAYERS * 16 * 3 * H * 4096
    assert one["state_bytes"] - two["state_bytes"] == near(18 * experts * (1 / 8 - 1 / 16))
    assert two["ep_comm_ns"] > 3 * one["ep_comm_ns"], "its group now leaves the node"


def test_plain_all_to_all_sends_every_copy_between_nodes(ideal):
    plain, deep = (ideal(SPARSE, DP=16, EP=16, dispatcher=name) for name in ("alltoall", "DeepEP"))
    assert plain["ep_comm_ns"] / deep["ep_comm_ns"] == near((2 * 1 / 2) / (1 - 1 / 4))


@pytest.mark.parametrize(
    ("settings", "bytes_each"),
    [({"grad_bytes": 2}, 16), ({"moment_bytes": 2}, 14), ({"zero": 3, "reshard": 0}, 6 + 12 / 4)],
)
def test_the_sizes_of_state(ideal, settings, bytes_each):
    assert ideal(DP=4, PP=2, **settings)["state_bytes"] == near(bytes_each * WEIGHTS / 2)


def test_stages_have_the_layers_that_the_row_gives(ideal):
    even, uneven = (ideal(PP=2, MBN=64, stage_layers=cut) for cut in ("8+8", "12+4"))
    assert uneven["forward_ns"] == near(even["forward_ns"] * 12 / 8)
    assert ideal(PP=2, stage_layers="8+8", mtp_layers=1)["forward_ns"] == near(
        even["forward_ns"] / 64 * 9 / 8
    )


@pytest.mark.parametrize(("schedule", "share"), [("zb1p", 1 / 3), ("dualpipe", 2 / 3 / 3)])
def test_schedules_with_smaller_bubbles(ideal, schedule, share):
    usual, other = (ideal(PP=4, MBN=8, schedule=name) for name in ("1f1b", schedule))
    assert other["bubble_ns"] == approx(share * usual["bubble_ns"], rel=0.03)


def test_recomputed_modules_and_offloaded_layers_keep_less(ideal):
    plain = ideal()["activation_bytes"]
    mlp_bytes = S * 6 * WIDTH
    assert plain - ideal(recompute_modules="mlp")["activation_bytes"] == near(
        (LAYERS - 1) * mlp_bytes
    )
    assert ideal(offload_layers=9)["activation_bytes"] == near(plain / 2)


@pytest.mark.parametrize(
    ("source", "time_error", "fitting"),
    [("megatron-bridge", 0.12, 0.88), ("moe-model-zoo", 0.2, 1), ("torchtitan", 0.3, 1)],
)
def test_published_recipes(source, time_error, fitting):
    folder = shared("data/layouts") / source
    rows = tables("predict", folder / "runs.csv", "--models", folder / "models")["predictions"]
    runs = csv.DictReader((folder / "runs.csv").read_text().splitlines())
    ratios = [
        row["time_ns"] / 1e6 / float(run["time"]) for run, row in zip(runs, rows, strict=True)
    ]
    assert sum(abs(ratio - 1) for ratio in ratios) <= time_error * len(rows)
    assert sum(row["fit"] != "no" for row in rows) >= fitting * len(rows)


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("A100-PCIE-40GB", "A100-PCIe-40GB"),
        ("H800 PCIe", "H800-PCIe"),
        ("Ascend910B3", "Ascend-910B3"),
        ("Ascend-910B", "Ascend-910B"),
        ("MI250X", "MI250X-die"),
        ("NVIDIA GH200 480GB", "GH200"),
        ("NVIDIA A10G", "A10"),
        ("tpu-v5litepod-256", "TPU-v5e"),
        ("H100 PCIe 96GB", "H100-PCIe-96GB"),
    ],
)
def test_a_device_keeps_its_figures_under_the_name_that_it_is_given(tmp_path, name, kept):
    run = {"model": "dense-8b", "seq_len": 4096, "MBS": 1, "TP": 2}
    first, second = predict(tmp_path, [run | {"device": name}, run | {"device": kept}])
    assert (first["device"], first["time_ns"]) == (kept, second["time_ns"])


def test_two_ranks_of_a_mesh_have_a_seventh_of_its_links(tmp_path):
    run = {"model": "dense-8b", "seq_len": 32768, "MBS": 1, "device": "Ascend-910B"}
    two, eight = predict(tmp_path, [run | {"TP": 2}, run | {"TP": 8}])
    assert two["tp_comm_ns"] / eight["tp_comm_ns"] == approx((1 / 2 * 7) / (7 / 8), rel=0.05)
