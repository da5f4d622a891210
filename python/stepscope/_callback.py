"""What the callbacks of all trainers share."""

from __future__ import annotations

import inspect
import os
from typing import TYPE_CHECKING, Any

from ._record import record

if TYPE_CHECKING:
    from ._recording import Recording


class Recorder:
    """Makes a recording of each training. Between them it has none, so it can be pickled."""

    def __init__(self, folder: str | os.PathLike[str] = "traces", **settings: Any) -> None:
        inspect.signature(record).bind(folder, **settings)  # a misspelt one fails now
        self._folder, self._settings = folder, settings
        self._recording: Recording | None = None

    def _begin(self) -> None:
        self._recording = record(self._folder, **self._settings)
        self._recording.start()

    def _step(self) -> None:
        if self._recording:
            self._recording.step()

    def _end(self) -> None:
        recording, self._recording = self._recording, None
        if recording:
            recording.stop()
