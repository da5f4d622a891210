"""Each row of docs/limits.md, with the page's own number: up to it the input is read, and past it
the message names the file and that number."""

import gzip
import json
import os
import re
import resource
import sqlite3
import subprocess
import tarfile

import pytest

import sagemaker_output as sagemaker
from archives import archived
from harness import ROOT, changed, column, stepscope, tables, warnings
from pytorch_traces import CLEAN, Trace, write_ranks
from xspace import event, field, message, plane, programs, space, varint

MODELS = ROOT / "examples/planner/models"
CONFIG = json.loads((MODELS / "dense-8b.json").read_text())
PLAN = ["plan", "--device", "H100", "--gpus", "8", "--global-batch", "8", "--seq-len", "1024"]
PLAN += ["--model", MODELS / "dense-8b.json", "--top", "1"]
KERNEL = '{"ph": "X", "cat": "kernel", "name": "gemm", "ts": 5, "dur": 7}'
RUNS_HEADER, RUN = "model,device,gpus,global_batch,seq_len", "dense-8b,H100,8,8,1024"
STEPS_HEADER = "Step,Computing,Communication(Not Overlapped),Overlapped,Free"
UNITS = {"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
ROWS = re.findall(
    r"^\| ([^|]+?) \| ([\d,]+) ?(\w*) \|", (ROOT / "docs/limits.md").read_text(), re.MULTILINE
)


class Limit(int):
    """A row's number; `words` is how a message gives it."""

    def __new__(cls, digits, unit):
        limit = super().__new__(cls, int(digits.replace(",", "")) * UNITS[unit])
        limit.words = f"{digits.replace(',', '')} {unit}".strip()
        return limit


LIMITS = {what: Limit(digits, unit) for what, digits, unit in ROWS}
TESTED = set()


def holds(*rows):
    """Gives the test the limits of these rows."""
    TESTED.update(rows)
    names = ["most", "other"][: len(rows)]
    return pytest.mark.parametrize(names, [[LIMITS[row] for row in rows]], ids=[""])


def test_every_row_is_tested():
    assert set(LIMITS) == TESTED


def names(text, limit):
    return re.search(rf"\b{limit.words}\b", text) is not None


def assert_refused(arguments, path, limit, status=1):
    said = stepscope(*arguments, status=status).stderr
    assert str(path) in said and names(said, limit), said


def said(result):
    return "\n".join(f"{row['source']}: {row['message']}" for row in result["diagnostics"])


def assert_edge(most, write, command=()):
    """write(size) gives a path that is still read one past the limit, but with a warning."""
    assert not re.search(rf"limit.* {most.words}\b", said(tables(*command, write(most))))
    result = tables(*command, path := write(most + 1))
    assert re.search(rf"{re.escape(path.name)}.*limit.* {most.words}\b", said(result))
    return result


def written(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


# ---- Files that inflate to 3 GiB, under a cap of 2 GB on memory ----


def bomb(path, start, filler, end=""):
    member = gzip.compress(filler.encode() * ((1 << 22) // len(filler)))
    start = start if isinstance(start, bytes) else start.encode()
    return written(path, gzip.compress(start) + member * 768 + gzip.compress(end.encode()))


def capped(*arguments, status):
    """All that the optimised binary prints; the sanitizers cannot start under a cap."""
    if "STEPSCOPE_ZLIB" not in os.environ:
        pytest.skip("STEPSCOPE_ZLIB names no optimised build")
    done = subprocess.run(
        [ROOT / os.environ["STEPSCOPE_ZLIB"], *arguments, "--format", "json"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9)),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def assert_defused(arguments, path, limit, status=1):
    output = capped(*arguments, status=status)
    assert path.name.removesuffix(".gz") in output
    assert f"limit of {limit.words}" in output


@holds("A JSON event or other record, and so any name in it")
def test_a_name(tmp_path, most):
    path = bomb(tmp_path / "first.json.gz", '{"traceEvents": [{"ph": "X", "name": "', "a", '"}]}')
    assert_defused([path], path, most)
    path = bomb(tmp_path / "later.json.gz", f'{{"traceEvents": [{KERNEL}, {{"name": "', "a", '"}]}')
    assert_defused([path], path, most, status=0)


def test_threads_that_together_exhaust_the_cap_change_nothing(tmp_path):
    content = bomb(tmp_path / "0.json.gz", '{"traceEvents": [{"name": "', "a").read_bytes()
    for number in range(1, 8):
        written(tmp_path / f"{number}.json.gz", content)
    Trace().busy_steps([100]).write(tmp_path)
    result = json.loads(capped(tmp_path, "--threads=8", status=0))["tables"]
    assert column(result["diagnostics"], "id").count("file_unusable") == 8


@holds("Values in a JSON record")
def test_values(tmp_path, most):
    event = '{"ph": "X", "name": "a", "ts": 1, "dur": 1, "args": {"Input Dims": [' + "0," * most
    path = written(tmp_path / "a.json", f'{{"traceEvents": [{KERNEL}, {event}0]}}}}, {KERNEL}]}}')
    assert_defused([path], path, most, status=0)


@holds("A protobuf record")
def test_a_protobuf_record(tmp_path, most):
    name = varint(2 << 3 | 2) + varint(3 << 30)
    start = varint(1 << 3 | 2) + varint(len(name) + (3 << 30)) + name
    path = bomb(tmp_path / "a.xplane.pb.gz", start, "a")
    assert_defused([path], path, most)
    start = field(1, message(f1="/tensorflow/xrt/ops/execute", f3=1)) + start
    path = bomb(tmp_path / "worker.pb.gz", start, "a")
    assert_defused(["metrics", path], path, most, status=0)


@holds("A config, device, calibration, rule or `--against` file; Ascend's metadata")
def test_a_small_document(tmp_path, most):
    path = bomb(tmp_path / "profiler_metadata.json.gz", '{"parallel_group_info": "', "a")
    assert_defused(changed(PLAN, "--model", path), path, most)
    assert_defused([CLEAN, "--rules", path], path, most)
    table = written(tmp_path / "step_trace_time.csv", f"{STEPS_HEADER}\n1,5,5,5,5\n")
    assert_defused([table], path, most, status=0)


@holds("A MindData JSON file")
def test_a_minddata_file(tmp_path, most):
    path = bomb(tmp_path / "pipeline_profiling_0.json.gz", '{"op_info": "', "a" * 99 + "\n")
    assert_defused(["input", path], path, most)


@holds("A CSV of runs")
def test_a_table_of_runs(tmp_path, most):
    path = bomb(tmp_path / "runs.csv.gz", f"{RUNS_HEADER}\n", f"{RUN}\n")
    assert_defused(["predict", path, "--models", MODELS], path, most)


@holds("A CSV row")
@pytest.mark.parametrize("filler", ["1", ",", " "])
def test_a_csv_row(tmp_path, most, filler):
    path = bomb(tmp_path / "steps.csv.gz", f"{STEPS_HEADER}\n1,5,5,5,5\n2,", filler)
    assert_defused([path], path, most, status=0)


@holds("A layout file (YAML)")
def test_a_layout_file(tmp_path, most):
    sizes = "dp_size: 1\npp_size: 1\ntp_size: 1\n#"
    for size, is_used in ((most, True), (most + 1, False)):
        result = tables(operations(tmp_path, sizes.ljust(size)))
        assert (
            f"meta.yaml was not used: it is larger than the limit of {most.words}" in said(result)
        ) != is_used


# ---- Nesting ----


@holds("Brackets in a JSON profile")
def test_brackets_in_a_trace(tmp_path, most):
    def trace(depth):
        event = f'{{"ph": "X", "a": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'
        return written(tmp_path / "a.json", f'{{"traceEvents": [{event}, {KERNEL}]}}')

    assert_edge(most, trace)
    for start in ("", '{"traceEvents": '):
        path = written(tmp_path / "b.json", start + "[" * 10**7)
        assert_refused([path], path, most)


@holds("Brackets in a config or other file of the 64 MiB row")
def test_brackets_in_a_document(tmp_path, most):
    def config(depth):
        nest = "[" * (depth - 1) + "]" * (depth - 1)
        return written(tmp_path / "config.json", json.dumps(CONFIG)[:-1] + f', "a": {nest}}}')

    stepscope(*changed(PLAN, "--model", config(most)))
    for depth in (most + 1, 10**7):
        assert_refused(changed(PLAN, "--model", config(depth)), "config.json", most)


def operations(folder, layout, dp=0):
    names = {"ph": "M", "name": "thread_name", "args": {"name": "PP rank 0, TP rank 0, compute"}}
    work = {"ph": "X", "name": "forward-compute", "ts": 1, "dur": 5, "args": {"step": 1}}
    written(folder / "meta.yaml", layout)
    events = [each | {"pid": dp, "tid": 0} for each in (work, names)]
    return written(folder / "timeline.json", json.dumps(events))


@holds("Brackets in a layout file")
def test_brackets_and_aliases_in_a_layout_file(tmp_path, most):
    sizes = "dp_size: 1\npp_size: 1\ntp_size: 1\n"
    assert_edge(most, lambda depth: operations(tmp_path, f"{sizes}a: {'[' * depth}{']' * depth}"))
    doublings = "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(99))
    result = tables(operations(tmp_path, f"a0: &a0 [*a0]\n{doublings}{sizes}"))
    assert "layout" not in " ".join(column(result["diagnostics"], "id"))


@holds("Members of an archive", "Bytes in a member's name")
def test_archives(tmp_path, most, other):
    trace, folder = {"a.json": f'{{"traceEvents": [{KERNEL}]}}'.encode()}, tarfile.TarInfo("d")
    folder.type = tarfile.DIRTYPE
    first = archived("tar", trace)[: 2 * tarfile.BLOCKSIZE]
    for limit, build in [
        (most, lambda count: first + folder.tobuf() * (count - 1) + bytes(1024)),
        (other, lambda size: archived("tar", trace | {"n" * size: b""})),
    ]:
        said = []
        for size in limit, limit + 1:
            (tmp_path / "sent").write_bytes(gzip.compress(build(size), 1))
            said.append(stepscope(tmp_path / "sent").stdout)
        assert [names(text, limit) for text in said] == [False, True]


@holds("Folders inside a PATH")
def test_folders(tmp_path, most):
    deepest = tmp_path.joinpath(*["a"] * most)
    (deepest / "further").mkdir(parents=True)
    Trace().busy_steps([100]).write(deepest)
    result = tables(tmp_path)
    assert len(result["steps"]) == 1
    assert f"further: folders nest deeper than the limit of {most.words}" in said(result)


def tpu(folder, ops, *planes):
    device = plane("/device:TPU:0", {"XLA Ops": ops})
    return written(folder / "a.xplane.pb", space(*planes, device))


def test_protobuf_nesting_is_not_followed(tmp_path):
    """A tuple of tuples, 100,000 deep."""
    headers, size = [], 0
    for _ in range(10**5):
        headers.append(varint(4 << 3 | 2) + varint(size))
        size += len(headers[-1])
    collective = message(f1="sum", f2="all-reduce", f3=b"".join(reversed(headers)))
    path = tpu(tmp_path, [event("sum", 1, 5, program_id=7)], programs(7, [collective], [0]))
    assert tables(path, names=["device_time"])["device_time"][0]["comm_ns"] == 5000


# ---- Ranks, devices and groups ----


@holds("Ranks of a job or a group")
@pytest.mark.parametrize("key", ["rank", "world_size", "pg_size", "ranks"])
def test_ranks(tmp_path, most, key):
    def trace(count):
        trace = Trace().busy_steps([100, 100], first_number=2 * 10**9)
        value = {"rank": count - 1, "ranks": [0, 1, count - 1]}.get(key, count)
        info = (
            {key: value}
            if key in ("rank", "world_size")
            else {"pg_config": [{"pg_name": "1", key: value}]}
        )
        trace.header["distributedInfo"] = info
        return trace.write(tmp_path)

    assert_edge(most, trace)
    result = tables(trace(2 * 10**9))
    assert "limit_passed" in warnings(result)
    assert column(result["steps"], "local_step") == [2 * 10**9, 2 * 10**9 + 1]


@holds("Ranks of a job or a group")
def test_ranks_that_are_only_claimed(tmp_path, most):
    result = tables(write_ranks(tmp_path, [Trace(rank, most).busy_steps([9]) for rank in (0, 1)]))
    assert f"no profile for {most - 2} more ranks" in said(result)
    layout = f"dp_size: {most + 1}\npp_size: 1\ntp_size: 1"
    assert f"limit of {most.words} ranks" in said(tables(operations(tmp_path, layout)))


def xplane_of_gpus(path, count):
    work = {"Stream #1": [event("gemm", 1, 5)]}
    return written(path, space(*(plane(f"/device:GPU:{i}", work) for i in range(count))))


def xplane_of_host_devices(path, count):
    work = [event("dot", 1, 5, hlo_op="dot", device_ordinal=i) for i in range(count)]
    return written(path, space(plane("/host:CPU", {"python": work})))


def nsight_export(path, count):
    path.unlink(missing_ok=True)
    database = sqlite3.connect(path)
    database.execute(
        f"CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS WITH RECURSIVE n(deviceId) AS (SELECT 1 UNION "
        f"SELECT deviceId + 1 FROM n LIMIT {count}) SELECT deviceId, 1 start, 5 end FROM n"
    )
    database.close()
    return path


def rocpd_database(path, count):
    database = sqlite3.connect(path)
    database.execute(
        f"CREATE TABLE rocpd_kernel_dispatch AS WITH RECURSIVE n(pid) AS (SELECT 1 UNION "
        f"SELECT pid + 1 FROM n LIMIT {count}) SELECT pid, 1 start, 5 end FROM n"
    )
    database.close()
    return path


@holds("Devices in an XPlane, JAX or Nsight file; processes in a rocpd file")
@pytest.mark.parametrize(
    "write", [xplane_of_gpus, xplane_of_host_devices, nsight_export, rocpd_database]
)
def test_devices_in_a_file(tmp_path, most, write):
    path = tmp_path / "profile"
    assert_refused([write(path, most + 1)], path, most)
    if write is xplane_of_gpus:
        assert len(tables(write(path, most), names=["ranks"])["ranks"]) == most


@holds("GPUs of a rocprofv3 process")
def test_gpus_of_a_process(tmp_path, most):
    def profile(count):
        times = {"start_timestamp": 1, "end_timestamp": 5}
        kernels = [times | {"dispatch_info": {"agent_id": {"handle": i}}} for i in range(count)]
        process = {"buffer_records": {"kernel_dispatch": kernels}}
        return written(tmp_path / "a.json", json.dumps({"rocprofiler-sdk-tool": [process]}))

    assert len(assert_edge(most, profile)["ranks"]) == most


def all_reduce(index, groups):
    return event(f"%sum.{index} = f32[8] all-reduce(f32[8] %x), replica_groups={groups}", index, 1)


@holds("Devices of an XLA collective", "Devices that a file's replica groups spell out")
def test_replica_groups(tmp_path, most, other):
    assert_edge(most, lambda count: tpu(tmp_path, [all_reduce(1, f"[{count},1]<=[{count}]")]))
    # Each is spelled out twice: for the size of the job, and for the device's own group.
    ops = [all_reduce(i, f"[{i},1]<=[{most}]") for i in range(other // most // 2 + 1)]
    assert names(capped(tpu(tmp_path, ops), status=0), other)


@holds("Groups of an Ascend rank")
def test_ascend_groups(tmp_path, most):
    def rank(count):
        groups = {str(i): {"group_name": "dp"} for i in range(count)}
        written(tmp_path / "profiler_metadata.json", json.dumps({"parallel_group_info": groups}))
        return written(tmp_path / "step_trace_time.csv", f"{STEPS_HEADER}\n1,5,5,5,5\n")

    assert_edge(most, rank)


@holds("Pipeline stages in Ascend's cluster table")
def test_ascend_stages(tmp_path, most):
    def cluster(count):
        stages = "".join(f'1,5,5,5,5,stage,"({i},)"\n' for i in range(count))
        text = f"{STEPS_HEADER},Type,Index\n1,5,5,5,5,rank,0\n{stages}"
        return written(tmp_path / "cluster.csv", text)

    assert_edge(most, cluster)


@holds("Gloo channels of a rank", "Groups of a rank that has Gloo channels")
def test_gloo_channels(tmp_path, most, other):
    def result(channel_count, group_count):
        traces = [Trace(rank, 2).step(1, 0, 1000) for rank in (0, 1)]
        for trace in traces:
            groups = [{"pg_name": str(i), "ranks": [0, 1]} for i in range(group_count)]
            trace.header["distributedInfo"]["pg_config"] = groups
            for i in range(2 * channel_count):  # a channel has two threads
                trace.annotation("gloo:all_reduce", 5 * i, 5 * i + 3, thread=i + 10)
        return tables(write_ranks(tmp_path, traces))

    for sizes in ((most, 2), (1, other)):
        assert "limit_passed" not in warnings(result(*sizes))
    assert f"{most.words} channels" in said(result(most + 1, 2))
    assert f"{other.words} groups" in said(result(1, other + 1))


@holds("Streams and kernel names of a rank that name no group")
def test_unlabelled_streams(tmp_path, most):
    def result(count):
        traces = [Trace(rank, 2).step(1, 0, 1000) for rank in (0, 1)]
        for trace in traces:
            for i in range(count):
                trace.kernel("ncclKernel_AllReduce", 5 * i + 2, 5 * i + 4, 5 * i, stream=20 + i)
        return tables(write_ranks(tmp_path, traces))

    assert "limit_passed" not in warnings(result(most))
    assert f"{most.words} streams" in said(result(most + 1))


@holds("GPUs that each GPU's load is compared with")
def test_peers_in_load(tmp_path, most):
    """The one that differs is found even if it is not among them."""
    count = 2 * most
    samples = sagemaker.rounds(2, cores=0, gpus=count, gpu=lambda _, gpu: 95 - 90 * (gpu == 1))
    sagemaker.write_samples(tmp_path, samples)
    result = tables("system", tmp_path, "--set", "patience=1")
    assert f"each of {count} GPUs was compared with that of {most.words}" in said(result)
    (finding,) = [row for row in result["findings"] if row["id"] == "load_balancing"]
    assert finding["subject"].endswith("gpu1")


# ---- Input pipelines ----


def minddata(folder, children):
    ops = [{"op_id": i, "op_type": "MapOp", "children": own} for i, own in enumerate(children)]
    return written(folder / "pipeline_profiling_0.json", json.dumps({"op_info": ops}))


def tf_data(folder, paths):
    calls = [event(f"Iterator::Root{path}", i, 1) for i, path in enumerate(paths)]
    return written(folder / "a.xplane.pb", space(plane("/host:CPU", {"python": calls})))


@holds("Stages of an input pipeline")
def test_stages(tmp_path, most):
    def chain(length):
        return minddata(tmp_path, [[i + 1] for i in range(length - 1)] + [[]])

    assert max(column(tables("input", chain(most))["input_stages"], "depth")) == most - 1
    assert_refused(["input", chain(most + 1)], "pipeline_profiling_0.json", most)
    assert_edge(most, lambda count: tf_data(tmp_path, [f"::Map{i}" for i in range(count)]))


@holds("tf.data stages in a row")
def test_depth_of_tf_data(tmp_path, most):
    assert_edge(most, lambda depth: tf_data(tmp_path, ["::Map" * depth]))
    assert "input_stages_dropped" in warnings(tables(tf_data(tmp_path, ["::Map" * 10**6])))


@pytest.mark.parametrize("children", [[[0]], [[1], [2], [0]]], ids=["own child", "cycle"])
def test_a_pipeline_that_feeds_itself(tmp_path, children):
    result = tables("input", minddata(tmp_path, children))
    assert "input_link_dropped" in warnings(result)
    assert column(result["input_stages"], "depth") == list(range(len(children)))


# ---- Tables of runs, and the planner ----


@holds("Columns of a CSV of runs")
def test_columns(tmp_path, most):
    def runs(count):
        extra = "".join(f",x{i}" for i in range(count - 5))
        return written(tmp_path / "runs.csv", f"{RUNS_HEADER}{extra}\n{RUN}\n")

    stepscope("predict", runs(most), "--models", MODELS)
    assert_refused(["predict", runs(most + 1), "--models", MODELS], "runs.csv", most)


@holds("Rows of a CSV of runs", "Cells of a CSV of runs")
def test_rows_and_cells(tmp_path, most, other):
    for width, count in ((1, most + 1), (1000, other // 1000 + 1)):
        path = written(tmp_path / "runs.csv", "gpus" + ",x" * (width - 1) + "\n" + "8\n" * count)
        output = capped("predict", path, "--models", MODELS, status=1)
        assert f"runs.csv, line {count + 1}: " in output
        assert names(output, most) and names(output, other)


@holds("Layers of a model", "Any other size in a config")
def test_sizes_of_a_model(tmp_path, most, other):
    for key, limit in (("num_hidden_layers", most), ("vocab_size", other)):
        path = written(tmp_path / "config.json", json.dumps(CONFIG | {key: limit}))
        stepscope(*changed(PLAN, "--model", path))
        written(path, json.dumps(CONFIG | {key: limit + 1}))
        assert_refused(changed(PLAN, "--model", path), path, limit)


@holds("`--gpus`, and each parallel degree", "`--global-batch`, `--seq-len`, `--mbs`, `--mbn`")
def test_sizes_of_a_job(most, other):
    for flag in ("--gpus", "--tp"):
        assert_refused(changed(PLAN, flag, most + 1), flag, most, status=2)
    for flag in ("--global-batch", "--seq-len", "--mbs", "--mbn"):
        assert_refused(changed(PLAN, flag, other + 1), flag, other, status=2)


@holds("`--top`", "Steps of a search for layouts")
def test_size_of_a_search(tmp_path, most, other):
    assert_refused(changed(PLAN, "--top", most + 1), "--top", most, status=2)
    divisible = 720720
    sizes = {"num_attention_heads": divisible, "num_key_value_heads": divisible}
    path = written(
        tmp_path / "config.json", json.dumps(CONFIG | sizes | {"num_hidden_layers": 4096})
    )
    job = ["--gpus", divisible, "--global-batch", divisible, "--seq-len", 2 * divisible]
    assert_refused(changed(PLAN, "--model", path, *job), path, other)


@holds("Variants in a calibration")
def test_variants(tmp_path, most):
    def calibration(count):
        document = json.loads((ROOT / "tests/data/calibration-1.json").read_text())
        variants = {"variants": {str(i): {} for i in range(count)}}
        return written(tmp_path / "fit.json", json.dumps(document | variants))

    stepscope(*PLAN, "--calibration", calibration(most))
    assert_refused([*PLAN, "--calibration", calibration(most + 1)], "fit.json", most)


# ---- Rules, patterns and queries ----


@holds("Rules in a file")
def test_rules(tmp_path, most):
    def rules(count):
        rule = {"on": "device", "match": "x", "role": "copy"}
        return written(tmp_path / "rules", json.dumps({"version": 1, "rules": [rule] * count}))

    stepscope(CLEAN, "--rules", rules(most))
    assert_refused([CLEAN, "--rules", rules(most + 1)], tmp_path / "rules", most)


@holds("Bytes of `--step-marker`", "Repetitions in `--step-marker`, multiplied out")
def test_a_step_marker(most, other):
    for pattern in (
        "(" * (most // 2) + ")" * (most // 2),
        f"a{{{other}}}",
        r"Step#\d{1,9}_?\d+|x+",
    ):
        stepscope(CLEAN, "--step-marker", pattern)
    assert_refused([CLEAN, "--step-marker", "(" * (most + 1)], "--step-marker", most, status=2)
    for pattern in (f"a{{{other + 1}}}", "((a{255}){255}){255}", "a" + "+" * 40):
        assert_refused([CLEAN, "--step-marker", pattern], "--step-marker", other, status=2)


@holds("Depth of an SQL expression")
def test_a_query(most):
    def query(depth):
        return ["sql", "SELECT " + "+".join("1" * depth) + " AS n", CLEAN]

    assert tables(*query(most))["result"] == [{"n": most}]
    assert_refused(query(most + 1), "SQL", most, status=2)


@holds("Containers inside each other in a pickle")
def test_depth_of_a_pickle(tmp_path, most):
    for depth in (most, most + 1):
        path = written(
            tmp_path / "snapshot.pickle", b"\x80\x02" + b"(" * depth + b"l" * depth + b"."
        )
        assert names(stepscope(path, status=1).stderr, most) == (depth > most)


@holds("A text in a pickle", "Values of a pickle that are in no container yet")
def test_sizes_in_a_pickle(tmp_path, most, other):
    path = written(tmp_path / "snapshot.pickle", b"\x80\x02X" + (most + 1).to_bytes(4, "little"))
    assert_refused([path], path, most)
    assert_refused([written(path, gzip.compress(b"\x80\x02(" + b"N" * (other + 9)))], path, other)


@holds("Ranks of a job in Flight Recorder dumps or watchdog messages")
def test_ranks_of_logs(tmp_path, most):
    lines = [f"[rank{rank}]: gloo: Connection closed by peer\n" for rank in (most - 1, most)]
    [heard] = tables(written(tmp_path / "job.log", "".join(lines).encode()))["flight_records"]
    assert heard["logged"] == 1
