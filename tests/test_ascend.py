"""Ascend PyTorch Profiler folders: built ones, and public ones against the vendor's own tables."""

import csv
import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness import column, shared, stepscope, tables, waited, warnings

BASE_US = 1_736_400_000_000_000
MAIN, DEQUEUE = 100, 101
STEP_HEADER = "Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Bubble"
KERNEL_HEADER = "Step Id,Name,Input Shapes,Accelerator Core,Start Time(us),Duration(us)"

# A real communicator's id and the hash that the profiler printed for it.
TP_ID, TP_HASH = "10.174.216.241%enp189s0f1_55000_0_1738895506630464", "6960437680420871035"


def hccl_hash(text):
    high = low = 0
    for byte in text.encode():
        high, low = (29 * high + byte) % 2**32, (131 * low + byte) % 2**32
    return str(high << 32 | low)


def id_ending(digits):
    return next(name for n in range(10**6) if hccl_hash(name := f"host_{n}").endswith(digits))


def stamp(time_us):
    return f"{BASE_US + time_us}.000"


def span(name, pid, tid, start, length, **rest):
    return dict(ph="X", name=name, pid=pid, tid=tid, ts=stamp(start), dur=length, **rest)


def operator(name, start, length):
    return span(name, MAIN, MAIN, start, length, cat="cpu_op")


def task(name, kind, start, length, connection=-1):
    return span(name, 800, 2, start, length, args={"Task Type": kind, "connection_id": connection})


def collective(name, start, length, row=0, **args):
    args = {"data_type": "FP16", "alg_type": "RING", "count": 1000} | args
    return span(name, 900, row, start, length, args=args)


def launched(work, queued, handed):
    """The task, its call on the dequeue thread, and the flow from the operator at `queued`."""
    flow = {"name": "torch_to_npu", "cat": "async_npu", "id": int(work["ts"].replace(".", ""))}
    args = {"Thread Id": DEQUEUE, "connection_id": work["args"]["connection_id"]}
    return [
        work,
        span("Node@launch", 700, DEQUEUE, handed, 1, args=args),
        flow | {"ph": "s", "pid": MAIN, "tid": MAIN, "ts": stamp(queued)},
        flow | {"ph": "f", "pid": work["pid"], "tid": work["tid"], "ts": work["ts"]},
    ]


def one_step(*more):
    """1000 us, of which 100 are compute."""
    return [
        operator("ProfilerStep#7", 0, 1000),
        operator("aten::mm", 10, 20),
        operator("aclnnMm", 15, 5),
        *launched(task("MatMul", "AI_CORE", 100, 100, 1), 15, 40),
        *more,
    ]


def rank_folder(root, rank=0, **files):
    """Keywords are file names, with two underscores for the dot."""
    home = root / f"host_{rank + 500}_ascend_pt"
    (home / "ASCEND_PROFILER_OUTPUT").mkdir(parents=True)
    info = {"config": {"common_config": {}}, "rank_id": rank}
    (home / f"profiler_info_{rank}.json").write_text(json.dumps(info))
    for key, content in files.items():
        folder = home if key.startswith("profiler_") else home / "ASCEND_PROFILER_OUTPUT"
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / key.replace("__", ".")).write_text(text, newline="")
    return home / "ASCEND_PROFILER_OUTPUT"


def metadata(**groups):
    info = {
        group_id: {"group_name": name, "group_rank": 0, "global_ranks": ranks}
        for name, (group_id, ranks) in groups.items()
    }
    return {"distributed_args": {"rank": 0, "world_size": 8}, "parallel_group_info": info}


