"""Makes long PyTorch traces from a public one, and keeps them."""

import gzip
import re
import shutil
import subprocess
import sys
from pathlib import Path

from measure import ROOT

SHARED = ROOT.parent / "shared"
PROFILES = SHARED / "data/profiles/kineto"
HEADER_BYTES = 1 << 16


def repeated_trace(cache: Path, copies: int) -> Path:
    """Alone in its folder, because HolisticTraceAnalysis reads folders."""
    trace = cache / f"kineto-{copies}" / "trace.json.gz"
    if not trace.exists():
        sources = sorted(PROFILES.glob("ddp-unbucketed/*.json.gz"))
        if not sources:
            sys.exit(f"The trace is made from a public profile in {SHARED}, which is absent")
        print(f"Making {trace}", file=sys.stderr)
        trace.parent.mkdir(parents=True, exist_ok=True)
        partial = cache / "kineto.partial"
        repeat = SHARED / "tools/repeat_trace.py"
        subprocess.run([sys.executable, repeat, sources[0], str(copies), partial], check=True)
        partial.rename(trace)
    return trace


def several_ranks(cache: Path, copies: int, rank_count: int) -> Path:
    """A folder with that trace for each rank."""
    folder = cache / f"kineto-{copies}-ranks-{rank_count}"
    if not folder.exists():
        partial = cache / "ranks.partial"
        partial.mkdir(exist_ok=True)
        for rank in range(rank_count):
            with (
                gzip.open(repeated_trace(cache, copies)) as source,
                gzip.open(partial / f"rank{rank}.json.gz", "wb", compresslevel=6) as target,
            ):
                header = re.sub(rb'(?<="rank": )\d+', b"%d" % rank, source.read(HEADER_BYTES))
                target.write(re.sub(rb'(?<="world_size": )\d+', b"%d" % rank_count, header))
                shutil.copyfileobj(source, target)
        partial.rename(folder)
    return folder
