#!/usr/bin/env python3
"""Times `hangs` on the dumps of large jobs with one stuck rank, beside pickle.load, which only
loads them. Exits with 1 if Stepscope misses a target."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from driver import parser_of, verdict
from long_traces import SHARED
from measure import Cost, compare

RANKS, ENTRIES, CULPRIT = (512, 10_000), 2000, 77
LEAST_RATIO, MOST_PEAK_MB, MOST_GROWTH = 2, (100, 1000), 1.5
LOAD = """import pathlib, pickle, sys
for path in pathlib.Path(sys.argv[1]).glob("nccl*"):
    pickle.loads(path.read_bytes())"""


def time_job(stepscope: Path, runs: int, ranks: int) -> tuple[Cost, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        dumps = Path(folder, "dumps")
        script, seed = SHARED / "tools/make_large_set.py", SHARED / "data/hangs/healthy"
        sizes = [f"--ranks={ranks}", f"--entries={ENTRIES}", f"--culprit={CULPRIT}"]
        subprocess.run([sys.executable, "-B", script, seed, dumps, *sizes], check=True)
        answer = subprocess.check_output(
            [stepscope, "hangs", dumps, "--format=json", "--table=findings"]
        )
        if [row["rank"] for row in json.loads(answer)["tables"]["findings"]] != [CULPRIT]:
            raise SystemExit(f"rank {CULPRIT} of {ranks} was not named")
        costs = compare(
            runs, {"ours": [stepscope, dumps], "peer": [sys.executable, "-c", LOAD, dumps]}
        )
    return costs["ours"], costs["peer"]


def main() -> int:
    options = parser_of(__doc__, runs=2).parse_args()
    print(f"{'ranks':>7}{'CPU s':>8}{'peak MB':>9}{'peer s':>8}{'ratio':>7}")
    is_met, each_s = True, []
    for ranks, most_mb in zip(RANKS, MOST_PEAK_MB, strict=True):
        ours, theirs = time_job(options.stepscope, options.runs, ranks)
        ratio = theirs.cpu_s / ours.cpu_s
        print(f"{ranks:7}{ours.cpu_s:8.2f}{ours.peak_mb:9.0f}{theirs.cpu_s:8.2f}{ratio:7.1f}")
        is_met &= ratio >= LEAST_RATIO and ours.peak_mb <= most_mb
        each_s.append(ours.cpu_s / ranks)
    is_met &= each_s[-1] <= MOST_GROWTH * each_s[0]
    return verdict(f"{LEAST_RATIO} times less CPU time, linear, and {MOST_PEAK_MB} MB", is_met)


if __name__ == "__main__":
    sys.exit(main())