def write_database(path):
    """The same step as one_step(), with a wait, a wrapper and an all-reduce of 200 us."""
    names = ["ProfilerStep#7", "aten::mm", "MatMul", "KERNEL_AICORE", "EVENT_WAIT", "AI_CORE"]
    names += ["hcom_allReduce__035_0_1", TP_ID, "launch"]
    start = BASE_US * 1000
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"""
            CREATE TABLE STRING_IDS(id INTEGER PRIMARY KEY, value);
            CREATE TABLE PYTORCH_API(startNs TEXT, endNs TEXT, globalTid, connectionId, name, type);
            INSERT INTO PYTORCH_API VALUES ({start}, {start + 1000_000}, 5, NULL, 0, 50001),
                                           ({start + 10_000}, {start + 30_000}, 5, 0, 1, 50001);
            CREATE TABLE CONNECTION_IDS(id, connectionId);
            INSERT INTO CONNECTION_IDS VALUES (0, 41), (0, 42);
            CREATE TABLE TASK(startNs, endNs, connectionId, globalTaskId, taskType, streamId);
            INSERT INTO TASK VALUES ({start + 100_000}, {start + 200_000}, 41, 1, 3, 2),
                                    ({start + 200_000}, {start + 900_000}, 40, 2, 4, 2),
                                    ({start + 300_000}, {start + 500_000}, 42, 3, 5, 4);
            CREATE TABLE COMPUTE_TASK_INFO(name, globalTaskId);
            INSERT INTO COMPUTE_TASK_INFO VALUES (2, 1);
            CREATE TABLE COMMUNICATION_OP(opName, startNs, endNs, connectionId, groupName);
            INSERT INTO COMMUNICATION_OP VALUES (6, {start + 300_000}, {start + 500_000}, 42, 7);
            CREATE TABLE RANK_DEVICE_MAP(rankId, deviceId);
            INSERT INTO RANK_DEVICE_MAP VALUES (0, 0);
            CREATE TABLE META_DATA(name, value);""")
        database.executemany("INSERT INTO STRING_IDS VALUES (?, ?)", enumerate(names))
        groups = json.dumps(metadata(tp=(TP_ID, [0, 1]))["parallel_group_info"])
        database.execute("INSERT INTO META_DATA VALUES ('parallel_group_info', ?)", [groups])


def kernel_table(*rows):
    lines = [
        f'{step},{name},"""2,3""",{core},{stamp(start)}\t,{length}'
        for step, name, core, start, length in rows
    ]
    return "\r\n".join([KERNEL_HEADER, *lines, ""])


KERNELS = kernel_table(
    (7, "MatMul", "N/A", 100, 100),
    (7, "hcom_allReduce__035_0_1", "HCCL", 150, 250),
    (8, "MatMul", "AI_CORE", 1100, 120),
)
STEPS = f"{STEP_HEADER}\r\n7,100,200,50,250,30,80\r\n8,120,0,0,0,0,0\r\n"


def steps_of(path):
    return tables(path, names=["steps"])["steps"]


def source_of(path):
    (rank,) = tables(path, names=["ranks"])["ranks"]
    return Path(rank["source"]).name


# ---- Timelines ----


def test_only_kernels_collectives_and_copies_are_work(tmp_path):
    events = one_step(
        task("EVENT_WAIT", "EVENT_WAIT_SQE", 200, 700),
        task("EVENT_WAIT", "Other", 200, 700),
        task("Notify Wait", "Notify Wait", 300, 190),
        task("SDMA", "SDMA", 490, 10),
        task("allreduceAivKernel", "AI_VECTOR_CORE", 300, 200),
        task("MEMCPY_ASYNC", "PCIE_DMA_SQE", 600, 50),
        collective("hcom_allReduce__035_0_1", 300, 200),
        span("Computing", 950, 0, 0, 1000),
    )
    rank_folder(tmp_path, trace_view__json=events)
    result = tables(tmp_path, names=["steps", "kernels"])
    (step,) = result["steps"]
    assert (step["compute_ns"], waited(step), step["copy_ns"]) == (100_000, 200_000, 50_000)
    assert set(column(result["kernels"], "name")) == {"MatMul", "hcom_allReduce", "MEMCPY_ASYNC"}


def test_a_task_of_unknown_type_is_reported(tmp_path):
    rank_folder(tmp_path, trace_view__json=one_step(task("x", "NOVEL_SQE", 300, 100)))
    result = tables(tmp_path, names=["steps"])
    assert result["steps"][0]["compute_ns"] == 100_000
    assert "device_category_unknown" in warnings(result)


