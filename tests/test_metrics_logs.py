"""Reports as they are found: in noise, from many ranks, pasted, cut and broken."""

import gzip
import itertools
import json
import random
import re
import shutil
import textwrap

import pytest

from harness import column, stepscope, tables, warnings
from pytorch_traces import CLEAN
from xla_reports import CASES, MS, report, series, spell_time

VALUES = ["metrics", "metric_percentiles", "counters"]
SAMPLE = (CASES / "composed-xrt-two-workers/report.txt").read_text()
NOISE = [
    "Metric: accuracy",
    "Learning Rate: 0.001 Mean: 0.5 StdDev: 2",
    "loss Value: 3",
    " 45%|████▌     | 45/100 [00:09<00:11]\r 46%|████▌     | 46/100",
    "[xla:3](20) Loss=2.31 Rate=512.10 GlobalRate: 498.77",
]


@pytest.fixture
def read(tmp_path):
    def read_log(content, name="log"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tables("metrics", path)

    return read_log


def values(result):
    return [result[name] for name in VALUES]


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


def folded(text, width):
    return each_line(text, lambda line: "\n".join(re.findall(f".{{1,{width}}}", line)))


def wrapped(text, indent):
    return each_line(text, lambda line: textwrap.fill(line, 70, subsequent_indent=indent))


FORMS = {
    "crlf": SAMPLE.replace("\n", "\r\n"),
    "cr": SAMPLE.replace("\n", "\r"),
    "notepad": SAMPLE.replace("\n", "\r\n").rstrip().encode("utf-8-sig"),
    "no-break spaces": SAMPLE.replace(" ", "\xa0"),
    "among other bytes": b"caf\xe9\n" + SAMPLE.encode(),
    "colours": re.sub(r"\w+(?=:)|[\d.]+us", "\x1b[01;31m\x1b[K\\g<0>\x1b(B\x1b[m", SAMPLE),
    "padded": each_line(SAMPLE, lambda line: f"{line:300}"),
    "stripped by a logger": each_line(SAMPLE, lambda line: f"INFO {line.strip()}\nINFO tick"),
    "double-spaced": SAMPLE.replace("\n", "\n\n"),
    "wrapped": wrapped(SAMPLE, ""),
    "wrapped and indented": wrapped(SAMPLE, "   "),
    "wrapped and quoted": each_line(wrapped(SAMPLE, " "), lambda line: "> " + line),
    "string": repr(SAMPLE),
    "json lines": each_line(SAMPLE, lambda line: json.dumps({"log": line + "\n"})),
    "one line": SAMPLE.replace("\n", " "),
    "gzip": gzip.compress(SAMPLE.encode()),
    "after much noise": each_line("\n".join(NOISE * 3000), str) + SAMPLE + "\nMetric: loss\n",
    "after a long line": "x" * 1_000_000 + "\n" + SAMPLE,
    "after a dictionary": "{'loss': 2.5}\n" * 9000 + SAMPLE,
    "with noise between": each_line(SAMPLE, lambda line: f"{line}\n{NOISE[4]}\n{NOISE[3]}"),
}


@pytest.mark.parametrize("form", FORMS)
def test_other_forms_give_the_same(read, form):
    result = read(FORMS[form])
    assert values(result) == values(read(SAMPLE))
    assert not warnings(result)


def test_a_terminal_may_break_a_line_anywhere(tmp_path):
    widths = range(64, 112)
    for width in [*widths, 999]:
        (tmp_path / f"width{width}").write_text(folded(SAMPLE.split("Counter: /")[0], width))
    result = tables("metrics", tmp_path)
    assert not warnings(result)
    for name in VALUES:
        by_worker = itertools.groupby(result[name], lambda row: row["worker"])
        found = [[row | {"worker": None} for row in rows] for _, rows in by_worker]
        assert found == [found[-1]] * (len(widths) + 1)


def test_times_are_decoded_exactly(read):
    draw = random.Random(1)
    times = [int(10 ** draw.uniform(0, 15)) for _ in range(3000)]
    text = "".join(f"Metric: M{i}\n Accumulator: {spell_time(ns)}\n" for i, ns in enumerate(times))
    assert column(read(text)["metrics"], "total") == times


def test_values_are_the_same_on_the_short_and_the_long_way(read):
    """A comma after a value takes it past the reading of the usual forms."""
    draw = random.Random(2)
    words = [
        f"{draw.randrange(10 ** draw.randint(1, 22))}{fraction}{unit}"
        for fraction in ["", ".5", ".06", ".4108", ".0123456789012"]
        for unit in ["", "B", "KB", "MB", "GB", "TB", "us"]
        for _ in range(20)
    ] + [spell_time(draw.randrange(2000 * MS)) for _ in range(500)]

    def read_with(end):
        block = "Metric: M{0}\n  Accumulator: {1}{2}\n  Percentiles: 5%={1}{2}\n"
        return values(read("".join(block.format(i, word, end) for i, word in enumerate(words))))

    assert read_with("") == read_with(",")


def test_a_counter_may_come_where_a_total_of_2019_came_before(read):
    result = read(
        "Metric: A\nTotalSamples: 1\nCounter: 12.00\n"
        "Metric: B\nTotalSamples: 1\nCounter: C\nValue: 3\n"
        "Metric: D\nTotalSamples: 1\nCounter: 7.00\n"
    )
    assert column(result["metrics"], "total") == [12, None, 7]
    assert column(result["counters"], "value") == [3]


def test_other_percentile_labels_and_rates(read):
    result = read(
        "Metric: A\n Rate: 1\n TotalSamples: 2\n Rate: 1.5e+06 / second\n"
        " Percentiles: 2.5%=1.00; 100%=-2.50\n"
    )
    assert column(result["metrics"], "samples_per_s") == [1.5e6]
    assert [(r["percentile"], r["value"]) for r in result["metric_percentiles"]] == [
        (2.5, 1),
        (100, -2.5),
    ]


@pytest.mark.parametrize(
    ("prefix", "worker"),
    [
        ("[rank{}]:", "rank{}"),
        ("[default{}]:", "default{}"),
        (" {}: ", "rank{}"),
        ("[1,{}]<stdout>:", "rank{}"),
        ("[{}] ", "rank{}"),
        ("2024-03-05 10:00:00,123 INFO [Rank {}/4] train.py:12 ", "rank{}"),
        ("0: [default{0}]:[rank{0}]:", "rank{}"),
        ("node-7: [default{}]:", "node-7/default{}"),
        ("10.0.0.{}: ", "10.0.0.{}"),
        ("trainer-{}  | ", "trainer-{}"),
        ("\x1b[36m(RayTrainWorker pid=71{})\x1b[0m ", "pid71{}"),
    ],
)
def test_interleaved_ranks_are_told_apart(read, prefix, worker):
    queues = [
        [
            prefix.format(rank) + line
            for line in wrapped(report(20) + report(40, 2, (200 + rank) * MS), " ").splitlines()
        ]
        for rank in range(4)
    ]
    draw, lines = random.Random(2), []
    while queues := [queue for queue in queues if queue]:
        lines += [draw.choice(queues).pop(0), NOISE[4]]
    result = read("\n".join(lines))
    found = [
        (r["worker"], r["total"])
        for r in result["metrics"]
        if (r["name"], r["report"]) == ("ExecuteTime", 1)
    ]
    assert found == [(worker.format(rank), 40 * (200 + rank) * MS) for rank in range(4)]
    assert len(result["metric_percentiles"]) == 4 * 2 * 2 * 9
    assert result["findings"] == result["diagnostics"] == []


def test_a_logger_labels_only_the_first_line(read):
    result = read("".join(f"INFO rank {rank}: {report(20 + rank)}" for rank in (0, 1)))
    assert [(r["worker"], r["steps"]) for r in result["metric_reports"]] == [
        ("rank0", 20),
        ("rank1", 21),
    ]


def test_interleaved_lines_without_labels_are_reported(read):
    assert "metric_line_stray" in warnings(
        read(each_line(report(20), lambda line: f"{line}\n{line}"))
    )


@pytest.mark.parametrize(
    ("names", "prefix", "workers"),
    [
        (["train.log"], "", [None]),
        (["tpu_worker.1.txt"], "", ["tpu_worker.1"]),
        (["metrics.txt.2", "metrics.txt.10"], "", ["metrics.txt.2", "metrics.txt.10"]),
        (["attempt/0/stdout.log", "attempt/1/stdout.log"], "", ["0", "1"]),
        (["a.log", "b.log"], "[default0]:", ["a/default0", "b/default0"]),
        (["a.log", "b.log"], "[rank3]:", ["rank3", "rank3"]),
    ],
)
def test_paths_name_workers_where_lines_do_not(tmp_path, names, prefix, workers):
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(each_line(report(20), lambda line: prefix + line))
    assert column(tables("metrics", tmp_path)["metric_reports"], "worker") == workers


def test_a_report_that_is_cut_anywhere_does_no_harm(tmp_path):
    whole, last = report(1200) + "\n", f"[MetricsData; step=1299]\n{report(1300)}"
    for size in range(len(last)):
        (tmp_path / f"cut{size}").write_text(whole + last[:size])
    (tmp_path / "whole").write_text(whole + last)
    result = tables("metrics", tmp_path)
    assert result["findings"] == []
    assert warnings(result) == {"report_cut"}
    latest = {r["worker"]: r["report"] for r in result["metric_reports"] if r["status"] == "latest"}
    assert {worker for worker in latest if latest[worker] != 0} == {"whole", f"cut{len(last) - 1}"}
    for name, key in [
        ("metrics", "total"),
        ("metrics", "samples"),
        ("metric_percentiles", "value"),
        ("counters", "value"),
    ]:
        rows = [row for row in result[name] if row["report"] == 1]
        right = {(row["name"], row[key]) for row in rows if row["worker"] == "whole"}
        assert {(row["name"], row[key]) for row in rows if row[key] is not None} == right


def test_a_short_report_is_not_taken_for_a_cut_one(read):
    result = read(
        report(20) + "Metric: CompileTime\n TotalSamples: 2\nCounter: MarkStep\n Value: 30\n"
    )
    assert column(result["metric_reports"], "status") == ["earlier", "latest"]


@pytest.mark.parametrize(
    "text",
    [
        report(20, counters={"xla::add": 1}) + report(10).split("Counter: xla::mm")[0],
        report(20) + report(10).rstrip(),
        report(20) + report(30).split("Counter: xla::mm")[0] + "\n",
    ],
    ids=["cleared", "cleared, with no line end", "a blank line follows"],
)
def test_a_whole_report_may_have_less_than_the_one_before(read, text):
    result = read(text)
    assert column(result["metric_reports"], "status") == ["earlier", "latest"]
    assert None not in column(result["counters"], "value")


@pytest.mark.parametrize(
    ("end", "samples", "total"),
    [
        ("1", None, None),
        ("12", 12, None),
        ("12\n Accumulator: 3.00", 12, None),
        ("12\n Accumulator: 3.00KB", 12, 3072),
    ],
)
def test_a_whole_value_at_the_end_of_a_cut_block_is_kept(read, end, samples, total):
    first = "Metric: A\n TotalSamples: 10\n Accumulator: 2.00KB\n Percentiles: 50%=1.00B\n"
    result = read(f"{first}Metric: A\n TotalSamples: {end}")
    assert (result["metrics"][1]["samples"], result["metrics"][1]["total"]) == (samples, total)
    assert result["metrics"][1]["unit"] != "number"
    assert warnings(result) == {"report_cut"}


def test_a_line_too_long_to_hold_does_not_cut_the_last_report(read):
    result = read("Counter: A\n Value: 1\nCounter: " + "B" * 600_000 + "\n" + report(20))
    assert "report_cut" not in warnings(result)
    result = read("Metric: A\n TotalSamples: " + "1" * 600_000 + "\n" + report(20))
    assert "report_cut" not in warnings(result)


@pytest.mark.parametrize(
    "text",
    [
        "Eval Metric: accuracy\nEarlyStopping Counter: 3 out of 5\n",
        "Retry Counter: exceeded\nepoch 2\nLoss Value: 3\n",
        "Metric: loss\nPercentiles: 50, 90\n",
    ],
)
def test_other_programs_words_make_no_report(tmp_path, text):
    shutil.copy(CLEAN, tmp_path)
    before = tables(tmp_path)
    (tmp_path / "train.log").write_text(text)
    assert tables(tmp_path) == before


def test_other_programs_words_do_not_enter_a_report(read):
    noise = "Loss Value: 7\nEarlyStopping Counter: 3 out of 5"
    result = read(each_line(report(20), lambda line: f"{line}\n{noise}"))
    assert values(result) == values(read(report(20)))
    assert not warnings(result)


def test_a_broken_value_is_located_and_the_rest_is_kept(read, tmp_path):
    result = read(report(20).replace("04s000ms", "04x000ms"))
    assert column(result["metrics"], "total") == [6000 * MS, None]
    (row,) = result["diagnostics"]
    assert (row["id"], row["source"]) == ("metric_unreadable", f"{tmp_path}/log")
    assert row["message"].startswith(
        "line 9: '04x000ms000.000us' is not a valid value for Accumulator"
    )

    (tmp_path / "log").write_text("\nMetric: CompileTime\n  TotalSamples: many\n")
    assert (
        f"{tmp_path}/log: line 3: 'many' is not a valid value"
        in stepscope(tmp_path, status=1).stderr
    )


def test_a_compressed_log_that_is_cut(read):
    result = read(gzip.compress(series([1] * 200).encode())[:-1000])
    assert "log_damaged" in warnings(result)
    assert len(result["metric_reports"]) > 50


def test_text_without_a_report_is_no_profile(tmp_path):
    (tmp_path / "train.log").write_text("\n".join(NOISE * 2))
    assert "byte 0: not a profile" in stepscope(tmp_path / "train.log", status=1).stderr
    shutil.copy(CLEAN, tmp_path)
    assert "file_unusable" not in warnings(tables(tmp_path))
    (tmp_path / "train.log").rename(tmp_path / "rank1.json")
    assert "file_unusable" in warnings(tables(tmp_path))


def test_own_output_in_the_folder_is_no_log(tmp_path):
    (tmp_path / "log").write_text(SAMPLE + "Metric: A\n TotalSamples: x\n")
    before = tables("metrics", tmp_path)
    for style in ("text", "json", "csv", "markdown", "html", "openmetrics"):
        output = stepscope("metrics", tmp_path, "--format", style).stdout
        (tmp_path / f"output.{style}").write_text(output or "\n")
    (tmp_path / "page.html").write_text(f"<!DOCTYPE html><pre>{SAMPLE}</pre>")
    assert tables("metrics", tmp_path) == before


def test_a_very_long_series_is_thinned_but_judged_in_full(tmp_path):
    percentiles = "; ".join(f"{label}%=1" for label in range(100))
    padding = "".join(f"Metric: M{i}\n Percentiles: {percentiles}\n" for i in range(20))
    (tmp_path / "log").write_text(
        "".join(padding + report(step, 2 + max(0, step - 701)) for step in range(1, 1102))
    )
    result = tables("metrics", tmp_path, names=["counters", "metric_reports"])
    steps = [row for row in result["counters"] if row["name"] == "MarkStep"]
    assert column(steps, "report") == [*range(0, 1099, 2), 1099, 1100]
    assert all(row["value"] == row["report"] + 1 for row in steps)
    assert column(steps, "new_value")[-3:] == [2, 1, 1]
    assert column(result["metric_reports"], "steps") == list(range(1, 1102))
    assert "began to recompile at step 702." in result["findings"][0]["message"]
    assert column(result["diagnostics"], "id") == ["reports_thinned"]
