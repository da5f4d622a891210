"""Hugging Face's Trainer, with a slow function in a callback."""

import contextlib
import sys
import time
import types

import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainerCallback, TrainingArguments

import stepscope
from stepscope.huggingface import StepscopeCallback


def upload_metrics():
    time.sleep(0.1)


class Uploader(TrainerCallback):
    def on_step_end(self, *_, **__):
        upload_metrics()


config = GPT2Config(n_layer=1, n_embd=16, n_head=2, vocab_size=32, bos_token_id=0, eos_token_id=0)
arguments = TrainingArguments(
    "model", max_steps=6, gradient_accumulation_steps=2, use_cpu=True, report_to="none"
)
data = [{"input_ids": row, "labels": row} for row in torch.randint(32, (128, 8))]
trainer = Trainer(GPT2LMHeadModel(config), arguments, train_dataset=data, callbacks=[Uploader()])
trainer.add_callback(StepscopeCallback("traces", skip=1, warmup=1))
trainer.train()


class Events(list):
    """A notebook's, whose cell ends when the script says so."""

    def register(self, _event, hook):
        self.append(hook)

    def unregister(self, _event, hook):
        self.remove(hook)


class Interrupter(TrainerCallback):
    def on_step_begin(self, _arguments, state, *_, **__):
        if state.global_step == 4:
            raise KeyboardInterrupt


trainer = Trainer(GPT2LMHeadModel(config), arguments, train_dataset=data, callbacks=[Interrupter()])
trainer.add_callback(StepscopeCallback("interrupted", skip=1, warmup=1))
shell = types.SimpleNamespace(events=Events())
sys.modules["IPython"] = types.SimpleNamespace(get_ipython=lambda: shell)
with contextlib.suppress(KeyboardInterrupt):
    trainer.train()
shell.events[0]()
assert not shell.events and stepscope.load("interrupted").table("steps")
