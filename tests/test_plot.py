"""The descriptions of charts, and the pictures that are drawn from them."""

import re
import struct
import subprocess
import zlib
from collections import defaultdict
from xml.etree import ElementTree

import pytest
from pytest import approx

from harness import BINARY, PARTS, ROOT, column, stepscope, tables
from jobgen import Fault, Job, Layout, Recording, generate
from tables_of_runs import NINE, SMALL_MODEL, arguments, numbered, save, validate

CHART = ["charts", "chart_slots", "chart_bars", "chart_cells", "colors"]
MEASURED = numbered("time,comp,op_wait,sp_wait,cp_wait", ["100,50,10,20,15", "80,60,5,5,5"])
ESTIMATED = numbered(f"{NINE},TOTAL", ["1,2,0,1,1,0,1,0,0,6", "1,2,1,0,0,0,0,1,2,7"])
RUN = ROOT / "examples/slow-rank"


@pytest.fixture
def cairo():
    if subprocess.run(["pkg-config", "--exists", "cairo"], check=False).returncode:
        pytest.skip("cairo's headers are absent")


def stacks(result):
    found = defaultdict(dict)
    for row in result["chart_bars"]:
        found[row["slot"], row["bar"]][row["part"]] = row["value"]
    return found


def test_every_part_has_a_colour():
    colors = {row["part"]: row["color"] for row in tables("--describe", names=["colors"])["colors"]}
    assert len({colors[part.removesuffix("_ns")] for part in PARTS}) == len(PARTS)
    assert colors["dp_wait"] == colors["dp_comm"]


def test_measured_parts_stand_beside_the_estimate(tmp_path):
    result = validate(tmp_path, MEASURED, ESTIMATED, names=CHART)
    assert column(result["charts"], "kind") == ["parts"]
    assert column(result["chart_slots"], "label") == ["2", "1"]
    bars = stacks(result)
    assert bars[1, 0] == {"compute": 50, "dp_wait": 10, "tp_wait": 20, "cp_wait": 15, "idle": 5}
    assert bars[0, 1] == {"forward": 1, "backward": 2, "recompute": 1, "pp_comm": 1, "bubble": 2}
    cells = [(cell["name"], cell["text"], cell["tint"]) for cell in result["chart_cells"]]
    assert cells == [("DP", "2", 1), ("DP", "1", 0.5)]


def test_of_many_totals_a_spread_is_shown_on_two_axes(tmp_path):
    values = range(1, 501)
    result = validate(tmp_path, numbered("time", values), numbered("TOTAL", values), names=CHART)
    labels = column(result["chart_slots"], "label")
    assert (len(labels), labels[0], labels[-1]) == (48, "1", "500")
    assert "48 of 500" in result["charts"][0]["subtitle"]
    assert {(row["part"], row["axis"]) for row in result["chart_bars"]} == {
        ("measured", 0),
        ("estimated", 1),
    }


def test_a_ranking_shows_the_best_twenty(tmp_path):
    job = ["--gpus", 8, "--device", "A100-40GB", "--global-batch", 64, "--seq-len", 2048]
    model = save(tmp_path, "small.json", SMALL_MODEL)
    result = tables("plan", "--model", model, *job, names=[*CHART, "predictions"])
    (chart,) = result["charts"]
    assert re.fullmatch("small, 8 . A100.*, global batch 64", chart["title"])
    heights = [sum(parts.values()) for parts in stacks(result).values()]
    assert heights == approx([row["time_ns"] / 1e6 for row in result["predictions"][:20]])
    assert "MEM, GiB" in column(result["chart_cells"], "name")


def test_the_slow_rank_is_among_those_shown(tmp_path):
    slow = Fault(extra_compute={(37, step): 0.5 for step in range(9)})
    generate(Job(Layout(dp=64), layers=1, fault=slow, recording=Recording(steps=2)), tmp_path)
    result = tables(tmp_path, names=CHART)
    labels, bars = column(result["chart_slots"], "label"), stacks(result)
    assert len(labels) == 48
    assert labels[max(range(48), key=lambda slot: bars[slot, 0]["compute"])] == "37"


def rectangles(path):
    """The heights of an SVG's rectangles by colour, in the order of drawing."""
    found = defaultdict(list)
    for shape in ElementTree.parse(path).findall(".//{*}path"):
        color = re.search(r"rgb\((.*?)\)", shape.get("fill", shape.get("style", "")))
        if color:
            channels = [round(float(share.strip(" %")) * 2.55) for share in color[1].split(",")]
            ys = [float(y) for y in re.findall(r"[-\d.]+", shape.get("d"))[1::2]]
            found["#" + bytes(channels).hex()].append(max(ys) - min(ys))
    return found


