"""Records a PyTorch training loop. PyTorch is imported only when that begins."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ._errors import UsageError

if TYPE_CHECKING:
    from ._recording import Recording


def record(
    folder: str | os.PathLike[str] = "traces",
    *,
    steps: int = 8,
    skip: int = 5,
    warmup: int = 2,
    stacks: bool = True,
    shapes: bool | None = None,
    memory: bool = False,
) -> Recording:
    """A `torch.profiler.profile` that writes what Stepscope needs. Use it on every rank, after the
    process group is set up:

        with stepscope.record("traces/") as recording:
            for batch in loader:
                train(batch)
                recording.step()

    It passes over `skip` steps, warms the profiler up for `warmup`, records `steps`, writes one
    compressed file for the rank, and then costs nothing more. Earlier recordings in the folder move
    to its subfolder `.earlier`.

    `stacks` names modules and functions, `shapes` gives FLOPs, and `memory` gives allocations.
    Shapes are on by default without a device, and on gloo.
    """
    if steps < 1 or skip < 0 or warmup < 0:
        raise UsageError("steps must be 1 or more, and skip and warmup 0 or more")
    from ._recording import Recording

    return Recording(folder, steps, skip, warmup, stacks, shapes, memory)
