"""The report as a file, and the table that only pages need."""

import json
import re
import shutil

import pytest

from harness import ROOT, stepscope, tables
from jobgen import Fault, Job, Layout, Recording, generate
from pytorch_traces import ALL_REDUCE, CLEAN, Trace, microseconds, write_ranks

EXAMPLE = ROOT / "examples/slow-rank"


def overview(folder, tmp_path, *options):
    page = tmp_path / "page.html"
    return tables("report", folder, "-o", page, *options, names=["step_overview"])["step_overview"]


def test_says_what_it_wrote_and_the_first_finding(tmp_path):
    page = tmp_path / "page.html"
    first, second, *_ = stepscope("report", EXAMPLE, "-o", page).stdout.splitlines()
    assert first == f"Wrote {page} ({page.stat().st_size / 1e6:.2f} MB): 1 finding, 0 warnings."
    assert second.startswith("Rank 2 computes")
    written = tables("report", EXAMPLE, "-o", page)["report"]
    assert written == [{"file": str(page), "bytes": page.stat().st_size}]


def test_needs_a_file_that_is_no_input(tmp_path):
    assert "--output" in stepscope("report", CLEAN, status=2).stderr
    trace = shutil.copy(CLEAN, tmp_path)
    assert "is an input" in stepscope("report", tmp_path, "-o", trace, status=2).stderr
    assert (tmp_path / CLEAN.name).read_bytes() == CLEAN.read_bytes()


def test_a_failure_leaves_the_old_page(tmp_path):
    page = tmp_path / "page.html"
    stepscope("report", CLEAN, "-o", page)
    old = page.read_text()
    stepscope("report", tmp_path / "absent", "-o", page, status=1)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(page, old)]
    assert "No space" in stepscope("report", CLEAN, "-o", "/dev/full", status=1).stderr


def test_a_tripped_gate_still_writes_the_page(tmp_path):
    stepscope("report", EXAMPLE, "-o", tmp_path / "page.html", "--fail-on", "slow_rank", status=3)
    assert (tmp_path / "page.html").read_text().endswith("</html>\n")


def test_the_page_does_not_depend_on_threads(tmp_path):
    for threads in "14":
        stepscope("report", EXAMPLE, "-o", tmp_path / threads, "--threads", threads)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "4").read_bytes()


def test_ships_the_licence_of_echarts():
    page = stepscope(CLEAN, "--format", "html").stdout
    licences = re.search(r'<template id="licences">(.*?)</template>', page, re.S)[1]
    assert "Apache ECharts" in licences
    assert "TERMS AND CONDITIONS FOR USE, REPRODUCTION, AND DISTRIBUTION" in licences


def test_the_lock_file_names_no_registry():
    packages = json.loads((ROOT / "web/package-lock.json").read_text())["packages"]
    assert "node_modules/echarts" in packages
    assert all("resolved" not in each and "integrity" in each for n, each in packages.items() if n)


def test_only_a_page_pays_for_the_overview():
    assert tables(EXAMPLE, names=["step_overview"])["step_overview"] == []
    assert '"name":"step_overview"' in stepscope(EXAMPLE, "--format", "html").stdout


def late_arrival(rank, clock_us, lengths):
    """Rank 1 reaches each step's all-reduce 300 us after rank 0; the transfer takes 100 us."""
    trace, start = Trace(rank, 2), clock_us
    for number, length in enumerate(lengths):
        arrival = start + length - (100 if rank else 400)
        trace.step(number, start, start + length).kernel("gemm", start + 2, arrival, launch=start)
        trace.kernel(ALL_REDUCE, arrival, start + length, launch=start + 1, stream=8)
        start += length
    return trace


def test_overview_shows_the_typical_and_slowest_step_on_one_clock(tmp_path):
    lengths = [1000, 3000, 1700, 1300, 2200]
    write_ranks(tmp_path, [late_arrival(0, 0, lengths), late_arrival(1, 7_000_000, lengths)])
    rows = overview(tmp_path, tmp_path)
    assert [(row["choice"], row["step"], row["rank"], row["kind"]) for row in rows] == [
        (choice, step, rank, kind)
        for choice, step in (("typical", 2), ("slowest", 1))
        for rank in (0, 1)
        for kind in ("step", "all_reduce")
    ]
    assert {row["clock"] for row in rows} == {"corrected"}
    assert microseconds(rows, "start_ns") == [0, 1300, 0, 1600, 0, 2600, 0, 2900]
    assert microseconds(rows, "duration_ns") == [1700, 400, 1700, 100, 3000, 400, 3000, 100]
    assert microseconds(rows, "wait_ns") == [None, 300, None, 0] * 2


def test_own_work_lies_between_the_operations(tmp_path):
    def rank(number):
        trace, arrival = Trace(number, 2).step(0, 0, 4000), 1000 + 500 * number
        trace.kernel("gemm", 0, arrival, launch=0).kernel("gemm", 2000, 2500, launch=2)
        return trace.kernel(ALL_REDUCE, arrival, 2000, launch=1, stream=8)

    write_ranks(tmp_path, [rank(0), rank(1)])
    result = tables("report", tmp_path, "-o", tmp_path / "page.html", names=["step_work"])
    found = [
        microseconds(result["step_work"], f"{name}_ns") for name in ("start", "compute", "idle")
    ]
    assert found == [[0, 2000, 0, 2000], [1000, 500, 1500, 500], [0, 1500, 0, 1500]]


@pytest.mark.parametrize(
    ("apart_us", "clock", "start_us"), [(200, "recorded", 200), (10**9, "shifted", 0)]
)
def test_overview_says_when_clocks_are_unrelated(tmp_path, apart_us, clock, start_us):
    write_ranks(tmp_path, [Trace(r, 2).busy_steps([1000], start=r * apart_us) for r in (0, 1)])
    rows = overview(tmp_path, tmp_path, "--align", "number")
    assert rows[1]["clock"] == clock
    assert microseconds(rows, "start_ns") == [0, start_us]


def test_overview_of_many_ranks_keeps_the_culprit(tmp_path):
    recording = Recording(steps=4)
    slow = {(131, step): 0.5 for step in range(recording.total_steps)}
    job = Job(Layout(dp=200), layers=1, recording=recording, fault=Fault(extra_compute=slow))
    generate(job, tmp_path / "job")
    ranks = {row["rank"] for row in overview(tmp_path / "job", tmp_path)}
    assert len(ranks) == 64
    assert {0, 131, 199} <= ranks


def test_overview_leaves_out_the_shortest_operations(tmp_path):
    trace = Trace().step(0, 0, 200_000)
    for i in range(12_500):
        trace.kernel(ALL_REDUCE, 10 * i + 2, 10 * i + (3 if i % 25 == 0 else 7), launch=10 * i)
    window, *operations = overview(trace.write(tmp_path), tmp_path)
    assert window["left_out"] == 500
    assert microseconds(operations, "duration_ns") == [5] * 12_000
