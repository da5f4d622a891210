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


def repeated_trace(cache: Path, copies: int, profile: str = "ddp-unbucketed") -> Path:
    """Alone in its folder, because HolisticTraceAnalysis reads folders."""
    trace = cache / f"{profile}-{copies}" / "trace.json.gz"
    if not trace.exists():
        sources = sorted(PROFILES.glob(f"{profile}/*.json.gz"))
        if not sources:
            sys.exit(f"The trace is made from a public profile in {SHARED}, which is absent")
        print(f"Making {trace}", file=sys.stderr)
        trace.parent.mkdir(parents=True, exist_ok=True)
        partial = cache / "kineto.partial"
        repeat = SHARED / "tools/repeat_trace.py"
        subprocess.run([sys.executable, repeat, sources[0], str(copies), partial], check=True)
        partial.rename(trace)
    return trace


def trace_of_frames(cache: Path, count: int) -> Path:
    """One step that has nothing but calls of the user's functions, each of which must be kept."""
    trace = cache / f"frames-{count}.json.gz"
    if not trace.exists():
        event = '{"ph":"X","cat":"%s","name":"%s","pid":1,"tid":1,"ts":%d,"dur":%d}'
        partial = cache / "frames.partial"
        with gzip.open(partial, "wt", compresslevel=1) as file:
            file.write('{"traceEvents":[' + event % ("cpu_op", "aten::mm", 0, 1))
            for i in range(count):
                file.write("," + event % ("python_function", f"a.py({i % 100}): f", 2 * i + 2, 1))
            file.write("," + event % ("user_annotation", "ProfilerStep#1", 0, 2 * count + 2) + "]}")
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
