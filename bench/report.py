#!/usr/bin/env python3
"""Measures the HTML report of simulated 1,000-rank jobs: its size, and how soon it opens."""

import random
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from driver import parser_of, verdict
from measure import ROOT, compare

sys.path.insert(0, str(ROOT / "tests"))

import browser  # noqa: E402
from jobgen import Job, Layout, Recording, generate  # noqa: E402
from jobgen.faults import plant  # noqa: E402

MOST_BYTES, MOST_SECONDS = 5_000_000, 2.0
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def job_folder(cache: Path, steps: int) -> Path:
    """Noisy, since equal numbers would pack too well."""
    folder = cache / f"report-1000-ranks-{steps}-steps"
    if not (folder / "truth.json").exists():
        print(f"Simulating 1,000 ranks for {steps} steps in {folder}", file=sys.stderr)
        job = Job(
            Layout(dp=125, tp=2, pp=4),
            layers=1,
            microbatches=2,
            load_share=0.01,
            kernel_noise=0.02,
            step_noise=0.01,
            gpu_spread=0.01,
            end_jitter_ns=2000,
            recording=Recording(steps=steps),
        )
        generate(plant(job, "slow_compute", 0.3, random.Random(0)), folder)
    return folder


def open_seconds(chromium: Browser, path: Path) -> tuple[float, float, float]:
    """Until the first screen is painted; the CPU time of the page's process by then, which a busy
    machine changes less; and until every chart has been scrolled to and drawn."""
    page = chromium.new_page()
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")
    start = time.perf_counter()
    page.goto(path.as_uri())
    page.wait_for_selector(".finding")
    page.evaluate(PAINTED)
    opened = time.perf_counter() - start
    metrics = {
        each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]
    }
    for chart in page.locator(".chart").all():
        chart.evaluate("chart => chart.scrollIntoView()")
        chart.locator("canvas").first.wait_for()
    page.evaluate(PAINTED)
    drawn = time.perf_counter() - start
    page.close()
    return opened, metrics["ProcessTime"], drawn


def main() -> int:
    parser = parser_of(__doc__, runs=3, keeps="the simulated jobs")
    parser.add_argument("--steps", type=int, nargs="+", default=[6, 100])
    args = parser.parse_args()

    print(
        "| Steps | Page | Opens in | Its CPU time | All charts drawn | Writing, against summary |"
    )
    print("|---|---|---|---|---|---|")
    is_met = True
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        chromium, page = browser.launch(playwright), Path(scratch) / "report.html"
        for steps in args.steps:
            folder = job_folder(args.cache, steps)
            commands = {
                "report": [args.stepscope, "report", folder, "-o", page],
                "summary": [args.stepscope, folder],
            }
            costs = compare(args.runs, commands)
            opened, cpu_s, drawn = min(open_seconds(chromium, page) for _ in range(args.runs))
            size_bytes = page.stat().st_size
            is_met &= size_bytes < MOST_BYTES and opened < MOST_SECONDS
            print(
                f"| {steps} | {size_bytes / 1e6:.1f} MB | {opened:.2f} s | {cpu_s:.2f} s "
                f"| {drawn:.2f} s | {costs['report'].cpu_s / costs['summary'].cpu_s:.2f} times |"
            )
    return verdict("a page under 5 MB that opens in 2 s", is_met)


if __name__ == "__main__":
    sys.exit(main())
