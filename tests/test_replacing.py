"""An output replaces an earlier one of its kind, and nothing else."""

import contextlib
import csv
import gzip
import shutil
import sqlite3
import subprocess

import pytest

from harness import BINARY, ROOT, column, stepscope, tables
from pytorch_traces import CLEAN
from test_failures import MODELS, RUNS, SMALL_PLAN, WRITERS, contents, every_writer, outcome, start

HEALTHY, SLOW = ROOT / "examples/healthy", ROOT / "examples/slow-rank"


def database(path):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE steps (loss)")
    return path.read_bytes()


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    return [
        CLEAN.read_bytes(),
        gzip.compress(CLEAN.read_bytes()),
        gzip.compress(b""),
        b'{"otherData":{"generator":"mine"},"traceEvents":[]}',
        (MODELS / "dense-8b.json").read_bytes(),
        b'{"fit": {"format": "stepscope-calibration"}}',
        RUNS.read_bytes(),
        database(tmp_path_factory.mktemp("mine") / "mine.db"),
        b"<!doctype html>\n<title>Stepscope</title>\n<p>My notes on it",
        b'<svg xmlns="http://www.w3.org/2000/svg"><text y="9">Drawn by Stepscope</text></svg>',
        (ROOT / "docs/report.png").read_bytes(),
        b"\n",
    ]


@every_writer
def test_a_file_of_the_users_is_kept(tmp_path, users_files, arguments, name):
    for content in users_files:
        (tmp_path / name).write_bytes(content)
        status, message = outcome(start(tmp_path, arguments))
        assert (status, contents(tmp_path)) == (2, {name: content})
        assert f"{name}: " in message and "is not replaced" in message


@every_writer
def test_an_empty_file_and_an_earlier_output_are_replaced(tmp_path, arguments, name):
    (tmp_path / name).touch()
    for _ in range(2):
        before = (tmp_path / name).stat().st_ino
        assert outcome(start(tmp_path, arguments)) == (0, "")
        assert (tmp_path / name).stat().st_ino != before


def test_an_output_of_another_kind_is_kept(tmp_path):
    kinds = ["report", "timeline", "sql", "measure", "debug-csv", "calibrate"]
    for first in kinds:
        assert outcome(start(tmp_path, WRITERS[first][0]))[0] == 0
        for second in set(kinds) - {first}:
            assert outcome(start(tmp_path, WRITERS[second][0]))[0] == 2, (first, second)
        (tmp_path / "out").unlink()


def test_a_released_calibration_is_an_earlier_output(tmp_path):
    shutil.copyfile(ROOT / "tests/data/calibration-1.json", tmp_path / "out")
    assert outcome(start(tmp_path, WRITERS["calibrate"][0]))[0] == 0


@pytest.mark.parametrize("command", ["report", "timeline", "measure", "ingest"])
def test_a_wildcard_after_o_costs_no_trace_and_no_wait(tmp_path, command):
    shutil.copytree(SLOW, tmp_path, dirs_exist_ok=True)
    before, traces = contents(tmp_path), sorted(tmp_path.glob("*.gz"))
    assert traces[0].name in stepscope(command, "-o", *traces, status=2).stderr
    assert traces[0].name in stepscope(command, "-o", traces[0], "absent", status=2).stderr
    assert contents(tmp_path) == before


def test_two_outputs_cannot_share_a_file(tmp_path):
    stepscope(*SMALL_PLAN, "-o", tmp_path / "out", "--debug-csv", tmp_path / "out", status=2)
    assert contents(tmp_path) == {}


# ---- measure adds to its file ----


def rows_of(path, **dialect):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines(), **dialect))


def test_measure_adds_a_run_once(tmp_path):
    runs = tmp_path / "runs.csv"
    stepscope("measure", HEALTHY, "-o", runs)
    first = runs.read_text()
    result = tables("measure", HEALTHY, SLOW, "-o", runs)
    assert "row_already_there" in column(result["diagnostics"], "id")
    stepscope("measure", SLOW, "--variant", "new", "-o", runs)
    assert runs.read_text().startswith(first)
    expected = [(str(HEALTHY), ""), (str(SLOW), ""), (str(SLOW), "new")]
    assert [(row["source"], row["variant"]) for row in rows_of(runs)] == expected


def test_measure_follows_a_file_that_a_spreadsheet_saved(tmp_path):
    runs = tmp_path / "runs.csv"
    stepscope("measure", HEALTHY, "-o", runs)
    (row,) = rows_of(runs)
    row = {"peak_mem_gib": "61,5"} | dict(reversed(row.items())) | {"model": "mine"}
    del row["group"]
    saved = f"\ufeff{';'.join(row)}\r\n{';'.join(row.values())}".encode()
    runs.write_bytes(saved)
    assert "column group" in stepscope("measure", SLOW, "--group=a", "-o", runs, status=2).stderr
    stepscope("measure", HEALTHY, SLOW, "-o", runs)
    assert runs.read_bytes().startswith(saved + b"\r\n")
    kept, added = rows_of(runs, delimiter=";")
    assert kept == row
    assert (added["source"], added["gpus"], added["peak_mem_gib"]) == (str(SLOW), "4", "")


def test_measures_that_run_at_once_keep_each_others_rows(tmp_path):
    runs, names = tmp_path / "runs.csv", list("abcdefgh")
    commands = [[BINARY, "measure", CLEAN, "--variant", name, "-o", runs] for name in names]
    children = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert [child.wait() for child in children] == [0] * len(names)
    assert sorted(column(rows_of(runs), "variant")) == names
