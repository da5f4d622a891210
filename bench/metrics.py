#!/usr/bin/env python3
"""Times `stepscope metrics` on logs of 1 GB beside `grep -c`, which only finds the reports' lines.
Exits with 1 if Stepscope misses its target."""

import gzip
import itertools
import random
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from driver import parser_of, verdict
from measure import ROOT, medians

LOG_BYTES = 1_000_000_000
LEAST_MB_PER_S = 500
MOST_PEAK_MB = 300
RANKS = 8
RECORDED = ROOT / "tests/data/xla-metrics/torch-xla-cpu/series.txt.gz"


def reports() -> Iterator[str]:
    """torch_xla's recorded reports, round and round, with the steps counted on."""
    texts = re.split(r"\[MetricsData.*\n", gzip.decompress(RECORDED.read_bytes()).decode())[1:]
    for step, text in enumerate(itertools.cycle(texts)):
        counted = re.sub(r"(MarkStep\n  Value: )\d+", rf"\g<1>{step + 1}", text)
        yield f"[MetricsData; step={step}]\n{counted}"


def from_all_ranks(text: str) -> str:
    return "".join(f"[rank{rank}]:{line}\n" for line in text.splitlines() for rank in range(RANKS))


def noisy() -> Iterator[str]:
    """Logger lines, colours and progress bars; all ranks report after each 5 MB."""
    draw = random.Random(0)
    lines = []
    for step in range(60_000):
        rank, loss = step % RANKS, draw.random()
        time = f"2024-03-05 10:{step // 60 % 60:02}:{step % 60:02},{draw.randrange(1000):03}"
        kinds = [
            f"[rank{rank}]:{time} INFO train.py:212 step: {step} loss: {loss:.4f} lr: 3e-4",
            f"[xla:{rank}]({step}) Loss={loss:.5f} Rate={500 * loss:.2f} GlobalRate=498.77",
            f"\x1b[33m{time} WARNING\x1b[0m loader.py:88 shard {step} is slow; trying again",
            f"\r {step % 100}%|████▌     | {step}/60000 [00:09<00:11, {loss:.2f}it/s]",
        ]
        lines.append(draw.choices(kinds, [6, 2, 1, 1])[0])
    noise = "\n".join(lines) + "\n"
    return (noise + from_all_ranks(text) for text in reports())


LOGS: dict[str, Callable[[], Iterator[str]]] = {
    "noisy": noisy,
    "all-reports": reports,
    "all-reports-8-ranks": lambda: map(from_all_ranks, reports()),
}


def make_log(cache: Path, name: str) -> Path:
    log = cache / "metrics" / f"{name}.log"
    if not log.exists():
        print(f"Making {log}", file=sys.stderr)
        log.parent.mkdir(parents=True, exist_ok=True)
        partial, pieces = log.with_suffix(".partial"), LOGS[name]()
        with partial.open("wb") as file:
            while file.tell() < LOG_BYTES:
                file.write(next(pieces).encode())
        partial.rename(log)
    return log


def main() -> int:
    options = parser_of(__doc__, runs=5, keeps="the logs").parse_args()

    met = True
    print(f"{'':22}{'CPU s':>8}{'MB/s':>8}{'x grep':>8}{'peak MB':>10}")
    for name in LOGS:
        log = make_log(options.cache, name)
        # Through cat, since grep stops at the first match if its output is /dev/null.
        grep = "LC_ALL=C grep -c -E '(Metric|Counter): ' \"$0\" | cat"
        costs = medians(
            options.runs,
            {"grep": ["sh", "-c", grep, log], "ours": [options.stepscope, "metrics", log]},
        )
        ours = costs["ours"]
        mb_per_s = log.stat().st_size / 1e6 / ours.cpu_s
        print(
            f"{name:22}{ours.cpu_s:8.2f}{mb_per_s:8.0f}"
            f"{ours.cpu_s / costs['grep'].cpu_s:8.1f}{ours.peak_mb:10.0f}"
        )
        met &= mb_per_s >= LEAST_MB_PER_S and ours.peak_mb <= MOST_PEAK_MB
    return verdict(f"{LEAST_MB_PER_S} MB/s and {MOST_PEAK_MB} MB", met)


if __name__ == "__main__":
    sys.exit(main())
