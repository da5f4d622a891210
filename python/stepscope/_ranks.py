"""How the ranks of a PyTorch job agree on the name of a recording.

They use the job's store, and nobody waits: often only some ranks record, and a collective would
then hang. Without a store each keeps its own name, and their folder still reads as one run.
"""

from __future__ import annotations

import contextlib

from torch import distributed

from .collect import _global_rank

LATEST, NONE = "stepscope/latest", "none"


def _have_group() -> bool:
    return bool(distributed.is_available() and distributed.is_initialized())


def own() -> int:
    return int(distributed.get_rank()) if _have_group() else _global_rank()


def use_gloo() -> bool:
    return _have_group() and bool(distributed.get_backend() == "gloo")


def join(name: str) -> str:
    """Joins the latest recording, or opens one of that name if this rank was in that already."""
    return _settle(name, may_open=True)


def confirm(name: str) -> str:
    """After a step all ranks have joined. One that missed the recording before may have joined
    that, and now moves to the one that the others opened."""
    return _settle(name, may_open=False)


def _settle(name: str, may_open: bool) -> str:
    if not _have_group():
        return name
    store, joined = distributed.distributed_c10d._get_default_store(), f"stepscope/rank{own()}"
    # The store may have ended with its rank.
    with contextlib.suppress(RuntimeError):
        # This sets a key that has the expected value, "" if it is absent, and returns its value.
        latest = store.compare_set(LATEST, "", NONE).decode()
        if may_open and latest == store.compare_set(joined, "", NONE).decode():
            latest = store.compare_set(LATEST, latest, name).decode()
        name = name if latest == NONE else latest
        store.set(joined, name)
    return name
