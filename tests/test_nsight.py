"""Nsight Systems exports: built ones, and public ones against direct queries."""

import gzip
import sqlite3
from contextlib import closing

import pytest

from harness import column, shared, stepscope, tables, waited, warnings

KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"
WORK = "start, end, deviceId, streamId, correlationId, globalPid"
COLUMNS = {
    KERNELS: f"{WORK}, shortName, demangledName",
    "CUPTI_ACTIVITY_KIND_MEMCPY": f"{WORK}, copyKind",
    "CUPTI_ACTIVITY_KIND_GRAPH_TRACE": WORK,
    "CUPTI_ACTIVITY_KIND_RUNTIME": "start, end, globalTid, correlationId, nameId",
    "NVTX_EVENTS": "start, end, globalTid, eventType, text, textId",
    "TARGET_INFO_GPU": "id, name",
    "TARGET_INFO_CUDA_DEVICE": "gpuId, cudaId, pid",
    "TARGET_INFO_SYSTEM_ENV": "name, value",
    "META_DATA_CAPTURE": "name, value",
}
US = 1000


def global_pid(pid):
    return 1 << 48 | pid << 24


class Export:
    """Times are in microseconds. As in a real export, only tables that have rows exist."""

    def __init__(self):
        self.rows, self.strings, self.links = {}, {}, {}

    def add(self, table, *row):
        self.rows.setdefault(table, []).append(row)

    def string(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def call(self, start, name="cudaLaunchKernel_v7000", pid=10, length=2):
        link = self.links[pid] = self.links.get(pid, 0) + 1
        times = start * US, (start + length) * US
        thread = global_pid(pid) + pid
        self.add("CUPTI_ACTIVITY_KIND_RUNTIME", *times, thread, link, self.string(name))
        return link

    def work(self, table, launch, start, length, *details, pid=10, device=0):
        place = device, 7, self.call(launch, pid=pid), global_pid(pid)
        self.add(table, start * US, (start + length) * US, *place, *details)

    def kernel(self, name, launch, start, length, full_name=None, **place):
        names = self.string(name), self.string(full_name or f"void {name}<float>()")
        self.work(KERNELS, launch, start, length, *names, **place)

    def range(self, text, start, length, pid=10, registered=False):
        label = (None, self.string(text)) if registered else (text, None)
        self.add(
            "NVTX_EVENTS", start * US, (start + length) * US, global_pid(pid) + pid, 59, *label
        )

    def write(self, path, key="INTEGER PRIMARY KEY", then=""):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(f"CREATE TABLE StringIds(value, id {key})")
            database.executemany("INSERT INTO StringIds VALUES (?, ?)", self.strings.items())
            for table, rows in self.rows.items():
                database.execute(f"CREATE TABLE {table}({COLUMNS[table]})")
                marks = ", ".join("?" * len(rows[0]))
                database.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
            database.executescript(then)
        return path


def training(marker="ProfilerStep#{}, op_id = 1"):
    """Three steps of 1000 us: 100 of loading, 300 of compute and 200 of all-reduce."""
    export = Export()
    for step, start in enumerate(range(1000, 4000, 1000)):
        if marker:
            export.range(marker.format(step + 5), start, 1000, registered=step == 1)
        export.range("enumerate(DataLoader)#_Iter.__next__, op_id = 2", start, 100)
        export.range("aten::mm, seq = 3, op_id = 4, sizes = [[2, 3]]", start + 110, 20)
        export.range("my_label, op_id = 5", start + 111, 10)
        export.kernel("gemm", start + 115, start + 150, 300)
        export.range("nccl:all_reduce, op_id = 6", start + 200, 20)
        export.range("ncclGroupEnd", start + 201, 10, registered=True)
        export.kernel("ncclDevKernel_Generic", start + 205, start + 450, 200)
        export.range("Optimizer.step#SGD.step, op_id = 7", start + 900, 100)
    return export


def totals(rows):
    return {row["name"]: row["total_ns"] for row in rows}


@pytest.mark.parametrize(
    ("marker", "options"),
    [
        ("ProfilerStep#{}, op_id = 1", []),
        ("iteration {}", ["--step-marker", "iteration*"]),
        ("", []),
    ],
)
def test_steps_come_from_nvtx(tmp_path, marker, options):
    result = tables(training(marker).write(tmp_path / "a"), *options, names=["steps", "operators"])
    assert column(result["steps"], "local_step") == ([5, 6, 7] if marker else [0, 1, 2])
    for row in result["steps"]:
        parts = row["compute_ns"], waited(row), row["input_wait_ns"]
        assert (row["duration_ns"], *parts) == (1000 * US, 300 * US, 200 * US, 100 * US)
    assert totals(result["operators"]) == {"aten::mm": 900 * US, "nccl:all_reduce": 600 * US}


def test_processes_are_ranks_and_keep_their_own_correlation_ids(tmp_path):
    export = Export()
    for pid, gpu, name in (20, 1, "aten::add"), (30, 0, "aten::mul"):
        export.range(f"{name}, op_id = 1", 100 + pid, 8, pid=pid)
        export.kernel("k", 102 + pid, 200, pid, pid=pid)
        export.add("TARGET_INFO_CUDA_DEVICE", gpu, 0, pid)
        export.add("TARGET_INFO_GPU", gpu, f"GPU {gpu}")
    export.add("TARGET_INFO_SYSTEM_ENV", "Hostname", "node7")
    export.range("launcher", 1, 5000, pid=5)
    result = tables(export.write(tmp_path / "a"), names=["ranks", "device_time", "operators"])
    identities = [(row["host"], row["device"]) for row in result["ranks"]]
    assert identities == [("node7", "GPU 0"), ("node7", "GPU 1")]
    assert column(result["device_time"], "compute_ns") == [30 * US, 20 * US]
    assert totals(result["operators"]) == {"aten::add": 20 * US, "aten::mul": 30 * US}


def test_one_process_with_two_devices(tmp_path):
    export = Export()
    export.range("ProfilerStep#1", 100, 900)
    export.kernel("k", 110, 200, 10, device=0)
    export.kernel("k", 120, 200, 20, device=1)
    export.work("CUPTI_ACTIVITY_KIND_MEMCPY", 130, 300, 5, 1, device=1)
    result = tables(export.write(tmp_path / "a"), names=["steps"])
    found = [(row["compute_ns"], row["copy_ns"]) for row in result["steps"]]
    assert found == [(10 * US, 0), (20 * US, 5 * US)]
    assert "launch_without_work" not in warnings(result)


def test_the_full_name_is_used_only_where_a_rule_needs_it(tmp_path):
    export = Export()
    full_name = "void deep_ep::intranode::dispatch<8>(int*)"
    export.kernel("dispatch", 100, 200, 10, full_name)
    export.kernel("dispatch", 110, 300, 20, "void mine::dispatch<1>()")
    export.kernel("dispatch", 120, 400, 30, "void mine::dispatch<2>()")
    rows = tables(export.write(tmp_path / "a"), names=["kernels"])["kernels"]
    found = {row["name"]: (row["kind"], row["total_ns"]) for row in rows}
    assert found == {full_name: ("comm", 10 * US), "dispatch": ("compute", 50 * US)}


def test_calls_lose_their_version_suffix(tmp_path):
    export = Export()
    export.kernel("k", 100, 110, 100)
    export.call(120, "cudaMemcpy_ptds_v7000", length=100)
    export.kernel("k", 308, 310, 10)
    rows = tables(export.write(tmp_path / "a"), names=["idle"])["idle"]
    assert {row["cause"]: row["mean_ns"] for row in rows}["sync"] == 100 * US


def test_graphs_recorded_whole(tmp_path):
    export = Export()
    export.work("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", 100, 110, 500)
    result = tables(export.write(tmp_path / "a"), names=["kernels"])
    assert totals(result["kernels"]) == {"CUDA graph": 500 * US}
    assert "graphs_opaque" in warnings(result)


@pytest.mark.parametrize(("last_launch", "status"), [(1000, "ok"), (5000, "incomplete")])
def test_launches_still_queued_at_the_end_are_not_lost(tmp_path, last_launch, status):
    export = Export()
    export.kernel("k", 100, 110, 900)
    export.call(last_launch)
    assert column(tables(export.write(tmp_path / "a"), names=["steps"])["steps"], "status") == [
        status
    ]


@pytest.mark.parametrize(
    "change",
    [
        "DROP TABLE NVTX_EVENTS; DROP TABLE CUPTI_ACTIVITY_KIND_RUNTIME",
        f"ALTER TABLE {KERNELS} DROP globalPid; ALTER TABLE {KERNELS} DROP demangledName",
        f"ALTER TABLE {KERNELS} DROP deviceId; ALTER TABLE NVTX_EVENTS DROP textId",
        """DROP TABLE NVTX_EVENTS; CREATE VIEW NVTX_EVENTS AS WITH RECURSIVE endless(start) AS
           (SELECT 1 UNION ALL SELECT start + 1 FROM endless) SELECT start FROM endless""",
    ],
)
def test_tables_and_columns_may_be_missing(tmp_path, change):
    path = training().write(tmp_path / "a", key="", then=change)
    found = totals(tables(path, names=["kernels"])["kernels"])
    assert found == {"gemm": 900 * US, "ncclDevKernel_Generic": 600 * US}


def test_the_environment_reaches_no_output(tmp_path):
    export = training()
    export.add("META_DATA_CAPTURE", "PROCESS_0:ENVIRONMENT_VARIABLE", "HOSTNAME=hunter2")
    export.add("TARGET_INFO_SYSTEM_ENV", "DeviceEnvironment", "TOKEN=hunter2")
    export.string("TOKEN=hunter2")
    path = export.write(tmp_path / "a")
    assert b"hunter2" in path.read_bytes()
    for command in [], ["steps", "--by", "op"], ["kernels"], ["comm"], ["--table", "ranks"]:
        for form in "text", "json":
            done = stepscope(*command, path, "--format", form)
            assert "hunter2" not in done.stdout + done.stderr


def test_nothing_is_written_and_any_path_works(tmp_path):
    path = training().write(tmp_path / "a?mode=rw#%41 é.sqlite", then="PRAGMA journal_mode = WAL")
    before = path.read_bytes(), tmp_path.stat().st_mtime_ns
    assert len(tables(f"/{path}", names=["steps"])["steps"]) == 3
    assert (path.read_bytes(), tmp_path.stat().st_mtime_ns) == before

    path.with_name(path.name + "-wal").write_bytes(b"changes")
    assert "database_unfinished" in warnings(tables(path))


@pytest.mark.parametrize(
    ("name", "content"),
    [("run.nsys-rep", b""), ("run.qdrep", b"\1\2"), ("run", b"NVIDIA Tegra Profiler Report 2026")],
)
def test_a_report_gets_the_export_command(tmp_path, name, content):
    report = tmp_path / name
    report.write_bytes(content)
    for path in report, tmp_path:
        assert f"nsys export --type sqlite '{report}'" in stepscope(path, status=1).stderr
    training().write(tmp_path / "run.sqlite")
    assert "file_unusable" not in warnings(tables(tmp_path))


def test_other_databases_are_passed_over(tmp_path):
    with closing(sqlite3.connect(tmp_path / "notes.db")) as database:
        database.execute("CREATE TABLE notes(text)")
    training().write(tmp_path / "run.sqlite")
    assert "file_unusable" not in warnings(tables(tmp_path))
    assert "not a profile" in stepscope(tmp_path / "notes.db", status=1).stderr


def test_unusable_exports_are_explained(tmp_path):
    path = training().write(tmp_path / "a")
    whole = path.read_bytes()
    for content, cause in [
        (gzip.compress(whole)[:-4], "stops early"),
        (whole[:5000], "byte 5000: the database is truncated"),
        (whole[:-4096] + b"\xff" * 4096, "cannot read the table"),
    ]:
        path.write_bytes(content)
        assert cause in stepscope(path, status=1).stderr
    empty = training().write(tmp_path / "b", then=f"DROP TABLE {KERNELS}")
    assert "--trace=cuda" in stepscope(empty, status=1).stderr


# ---- Public exports ----


@pytest.mark.parametrize(
    "name", ["alltoall-2gpu-before", "alltoall-2gpu-after", "fsdp-2gpu-window", "tiny-rtx3080"]
)
def test_kernel_totals_equal_a_direct_query(name):
    (path,) = shared(f"data/profiles/nsight/{name}").glob("*.sqlite")
    with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as database:
        expected = database.execute(
            f"SELECT value, count(*), sum(end - start) FROM {KERNELS}"
            " JOIN StringIds ON id = shortName GROUP BY value"
        ).fetchall()
        ranks = database.execute(f"SELECT DISTINCT globalPid, deviceId FROM {KERNELS}").fetchall()
    result = tables(path.parent, names=["kernels", "steps"])
    rows = [row for row in result["kernels"] if row["kind"] != "copy"]
    assert sorted((row["name"], row["calls"], row["total_ns"]) for row in rows) == sorted(expected)
    assert column(result["steps"], "status") == ["ok"] * len(ranks)


def test_numbered_ranges_are_steps_and_named_as_one_marker(tmp_path):
    export = Export()
    for step, start in enumerate(range(1000, 4000, 1000)):
        export.range(f"step {step}", start, 1000)
        export.kernel("gemm", start + 10, start + 20, 300)
    assert "3 steps from the annotation step *" in stepscope(export.write(tmp_path / "a")).stdout


def test_kernels_without_names_are_reported(tmp_path):
    path = training().write(tmp_path / "a", then="DROP TABLE StringIds")
    assert "name_missing" in warnings(tables(path))
