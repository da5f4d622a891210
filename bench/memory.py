#!/usr/bin/env python3
"""Times `memory` on a public snapshot repeated to 225 MB, beside pickle.load, which only loads it.
Exits with 1 if Stepscope misses a target."""

import subprocess
import sys
import tempfile
from pathlib import Path

from driver import parser_of, verdict
from long_traces import SHARED
from measure import compare

LEAST_RATIO, MOST_PEAK_MB, REPEATS = 3, 160, 150
LOAD = "import pickle, sys; pickle.load(open(sys.argv[1], 'rb'))"


def main() -> int:
    options = parser_of(__doc__, runs=3).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "snapshot.pickle")
        seed = SHARED / "data/memory/inference/snapshot.pickle.gz"
        script = SHARED / "tools/repeat_snapshot.py"
        subprocess.run([sys.executable, "-B", script, seed, str(REPEATS), path], check=True)
        results = compare(
            options.runs,
            {
                "stepscope": [options.stepscope, "memory", path],
                "pickle.load": [sys.executable, "-c", LOAD, path],
            },
        )
    print(f"{'':14}{'CPU s':>8}{'peak MB':>9}")
    for name, usage in results.items():
        print(f"{name:14}{usage.cpu_s:8.2f}{usage.peak_mb:9.0f}")
    ours, theirs = results.values()
    is_met = theirs.cpu_s >= LEAST_RATIO * ours.cpu_s and ours.peak_mb <= MOST_PEAK_MB
    return verdict(f"{LEAST_RATIO} times less CPU time, and {MOST_PEAK_MB} MB", is_met)


if __name__ == "__main__":
    sys.exit(main())
