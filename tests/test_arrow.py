"""Tables through Arrow's C stream interface, as its real consumers read them."""

import gc
import os

import duckdb
import pandas
import polars
import pyarrow
import pytest

import stepscope
from harness import ROOT, tables
from stepscope import _arrow

EXAMPLE = ROOT / "examples/slow-rank"
os.environ.setdefault("STEPSCOPE_LIBRARY", str(ROOT / "build/libstepscope.so"))

# More rows than one byte of validity holds, and an integer that a float cannot.
QUERY = """WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 199)
SELECT CASE WHEN i > 150 THEN 9007199254740993 + i END AS whole, nullif(i % 3, 0) / 2.0 AS part,
       CASE i % 3 WHEN 0 THEN 'µs' || i WHEN 1 THEN '' END AS words FROM n"""
ROWS = [
    {
        "whole": 2**53 + 1 + i if i > 150 else None,
        "part": (None, 0.5, 1.0)[i % 3],
        "words": (f"µs{i}", "", None)[i % 3],
    }
    for i in range(200)
]


@pytest.fixture
def table():
    with stepscope.load(EXAMPLE) as run:
        return run.sql(QUERY)


def test_every_table_is_valid_and_has_what_the_command_prints():
    run = stepscope.load(EXAMPLE)
    names = [*run.tables, "kernels"]
    printed = tables(EXAMPLE, names=names)
    for name in names:
        taken = pyarrow.table(run.table(name))
        taken.validate(full=True)
        assert taken.to_pylist() == [pytest.approx(row) for row in printed[name]], name
    assert (taken.num_rows, taken.schema.field("total_ns").type) == (0, pyarrow.int64())


def test_python_reads_the_same(table):
    assert table == ROWS


def test_polars(table):
    frame = polars.DataFrame(table)
    assert (frame.dtypes, frame.to_dicts()) == ([polars.Int64, polars.Float64, polars.String], ROWS)
    assert polars.DataFrame(table[:5]).dtypes == frame.dtypes


def test_duckdb(table):
    steps = table  # noqa: F841 - DuckDB finds it by its name
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        answer = database.sql("SELECT * FROM steps")
        assert [str(kind) for kind in answer.types] == ["BIGINT", "DOUBLE", "VARCHAR"]
        assert answer.fetchall() == [tuple(row.values()) for row in ROWS]


def test_pandas(table):
    frame = pandas.DataFrame.from_arrow(table)
    assert frame.isna().sum().to_dict() == {"whole": 151, "part": 67, "words": 66}
    assert table.to_pandas()["whole"].tolist()[-1] == ROWS[-1]["whole"]


@pytest.mark.parametrize("part", [slice(149, 160), slice(None, None, -7), slice(5, 5)])
def test_a_slice_gives_its_own_rows(table, part):
    assert pyarrow.table(table[part]).to_pylist() == ROWS[part]


def test_a_stream_outlives_its_table_and_later_streams(table):
    class Kept:
        capsule = table[:].__arrow_c_stream__()

        def __arrow_c_stream__(self, requested_schema=None):
            return self.capsule

    gc.collect()
    for _ in range(50):
        table[:9].__arrow_c_stream__()
    assert len(_arrow._loans) < 9, "streams that nobody took are freed"
    assert pyarrow.table(Kept()).to_pylist() == ROWS