def test_work_follows_its_operator_not_the_dequeue_thread(tmp_path):
    events = one_step(
        operator("aten::add", 980, 10),
        *launched(task("Add", "AI_CORE", 1200, 100, 2), 980, 1149),
        operator("ProfilerStep#8", 1000, 1000),
        operator("aten::mm", 1400, 10),
        *launched(task("MatMul", "AI_CORE", 1500, 30, 3), 1400, 1410),
    )
    rank_folder(tmp_path, trace_view__json=events)
    result = tables(tmp_path, names=["steps", "operators"])
    assert column(result["steps"], "duration_ns") == [1300_000, 700_000]
    assert column(result["steps"], "compute_ns") == [200_000, 30_000]
    totals = {row["name"]: row["total_ns"] for row in result["operators"]}
    assert totals == {"aten::mm": 130_000, "aten::add": 100_000}


def test_the_device_waits_until_the_runtime_has_the_work(tmp_path):
    rank_folder(tmp_path, trace_view__json=one_step())
    causes = {row["cause"]: row["mean_ns"] for row in tables(tmp_path, names=["idle"])["idle"]}
    assert causes["gap"] == 59_000  # from the end of the call, at 41, to the kernel, at 100


def test_a_cut_timeline_alone_gives_what_it_holds(tmp_path):
    rank_folder(tmp_path, trace_view__json=json.dumps(one_step())[:-20])
    result = tables(tmp_path, names=["steps"])
    assert [(row["host_ns"], row["status"]) for row in result["steps"]] == [
        (1000_000, "incomplete")
    ]
    assert "file_truncated" in warnings(result)


def test_a_timeline_is_known_by_its_content(tmp_path):
    (tmp_path / "renamed").write_bytes(gzip.compress(json.dumps(one_step()).encode()))
    assert column(steps_of(tmp_path), "compute_ns") == [100_000]


# ---- Groups ----


def test_declared_groups_give_axes(tmp_path):
    assert hccl_hash(TP_ID) == TP_HASH
    events = one_step(
        collective("hcom_allGather__035_0_1", 200, 10),
        collective("hcom_allReduce__111_0_1", 300, 20),
        collective("hcom_receive__222_0_1", 400, 30),
        collective("hcom_alltoallv__333_0_1", 500, 40),
    )
    groups = metadata(
        tp=(TP_ID, [0, 1]),
        dp_cp=(id_ending("111"), [0, 2]),
        pp_new_stream=(id_ending("222"), [0, 4]),
        exp=(id_ending("333"), [0, 2]),
        cp=(id_ending("035"), [0]),
    )
    rank_folder(tmp_path, trace_view__json=events, profiler_metadata__json=groups)
    result = tables(tmp_path, names=["steps", "groups"])
    parts = [result["steps"][0][f"{axis}_wait_ns"] for axis in ("tp", "dp", "pp", "ep")]
    assert parts == [10_000, 20_000, 30_000, 40_000]
    (group,) = (row for row in result["groups"] if row["name"] == "tp_035")
    assert (group["axis"], group["basis"], group["size"]) == ("tp", "declared", 2)
    assert any("rank 0 of 8" in row["message"] for row in result["diagnostics"])


@pytest.mark.parametrize("evidence", ["communication", "row_name", None])
def test_groups_whose_digits_collide(tmp_path, evidence):
    events = one_step(collective("hcom_allReduce__035_0_1", 300, 200))
    files = {"profiler_metadata__json": metadata(dp=(id_ending("035"), [0, 2]), tp=(TP_ID, [0, 1]))}
    if evidence == "communication":
        operations = {f"hcom_allReduce__035_0_1@{TP_HASH}": {"Communication Time Info": {}}}
        files["communication__json"] = {"step7": {"p2p": {}, "collective": operations}}
    if evidence == "row_name":
        args = {"name": f"Group {TP_ID} Communication"}
        events.insert(0, {"ph": "M", "name": "thread_name", "pid": 900, "tid": 0, "args": args})
    rank_folder(tmp_path, trace_view__json=events, **files)
    result = tables(tmp_path, names=["steps"])
    assert ("group_ambiguous" in warnings(result)) == (evidence is None)
    if evidence:
        assert result["steps"][0]["tp_wait_ns"] == 200_000


