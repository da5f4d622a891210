"""The command sql, against the JSON of the same run and against the files themselves."""

import contextlib
import gzip
import json
import os
import re
import shutil
import sqlite3
import statistics
import threading
from collections import Counter

import pytest

import jobgen
from harness import ROOT, column, stepscope, tables, warnings
from pytorch_traces import ALL_REDUCE, CLEAN, ODD_TRACES, Trace, write_ranks

EXAMPLE = ROOT / "examples/slow-rank"
TWO_RANKS = ODD_TRACES / "dir_base_time_differs"


def rows(query, path=TWO_RANKS):
    return [tuple(row.values()) for row in tables("sql", query, path)["result"]]


def refusal(query, *arguments):
    return stepscope("sql", query, *(arguments or [CLEAN]), status=2).stderr


def connect(path):
    return contextlib.closing(sqlite3.connect(path))


def test_the_exported_database_holds_every_table_as_json_does(tmp_path):
    output = tmp_path / "it's run.db"
    stepscope("sql", 'SELECT 7 AS "a ""b"""', EXAMPLE, "-o", output)
    expected = tables(EXAMPLE, names=set(column(tables("--describe")["columns"], "table")))
    assert expected["steps"]
    with connect(output) as database:
        database.row_factory = sqlite3.Row
        names = column(database.execute("SELECT name FROM sqlite_master"), "name")
        found = {
            name: list(map(dict, database.execute(f'SELECT * FROM "{name}"'))) for name in names
        }
    assert found == expected | {"result": [{'a "b"': 7}]}
    assert list(tmp_path.iterdir()) == [output]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Ranks 0, 1, 2 and 5, and the same in a database that plain SQLite reads."""
    folder = tmp_path_factory.mktemp("exported")
    write_ranks(folder, [Trace(r, 6).busy_steps([100 + r, 200, 300]) for r in (0, 1, 2, 5)])
    stepscope("sql", ".tables", folder, "-o", folder / "run.db", "--with-events")
    return folder


QUERIES = [
    *(f"SELECT rank, count(*) FROM events WHERE {condition} GROUP BY rank" for condition in [
        "rank = 2", "rank = 3", "rank = '1'", "rank = 1.0", "rank = 1.5", "rank = NULL",
        "rank > 1", "rank >= 0.5 AND rank < 5", "rank <= 2", "rank < 'x'", "rank > -1e300",
        "rank < 1e300", "rank > 9223372036854775807", "rank IN (5, 0, 4)", "rank <> 1",
        "rank = 0 OR rank > 2", "rank BETWEEN 1 AND 4", "rank = 1 OR name = 'gemm'",
    ]),
    "SELECT rank FROM events WHERE rank IN (5, 0) AND step = 0 ORDER BY rank",
    "SELECT rank FROM events WHERE step = 0 ORDER BY rank DESC",
    "SELECT count(*), min(b.name) FROM events a JOIN events b ON b.rank = a.rank + 1",
    "SELECT rank, a.name, b.end_ns FROM events a JOIN events b USING (rank, correlation) "
    "ORDER BY 1, 2, 3",
    "SELECT name FROM events WHERE rank = 2 AND correlation IN (101, '102', 7) ORDER BY 1",
    "SELECT sum(s.idle_ns) FROM steps s JOIN events e USING (rank, step)",
    "SELECT rank, (SELECT max(end_ns) FROM events WHERE rank = r.rank) FROM ranks r",
    "SELECT count(*) FROM steps a LEFT JOIN ranks b ON b.rank = a.step",
    "SELECT count(*) FROM steps WHERE rank = '5' AND step = 1.0",
    "SELECT count(*) FROM steps WHERE status = 'OK' COLLATE NOCASE",
    "SELECT count(*) FROM steps WHERE remark = ''",
    "SELECT count(*) FROM steps WHERE rowid = 2",
    """SELECT "column" FROM columns WHERE "table" = 'waits'""",
]  # fmt: skip


@pytest.mark.parametrize("query", QUERIES)
def test_virtual_tables_answer_as_stored_ones_do(exported, query):
    with connect(exported / "run.db") as database:
        assert rows(query, exported) == database.execute(query).fetchall()


def test_events_are_those_of_the_files():
    expected = Counter()
    for path in EXAMPLE.glob("*.gz"):
        trace = json.loads(gzip.decompress(path.read_bytes()))
        expected.update(
            (
                trace["distributedInfo"]["rank"],
                f"thread {e['tid']}",
                e["name"],
                round(e["dur"] * 1e3),
            )
            for e in trace["traceEvents"]
            if e.get("cat") in ("cpu_op", "user_annotation")
        )
    assert Counter(rows("SELECT rank, track, name, duration_ns FROM events", EXAMPLE)) == expected


def test_work_has_the_step_and_the_operator_that_launched_it(tmp_path):
    trace = Trace().step(7, 0, 100).step(8, 100, 200).operator("aten::mm", 80, 95)
    trace.kernel("gemm", 120, 150, launch=90).kernel(ALL_REDUCE, 160, 190, launch=110, stream=20)
    query = """SELECT step, local_step, track, kind, start_ns, end_ns, operator, correlation, op
               FROM events WHERE level = 'device'"""
    assert rows(query, trace.write(tmp_path)) == [
        (0, 7, "stream 7", "compute", 120_000, 150_000, "aten::mm", 100, None),
        (1, 8, "stream 20", "comm", 160_000, 190_000, None, 101, "all_reduce"),
    ]


def test_communication_has_its_group_and_adds_up_to_the_collectives(tmp_path):
    job = jobgen.Job(jobgen.Layout(dp=2, tp=2, pp=2), recording=jobgen.Recording(steps=2))
    jobgen.generate(job, tmp_path)
    keys = '"group", axis, op'
    expected = rows(f"SELECT {keys}, calls, total_ns FROM collectives ORDER BY 1, 3", tmp_path)
    assert {row[1] for row in expected} == {"dp", "tp", "pp"}
    query = f"""SELECT {keys}, count(*), sum(duration_ns) FROM events WHERE kind = 'comm'
                GROUP BY 1, 3 ORDER BY 1, 3"""
    assert rows(query, tmp_path) == expected


@contextlib.contextmanager
def with_piped_rank(folder):
    """Rank 1 can be read only once."""
    text = Trace(1, 2).busy_steps([100]).write(folder).read_text()
    pipe = folder / "rank1.json"
    pipe.unlink()
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_text, args=[text], daemon=True).start()
    yield [Trace(0, 2).busy_steps([100]).write(folder), pipe]
    pipe.unlink()


@pytest.mark.parametrize("condition", ["rank = 0", "rank < 1", "rank IN (0, 7)"])
def test_only_the_ranks_asked_for_are_read_again(tmp_path, condition):
    with with_piped_rank(tmp_path) as paths:
        answer = tables("sql", f"SELECT count(*) AS n FROM events WHERE {condition}", *paths)
    assert answer["result"] == [{"n": 3}]


def test_a_failure_among_the_events_leaves_the_old_database(tmp_path):
    output = tmp_path / "run.db"
    stepscope("sql", "SELECT 2", CLEAN, "-o", output)
    old = output.read_bytes()
    with with_piped_rank(tmp_path) as paths:
        done = stepscope("sql", "SELECT 1", *paths, "-o", output, "--with-events", status=1)
    assert re.search(r"rank1\.json: .* pipe", done.stderr)
    assert output.read_bytes() == old
    assert sorted(path.name for path in tmp_path.iterdir()) == ["rank0.json", "run.db"]


def test_a_profile_of_totals_says_that_it_has_no_events(tmp_path):
    folder = tmp_path / "host_1_20240101_ascend_pt/ASCEND_PROFILER_OUTPUT"
    folder.mkdir(parents=True)
    (folder / "step_trace_time.csv").write_text(
        "Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free\n1,5,3,0,3,2\n"
    )
    answer = tables("sql", "SELECT * FROM events", tmp_path)
    assert answer["result"] == []
    assert "no_events" in warnings(answer)
    assert "no_events" not in warnings(tables("sql", "SELECT * FROM steps", tmp_path))
    output = tmp_path / "merged.json"
    assert "no timeline" in stepscope("timeline", tmp_path, "-o", output, status=1).stderr
    assert not output.exists()


def test_quantiles_interpolate_and_pass_over_nulls():
    values = [(i * 37) % 101 + 0.5 * (i % 2) for i in range(40)]
    listed = ", ".join(f"({value})" for value in [*values, "NULL"])
    query = f"""WITH t(x) AS (VALUES {listed}) SELECT median(x), quantile(x, 0.95),
                percentile(x, 99), quantile(x, 0), percentile(x, 100), median(NULL) FROM t"""
    cuts = statistics.quantiles(values, n=100, method="inclusive")
    expected = (statistics.median(values), cuts[94], cuts[98], min(values), max(values), None)
    assert rows(query) == [pytest.approx(expected)]


@pytest.mark.parametrize(
    "call",
    ["quantile(rank, 50)", "percentile(rank, -1)", "median(status)", "quantile(1, step / 9.0)"],
)
def test_quantiles_refuse_what_has_no_meaning(call):
    assert "takes numbers" in refusal(f"SELECT {call} FROM steps", TWO_RANKS)


def test_columns_take_the_widest_type_among_their_values():
    query = "VALUES (1, 1, NULL, 9007199254740993), (2.5, 'a', NULL, NULL), (NULL, 0.5, 'b', 1)"
    assert rows(query) == [(1, "1", None, 2**53 + 1), (2.5, "a", None, None), (None, "0.5", "b", 1)]
    assert rows("SELECT 1e999, x'41ff00', ''") == [(None, "A��", "")]


def test_repeated_column_names_are_told_apart():
    answer = tables("sql", "SELECT 1 AS a, 2 AS A, 3 AS a", CLEAN)["result"]
    assert answer == [{"a": 1, "A:1": 2, "a:2": 3}]


def test_text_shows_every_row_and_column_in_its_unit():
    query = """WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 50)
               SELECT i, 2500000 AS a_ns, 0 AS b_ns, NULL AS c, 3000 AS size_bytes FROM n"""
    lines = [line.split() for line in stepscope("sql", query, CLEAN).stdout.splitlines()]
    assert lines[0] == ["i", "a", "b", "c", "size_bytes"]
    assert lines[50] == ["50", "2.50", "ms", "0", "-", "3.00", "kB"]
    ratio = "SELECT 1000 * duration_ns / duration_ns FROM steps LIMIT 1"
    assert stepscope("sql", ratio, CLEAN).stdout.splitlines()[1].split() == ["1000"]


def test_discovery_lists_what_a_query_can_name():
    described = tables("--describe")["columns"]
    counts = {name: count for name, count, _ in rows(".tables")}
    assert set(counts) == {"events", *column(described, "table")}
    assert (counts["steps"], counts["events"]) == (6, None)
    assert tables("sql", ".schema waits")["result"] == [
        r for r in described if r["table"] == "waits"
    ]
    events = tables("sql", "SELECT * FROM events LIMIT 1", CLEAN)["result"]
    assert [row[1] for row in rows(" .schema events;")] == list(events[0])
    assert rows("SELECT name FROM pragma_table_info('events')") == [(name,) for name in events[0]]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT nope FROM steps", "no such column: nope"),
        ("SELEC 1", "syntax error"),
        ("SELECT 1; SELECT 2", "several"),
        (" /* nothing */", "none"),
        (".schema nope", "no such table: nope"),
        (".quit", "expected SQL"),
    ],
)
def test_a_bad_query_is_refused_before_any_reading(query, message):
    assert message in refusal(query, "absent-folder")


@pytest.mark.parametrize(
    "query",
    [
        "ATTACH '{}' AS other",
        "VACUUM INTO '{}'",
        "PRAGMA temp_store_directory = '{}'",
        "CREATE TABLE mine AS SELECT * FROM steps",
        "DELETE FROM steps",
        "DROP TABLE steps",
        "BEGIN",
    ],
)
def test_a_query_only_reads(tmp_path, query):
    assert re.search("only read|may not be modified", refusal(query.format(tmp_path / "new")))
    assert not any(tmp_path.iterdir())


def test_a_database_replaces_an_earlier_one_and_no_input(tmp_path):
    trace = shutil.copy(CLEAN, tmp_path)
    assert "is an input" in refusal("SELECT 1", tmp_path, "-o", trace)
    assert "ordinary file" in refusal("SELECT 1", tmp_path, "-o", os.devnull)
    for number in (1, 2):
        stepscope("sql", f"SELECT {number}", tmp_path, "-o", tmp_path / "run.db")
    with connect(tmp_path / "run.db") as database:
        assert database.execute("SELECT * FROM result").fetchall() == [(2,)]
    assert (tmp_path / CLEAN.name).read_bytes() == CLEAN.read_bytes()


def test_the_queries_in_the_manual_find_something():
    queries = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/sql.md").read_text(), re.S)
    assert queries
    assert all(rows(query, EXAMPLE) for query in queries)


def test_a_path_in_the_querys_place_is_called_one():
    for path in (CLEAN, "."):
        assert "needs a query first" in stepscope("sql", path, "SELECT 1", status=2).stderr
