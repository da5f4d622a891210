"""The flags of `plan`, before the validation of the frameworks themselves."""

import json
import os
import subprocess
from types import SimpleNamespace

import pytest

from cost_formulas import llama, save_json
from harness import ROOT, tables

PYTHON, MEGATRON = ROOT / ".venv/torch/bin/python", ROOT / ".venv/megatron"
SHAPE = (
    "--num-layers 30 --hidden-size 4096 --num-attention-heads 32 --ffn-hidden-size 8192 --swiglu"
)
COMMON = (
    "--max-position-embeddings 8192 --position-embedding-type rope --vocab-size 128000 "
    "--disable-bias-linear --untie-embeddings-and-output-weights --train-iters 9 --lr 1e-4 "
    "--no-rope-fusion"
)
MODELS = {
    "dense": (llama(30, 4096, 32, 8192, 128000), SHAPE),
    "sparse": (
        llama(30, 4096, 32, 8192, 128000, num_local_experts=8, num_experts_per_tok=2),
        SHAPE + " --num-experts 8 --moe-router-topk 2",
    ),
}
BOTH = [
    "",
    "--recipe plain --tp 2 --pp 4",
    "--tp 4 --cp 2 --precision fp8",
    "--pp 4 --vpp 2 --mtp-layers 1",
    "--pp 2 --vpp 1 --recompute full --moment-bytes 2 --zero 1",
    "--zero 3 --tp 2 --pp 1",
    "--pp 2 --recompute-modules layernorm+mlp",
    "--precision fp16 --flash 0 --tp 4",
    "--cp 2 --cp-method allgather",
]
ASKED = [(model, options) for model in MODELS for options in BOTH] + [
    ("dense", "--pp 1 --recompute none --offload-layers 10 --zero 1"),
    ("sparse", "--tp 2 --ep 4 --etp 2 --dispatcher alltoall --routing drop"),
    ("sparse", "--tp 2 --ep 1"),
    ("sparse", "--ep 8 --pp 4 --vpp 3 --dispatcher hybridep --recompute-modules layernorm+moe_act"),
]


def planned(folder, model, options):
    config = save_json(folder / f"{model}.json", MODELS[model][0])
    job = "--gpus 64 --device H100 --global-batch 512 --seq-len 4096 --top 1"
    result = tables("plan", "--model", config, *job.split(), *options.split())
    return result["predictions"][0], result["launch_flags"][0]


@pytest.mark.slow
def test_megatron_accepts_them_but_only_with_their_environment(tmp_path):
    if not MEGATRON.is_dir():
        pytest.skip("`scripts/setup test` installs Megatron where micromamba is")
    cases = []
    for model, options in ASKED:
        _, row = planned(tmp_path, model, options)
        assert row["caveat"] is None
        cases.append(row | {"flags": f"{row['flags']} {MODELS[model][1]} {COMMON}", "gpus": 64})
    done = subprocess.run(
        [PYTHON, ROOT / "tests/megatron_judge.py"],
        input=json.dumps([*cases, cases[1] | {"environment": None}]),
        env=os.environ | {"PYTHONPATH": str(MEGATRON)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    *complaints, without_environment = json.loads(done.stdout.splitlines()[-1])
    refused = [str(pair) for pair in zip(ASKED, complaints, strict=True) if pair[1]]
    assert not refused, "\n".join(refused)
    assert "CUDA_DEVICE_MAX_CONNECTIONS" in without_environment


def test_the_lines_for_torchtitan_describe_the_layout(tmp_path):
    layout, row = planned(
        tmp_path, "dense", "--framework torchtitan --pp 4 --vpp 2 --tp 2 --recompute none"
    )
    config = SimpleNamespace(parallelism=SimpleNamespace(), training=SimpleNamespace())
    exec(row["flags"], {"config": config})
    degrees, training = config.parallelism, config.training
    parts = degrees.pipeline_parallel_module_fqns_per_model_part
    layers = [f"layers.{index}" for index in range(30)]
    assert [name for part in parts for name in part] == [
        "tok_embeddings",
        *layers,
        "norm",
        "lm_head",
    ]
    assert (len(parts), degrees.tensor_parallel_degree, row["caveat"]) == (8, 2, None)
    assert degrees.data_parallel_shard_degree * degrees.context_parallel_degree == 64 // 8
    tokens = training.num_tokens_per_microbatch_per_dp_rank * degrees.num_pp_microbatches
    assert tokens * layout["dp"] == training.num_tokens_per_train_step == 512 * 4096
