"""rocprofv3's rocpd databases. They are written from the processes of test_rocprof.py."""

import gzip
import json
import random
import sqlite3
from contextlib import closing

import pytest

import test_rocprof as rocprof
from harness import column, shared, stepscope, tables, waited, warnings
from samples import everything
from test_rocprof import (
    ALL,
    CPU,
    GPU_A,
    GPU_B,
    HIP,
    KERNELS,
    MARKER,
    RCCL,
    SECRET,
    START_NS,
    copy,
    kernel,
    process,
    record,
    totals,
    training,
)

MARKED = ("--step-marker", "iteration *")
COLUMNS = {
    "metadata": "tag value",
    "string": "string",
    "info_node": "hostname",
    "info_process": "guid nid pid fini command environment",
    "info_thread": "tid",
    "info_agent": "type absolute_index type_index name product_name",
    "info_kernel_symbol": "kernel_name display_name",
    "track": "pid tid",
    "event": "category_id stack_id correlation_id extdata",
    "region": "pid tid start end name_id event_id",
    "sample": "track_id timestamp event_id",
    "kernel_dispatch": "pid agent_id kernel_id queue_id stream_id start end event_id",
    "memory_copy": "pid start end name_id dst_agent_id src_agent_id stream_id event_id",
}
CATEGORIES = {
    "hip_api": "HIP_RUNTIME_API_EXT",
    "hsa_api": "HSA_CORE_API",
    "marker_api": "MARKER_CORE_RANGE_API",
    "rccl_api": "RCCL_API",
    "kernel_dispatch": "KERNEL_DISPATCH",
    "memory_copy": "MEMORY_COPY",
}


class TableSet:
    """One process's tables. No row's id equals the pid, tid or handle that it stands for."""

    def __init__(self, database, suffix, recorded):
        self.database, self.suffix, self.recorded = database, suffix, recorded
        self.strings = {}
        for stem, columns in COLUMNS.items():
            listed = ", ".join(f"[{name}]" for name in columns.split())
            database.execute(f"CREATE TABLE {self.table(stem)} (id INTEGER PRIMARY KEY, {listed})")
        self.describe(recorded["metadata"])
        self.messages = {m["key"]: m["value"] for m in recorded["strings"]["marker_api"]}
        for kind, category in CATEGORIES.items():
            for each in recorded["buffer_records"].get(kind, []):
                self.add_record(kind, category, each)

    def table(self, stem):
        return f"`rocpd_{stem}{self.suffix}`"

    def add(self, stem, *values, key=None):
        places = ", ?" * len(values)
        statement = f"INSERT INTO {self.table(stem)} VALUES (?{places})"
        return self.database.execute(statement, (key, *values)).lastrowid

    def string(self, text):
        if text not in self.strings:
            self.strings[text] = self.add("string", text)
        return self.strings[text]

    def describe(self, facts):
        self.add("metadata", "schema_version", "3")
        node = self.add("info_node", facts["node"]["hostname"], key=4_000_000_000)
        identity = (self.suffix, node, facts["pid"], facts.get("fini_time"))
        self.pid = self.add("info_process", *identity, f"train.py --token={SECRET}", SECRET)
        self.agents = {}
        for number, agent in enumerate(self.recorded["agents"]):
            kind = "GPU" if agent["type"] == 2 else "CPU"
            facts = (kind, number, max(agent["gpu_index"], 0), "gfx942", agent["product_name"])
            self.agents[agent["id"]["handle"]] = self.add("info_agent", *facts, key=number)
        for symbol in self.recorded["kernel_symbols"]:
            if symbol["kernel_id"]:
                names = (f"_Z{symbol['kernel_id']}.kd", symbol["formatted_kernel_name"])
                self.add("info_kernel_symbol", *names, key=symbol["kernel_id"])

    def add_record(self, kind, category, each):
        stack = each["correlation_id"]["internal"]
        message = self.messages.get(stack) if kind == "marker_api" else None
        extdata = json.dumps({"message": message} if message else {}, ensure_ascii=False)
        event = self.add("event", self.string(category), stack, 0, extdata)
        start, end = each["start_timestamp"], each["end_timestamp"]
        stream = each.get("stream_id", {}).get("handle")
        if kind == "kernel_dispatch":
            info = each["dispatch_info"]
            agent, queue = self.agents[info["agent_id"]["handle"]], info["queue_id"]["handle"]
            self.add(kind, self.pid, agent, info["kernel_id"], queue, stream, start, end, event)
            return
        operations = self.recorded["strings"]["buffer_records"][each["kind"]]["operations"]
        name = self.string(operations[each["operation"]])
        if kind == "memory_copy":
            ends = [self.agents[each[key]["handle"]] for key in ("dst_agent_id", "src_agent_id")]
            self.add(kind, self.pid, start, end, name, *ends, stream, event)
            return
        thread = self.add("info_thread", each["thread_id"])
        if start == end:
            self.add("sample", self.add("track", self.pid, thread), start, event)
        else:
            self.add("region", self.pid, thread, start, end, name, event)


