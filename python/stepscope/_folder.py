"""A folder of recordings. It shows only the latest, so that whatever reads it gets one run:

    traces/NAME.rank0.pt.trace.json.gz
    traces/.earlier/OLDER-NAME/OLDER-NAME.rank0.pt.trace.json.gz

Ranks share the folder without a lock. Each step is one rename, which only one of them wins.
"""

from __future__ import annotations

import contextlib
import gzip
import os
import secrets
import shutil
import time
from pathlib import Path

PREFIX, SUFFIX = "stepscope-", ".pt.trace.json.gz"
# Stepscope passes over hidden folders, unless they are named.
EARLIER = ".earlier"


def new_name() -> str:
    return f"{PREFIX}{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"


def make_room(folder: Path, name: str) -> None:
    """Sets aside the files of every recording but this one."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in list(folder.glob(f"{PREFIX}*.rank*{SUFFIX}")):
        owner = file.name.partition(".")[0]
        if owner != name:
            (folder / EARLIER / owner).mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileNotFoundError):
                file.rename(folder / EARLIER / owner / file.name)


def store(folder: Path, name: str, rank: int, trace: os.PathLike[str]) -> None:
    """The file appears whole, or not at all."""
    file = folder / f"{name}.rank{rank}{SUFFIX}"
    draft = file.with_name(f"{file.name}.tmp")
    folder.mkdir(parents=True, exist_ok=True)
    # The job waits for this, and the highest level takes several times as long.
    with Path(trace).open("rb") as plain, gzip.open(draft, "wb", compresslevel=1) as packed:
        shutil.copyfileobj(plain, packed)
    draft.rename(file)


def files_of(folder: Path, name: str) -> list[Path]:
    places = folder, folder / EARLIER / name
    return sorted(file for place in places for file in place.glob(f"{name}.*{SUFFIX}"))
