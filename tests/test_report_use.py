"""Using the page: by wheel, keyboard and filter, on a phone, and in Firefox."""

import re

import pytest
from playwright.sync_api import expect

import firefox
import flight_dumps
import test_optimeline
from harness import ROOT, stepscope, tables
from pytorch_traces import ALL_REDUCE, ELEMENTWISE, Trace, one_after_another, write_ranks
from report_pages import (
    DRAW_EVERYTHING,
    FIND_CUT_TEXTS,
    cells,
    chart_option,
    check_whole_page,
    chromium,  # noqa: F401
    open_page,  # noqa: F401
    open_table,
    page_of,  # noqa: F401
    plain,
)
from sagemaker_output import SMALL_RUN, rounds, write_samples

# ruff: noqa: F811

EXAMPLE = ROOT / "examples/slow-rank"
PHONE = {"viewport": {"width": 390, "height": 844}}
PLAN = ["plan", "--model", ROOT / "examples/planner/models/dense-8b.json", "--device", "H100"]
PLAN += [
    "--gpus",
    8,
    "--global-batch",
    64,
    "--seq-len",
    2048,
    "--tp",
    2,
    "--pp",
    1,
    "--cp",
    1,
    "--top",
    25,
]


def half_idle(rank):
    trace = Trace(rank, 64).step(0, 0, 3000).kernel("gemm", 0, 1000, launch=0)
    return trace.kernel(ALL_REDUCE, 2000, 3000, launch=1999, stream=8)


def zoomed(page):
    zoom = chart_option(page, "one-step")["dataZoom"][0]
    return zoom["start"], zoom["end"]


def test_one_step_of_many_ranks(page_of, tmp_path):
    page = page_of("report", write_ranks(tmp_path, map(half_idle, range(64))))
    assert zoomed(page) == (0, 100)
    chart = page.locator("#one-step .chart")
    assert chart.bounding_box()["height"] < 0.75 * page.viewport_size["height"]

    colors = {row["part"]: row["color"] for row in tables(EXAMPLE, names=["colors"])["colors"]}
    painted = chart.evaluate("""(box) => echarts.getInstanceByDom(box).getZr().storage
        .getDisplayList().map((item) => item.style.fill)""")
    assert [painted.count(colors[part]) for part in ("compute", "idle")] == [64, 64]

    chart.hover()
    before = page.evaluate("scrollY")
    page.mouse.wheel(0, 200)
    page.wait_for_function(f"() => scrollY > {before}")
    assert zoomed(page) == (0, 100)

    page.locator("#one-step select").focus()
    for keys, view in [
        ("Tab Enter", (25, 75)),
        ("Enter", (37.5, 62.5)),
        ("Tab Enter", (25, 75)),
        ("Tab Enter", (0, 50)),
        ("Tab Space", (25, 75)),
        ("Tab Enter", (0, 100)),
    ]:
        for key in keys.split():
            page.keyboard.press(key)
        assert zoomed(page) == view, keys

    chart.hover()
    page.keyboard.down("Control")
    page.mouse.wheel(0, -600)
    start = "(box) => echarts.getInstanceByDom(box).getOption().dataZoom[0].start"
    page.wait_for_function(start, arg=chart.element_handle())


def test_a_filter_gives_rows_or_says_why_not(page_of, tmp_path):
    trace = Trace().step(0, 0, 9000).kernel("big gemm", 10, 5010, launch=0)
    for i in range(101):
        trace.kernel("add<4>", 6000 + 10 * i, 6002 + 10 * i, launch=1 + i)
    page = page_of("report", trace.write(tmp_path))
    table = open_table(page, "kernels")
    for typed, outcome in {
        "calls>100": ["add<4>"],
        "Calls <= 100 kind=compute": ["big gemm"],
        "Total > 1 ms": ["big gemm"],
        "mean=2us": ["add<4>"],
        "total_ns<300000": ["add<4>"],
        "share>50%": ["big gemm"],
        'name!="big gemm"': ["add<4>"],
        "add<4": ["add<4>"],
        "rank=3": "no column “rank”. It has name, kind, calls",
        "calls>500": "It runs from 1 to 101.",
        "total>100": "a value such as 5.00 ms",
        "total>1GB": "a value such as 5.00 ms",
        "name>3": "is text",
        "gemm calls>100": "none matches all",
    }.items():
        table.get_by_role("searchbox").fill(typed)
        assert cells(table, "Name") == (outcome if isinstance(outcome, list) else []), typed
        if isinstance(outcome, str):
            assert outcome in plain(table.locator("footer .count").inner_text())


def test_kernels_have_short_names_and_the_keyboard_reaches_the_whole(page_of, tmp_path):
    functors = ["MulFunctor<float>", "CUDAFunctor_add<float>"]
    names = [ELEMENTWISE % (4, f"at::native::{functor}") for functor in functors]
    page = page_of("report", one_after_another(names).write(tmp_path), **PHONE)
    bars = page.locator("#longest-work .name")
    assert bars.all_inner_texts() == functors
    page.locator("#longest-work").press("Tab")
    page.keyboard.press("Enter")
    expect(bars.first.get_by_text(names[0])).to_be_visible()

    table = open_table(page, "kernels")
    assert cells(table, "Name") == names
    table.locator("th button").last.press("Tab")
    is_whole = "(cell) => cell.scrollWidth <= cell.clientWidth"
    assert [cell.evaluate(is_whole) for cell in table.locator(".long").all()] == [True, False]