def write(folder, *processes, name="9_results.db", then="", suffix="_00a1_7b{number}"):
    """`then` is SQL to run on each set, in which `{region}` is the name of that table."""
    path = folder / name
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA synchronous = OFF")
        for number, recorded in enumerate(processes):
            written = TableSet(database, suffix.format(number=number), recorded)
            database.executescript(then.format(**{stem: written.table(stem) for stem in COLUMNS}))
    return path


def ids(result):
    return set(column(result["diagnostics"], "id"))


def finished(recorded, at_us=900):
    recorded["metadata"]["fini_time"] = START_NS + at_us * 1000
    return recorded


def everything_recorded():
    """Training on one GPU, with a collective, a copy and a mark; and a second GPU."""
    recorded = training()
    records = recorded["buffer_records"]
    records["rccl_api"] = [record(RCCL, 0, 220, 240, 20)]
    records["hip_api"] += [record(HIP, 1, 225, 230, 21), record(HIP, 1, 420, 425, 22)]
    records["kernel_dispatch"] += [kernel(2, 320, 350, 21), kernel(1, 430, 470, 22, GPU_B)]
    records["memory_copy"] = [copy(20, 28, CPU, GPU_A), copy(0, 500, CPU, CPU)]
    records["marker_api"].append(record(MARKER, 0, 250, 250, 60))
    recorded["strings"]["marker_api"].append({"key": 60, "value": 'saved "é\\"'})
    return recorded


def two_processes():
    """Their ids collide: kernel 1 and string 1 are not the same in both."""
    first = process(pid=8, kernel_dispatch=[kernel(1, 0, 10)])
    second = process(pid=9, kernel_dispatch=[kernel(1, 0, 30, agent=GPU_B)])
    second["kernel_symbols"][1]["formatted_kernel_name"] = "softmax"
    return finished(first), finished(second)


# ---- What is read ----


@pytest.mark.parametrize("suffix", ["_00a1_7b2c", "", '_a-b"; --'])
def test_ranges_mark_steps_that_follow_their_launches(tmp_path, suffix):
    result = tables(write(tmp_path, training(), suffix=suffix), *MARKED, names=ALL)
    assert column(result["steps"], "local_step") == [7, 8, 9]
    assert column(result["steps"], "host_ns") == [100_000] * 3
    assert column(result["steps"], "duration_ns") == [120_000, 200_000, 200_000]
    assert column(result["steps"], "compute_ns") == [90_000] * 3
    assert not warnings(result)


def test_kinds_of_work(tmp_path):
    recorded = process(
        kernel_dispatch=[kernel(1, 0, 40), kernel(2, 30, 60), kernel(3, 70, 75)],
        memory_copy=[copy(80, 90, CPU, GPU_A), copy(90, 100, GPU_A, GPU_B), copy(0, 500, CPU, CPU)],
    )
    result = tables(write(tmp_path, recorded), names=ALL)
    (step,) = result["steps"]
    assert (step["compute_ns"], step["copy_ns"], step["idle_ns"]) == (40_000, 25_000, 15_000)
    assert waited(step) == 20_000
    assert [(row["host"], row["device"]) for row in result["ranks"]] == [("node7", "MI300A")]


def test_every_table_and_event_equals_the_jsons(tmp_path):
    def read(path):
        text = json.dumps(everything([path, *MARKED], tmp_path))
        text += stepscope("sql", "SELECT * FROM events", path, *MARKED, "--format=csv").stdout
        return text.replace(path.name, "FILE")

    from_database = read(write(tmp_path, everything_recorded()))
    assert from_database == read(rocprof.write(tmp_path, everything_recorded()))
    assert "ncclAllReduce" in from_database
    assert 'saved ""é\\""' in from_database
    assert SECRET not in from_database