def test_collectives_are_sized_and_matched_across_ranks(tmp_path):
    for rank, (peer, verb) in enumerate([(2, "send"), (None, None), (0, "receive")]):
        row_name = {"ph": "M", "name": "thread_name", "pid": 900, "tid": 0}
        events = one_step(
            row_name | {"args": {"name": "Group 0 Communication"}},
            collective("hcom_allGather__035_0_1", 300 + 10 * rank, 50 - 10 * rank),
            collective("hcom_allReduce__035_1_1", 400, 50, data_type="FP32"),
            collective("hcom_alltoallv__035_2_1", 500, 50),
        )
        if verb:
            route = span("Memcpy", 900, 1, 610, 5, args={"src rank": rank, "dst rank": peer})
            events += [collective(f"hcom_{verb}__035_3_1", 600, 50, data_type="BFP16"), route]
        groups = {"parallel_group_info": metadata(tp=(TP_ID, [0, 1, 2]))["parallel_group_info"]}
        groups["parallel_group_info"][TP_ID]["group_rank"] = rank
        rank_folder(tmp_path, rank, trace_view__json=events, profiler_metadata__json=groups)
    rows = tables(tmp_path, names=["collectives"])["collectives"]
    assert {row["op"]: (row["bytes"], row["matched"]) for row in rows} == {
        "all_gather": (6000, 3),
        "all_reduce": (4000, 3),
        "all_to_all": (None, 3),
        "send": (2000, 1),
        "recv": (2000, 1),
    }


def test_an_undeclared_group_is_named_by_its_digits(tmp_path):
    rank_folder(tmp_path, trace_view__json=one_step(collective("hcom_allReduce__035_0", 300, 9)))
    assert column(tables(tmp_path, names=["groups"])["groups"], "name") == ["035"]


def test_broken_metadata_is_reported_without_its_text(tmp_path):
    broken = '{"ENV_VARIABLES": {"TOKEN": hunter2}}'
    rank_folder(tmp_path, trace_view__json=one_step(), profiler_metadata__json=broken)
    result = tables(tmp_path)
    assert "companion_unusable" in warnings(result)
    assert "hunter2" not in json.dumps(result)


# ---- The database ----


def test_database(tmp_path):
    write_database(tmp_path / "renamed.sqlite")
    result = tables(tmp_path, names=["steps", "operators"])
    (step,) = result["steps"]
    assert (step["local_step"], step["duration_ns"]) == (7, 1000_000)
    assert (step["compute_ns"], step["tp_wait_ns"]) == (100_000, 200_000)
    assert column(result["operators"], "name") == ["aten::mm"]


# ---- One file for each rank ----


def test_the_best_file_speaks_for_the_rank(tmp_path):
    files = {"kernel_details__csv": KERNELS, "step_trace_time__csv": STEPS}
    output = rank_folder(tmp_path, trace_view__json=one_step(), **files)
    write_database(output / "ascend_pytorch_profiler_0.db")
    raw = output.parent / "PROF_000001" / "mindstudio_profiler_output"
    raw.mkdir(parents=True)
    shutil.copy(output / "trace_view.json", raw / "msprof_1.json")
    order = ["ascend_pytorch_profiler_0.db", "trace_view.json", *files]
    for name in (key.replace("__", ".") for key in order):
        assert source_of(tmp_path) == name
        assert not warnings(tables(tmp_path)) & {"duplicate_file", "file_unusable"}
        (output / name).unlink()


def test_a_named_file_is_read_whatever_lies_beside_it(tmp_path):
    output = rank_folder(tmp_path, 3, trace_view__json=one_step(), step_trace_time__csv=STEPS)
    rows = steps_of(output / "step_trace_time.csv")
    assert [(row["rank"], row["local_step"]) for row in rows] == [(3, 7), (3, 8)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("trace_view__json", ""),
        ("trace_view__json", "[]"),
        ("trace_view__json", '[{"ph": "X", "na'),
        pytest.param("trace_view__json", json.dumps(one_step())[:-20], id="cut"),
        ("ascend_pytorch_profiler_0__db", "SQLite format 3\0"),
        ("ascend_pytorch_profiler_0__db", "\0" * 200),
        ("kernel_details__csv", kernel_table((7, "MatMul", "AI_CORE", 100, 100))),
    ],
)
def test_an_unusable_file_gives_way_to_a_lesser_one(tmp_path, name, content):
    rank_folder(tmp_path, step_trace_time__csv=STEPS, **{name: content})
    assert source_of(tmp_path) == "step_trace_time.csv"
    assert "lesser_file_read" in warnings(tables(tmp_path))


