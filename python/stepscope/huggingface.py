"""Records the steps of Hugging Face's Trainer:

from stepscope.huggingface import StepscopeCallback
trainer.add_callback(StepscopeCallback("traces/"))
"""

from __future__ import annotations

from typing import Any

from transformers import TrainerCallback

from ._callback import Recorder

__all__ = ["StepscopeCallback"]


class StepscopeCallback(Recorder, TrainerCallback):
    """Takes the arguments of `stepscope.record`. A step is one update of the optimizer."""

    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self._begin()

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self._step()

    def on_train_end(self, *_: Any, **__: Any) -> None:
        self._end()
