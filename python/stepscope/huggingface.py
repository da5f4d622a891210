"""Records the steps of Hugging Face's Trainer:

from stepscope.huggingface import StepscopeCallback
trainer.add_callback(StepscopeCallback("traces/"))
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import Any

from transformers import TrainerCallback

from ._callback import Recorder

__all__ = ["StepscopeCallback"]


class StepscopeCallback(Recorder, TrainerCallback):
    """Takes the arguments of `stepscope.record`. A step is one update of the optimizer."""

    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self._begin()
        # The Trainer does not tell of an exception, and the profiler would go on to record all
        # else that the notebook does.
        _after_this_cell(self._end)

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self._step()

    def on_train_end(self, *_: Any, **__: Any) -> None:
        self._end()


def _after_this_cell(action: Callable[[], None]) -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None or threading.current_thread() is not threading.main_thread():
        return

    def once(*_: object) -> None:
        shell.events.unregister("post_run_cell", once)
        action()

    shell.events.register("post_run_cell", once)