def test_metadata_alone_is_refused(tmp_path):
    rank_folder(tmp_path, profiler_metadata__json=metadata(tp=(TP_ID, [0, 1])))
    message = stepscope(tmp_path, status=1).stderr
    assert "rank 0 of 8" in message
    assert "trace_view.json" in message


# ---- Tables ----


def test_kernel_table(tmp_path):
    rank_folder(tmp_path, kernel_details__csv=KERNELS)
    found = [(row["local_step"], row["compute_ns"], waited(row)) for row in steps_of(tmp_path)]
    assert found == [(7, 100_000, 200_000), (8, 120_000, 0)]


def test_missing_kernel_rows_do_not_read_as_idle(tmp_path):
    table = tmp_path / "kernel_details.csv"
    table.write_text(KERNELS + "8,MatMul,")
    assert column(steps_of(table), "status") == ["ok", "incomplete"]
    table.write_text(KERNELS.replace(",250", ',"1,250.0"'))
    assert "line 3: Duration(us) is '1,250.0'" in stepscope(table, status=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        STEPS,
        "\ufeff" + STEPS.replace("\r\n", "\n"),
        STEPS.replace("\r\n", "\r").rstrip(),
        STEPS.replace(",", ";"),
        STEPS.replace(",", "\t"),
        STEPS.replace(",", " , "),
        "A title\r\n\r\n" + STEPS.replace("\r\n", ",,\r\n,,,\r\n"),
        "\n".join('"' + line.replace(",", '","') + '"' for line in STEPS.splitlines()),
        STEPS.replace("\r\n", ',"a ""b"",\nc"\r\n'),
    ],
)
def test_step_table_however_it_was_saved(tmp_path, text):
    rank_folder(tmp_path, step_trace_time__csv=text)
    first, second = steps_of(tmp_path)
    parts = ["duration_ns", "compute_ns", "pp_wait_ns", "other_comm_ns", "idle_ns"]
    assert [first[part] for part in parts] == [330_000, 100_000, 80_000, 120_000, 30_000]
    assert (first["hidden_comm_ns"], second["duration_ns"]) == (50_000, 120_000)


def test_a_bad_row_is_named(tmp_path):
    output = rank_folder(tmp_path, step_trace_time__csv=STEPS + "9,oops,0,0,0,0,0\r\n")
    result = tables(tmp_path, names=["steps"])
    assert len(result["steps"]) == 2
    (dropped,) = (row for row in result["diagnostics"] if row["id"] == "row_dropped")
    assert f"byte {len(STEPS)}: line 4: Computing is 'oops'" in dropped["message"]

    (output / "kernel_details.csv").write_text(f"{KERNEL_HEADER}\n7,a,,N/A,1.7364E+15,5\n")
    assert "spreadsheet" in stepscope(output / "kernel_details.csv", status=1).stderr


def test_cluster_table_gives_the_ranks_that_have_nothing_else(tmp_path):
    rank_folder(tmp_path, 1, step_trace_time__csv=f"{STEP_HEADER}\n7,555,0,0,0,0,0\n")
    rows = [f"rank,{rank},7,{100 + rank},0,0,0,0,0" for rank in range(4)]
    rows += ['stage,"(2, 3)",7,0,0,0,0,0,0', 'stage,"(0, 1)",7,0,0,0,0,0,0']
    table = tmp_path / "cluster_analysis_output" / "cluster_step_trace_time.csv"
    table.parent.mkdir()
    table.write_text("\n".join([f"Type,Index,{STEP_HEADER}", *rows]))
    result = tables(tmp_path, names=["steps", "groups"])
    assert column(result["steps"], "compute_ns") == [100_000, 555_000, 102_000, 103_000]
    assert [(row["axis"], row["size"]) for row in result["groups"]] == [("pp", 2)] * 2
    assert column(steps_of(table), "compute_ns") == [100_000, 101_000, 102_000, 103_000]


# ---- Public profiles ----


def vendor_breakdown(output):
    """Computing, not overlapped, communication and free, in ns."""
    if (output / "analysis.db").exists():
        query = "SELECT computing, communication_not_overlapped, communication, free"
        uri = f"file:{output / 'analysis.db'}?immutable=1"
        with closing(sqlite3.connect(uri, uri=True)) as database:
            figures = database.execute(query + " FROM StepTraceTime").fetchone()
    else:
        (row,) = csv.DictReader((output / "step_trace_time.csv").read_text().splitlines())
        keys = ["Computing", "Communication(Not Overlapped)", "Communication", "Free"]
        figures = [row[key] for key in keys]
    return [float(figure) * 1000 for figure in figures]


