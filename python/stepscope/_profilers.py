"""The files that stand for a finished profiler."""

from __future__ import annotations

import os
import pathlib
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from ._errors import InputError, UsageError


@runtime_checkable
class Profiler(Protocol):
    """A `torch.profiler.profile`, such as the one that `record` gives."""

    def export_chrome_trace(self, path: str) -> None: ...


class TemporaryTrace:
    """A path whose file goes with the last reference to it."""

    def __init__(self) -> None:
        self._folder = tempfile.mkdtemp(prefix="stepscope-")
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    def __fspath__(self) -> str:
        return str(pathlib.Path(self._folder, "trace.json"))


def traces_of(profiler: Any) -> Sequence[os.PathLike[str]]:
    if hasattr(profiler, "trace_files"):
        return list(profiler.trace_files())
    # It is replaced in each cycle of a schedule, and can be exported only once.
    cycle = getattr(profiler, "profiler", profiler)
    if getattr(cycle, "kineto_results", None) is None:
        raise InputError("the profiler has captured nothing: it is still on, or it never began")
    if not hasattr(cycle, "_stepscope_trace"):
        trace = TemporaryTrace()
        try:
            profiler.export_chrome_trace(os.fspath(trace))
        except RuntimeError as cause:
            raise UsageError(
                f"PyTorch exports a trace only once, so load the file that it wrote: {cause}"
            ) from cause
        cycle._stepscope_trace = trace
    return [cycle._stepscope_trace]
