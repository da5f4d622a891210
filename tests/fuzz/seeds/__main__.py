"""Writes a target's seeds, from the tests' own files and writers: python -m fuzz.seeds TARGET DIR

Beside DIR goes DIR.words, the string literals of the code that reads them, for the mutator."""

import re
import sys
import tempfile
from pathlib import Path

from harness import ROOT

from . import digests, pickles, planner, ranks, series, xla
from .files import bundle

RANKS = "rules/rules.c rules/vocabulary.c"
TARGETS = {
    "trace": (ranks.traces, f"read/chrome/* read/kineto/* read/xla/jax* {RANKS}"),
    "vendors": (ranks.vendors, "read/ascend/* read/rocprof/*"),
    "sqlite": (ranks.databases, "read/nsight/* read/*/database.c"),
    "optimeline": (ranks.optimelines, "read/optimeline/*"),
    "rules": (ranks.rules, f"rules/rules_file.c {RANKS}"),
    "wrappers": (ranks.wrappers, "io/source.c io/held/* load/discover.c"),
    "hangs": (pickles.hangs, "read/flight/*"),
    "snapshots": (pickles.snapshots, "read/snapshot/*"),
    "xplane": (xla.xplanes, "read/xla/*"),
    "xrt": (xla.xrt, "read/metrics/xrt.c analysis/metrics/rules.c"),
    "metrics": (xla.metrics, "read/metrics/* analysis/metrics/rules.c"),
    "minddata": (series.minddata, "read/minddata/*"),
    "smdebug": (series.smdebug, "read/sagemaker/*"),
    "runs": (planner.runs, "planner/runs/* io/text/sheet*"),
    "tables": (ranks.step_tables, "read/ascend/[kst]*"),
    "digests": (digests.digests, "digest/*.[ch]"),
    "settings": (planner.settings, "planner/*/config.c planner/*/device.c planner/*/calibration*"),
}


def words(patterns):
    paths = [path for pattern in patterns.split() for path in (ROOT / "src").glob(pattern)]
    code = re.sub(r"#include.*|'\\?\"'", "", "".join(path.read_text() for path in paths))
    literals = re.findall(r'"((?:[^"\\\n]|\\.)*)"', code)
    return sorted({text.replace('\\"', "").strip("*") for text in literals if "%" not in text})


def main(target, folder):
    makers, sources = TARGETS[target]
    folder.mkdir(parents=True, exist_ok=True)
    folder.with_suffix(".words").write_text("\n".join(words(sources)))
    with tempfile.TemporaryDirectory() as scratch:
        for name, files in makers(Path(scratch)):
            (folder / name).write_bytes(bundle(files))


if len(sys.argv) != 3 or sys.argv[1] not in TARGETS:
    sys.exit(f"Name a target and a folder. The targets are: {' '.join(TARGETS)}")
main(sys.argv[1], Path(sys.argv[2]))