def test_public_json_as_a_database_equals_a_direct_sum(tmp_path):
    source = shared("data/profiles/rocprof/mi350-kernels/908_results.json.gz")
    (recorded,) = json.loads(gzip.decompress(source.read_bytes()))["rocprofiler-sdk-tool"]
    path = write(tmp_path, recorded, suffix="")
    with closing(sqlite3.connect(path)) as database:
        sums = database.execute(
            "SELECT display_name, count(*), sum(end - start) FROM rocpd_kernel_dispatch "
            "JOIN rocpd_info_kernel_symbol symbol ON symbol.id = kernel_id GROUP BY 1"
        ).fetchall()
    assert totals(tables(path, names=ALL)) == {name: (calls, ns) for name, calls, ns in sums}
    both = tables(path, source, names=ALL)
    assert len(both["ranks"]) == 1
    assert "export_ignored" in ids(both)


def test_ranges_that_are_named_by_their_messages(tmp_path):
    """As rocprof-sys writes them, under categories of its own."""
    change = """
        INSERT INTO {string} SELECT 100 + id, extdata ->> 'message' FROM {event}
            WHERE extdata LIKE '%message%';
        UPDATE {region} SET name_id = 100 + event_id
            WHERE 100 + event_id IN (SELECT id FROM {string});
        UPDATE {event} SET extdata = '';
        UPDATE {string} SET string = 'rocm_marker_api' WHERE string LIKE 'MARKER%';
        UPDATE {string} SET string = 'rocm_hip_api' WHERE string = 'HIP_RUNTIME_API_EXT';
    """
    result = tables(write(tmp_path, training(), then=change), *MARKED, names=ALL)
    assert column(result["steps"], "duration_ns") == [120_000, 200_000, 200_000]
    assert not warnings(result)


def test_other_regions_are_left_out_with_a_note(tmp_path):
    recorded = training()
    recorded["buffer_records"]["hsa_api"] = [record(HIP, 1, 11, 12, 30)]
    result = tables(write(tmp_path, recorded), *MARKED, names=ALL)
    (note,) = (row for row in result["diagnostics"] if row["id"] == "category_unknown")
    assert "HSA_CORE_API" in note["message"]
    assert not warnings(result)


def test_later_minor_versions_add_tables_and_columns(tmp_path):
    change = """
        UPDATE {metadata} SET value = '3.0.4';
        ALTER TABLE {kernel_dispatch} ADD graph_exec_id;
        CREATE TABLE rocpd_graph_launch (id);
        CREATE VIEW rocpd_kernel_dispatch AS SELECT * FROM {kernel_dispatch};
    """
    result = tables(write(tmp_path, training(), then=change), names=ALL)
    assert totals(result) == {KERNELS[1]: (3, 270_000)}


# ---- Several processes and files ----


def test_merged_file_has_a_rank_for_each_process_with_work(tmp_path):
    result = tables(write(tmp_path, process(pid=7), *two_processes()), names=ALL)
    assert column(result["ranks"], "device") == ["MI300A", "MI300X"]
    assert totals(result) == {KERNELS[1]: (1, 10_000), "softmax": (1, 30_000)}
    assert "process_without_work" in ids(result)


def test_processes_that_share_tables_keep_their_own_rows(tmp_path):
    change = """
        INSERT INTO {info_process} SELECT 2, guid, nid, 10, 0, '', '' FROM {info_process};
        UPDATE {kernel_dispatch} SET pid = 2 WHERE id = 3;
    """
    result = tables(write(tmp_path, training(), then=change), names=ALL)
    assert column(result["device_time"], "compute_ns") == [180_000, 90_000]


def test_merged_file_beside_its_sources_gives_each_rank_once(tmp_path):
    first, second = two_processes()
    write(tmp_path, first, name="8_results.db")
    write(tmp_path, second)
    write(tmp_path, first, second, name="merged.db")
    result = tables(tmp_path, names=ALL)
    assert column(result["device_time"], "compute_ns") == [10_000, 30_000]
    assert "duplicate_file" in warnings(result)


@pytest.mark.parametrize("through_digests", [False, True])
def test_json_of_the_same_process_is_read_instead(tmp_path, through_digests):
    folder = tmp_path / "results"
    folder.mkdir()
    write(folder, finished(training()), then="DELETE FROM {kernel_dispatch} WHERE id = 3")
    rocprof.write(folder, finished(training()))
    if through_digests:
        stepscope("ingest", folder, "-o", tmp_path / "digests")
    result = tables(tmp_path / "digests" if through_digests else folder, names=ALL)
    assert totals(result) == {KERNELS[1]: (3, 270_000)}
    assert "export_ignored" in ids(result)
    assert "launch_without_work" not in ids(result)


