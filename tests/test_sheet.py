"""CSV as people save it: the same numbers, or a message with line, column and cause."""

import gzip

import pytest
from pytest import approx

from harness import column, stepscope, warnings
from tables_of_runs import arguments, message, numbered, validate

PLAIN = "DP,MP,time\n1,8,987.5\n2,4,1234.25\n"
ESTIMATES = "DP,MP,TOTAL\n2,4,1\n1,8,2\n"
GERMAN = "DP;MP;time\r\n1;8;987,5\r\n2;4;1.234,25\r\n"

SAVED = {
    "semicolons": GERMAN,
    "mark": b"\xef\xbb\xbf" + GERMAN.encode(),
    "accents": "Durée;;\nDP;MP;time\n1;8;987,5\n2;4;1\xa0234,25\n".encode(),
    "gzip": gzip.compress(PLAIN.encode()),
    "titles": "sep=,\nSweep, time, and more\n,,\n\n" + PLAIN,
    "blank rows and columns": ",DP,MP,time,,\n,1,8,987.5,,\n,,,,,\n\n,2,4,1234.25,,\n,,,,,\n",
    "case and aliases": " dp , Tp ,Step Time (ms)\r1,8,987.5\r2,4,1234.25",
    "seconds": "DP,MP,time [s]\n1,8,0.9875\n2,4,1.23425\n",
    "microseconds": "DP,MP,time (µs)\n1,8,987500\n2,4,1.23425E+06\n",
    "whole numbers with decimals": "DP,MP,time\n1.0,8.0,987.5\n2.0,4.0,1234.25\n",
    "thousands": 'DP,MP,time\n1,8,"987.5"\n2,4,"1,234.25"\n',
    "decimal commas in quotes": 'DP,MP,time\n1,8,"987,5"\n2,4,"1234,25"\n',
    "joined": "DP,MP,time\n1,8,987.5\n\ufeffDP,MP,time\n2,4,1234.25\n",
    "remarks and sums": PLAIN + "# again, later\nAverage,,1110.9\nMeasured on Monday\n",
    "markdown": "| DP | MP | time |\n|---|---|--:|\n| 1 | 8 | 987.5 |\n| 2 | 4 | 1234.25 |\n",
    "other columns": 'note,DP,MP,time,compile\n"a, ""b""\nc",1,8,987.5,x\n,2,4,1234.25,\n',
    "dashes": PLAIN.replace("time\n", "time\n-,-,-\n"),
    "out of memory": PLAIN + "4,2,OOM\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_same_runs(form, tmp_path):
    result = validate(tmp_path, SAVED[form], ESTIMATES)
    rows = result["validation_rows"]
    assert column(rows, "measured_ns") == approx([987.5e6, 1234.25e6], rel=1e-14)
    assert column(rows, "layout") == ["DP 1, TP 8", "DP 2, TP 4"]
    assert not warnings(result)


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("DP,time\n1,1.234\n2,5\n", [1.234, 5]),
        ("DP;time\n1;1,234\n2;5\n", [1.234, 5]),
        ("DP;time\n1;1.234\n2;5.5\n", [1.234, 5.5]),
        ("DP;time\n1;1.234\n2;5,5\n", [5.5, 1234]),
        ('DP,time\n1,"1,234"\n2,5.5\n', [5.5, 1234]),
        ('DP,seq_len,time\n1,"2,048","1,234"\n2,"2,048",5\n', [5, 1234]),
        ("DP;variant;time\n1;25.09;1,234\n2;25.09;5\n", [1.234, 5]),
    ],
)
def test_other_cells_settle_a_mark(text, times, tmp_path):
    rows = validate(tmp_path, text, numbered("TOTAL", [1, 2]))["validation_rows"]
    assert column(rows, "measured_ns") == approx([time * 1e6 for time in times])


def test_switches_are_parsed_not_taken_for_true(tmp_path):
    words = ["True", "False", "1", "0", "YES", "no"]
    measured = numbered("SP,time", [f"{word},{i + 1}" for i, word in enumerate(words)])
    rows = validate(tmp_path, measured, numbered("TOTAL", range(1, 7)))["validation_rows"]
    assert [layout[-4:] for layout in column(rows, "layout")] == ["SP 1", "SP 0"] * 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("title\nDP,MP,time\n1,8,fast\n", "line 3, column 3 (time): 'fast' is not a number"),
        ("DP,MP,time\n1,2.5,9\n", "line 2, column 2 (MP): '2.5' is not a whole number"),
        ("DP,MP,time\n0,2,9\n", "line 2, column 1 (DP): '0' is not a whole number from 1"),
        ("DP,SP,time\n1,maybe,9\n", "line 2, column 2 (SP): 'maybe' is not true"),
        ("DP,SP,time\n1,100,9\n", "line 2, column 2 (SP): '100' is not true"),
        ("DP,recompute,time\n1,half,9\n", "column 2 (recompute): 'half' is not none"),
        ("DP,time,comp\n1,9,-1\n", "line 2, column 3 (comp): '-1' is a negative time"),
        ("DP,time\n1,1e999\n", "line 2, column 2 (time): '1e999' is out of range"),
        ("DP,time\n#REF!,9\n", "line 2, column 1 (DP): '#REF!' is not a number"),
        ("DP,time\n1,1.23.4\n", "'1.23.4' is not a number"),
        ("DP,MP,TP,time\n1,2,2,9\n", "line 1, column 3 (TP): 'TP' means the same as column 2"),
        ("DP,MP,time\n1,8,987,5\n", "line 2, column 4: the row has 4 cells, but the header has 3"),
        ('DP,MP,time\n1,"8,9\n2,4,9\n', "line 2, column 2: a quote is not closed"),
        ("DP;time\n1;987\n2;1.234\n", "line 3, column 2 (time): '1.234' may have a decimal mark"),
        ('DP,time\n1,"1,234"\n', "line 2, column 2 (time): '1,234' may have a decimal mark"),
        ("DP;time\n1;1,5\n2;2.5\n3;1,234\n", "line 4, column 2 (time): '1,234' may have"),
        ("DP,MP,time\n", "no row follows the header on line 1"),
        ("1,8,987.5\n", "no line near the top is a header"),
        ("", "the file is empty"),
        ("PK\x03\x04", "save it as CSV"),
    ],
)
def test_a_fault_is_placed_and_named(text, expected, tmp_path):
    complaint = stepscope(*arguments(tmp_path, text, ESTIMATES), status=1).stderr
    assert "measured.csv" in complaint
    assert expected in complaint


def test_what_is_passed_over_is_said(tmp_path):
    result = validate(tmp_path, "DP,MP,time,ZZP,memory\n1,8,5,1,70\n2,4,6\n", ESTIMATES)
    assert "4 (ZZP)" in message(result, "unknown_columns")
    assert "Column 5 (memory)" in message(result, "memory_without_unit")
    assert "line 3 before column 4 (ZZP)" in message(result, "short_rows")
