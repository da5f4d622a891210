"""Records the steps of Lightning's Trainer:

from stepscope.lightning import StepscopeCallback
trainer = Trainer(callbacks=[StepscopeCallback("traces/")])
"""

from __future__ import annotations

import importlib.util
import sys
from typing import Any

from ._callback import Recorder

# Lightning is published under two names, each with classes of its own.
if "pytorch_lightning" in sys.modules or not importlib.util.find_spec("lightning"):
    from pytorch_lightning import Callback
else:
    from lightning.pytorch import Callback

__all__ = ["StepscopeCallback"]


class StepscopeCallback(Recorder, Callback):
    """Takes the arguments of `stepscope.record`. A step has all the batches of one update."""

    def on_train_start(self, *_: Any) -> None:
        self._begin()

    def on_train_batch_end(
        self, trainer: Any, pl_module: Any, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        if (batch_idx + 1) % trainer.accumulate_grad_batches == 0 or trainer.is_last_batch:
            self._step()

    def on_train_end(self, *_: Any) -> None:
        self._end()

    def on_exception(self, *_: Any) -> None:
        self._end()
