"""Model configs and devices, as `plan` reads them."""

import json

import pytest

from cost_formulas import GIB, MODELS, llama, save_json
from harness import shared, stepscope, tables, warnings

JOB = ["--gpus", 1, "--global-batch", 1, "--top", 1]


def search(path, seq_len=4096, device="H100"):
    return tables("plan", "--model", path, "--device", device, "--seq-len", seq_len, *JOB)


def refusal(path, device="H100", status=1):
    arguments = ["--model", path, "--device", device, "--seq-len", 128, *JOB]
    return stepscope("plan", *arguments, status=status).stderr


GROUPED = {"num_key_value_heads": 8}
DEEPSEEK = llama(61, 7168, 128, 18432, 129280, model_type="deepseek_v3") | {
    "moe_intermediate_size": 2048,
    "n_routed_experts": 256,
    "n_shared_experts": 1,
    "num_experts_per_tok": 8,
    "first_k_dense_replace": 3,
    "moe_layer_freq": 1,
    "q_lora_rank": 1536,
    "kv_lora_rank": 512,
    "qk_nope_head_dim": 128,
    "qk_rope_head_dim": 64,
    "v_head_dim": 128,
}

# Each family's own field names, and the billions of parameters that its makers state.
FAMILIES = {
    "gpt2-xl": (
        {
            "model_type": "gpt2",
            "n_layer": 48,
            "n_embd": 1600,
            "n_head": 25,
            "n_inner": None,
            "vocab_size": 50257,
        },
        1.558,
    ),
    "opt": (
        {
            "model_type": "opt",
            "num_hidden_layers": 40,
            "hidden_size": 5120,
            "num_attention_heads": 40,
            "ffn_dim": 20480,
            "vocab_size": 50272,
        },
        12.85,
    ),
    "bloom": (
        {
            "model_type": "bloom",
            "n_layer": 70,
            "n_embed": 14336,
            "num_attention_heads": 112,
            "vocab_size": 250880,
        },
        176.2,
    ),
    "neox": (llama(44, 6144, 64, 24576, 50432, model_type="gpt_neox"), 20.55),
    "mpt": (
        {
            "model_type": "mpt",
            "n_layers": 32,
            "d_model": 4096,
            "n_heads": 32,
            "expansion_ratio": 4,
            "vocab_size": 50432,
        },
        6.65,
    ),
    "falcon": (
        {
            "model_type": "falcon",
            "num_hidden_layers": 32,
            "hidden_size": 4544,
            "num_attention_heads": 71,
            "num_kv_heads": 71,
            "multi_query": True,
            "vocab_size": 65024,
        },
        6.92,
    ),
    "gemma2": (
        llama(
            42,
            3584,
            16,
            14336,
            256000,
            model_type="gemma2",
            hidden_act="gelu_pytorch_tanh",
            **GROUPED,
        ),
        9.24,
    ),
    "gemma3": (
        {
            "text_config": {
                "model_type": "gemma3_text",
                "hidden_size": 2560,
                "intermediate_size": 10240,
                "num_hidden_layers": 34,
                "sliding_window": 1024,
            }
        },
        3.88,
    ),
    "mixtral": (
        llama(32, 4096, 32, 14336, num_local_experts=8, num_experts_per_tok=2, **GROUPED),
        46.7,
    ),
    "qwen2-moe": (
        llama(
            24,
            2048,
            16,
            5632,
            151936,
            num_experts=60,
            num_experts_per_tok=4,
            moe_intermediate_size=1408,
            shared_expert_intermediate_size=5632,
        ),
        14.3,
    ),
    "dbrx": (
        {
            "model_type": "dbrx",
            "n_layers": 40,
            "d_model": 6144,
            "n_heads": 48,
            "vocab_size": 100352,
            "attn_config": {"kv_n_heads": 8},
            "ffn_config": {"ffn_hidden_size": 10752, "moe_num_experts": 16, "moe_top_k": 4},
        },
        131.6,
    ),
    "maverick": (
        {
            "text_config": llama(
                48,
                5120,
                40,
                8192,
                202048,
                model_type="llama4_text",
                intermediate_size_mlp=16384,
                num_local_experts=128,
                num_experts_per_tok=1,
                interleave_moe_layer_step=2,
                **GROUPED,
            )
        },
        400.7,
    ),
    "qwen": (llama(32, 4096, 32, 22016, 151936, model_type="qwen", kv_channels=128), 7.72),
    "hunyuan": (
        llama(32, 4096, 32, 3072, 128167, num_experts=64, tie_word_embeddings=True, **GROUPED)
        | {
            "moe_topk": [8] * 32,
            "moe_intermediate_size": [3072] * 32,
            "num_shared_expert": [1] * 32,
        },
        80.4,
    ),
    "deepseek-v3": (DEEPSEEK, 671.03),
    "deepseek-lite": (
        DEEPSEEK
        | llama(
            27,
            2048,
            16,
            10944,
            102400,
            q_lora_rank=None,
            n_routed_experts=64,
            n_shared_experts=2,
            moe_intermediate_size=1408,
            first_k_dense_replace=1,
        ),
        15.7,
    ),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_parameters_are_as_published(tmp_path, family):
    config, billions = FAMILIES[family]
    found = search(save_json(tmp_path / "config.json", config))["search"][0]
    assert found["parameters"] == pytest.approx(billions * 1e9, rel=0.003)


def test_llama_is_counted_exactly():
    found = search(MODELS / "dense-8b.json", 8192)["search"][0]
    assert found["parameters"] == found["active_parameters"] == 8_030_261_248
    assert found["flops_per_token"] == pytest.approx(51.47e9, rel=2e-4)


def test_latent_attention_and_experts_are_counted_exactly(tmp_path):
    found = search(save_json(tmp_path / "config.json", DEEPSEEK))["search"][0]
    assert found["parameters"] == 671_025_397_760 + (2 * 61 + 1) * 7168
    assert found["flops_per_token"] == pytest.approx(250.4e9, rel=3e-4)


def test_qwen_is_counted_exactly():
    found = search(shared("data/layouts/megatron-bridge/models/qwen3-235b-a22b.json"))["search"][0]
    assert found["parameters"] == 235_092_836_352 + (2 * 94 + 1) * 4096


@pytest.mark.parametrize(
    ("fields", "windowed_layers"),
    [
        ({}, 4),
        ({"use_sliding_window": False}, 0),
        ({"layer_types": ["sliding_attention", *["full_attention"] * 3]}, 1),
    ],
)
def test_a_window_saves_attention(tmp_path, fields, windowed_layers):
    plain = llama(4, 512, 8, 1024)
    flops = [
        search(save_json(tmp_path / "c.json", config))["search"][0]["flops_per_token"]
        for config in (plain, plain | {"sliding_window": 256} | fields)
    ]
    keys_saved = sum(max(0, position - 256) for position in range(4096)) / 4096
    assert flops[0] - flops[1] == pytest.approx(windowed_layers * 12 * 512 * keys_saved, rel=1e-3)


def test_other_kinds_of_layer_are_admitted_to(tmp_path):
    config = llama(2, 512, 8, 1024, layer_types=["linear_attention", "full_attention"])
    assert warnings(search(save_json(tmp_path / "c.json", config))) == {"model_approximated"}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"hidden_size": None}, '"hidden_size" is missing'),
        ({"num_attention_heads": 0}, '"num_attention_heads" is missing or 0'),
        ({"vocab_size": "many"}, '"vocab_size" must be a whole number'),
        ({"intermediate_size": 10**30}, '"intermediate_size" must be a whole number'),
        ({"num_hidden_layers": 10**6}, "at most 4096"),
        ({"num_key_value_heads": 3}, "must divide"),
        ({"num_experts": 4, "num_experts_per_tok": 5}, "more than the number of experts"),
    ],
)
def test_a_bad_config_names_its_field(tmp_path, change, said):
    message = refusal(save_json(tmp_path / "bad.json", llama(2, 512, 8, 1024) | change))
    assert "bad.json" in message
    assert said in message