@pytest.mark.usefixtures("cairo")
def test_bars_are_drawn_to_scale(tmp_path):
    result = tables(RUN, "--plot", tmp_path / "ranks.svg", names=["rank_time", "colors"])
    color = next(row["color"] for row in result["colors"] if row["part"] == "compute")
    *heights, _swatch = rectangles(tmp_path / "ranks.svg")[color]
    times = column(result["rank_time"], "compute_ns")
    assert [h / heights[0] for h in heights] == approx([t / times[0] for t in times], rel=1e-3)


@pytest.mark.usefixtures("cairo")
def test_each_file_gets_a_chart(tmp_path):
    words = arguments(tmp_path, MEASURED, ESTIMATED)
    other = save(tmp_path, "ü\x1b<&.csv", MEASURED)
    stepscope(*words, "--plot", tmp_path / "one.PNG")
    for name in ("two.png", "two.pdf"):
        assert stepscope(*words, other, "--plot", tmp_path / name).stderr == ""
    one, two = (
        struct.unpack(">II", (tmp_path / n).read_bytes()[16:24]) for n in ("one.PNG", "two.png")
    )
    assert two == (one[0], 2 * one[1])
    pdf = (tmp_path / "two.pdf").read_bytes()
    assert pdf.startswith(b"%PDF")
    assert pdf.rstrip().endswith(b"%%EOF")


@pytest.mark.usefixtures("cairo")
@pytest.mark.parametrize("ending", ["png", "svg", "pdf"])
def test_a_plot_replaces_only_a_plot(ending, tmp_path):
    words, plot = arguments(tmp_path, MEASURED, ESTIMATED), tmp_path / f"plot.{ending}"
    for _ in range(2):
        stepscope(*words, "--plot", plot)
    plot.unlink()
    plot.hardlink_to(words[1])
    assert "is not replaced" in stepscope(*words, "--plot", plot, status=2).stderr
    assert plot.read_text() == MEASURED


@pytest.mark.usefixtures("cairo")
def test_the_mark_is_a_sound_chunk_of_a_png(tmp_path):
    stepscope(RUN, "--plot", tmp_path / "a.png")
    rest, chunks = (tmp_path / "a.png").read_bytes()[8:], []
    while rest:
        end = 8 + int.from_bytes(rest[:4], "big")
        assert zlib.crc32(rest[4:end]) == int.from_bytes(rest[end : end + 4], "big")
        chunks.append(rest[4:end])
        rest = rest[end + 4 :]
    assert chunks[-2:] == [b"tEXtSoftware\0Drawn by Stepscope", b"IEND"]


@pytest.mark.usefixtures("cairo")
def test_a_plot_that_fails_leaves_nothing(tmp_path):
    words = arguments(tmp_path, MEASURED, ESTIMATED)
    assert ".svg, .png or .pdf" in stepscope(*words, "--plot", tmp_path / "a.jpg", status=2).stderr
    assert "No such file" in stepscope(*words, "--plot", tmp_path / "no/a.png", status=1).stderr
    assert (
        "nothing to draw"
        in stepscope("measure", RUN, "--plot", tmp_path / "a.png", status=1).stderr
    )
    assert {path.name for path in tmp_path.iterdir()} == {"measured.csv", "estimated.csv"}


@pytest.mark.usefixtures("cairo")
def test_a_full_disk_leaves_no_plot(tmp_path):
    words = arguments(tmp_path, MEASURED, ESTIMATED)
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 1; exec "$@"', "sh", BINARY]
    full = subprocess.run(
        [*limited, *words, "--plot", tmp_path / "a.svg"], capture_output=True, check=False
    )
    assert (full.returncode, b"File too large" in full.stderr) == (1, True)
    assert {path.name for path in tmp_path.iterdir()} == {"measured.csv", "estimated.csv"}


def test_only_a_plot_needs_cairo(tmp_path):
    (tmp_path / "libcairo.so.2").write_text("not a library")
    words, env = arguments(tmp_path, MEASURED, ESTIMATED), {"LD_LIBRARY_PATH": str(tmp_path)}
    stepscope(*words, env=env)
    done = stepscope(*words, "--plot", tmp_path / "a.png", env=env, status=1)
    assert "libcairo2" in done.stderr
    assert done.stdout == ""
