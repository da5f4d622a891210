#!/usr/bin/env python3
"""Times `sql` over all events, and `timeline`, beside the summary of the same 271 MB trace."""

import tempfile
from pathlib import Path

from driver import parser_of
from kineto import COPIES
from long_traces import repeated_trace
from measure import Command, compare

QUERY = "SELECT name, sum(duration_ns) FROM events GROUP BY name"


def main() -> None:
    options = parser_of(__doc__, runs=5, keeps="the trace").parse_args()

    stepscope, trace = options.stepscope, repeated_trace(options.cache, COPIES)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "merged.json.gz")
        commands: dict[str, Command] = {
            "summary": [stepscope, trace],
            "sql": [stepscope, "sql", QUERY, trace],
            "timeline": [stepscope, "timeline", trace, "--steps", "all", "-o", output],
        }
        costs = compare(options.runs, commands)
    print(f"{'':10}{'CPU s':>8}{'x summary':>11}{'peak MB':>10}")
    for name, cost in costs.items():
        ratio = cost.cpu_s / costs["summary"].cpu_s
        print(f"{name:10}{cost.cpu_s:8.2f}{ratio:11.1f}{cost.peak_mb:10.0f}")


if __name__ == "__main__":
    main()