def test_a_config_is_found_in_its_folder_and_may_have_a_bom(tmp_path):
    (tmp_path / "tiny").mkdir()
    (tmp_path / "tiny/config.json").write_text(json.dumps(llama(2, 64, 2, 64)), "utf-8-sig")
    for spelling in ("tiny", "tiny/", "tiny/config.json"):
        assert search(f"{tmp_path}/{spelling}")["search"][0]["model"] == "tiny"
    assert "no config.json" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("spelling", "name", "gib"),
    [
        ("h100", "H100-80GB", 80),
        ("NVIDIA H100 80GB HBM3", "H100-80GB", 80),
        ("H100-96GB-HBM2e", "H100-HBM2e", 96),
        ("A100", "A100-80GB", 80),
        ("a100_40g", "A100-40GB", 40),
        ("NVIDIA A100-SXM4-40GB", "A100-40GB", 40),
        ("Tesla V100-SXM2-16GB", "V100-16GB", 16),
        ("NVL72 GB200", "GB200", 186),
        ("B200", "B200", 180),
        ("AMD Instinct MI300X", "MI300X", 192),
    ],
)
def test_devices_are_known_by_their_usual_names(tmp_path, spelling, name, gib):
    config = save_json(tmp_path / "c.json", llama(2, 64, 2, 64))
    best = search(config, device=spelling)["predictions"][0]
    assert best["device"] == name
    assert 0.85 < best["limit_bytes"] / GIB / gib < 1