def test_json_of_another_process_is_another_rank(tmp_path):
    first, second = two_processes()
    rocprof.write(tmp_path, first, name="8_results.json")
    write(tmp_path, second)
    assert column(tables(tmp_path, names=ALL)["device_time"], "compute_ns") == [10_000, 30_000]


def test_csv_beside_it_is_passed_over(tmp_path):
    (tmp_path / "9_kernel_trace.csv").write_text('"Dispatch_Id","Kernel_Name"\n1,"gemm"\n')
    write(tmp_path, training())
    assert not warnings(tables(tmp_path, *MARKED, names=ALL))


# ---- Damage ----


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ("DROP TABLE {info_kernel_symbol}", "name_missing"),
        ("DELETE FROM {info_process}", "name_missing"),
        ("DROP TABLE {event}", "event_dropped"),
        ("DELETE FROM {string}", "event_dropped"),
        ("UPDATE {event} SET extdata = rtrim(extdata, '}}')", "value_dropped"),
    ],
)
def test_missing_rows_are_reported_and_kernels_kept(tmp_path, change, warning):
    result = tables(write(tmp_path, training(), then=change), names=ALL)
    assert column(result["device_time"], "compute_ns") == [270_000]
    assert warning in warnings(result)


def test_empty_names_fall_back_or_are_null(tmp_path):
    change = """
        UPDATE {info_kernel_symbol} SET display_name = '';
        UPDATE {info_agent} SET product_name = '';
        UPDATE {info_node} SET hostname = '';
    """
    result = tables(write(tmp_path, training(), then=change), names=ALL)
    assert totals(result) == {"_Z1.kd": (3, 270_000)}
    assert [(row["host"], row["device"]) for row in result["ranks"]] == [(None, "gfx942")]


@pytest.mark.parametrize("has_journal", [False, True])
def test_kernels_that_were_never_written_do_not_read_as_idle(tmp_path, has_journal):
    path = write(tmp_path, training(), then="DELETE FROM {kernel_dispatch} WHERE id = 3")
    if has_journal:
        path.with_name(f"{path.name}-journal").write_bytes(b"x")
    result = tables(path, *MARKED, names=ALL)
    assert result["steps"][-1]["status"] == "incomplete"
    assert ("database_unfinished" if has_journal else "launch_without_work") in warnings(result)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("DELETE FROM {kernel_dispatch}", "--kernel-trace"),
        ("DROP TABLE {kernel_dispatch}", "killed while writing"),
        ("UPDATE {metadata} SET value = '4.0.0'", "version 4.0.0 of rocpd's schema"),
        ("INSERT INTO {info_process} (guid) VALUES ('other')", "several recordings share"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, change, cause):
    path = write(tmp_path, training(), then=change)
    message = stepscope(path, status=1).stderr
    assert f"{path}: byte 0: " in message
    assert cause in message


def test_rpd_is_refused_by_name(tmp_path):
    path = tmp_path / "trace.rpd"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("CREATE TABLE rocpd_api (id); CREATE TABLE rocpd_op (id)")
    assert "rocmProfileData" in stepscope(tmp_path, status=1).stderr


def test_broken_page_is_an_error_that_names_its_table(tmp_path):
    path = write(tmp_path, training(), suffix="")
    with closing(sqlite3.connect(path)) as database:
        page, page_bytes = database.execute(
            "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size "
            "WHERE name = 'rocpd_region'"
        ).fetchone()
    data = bytearray(path.read_bytes())
    data[(page - 1) * page_bytes] = 0xFF
    path.write_bytes(data)
    assert "cannot read the table rocpd_region" in stepscope(path, status=1).stderr


def test_odd_values_give_a_result_or_a_refusal(tmp_path):
    chance = random.Random(1)
    cells = [(stem, name) for stem, names in COLUMNS.items() for name in names.split()]
    values = ["NULL", "-1", "0", "1.5", "'x'", "x'ff00'", str(2**63 - 1), str(-(2**63))]
    for number in range(60):
        change = "".join(
            f"UPDATE {{{stem}}} SET [{name}] = {chance.choice(values)};"
            for stem, name in chance.sample(cells, 3)
        )
        path = write(tmp_path, everything_recorded(), name=f"{number}.db", then=change)
        done = stepscope(path, status=None)
        assert done.returncode == 0 or f"{path}: byte " in done.stderr