def breakdown(row):
    free = row["idle_ns"] + row["exposed_copy_ns"]
    return [row["compute_ns"], row["exposed_comm_ns"], row["comm_ns"], free]


@pytest.mark.parametrize("name", ["ddp-level1", "ddp-level0", "ddp-level1-db"])
def test_breakdown_equals_the_vendors(name):
    folder = shared(f"data/profiles/ascend/{name}")
    result = tables(folder, names=["device_time", "steps"])
    assert column(result["device_time"], "rank") == [0, 1]
    for row in result["device_time"]:
        expected = vendor_breakdown(folder / f"rank{row['rank']}_ascend_pt/ASCEND_PROFILER_OUTPUT")
        assert breakdown(row) == pytest.approx(expected, rel=1e-5)
    assert [(row["local_step"], row["status"]) for row in result["steps"]] == [(50, "ok")] * 2


@pytest.mark.parametrize("name", ["ddp-level1", "ddp-level0"])
def test_kernel_table_equals_the_vendors_breakdown(name):
    output = shared(f"data/profiles/ascend/{name}/rank1_ascend_pt/ASCEND_PROFILER_OUTPUT")
    (row,) = tables(output / "kernel_details.csv", names=["device_time"])["device_time"]
    assert breakdown(row) == pytest.approx(vendor_breakdown(output), rel=1e-5)


def test_analysis_database_alone():
    output = shared("data/profiles/ascend/ddp-level1-db/rank1_ascend_pt/ASCEND_PROFILER_OUTPUT")
    (row,) = steps_of(output / "analysis.db")
    found = [row["compute_ns"], waited(row), waited(row) + row["hidden_comm_ns"], row["idle_ns"]]
    assert (row["rank"], found) == (1, pytest.approx(vendor_breakdown(output), abs=2))


def test_old_timeline_equals_its_overlap_analysis():
    folder = shared("data/profiles/ascend/single-npu-old")
    events = json.loads((folder / "trace_view.json").read_text())
    expected = 1000 * sum(event["dur"] for event in events if event["name"] == "Computing")
    assert column(steps_of(folder), "compute_ns") == [pytest.approx(expected, rel=1e-4)]


def test_sixteen_ranks_from_tables():
    folder = shared("data/profiles/ascend/gpt3-16rank-tables")
    text = (folder / "cluster_analysis_output/cluster_step_trace_time.csv").read_text()
    expected = [row for row in csv.DictReader(text.splitlines()) if row["Type"] == "rank"]
    found = steps_of(folder)
    assert column(found, "rank") == list(range(16))
    for row, vendor in zip(found, expected, strict=True):
        assert row["pp_wait_ns"] == pytest.approx(1000 * float(vendor["Bubble"]), abs=1)
        stage_ns = row["duration_ns"] - row["pp_wait_ns"]
        assert stage_ns == pytest.approx(1000 * float(vendor["Stage"]), rel=1e-5)


def test_public_metadata(tmp_path):
    folder = shared("data/profiles/ascend/tp2-pp2-dp2-metadata")
    assert "no times" in stepscope(folder, status=1).stderr

    # The vendor's cluster analysis has joined ids and hashes already.
    joined = json.loads((folder / "communication_group.json").read_text())
    own = [row for row in joined["comm_group_parallel_info"] if 0 in row["rank_set"]]
    digits = {row["pg_name"]: row["group_name"][-3:] for row in own}
    events = one_step(
        collective(f"hcom_allReduce__{digits['tp']}_0_1", 300, 10),
        collective(f"hcom_allReduce__{digits['dp_cp']}_0_1", 400, 20),
        collective(f"hcom_send__{digits['pp']}_0_1", 500, 30),
    )
    text = (folder / "profiler_metadata.json").read_text()
    rank_folder(tmp_path, trace_view__json=events, profiler_metadata__json=text)
    (step,) = steps_of(tmp_path)
    assert [step[f"{axis}_wait_ns"] for axis in ("tp", "dp", "pp")] == [10_000, 20_000, 30_000]