def test_an_unknown_device_gets_the_list():
    message = refusal(MODELS / "dense-3b.json", "RTX A1000", status=2)
    assert "H200" in message
    assert "FILE.json" in message


def test_a_device_file_may_change_a_built_in_one(tmp_path):
    config = save_json(tmp_path / "c.json", llama(2, 64, 2, 64))
    device = save_json(tmp_path / "d.json", {"version": 1, "like": "H100", "memory_gib": 160})
    mine, usual = (search(config, device=name)["predictions"][0] for name in (device, "H100"))
    assert mine["limit_bytes"] == pytest.approx(2 * usual["limit_bytes"])
    assert mine["time_ns"] == usual["time_ns"]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"version": 2}, "later Stepscope"),
        ({"version": 1}, '"peak_tflops" needs a number'),
        ({"version": 1, "like": "H100", "memory_gb": 9}, 'unknown key "memory_gb"'),
        ({"version": 1, "like": "H100", "link_gb_per_s": 0}, '"link_gb_per_s" needs a number'),
        ({"version": 1, "like": "abacus"}, "no device 'abacus'"),
    ],
)
def test_a_bad_device_file_is_refused(tmp_path, fields, said):
    assert said in refusal(MODELS / "dense-3b.json", save_json(tmp_path / "d.json", fields))


@pytest.mark.parametrize(
    ("name", "billions"),
    [("apertus", 6.98), ("gemma4", 5.08), ("gemma4-moe", 21.7), ("longcat", 560.7)],
)
def test_counts_are_those_of_transformers(name, billions):
    job = ["--gpus", 1, "--device", "H100", "--global-batch", 1, "--seq-len", 512]
    result = tables("plan", "--model", shared(f"data/planner-cases/config-{name}"), *job)
    assert result["search"][0]["parameters"] / 1e9 == pytest.approx(billions, rel=0.003)
    assert not warnings(result)


def test_a_type_that_was_never_checked_is_warned_of(tmp_path):
    config = save_json(tmp_path / "new.json", llama(2, 64, 2, 64) | {"model_type": "llama9"})
    job = ["--gpus", 1, "--device", "H100", "--global-batch", 1, "--seq-len", 512]
    assert warnings(tables("plan", "--model", config, *job)) == {"model_unchecked"}
