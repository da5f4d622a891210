"""Fixtures that open pages in Chromium, and fail a test on any console message or request."""

import itertools
import json
import re

import pytest
from playwright.sync_api import expect, sync_playwright

import browser
from harness import stepscope

expect.set_options(timeout=30_000)  # waits end as soon as they can; this is for a busy machine


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield browser.launch(playwright)


@pytest.fixture
def open_page(chromium):
    pages, complaints = [], []

    def open_it(path, **options):
        page = chromium.new_page(**options)
        pages.append(page)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("request", lambda r: r.url == path.as_uri() or complaints.append(r.url))
        page.goto(path.as_uri())
        assert not complaints
        return page

    open_it.complaints = complaints
    yield open_it
    for page in pages:
        page.close()
    assert not complaints


@pytest.fixture
def page_of(open_page, tmp_path):
    """The page of a command: `report` writes a file, and any other is given --format html."""
    paths = (tmp_path / f"page{number}.html" for number in itertools.count())

    def make(command, *arguments, **options):
        path = next(paths)
        if command == "report":
            stepscope(command, *arguments, "-o", path)
        else:
            path.write_text(stepscope(command, *arguments, "--format", "html").stdout, "utf-8")
        return open_page(path, **options)

    return make


DRAW_EVERYTHING = """async () => {
    const frame = () => new Promise(requestAnimationFrame);
    for (const chart of document.querySelectorAll(".chart")) {
        chart.scrollIntoView();
        for (let i = 0; i < 100 && !chart.querySelector("canvas"); i++) await frame();
    }
    for (const table of document.querySelectorAll("details")) table.open = true;
}"""

# The texts that are cut off, in charts and outside them. Tables scroll, and frames have a readout.
FIND_CUT_TEXTS = """() => {
    const cut = [];
    for (const box of document.querySelectorAll(".chart"))
        for (const item of echarts.getInstanceByDom(box).getZr().storage.getDisplayList(true)) {
            if (item.type !== "tspan" || item.invisible) continue;
            const rect = item.getBoundingRect().clone();
            rect.applyTransform(item.getComputedTransform());
            const { x, y, width, height } = rect;
            if (Math.min(x, y, box.clientWidth - x - width, box.clientHeight - y - height) < -1)
                cut.push(item.style.text);
        }
    for (const each of document.querySelectorAll("nav, h1, h3, p, li, .name, .scroll:has(.gauges)"))
        if (each.scrollWidth > each.clientWidth + 1 && innerWidth < 640) cut.push(each.textContent);
    if (document.documentElement.scrollWidth > innerWidth) cut.push("the page");
    return cut;
}"""


def draw_everything(page):
    """Opens every table, and scrolls to every chart, which is drawn only then."""
    page.evaluate(DRAW_EVERYTHING)
    page.locator("details.card:not(:has(.grid))").first.wait_for(state="detached")
    assert page.locator(".chart:not(:has(canvas))").count() == 0


def check_whole_page(page):
    draw_everything(page)
    assert page.evaluate(FIND_CUT_TEXTS) == []
    assert not re.search(r"\b(NaN|undefined|Infinity)\b|\[object", words_outside_tables(page))
    for finding in page.locator(".finding").all():
        target = finding.locator("a").first.get_attribute("href")
        assert target != "#table-findings"
        assert page.locator(target).count() == 1


def words_outside_tables(page):
    return " ".join(page.locator(".headline, article.card").all_inner_texts())


def chart_option(page, card):
    chart = page.locator(f"#{card} .chart")
    chart.scroll_into_view_if_needed()
    chart.locator("canvas").first.wait_for()
    return chart.evaluate(
        "box => JSON.parse(JSON.stringify(echarts.getInstanceByDom(box).getOption()))"
    )


def open_table(page, name):
    table = page.locator(f"#table-{name}")
    if table.get_attribute("open") is None:
        table.locator("summary").first.click()
    table.locator("table").wait_for()
    return table


def cells(table, heading):
    position = table.locator("th").all_text_contents().index(heading) + 1
    return [plain(text) for text in table.locator(f"td:nth-child({position})").all_text_contents()]


def embedded(page, name):
    """A table's rows, as the page's own code unpacks them."""
    script = "name => JSON.stringify(modules['data/report.js'].table(name).rows)"
    return json.loads(page.evaluate(script, name))


def plain(text):
    return text.replace("\N{NO-BREAK SPACE}", " ")
