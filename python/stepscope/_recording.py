"""PyTorch's profiler, set to record one run."""

from __future__ import annotations

import atexit
import mmap
import os
import warnings
from pathlib import Path
from typing import ClassVar

from torch import profiler

from . import _folder, _ranks
from ._errors import InputError, UsageError
from ._profilers import TemporaryTrace


class Recording(profiler.profile):
    """What `stepscope.record` gives. `stepscope.load` takes it once it has written its file."""

    # A process has one profiler. A loop that was interrupted may have left it on.
    _running: ClassVar[Recording | None] = None

    def __init__(
        self,
        folder: str | os.PathLike[str],
        steps: int,
        skip: int,
        warmup: int,
        stacks: bool,
        shapes: bool | None,
        memory: bool,
    ) -> None:
        super().__init__(
            activities=profiler.supported_activities(),
            schedule=profiler.schedule(wait=skip, warmup=warmup, active=steps, repeat=1),
            on_trace_ready=Recording._save,
            with_stack=stacks,
            record_shapes=_needs_shapes() if shapes is None else shapes,
            profile_memory=memory,
        )
        self._folder = Path(folder).absolute()
        self._wanted = range(skip + warmup, skip + warmup + steps)
        self._name = _folder.new_name()
        self._has_begun = self._is_saved = False
        self._unsaved: TemporaryTrace | None = None

    def start(self) -> None:
        if self._has_begun:
            raise UsageError("a recording is made once; call stepscope.record() for another")
        if Recording._running:
            Recording._running.stop()
        self._name = _ranks.join(self._name)
        _folder.make_room(self._folder, self._name)
        super().start()
        Recording._running, self._has_begun = self, True
        atexit.register(self.stop)

    def step(self) -> None:
        if self.step_num == 0:
            self._name = _ranks.confirm(self._name)
        super().step()

    def stop(self) -> None:
        if Recording._running is not self:
            return
        Recording._running = None
        atexit.unregister(self.stop)
        super().stop()
        if not self._has_step():
            warnings.warn(self._say_empty(), RuntimeWarning, stacklevel=3)

    def trace_files(self) -> list[os.PathLike[str]]:
        """Those of all ranks that have written theirs."""
        if self._is_saved:
            return [*_folder.files_of(self._folder, self._name)]
        if self._unsaved:
            return [self._unsaved]
        is_on = Recording._running is self
        raise InputError("the recording has not finished" if is_on else self._say_empty())

    def _has_step(self) -> bool:
        return bool(self.step_num > self._wanted.start)

    def _save(self) -> None:
        if not self._has_step():
            return
        trace = TemporaryTrace()
        try:
            self.export_chrome_trace(os.fspath(trace))
            if self.step_num in self._wanted:
                _unmark_step(trace, self.step_num)
            _folder.store(self._folder, self._name, _ranks.own(), trace)
            self._is_saved = True
        except OSError as error:  # a profile is not worth ending a job for
            self._unsaved = trace
            warnings.warn(f"{self._name} was not saved: {error}", RuntimeWarning, stacklevel=2)

    def _say_empty(self) -> str:
        return (
            f"{self._name} captured nothing: it records from step {self._wanted.start + 1}, and "
            f"only {self.step_num} ended. Run more steps, or lower skip and warmup. In a loop of "
            "your own, call step() after each"
        )


def _needs_shapes() -> bool:
    """gloo tells sizes and peers only through shapes. NCCL tells them anyway."""
    return len(profiler.supported_activities()) == 1 or _ranks.use_gloo()


def _unmark_step(trace: os.PathLike[str], step: int) -> None:
    """When a loop ends early, PyTorch marks all that follows it as one more step."""
    marker = f'"ProfilerStep#{step}"'.encode()
    with Path(trace).open("r+b") as file, mmap.mmap(file.fileno(), 0) as text:
        at = 0
        while (at := text.find(marker, at)) >= 0:
            text[at : at + len(marker)] = b'"afterwards"'.ljust(len(marker))
