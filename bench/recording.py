"""Measures what each detail of stepscope.record() adds to a step of Hugging Face's GPT-2 on one
processor. Run it with .venv/torch/bin/python, after `scripts/setup test`."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
sys.path[:0] = [str(ROOT / "python"), str(ROOT / ".venv/frameworks")]
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")

import torch  # noqa: E402
from transformers import GPT2Config, GPT2LMHeadModel  # noqa: E402

import stepscope  # noqa: E402

ROUNDS, STEPS, LAYERS = 3, 8, 4
# The narrow model is all host time, as a job is whose device waits for launches.
WIDTHS = 16, 256
DETAILS: dict[str, dict[str, Any]] = {
    "none": {"stacks": False, "shapes": False},
    "stacks": {"stacks": True, "shapes": False},
    "stacks, shapes": {"stacks": True, "shapes": True},
    "stacks, shapes, memory": {"stacks": True, "shapes": True, "memory": True},
}


def training(width: int) -> Callable[[], None]:
    sizes = {"n_layer": LAYERS, "n_embd": width, "n_head": 4, "vocab_size": 256, "n_positions": 256}
    model = GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=0, eos_token_id=0))
    optimizer = torch.optim.AdamW(model.parameters(), lr=0)
    tokens = torch.randint(256, (1, width))

    def step() -> None:
        model(tokens, labels=tokens).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def cpu_ms(work: Callable[[], None]) -> float:
    began = time.process_time()
    work()
    return (time.process_time() - began) * 1e3


def recorded(step: Callable[[], None], detail: dict[str, Any]) -> tuple[float, float, float]:
    """In ms: a step without the profiler, one with it, and saving the file."""
    plain_ms = statistics.median(cpu_ms(step) for _ in range(STEPS))
    steps_ms = []
    with (
        tempfile.TemporaryDirectory() as folder,
        stepscope.record(folder, steps=STEPS, skip=0, warmup=1, **detail) as recording,
    ):
        for _ in range(1 + STEPS):
            steps_ms.append(cpu_ms(step))
            saving_ms = cpu_ms(recording.step)
    return plain_ms, statistics.median(steps_ms[1:]), saving_ms


def main() -> None:
    torch.set_num_threads(1)
    print(f"{'width':>5}  {'detail':24}{'step ms':>8}{'added ms':>10}{'added':>7}{'saving s':>10}")
    for width in WIDTHS:
        step = training(width)
        for name, detail in DETAILS.items():
            rounds = [recorded(step, detail) for _ in range(ROUNDS)]
            plain_ms, recorded_ms, saving_ms = map(min, zip(*rounds, strict=True))
            added_ms = recorded_ms - plain_ms
            print(
                f"{width:5}  {name:24}{plain_ms:8.1f}{added_ms:10.1f}"
                f"{added_ms / plain_ms:7.0%}{saving_ms / 1e3:10.2f}"
            )


if __name__ == "__main__":
    main()
