"""The page, in Chromium. Every test also fails on a console message or a network request."""

import html
import random
import re
import subprocess

import pytest
from playwright.sync_api import expect

import flight_dumps
from harness import PARTS, ROOT, column, shared, stepscope, tables
from jobgen import Job, Layout, generate
from jobgen.faults import plant
from pytorch_traces import CLEAN, ODD_TRACES, Trace
from report_pages import (
    cells,
    chart_option,
    check_whole_page,
    chromium,  # noqa: F401
    draw_everything,
    embedded,
    open_page,  # noqa: F401
    open_table,
    page_of,  # noqa: F401
    plain,
)
from sagemaker_output import Timeline

# ruff: noqa: F811

EXAMPLE = ROOT / "examples/slow-rank"
PHONE = {"viewport": {"width": 360, "height": 740}}


def three_kernels(folder):
    trace = Trace().step(0, 0, 4000)
    trace.kernel("beta10", 100, 1000, launch=0).kernel("alpha", 1000, 3000, launch=2)
    return trace.kernel("beta9", 3000, 3095, launch=4).write(folder)


def test_the_first_screen_has_the_answer(page_of, tmp_path):
    page = page_of("report", three_kernels(tmp_path))
    assert plain(page.inner_text("h1")) == "A step takes 4.00 ms, and 75% of it is compute"
    page = page_of("report", EXAMPLE)
    expect(page.locator(".finding h3")).to_contain_text("Rank 2 computes")
    expect(page.locator(".finding .links")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("options", [{}, PHONE])
def test_a_hang_is_drawn_from_its_culprit_outwards(page_of, tmp_path, options):
    page = page_of(
        "report", flight_dumps.write(flight_dumps.stuck(5), tmp_path / "dumps"), **options
    )
    assert page.inner_text("h1") == "The job hung because of rank 5"
    page.locator(".finding").get_by_role("link", name="The chain of waits").click()
    expect(page.locator(".chain li:first-child b")).to_have_text(["Rank 5: missing"])
    expect(page.locator(".chain li:last-child b")).to_have_text(["Ranks 0, 2, 6 wait for 4"])
    expect(page.locator(".chain li:last-child")).to_be_in_viewport(ratio=1)


def test_a_finding_leads_to_its_evidence(page_of):
    page = page_of("report", EXAMPLE)
    page.select_option("#heat-map select", "duration")
    page.locator(".finding").scroll_into_view_if_needed()
    expect(page.locator("#heat-map")).not_to_be_in_viewport()
    page.locator(".finding").get_by_role("link", name="Ranks by step").click()
    expect(page.locator("#heat-map:target")).to_be_in_viewport(ratio=1)
    expect(page.locator("#heat-map select")).to_have_value("compute")
    option = chart_option(page, "heat-map")
    hottest = sorted(option["series"][0]["data"], key=lambda cell: -cell[2])[:5]
    assert {option["yAxis"][0]["data"][y] for _, y, _ in hottest} == {"rank 2"}
    page.go_back()
    expect(page.locator(".finding")).to_be_in_viewport()


def test_the_grid_shows_a_heavy_stage(page_of, tmp_path):
    job = plant(Job(Layout(dp=2, pp=3), microbatches=4), "stage_imbalance", 0.4, random.Random(1))
    generate(job, tmp_path / "job")
    page = page_of("report", tmp_path / "job")
    page.locator("[data-id=stage_imbalance] a").first.click()
    expect(page.locator("#layout-grid:target h3")).to_have_text("The DP × PP grid")
    grid = sorted(chart_option(page, "layout-grid")["series"][0]["data"], key=lambda c: -c[2])
    assert sorted(cell[:2] for cell in grid[:2]) == [[0, job.fault.stage], [1, job.fault.stage]]


def test_a_finding_zooms_to_its_rank_among_many(page_of, tmp_path):
    job = plant(Job(Layout(dp=210), layers=1), "slow_compute", 0.5, random.Random(2))
    generate(job, tmp_path / "job")
    page = page_of("report", tmp_path / "job")
    page.locator(".finding a").first.click()
    option = chart_option(page, "by-rank")
    zoom, compute = option["dataZoom"][0], option["series"][-1]["data"]
    assert zoom["startValue"] <= job.fault.rank <= zoom["endValue"] <= zoom["startValue"] + 40
    assert compute.index(max(compute)) == job.fault.rank
    rows = chart_option(page, "heat-map")["yAxis"][0]["data"]
    assert (len(rows), rows[0]) == (70, "rank 0–2")


def test_sorts_by_value_and_filters(page_of, tmp_path):
    table = open_table(page_of("report", three_kernels(tmp_path)), "kernels")
    table.get_by_role("button", name="Name").click()
    assert cells(table, "Name") == ["alpha", "beta9", "beta10"]
    table.get_by_role("button", name="Total").click()
    assert cells(table, "Total") == ["2.00 ms", "900 µs", "95.0 µs"]
    table.get_by_role("button", name="Total").click()
    assert cells(table, "Name") == ["beta9", "beta10", "alpha"]
    for typed, names in [("BETA", ["beta9", "beta10"]), ("name=beta9", ["beta9"]), ("gamma", [])]:
        table.get_by_role("searchbox").fill(typed)
        assert cells(table, "Name") == names
    assert "sum of durations over all ranks" in table.locator(".meanings").text_content()


def test_every_table_arrives_exactly(page_of):
    page = page_of("report", EXAMPLE)
    names = [id.removeprefix("table-") for id in card_ids(page) if id.startswith("table-")]
    names.remove("step_overview")
    assert {"steps", "collectives", "operators", "findings"} <= set(names)
    for name, rows in tables(EXAMPLE, names=names).items():
        assert embedded(page, name) == rows, name


def card_ids(page):
    return page.locator(".card[id]").evaluate_all("cards => cards.map((card) => card.id)")


def test_each_part_has_its_colour(page_of):
    page = page_of("report", EXAMPLE)
    result = tables(EXAMPLE, names=["colors", "steps"])
    colors = {row["part"] + "_ns": row["color"] for row in result["colors"]}
    used = [colors[part] for part in PARTS if any(step[part] for step in result["steps"])]
    for card in ("by-rank", "over-steps"):
        assert [series["color"] for series in chart_option(page, card)["series"]] == used
    pieces = page.locator(".split .track span").all()
    assert [piece.get_attribute("style")[-7:] for piece in pieces] == used


def test_follows_the_system_into_the_dark_and_switches_back(page_of):
    page = page_of("report", EXAMPLE, color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 24)")
    dark = chart_option(page, "heat-map")["visualMap"][0]["inRange"]["color"]
    page.get_by_role("button", name="light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")
    assert chart_option(page, "heat-map")["visualMap"][0]["inRange"]["color"] != dark


NAMES = [
    "</script><b id=planted>bold</b>",
    "<!--<script>",
    '<i id=planted title="x">&amp;\\',
    "{a|b} {c} $& @DATA@ __proto__",
]


def test_names_stay_text(page_of, tmp_path):
    folder = tmp_path / "<i id=planted>"
    folder.mkdir()
    trace = Trace(host=NAMES[0]).step(0, 0, 9000)
    group = {"Process Group Name": NAMES[2], "Collective name": "allreduce", "stream": 8}
    trace.span("kernel", "ncclDevKernel_AllReduce", 2000, 8000, 8, {"device": 0} | group)
    for i, name in enumerate([*NAMES, "red\x1b[31m\u202e"]):
        trace.kernel(name, 100 * i + 10, 100 * i + 90 - i, launch=i)
    page = page_of("report", trace.write(folder))
    draw_everything(page)
    assert cells(open_table(page, "kernels"), "Name")[1:] == [*NAMES, "red\\x1b[31m\\u202e"]
    assert cells(open_table(page, "ranks"), "Host") == NAMES[:1]
    page.hover("#one-step .chart", position={"x": 500, "y": 20})
    expect(page.locator(".tip")).to_contain_text(NAMES[2])
    assert page.locator("#planted").count() == 0


def test_the_policy_forbids_requests_and_other_scripts(open_page, page_of, tmp_path):
    (tmp_path / "beside.js").write_text("window.ran = true")
    page = page_of("report", CLEAN)
    refused = page.evaluate("""() => new Promise((done) => {
        const refused = [];
        addEventListener("securitypolicyviolation", (event) => {
            if (refused.push(event.effectiveDirective) === 4) done(refused);
        });
        const script = (fields) => Object.assign(document.createElement("script"), fields);
        document.body.append(script({ src: "beside.js" }), script({ text: "window.ran = true" }));
        new Image().src = "beside.js";
        fetch("beside.js").catch(() => {});
    })""")
    assert sorted(refused) == ["connect-src", "img-src", "script-src-elem", "script-src-elem"]
    assert page.evaluate("window.ran") is None
    page.close()
    open_page.complaints.clear()


def test_a_large_table_is_cut_and_the_page_says_so(page_of, tmp_path):
    trace, rng = Trace().step(0, 0, 10**9), random.Random(0)
    lengths_us = sorted((round(10 ** rng.uniform(0, 6)) for _ in range(600)), reverse=True)
    for i, length_us in enumerate(lengths_us):
        trace.kernel(rng.randbytes(4000).hex(), 10**6 * i + 1, 10**6 * i + 1 + length_us, launch=i)
    page = page_of("report", trace.write(tmp_path))
    assert (tmp_path / "page0.html").stat().st_size < 5_000_000
    kept = embedded(page, "kernels")
    totals = column(kept, "total_ns")
    assert totals == pytest.approx([1000 * us for us in lengths_us[: len(totals)]], rel=5e-4)
    assert sum(column(kept, "share")) == pytest.approx(
        sum(lengths_us[: len(totals)]) / sum(lengths_us), rel=5e-4
    )
    notice = page.locator("main > .notice")
    expect(notice).to_contain_text(f"kernels holds {len(totals):,} of its 600 rows")


def test_without_npm_the_page_keeps_its_findings_and_tables(open_page, tmp_path):
    build = tmp_path / "build"
    configure = ["cmake", "-S", ROOT, "-B", build, "-DSTEPSCOPE_NPM=/bin/false"]
    assert "no charts" in subprocess.run(configure, capture_output=True, text=True).stderr
    subprocess.run(["cmake", "--build", build, "--target", "stepscope_page"], check=True)
    full = stepscope(EXAMPLE, "--format", "html").stdout
    data = re.search(r'type="application/json">(.*?)</script>', full, re.S)[1]
    bare = tmp_path / "bare.html"
    bare.write_text((build / "web/page.html").read_text().replace("@DATA@", data))
    page = open_page(bare)
    expect(page.locator(".notice")).to_contain_text("no charts, because npm could not install")
    assert page.locator(".chart").count() == 0
    page.locator(".finding a").first.click()
    expect(page.locator("details:target tbody tr").first).to_be_in_viewport()


def test_chosen_tables_are_all_that_is_shown(page_of):
    page = page_of("summary", EXAMPLE, "--table", "groups", "--table", "launches")
    assert card_ids(page) == ["table-groups", "table-launches"]
    expect(page.locator("#table-groups tbody tr")).to_have_count(5)


def test_a_query_leads_with_its_result(page_of):
    page = page_of("sql", 'select 1 as "<b>x", 2 as y, 3 as y, 1 << 60 as big, -7 as z', CLEAN)
    assert card_ids(page)[0] == "table-result"
    assert page.locator("#table-result th").first.text_content() == "<b>x"
    shown = page.locator("#table-result td").all_text_contents()
    assert shown[:3] + shown[4:] == ["1", "2", "3", "-7"]
    assert shown[3].startswith("1,152,921,504,606,84")


def test_a_diff_leads_with_the_change(page_of, tmp_path):
    for side, length in (("before", 2000), ("after", 3000)):
        (tmp_path / side).mkdir()
        Trace().busy_steps([length] * 5).write(tmp_path / side)
    page = page_of("diff", tmp_path / "before", tmp_path / "after")
    assert plain(page.inner_text("h1")) == "A step got 50% slower: from 2.00 ms to 3.00 ms"
    expect(page.locator("#changed-items li").first).to_contain_text(re.compile(r"gemm.*\+1\.00"))


def test_a_validation_says_what_the_first_pick_loses(page_of, tmp_path):
    (tmp_path / "runs.csv").write_text("DP,MP,time\n4,1,100\n2,2,125\n1,4,200\n")
    (tmp_path / "model.csv").write_text("DP,MP,TOTAL\n4,1,120\n2,2,110\n1,4,190\n")
    page = page_of("validate", tmp_path / "runs.csv", "--estimates", tmp_path / "model.csv")
    expect(page.locator("h1")).to_have_text("The first pick is 25% slower than the best")
    figures = page.locator("#chart-0 .gauge > span").all_text_contents()
    assert [float(figure) for figure in figures] == [100, 120, 125, 110, 200, 190]


def test_shows_the_stage_that_holds_up_the_input(page_of):
    page = page_of("report", ROOT / "tests/data/input/minddata/busy-map", **PHONE)
    page.locator("[data-id=input_bottleneck] a").first.click()
    expect(page.locator("#input-stages:target tr:has(.tag)")).to_contain_text("Map")
    check_whole_page(page)


def test_shows_runtime_metrics_in_their_own_units(page_of, tmp_path):
    (tmp_path / "metrics.txt").write_text(
        "Metric: CompileTime\n  TotalSamples: 9\n  Accumulator: 01m03s\n"
        "Metric: ExecuteTime\n  TotalSamples: 9\n  Accumulator: 450ms\n"
        "Metric: InboundData\n  TotalSamples: 9\n  Accumulator: 512.00B\n"
        "Counter: aten::nonzero\n  Value: 1200\n"
    )
    page = page_of("report", tmp_path / "metrics.txt", **PHONE)
    assert plain(page.inner_text("h1")) == "The runtime spent 63.0 s compiling and 450 ms executing"
    assert cells(open_table(page, "metrics"), "Total") == ["63.0 s", "450 ms", "512 B"]
    expect(page.locator("#fallbacks li")).to_have_text("aten::nonzero1,200")
    check_whole_page(page)


def test_shows_what_a_fix_would_gain(page_of):
    page = page_of("what-if", EXAMPLE)
    expect(page.locator("section").nth(1)).to_have_id("what-if")
    expect(page.locator("#scenarios li", has_text="Fix rank 2")).to_contain_text("saves 3")
    expect(page.locator("#critical-path .bars li").first).to_contain_text("rank 2")


def test_a_finding_of_an_unknown_kind_and_a_new_table_need_no_code(open_page, tmp_path):
    text = stepscope(EXAMPLE, "--format", "html").stdout
    text = text.replace('["slow_rank"]', '["new_kind"]').replace(
        '"name":"groups"', '"name":"novel"'
    )
    (tmp_path / "future.html").write_text(text)
    page = open_page(tmp_path / "future.html")
    page.locator("[data-id=new_kind] a").click()
    expect(page.locator("#by-rank:target")).to_be_in_viewport()
    assert sorted(cells(open_table(page, "novel"), "Size")) == ["2", "2", "2", "2", "4"]


def test_links_work_inside_a_notebook_frame(open_page, tmp_path):
    text = html.escape(stepscope(EXAMPLE, "--format", "html").stdout)
    (tmp_path / "host.html").write_text(f'<iframe width=900 height=600 srcdoc="{text}"></iframe>')
    frame = open_page(tmp_path / "host.html").frame_locator("iframe")
    frame.get_by_role("link", name="One step across ranks").click()
    expect(frame.locator("#one-step canvas").first).to_be_in_viewport()


OWN = ["clean.json", "odd_no_profiler_step.json", "bad_truncated.json.gz", "dir_ranks_missing"]


@pytest.mark.parametrize(
    "path", [EXAMPLE, *(ODD_TRACES / name for name in OWN)], ids=lambda p: p.name
)
def test_fits_a_phone(page_of, path):
    check_whole_page(page_of("report", path, **PHONE))


PUBLIC = [
    "runs/dp2-tp2-pp2-imbalanced",
    "runs/jax-slow-process",
    "profiles/kineto/resnet50-loader-0workers",
    "profiles/ascend/ddp-level1",
    "profiles/nsight/fsdp-2gpu-window",
]


@pytest.mark.parametrize("name", PUBLIC)
def test_real_runs(page_of, name):
    check_whole_page(page_of("report", shared(f"data/{name}"), **PHONE))


def test_a_step_of_unknown_parts_has_a_time_and_no_split(page_of, tmp_path):
    Timeline().steps([4000] * 3).write(tmp_path / "job")
    page = page_of("report", tmp_path / "job")
    assert plain(page.inner_text("h1")) == "A step takes 4.00 ms; where that time goes is unknown"


def test_the_flame_graph_zooms_in_and_out(page_of, tmp_path):
    trace = Trace().step(1, 0, 1000).function("nn.Module: Net_0", 0, 500)
    for at, name, kernel_us in [(10, "<b>Big</b>_0", 600), (100, "Small_0", 200)]:
        trace.function(f"nn.Module: {name}", at, at + 50)
        trace.kernel("gemm", 7 * at, 7 * at + kernel_us, launch=at + 5)
    page = page_of("report", trace.write(tmp_path))

    def width(name):
        return page.locator("#flame button", has_text=name).bounding_box()["width"]

    whole = width("Net")
    assert (width("<b>Big</b>"), width("Small")) == pytest.approx((0.75 * whole, whole / 4), abs=1)
    page.locator("#flame button", has_text="Small").press("Enter")
    assert width("Small") == whole
    expect(page.locator("#flame button", has_text="Big")).to_have_count(0)
    page.locator("#flame button", has_text="Net").click()
    assert width("Small") == pytest.approx(whole / 4, abs=1)


def test_a_finding_and_its_detail_are_one_card(page_of):
    page = page_of("report", ROOT / "tests/data/input/tf-data/sequential-map.xplane.pb.gz")
    expect(page.locator(".finding")).to_have_count(1)
    expect(page.locator(".finding .why")).to_contain_text("Map is the bottleneck")
    expect(page.locator(".finding .advice")).to_contain_text("num_parallel_calls=tf.data.AUTOTUNE")
