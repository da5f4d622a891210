"""Divides an ingest among an executor's workers, and gathers their digests."""

from __future__ import annotations

import contextlib
import os
import pathlib
import tempfile
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future

from ._errors import Error

# Does the part "I/N" into a folder.
Ingest = Callable[[str, str], None]
Files = dict[str, bytes]

# Every part lists all the files, so more would cost more than they even out.
MOST_PARTS = 256
STORED_SUFFIXES = (".digest", ".manifest")


@contextlib.contextmanager
def digested(executor: Executor, paths: list[str], ingest: Ingest) -> Iterator[list[str]]:
    """Gives paths that stand for `paths` until the block ends."""
    files = [file for path in paths for file in _files_at(path)]
    stored = [file for file in files if file.endswith(STORED_SUFFIXES)]
    part_count = min(len(files) - len(stored), MOST_PARTS)
    with tempfile.TemporaryDirectory(prefix="stepscope-") as scratch:
        folder = pathlib.Path(scratch)
        _gather(executor, ingest, [f"{i}/{part_count}" for i in range(part_count)], folder)
        # Without a new digest, the paths themselves give the right result or the right error.
        yield [scratch, *stored] if any(folder.glob("*.digest")) else paths


def _files_at(path: str) -> list[str]:
    if not pathlib.Path(path).is_dir():
        return [path] if pathlib.Path(path).exists() else []
    return [str(pathlib.Path(folder, name)) for folder, _, names in os.walk(path) for name in names]


def _gather(executor: Executor, ingest: Ingest, parts: list[str], folder: pathlib.Path) -> None:
    pending = deque((part, _submit(executor, ingest, part)) for part in parts)
    losses = []
    try:
        while pending:
            part, future = pending.popleft()
            try:
                files = future.result()
            except (Error, MemoryError):
                raise
            except Exception as loss:
                losses.append(repr(loss))
                files = _do_part(ingest, part)
            for name, content in files.items():
                (folder / name).write_bytes(content)
    finally:
        for _, future in pending:
            future.cancel()
    if losses:
        warnings.warn(
            f"the executor lost {len(losses)} of {len(parts)} parts, which were read here instead; "
            f"the first with {losses[0]}",
            stacklevel=5,
        )


def _submit(executor: Executor, ingest: Ingest, part: str) -> Future[Files]:
    """A pool that broke while parts were being submitted refuses the rest."""
    try:
        return executor.submit(_do_part, ingest, part)
    except BrokenExecutor as loss:
        refused: Future[Files] = Future()
        refused.set_exception(loss)
        return refused


def _do_part(ingest: Ingest, part: str) -> Files:
    """The digests travel as results, so workers need no folder that all can write."""
    with tempfile.TemporaryDirectory(prefix="stepscope-") as output:
        ingest(part, output)
        return {file.name: file.read_bytes() for file in pathlib.Path(output).iterdir()}