def test_each_layout_leads_to_its_flags(page_of):
    def flags(row):
        return tables(*PLAN, "--row", row)["launch_flags"][0]["flags"]

    page = page_of(*PLAN, "--row", 3, **PHONE)
    expect(page.locator("h1")).to_contain_text("Row 3 is DP 4, TP 2, at")
    assert set(cells(page.locator("#chart-0"), "TP")) == {"2"}
    shown = page.locator("#launch-flags pre").last
    expect(shown).to_have_text(flags(3))
    page.locator("#chart-0 tbody tr").nth(6).click()
    expect(shown).to_have_text(flags(7))
    expect(shown).to_be_in_viewport()

    table = page.locator("#table-predictions")
    table.get_by_role("searchbox").fill("row=25 Memory bytes > 1 GiB")
    table.get_by_role("link").press("Enter")
    expect(shown).to_have_text(flags(25))
    check_whole_page(page)
    assert set(re.findall(r"\bGi?B\b", page.inner_text("main"))) == {"GiB"}


def one_lazy_gpu(folder):
    write_samples(folder, rounds())
    write_samples(
        folder, rounds(node="algo-2", gpu=lambda turn, gpu: 10 + 20 * (turn >= 20) if gpu else 95)
    )
    return folder


def test_an_under_used_gpu_is_shown_alone(page_of, tmp_path):
    page = page_of("report", one_lazy_gpu(tmp_path), *SMALL_RUN, **PHONE)
    expect(page.locator("h1")).to_have_text("The GPUs are 76% busy, and the CPUs 50%")
    page.select_option("#load-over-time select", "All nodes")
    page.locator("[data-id=low_gpu_utilization] a").first.click()
    expect(page.locator("#load-over-time:target select")).to_have_value("algo-2/gpu1")
    uses = [use for _, use in chart_option(page, "load-over-time")["series"][0]["data"] if use]
    assert (uses[0], uses[-1]) == pytest.approx((0.1, 0.3))
    page.locator("[data-id=low_gpu_utilization] a").last.click()
    assert cells(page.locator("#table-system_rules"), "Subject") == ["algo-2/gpu1"]
    check_whole_page(page)


def test_idle_time_that_is_waiting_does_not_heat_a_stage(page_of, tmp_path):
    events = test_optimeline.job()
    page = page_of("report", test_optimeline.write(tmp_path, events, A=test_optimeline.META))

    def shades(measure):
        page.select_option("#layout-grid select", measure)
        return [ns for _, _, ns in chart_option(page, "layout-grid")["series"][0]["data"]]

    assert min(shades("idle")) > 0
    assert shades("own") == shades("compute")


def test_a_finding_on_a_phone_is_labelled_marks_its_place_and_nothing_is_cut(page_of, tmp_path):
    trace = Trace()
    for step in range(45):
        at = 100_000 * step
        trace.step(step, at, at + 100_000).kernel("gemm", at + 10, at + 40_000, launch=at)
        trace.annotation("log_metrics", at + 40_000, at + 90_000)
        trace.kernel("gemm", at + 90_010, at + 100_000, launch=at + 90_005)
    page = page_of("report", trace.write(tmp_path), **PHONE)
    finding = page.locator("[data-id=host_bound]")
    assert plain(finding.locator(".cost").inner_text()).startswith("Gain if fixed\n50.0 ms\n50% of")
    finding.locator("a").first.click()
    expect(page.locator("#idle-places:target .named")).to_contain_text("log_metrics")
    check_whole_page(page)


@pytest.fixture
def other_browser(tmp_path_factory):
    with firefox.launch(tmp_path_factory.mktemp("firefox")) as browser:
        yield browser


def test_firefox_draws_the_pages(other_browser, tmp_path):
    dumps = flight_dumps.write(flight_dumps.stuck(5), tmp_path / "dumps")
    other_browser.ask("SetWindowRect", width=500, height=900)
    for arguments, title, has_charts in [
        (["diff", ROOT / "examples/healthy", EXAMPLE], "A step got", True),
        (PLAN, "The best layout", False),
        (["system", one_lazy_gpu(tmp_path / "job"), *SMALL_RUN], "The GPUs are", True),
        (["hangs", dumps], "The job hung", False),
    ]:
        path = tmp_path / f"{arguments[0]}.html"
        path.write_text(stepscope(*arguments, "--format", "html").stdout, "utf-8")
        other_browser.ask("Navigate", url=path.as_uri())
        assert other_browser.evaluate("() => document.title").startswith(title)
        other_browser.evaluate(DRAW_EVERYTHING)
        assert other_browser.evaluate("() => !!document.querySelector('canvas')") == has_charts
        assert other_browser.evaluate(FIND_CUT_TEXTS) == []
    assert other_browser.complaints() == []
