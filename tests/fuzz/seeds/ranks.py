"""Seeds of the formats that hold ranks' timelines, but for XPlane."""

import bz2
import gzip
import json
import lzma
import re
from dataclasses import replace

import jobgen
import test_ascend as ascend
import test_nsight as nsight
import test_optimeline as optimeline
import test_rocpd as rocpd
import test_rocprof
from archives import ARCHIVES, archived
from harness import ROOT
from pytorch_traces import ALL_REDUCE, CLEAN, LOADER, ODD_TRACES, Trace
from test_jax_trace import json_trace

from .files import DATA, as_bytes, read, script, sheets, take


def contents(files):
    return {name: json.loads(text) for name, text in files.items() if name != "truth.json"}


def simulated(scratch, **sizes):
    job = jobgen.Job(jobgen.Layout(**sizes), layers=1)
    jobgen.generate(replace(job, recording=jobgen.Recording(steps=1)), scratch, compress=False)
    return contents(take(scratch))


def waiting_job(compute_us, load_us=10):
    """Ranks that load, compute for so long in each step, and wait for one another."""
    files, size = {}, len(compute_us)
    for rank, lengths in enumerate(compute_us):
        trace = Trace(rank, size, f"host{rank // 2}")
        for step, length in enumerate(lengths):
            at = 10_000 * step
            trace.step(step, at, at + 10_000).operator(LOADER, at, at + load_us)
            trace.kernel("gemm", at + load_us, at + length, launch=at + load_us)
            trace.kernel(ALL_REDUCE, at + length, at + 9900, launch=None, stream=20)
            group = {"Process Group Name": "0", "Process Group Ranks": str([*range(size)])}
            trace.events[-1]["args"] |= group | {"In msg nelems": 10**6, "dtype": "Float"}
        files[f"rank{rank}.json"] = trace.header | {"traceEvents": trace.events}
    return files


def traces(scratch):
    for path in sorted(ODD_TRACES.glob("*.json")):
        yield path.stem, {"trace.json": path.read_bytes()}
    for folder in sorted(ODD_TRACES.glob("dir_*")):
        yield folder.name, read(folder)
    loader = json.loads(gzip.decompress((DATA / "input/dataloader/healthy.json.gz").read_bytes()))
    yield "loader", {"trace.json": loader | {"traceEvents": loader["traceEvents"][:30]}}
    for axis in ("dp", "tp", "pp"):
        yield f"simulated-{axis}", simulated(scratch, **{axis: 2})
    yield "slow-rank", waiting_job([[5000] * 4, [9000] * 4, [5000] * 4])
    yield "uneven", waiting_job([[3000, 9000] * 3, [9000, 3000] * 3])
    yield "input-bound", waiting_job([[9000] * 3] * 2, load_us=6000)
    text = "%x = f32[256]{0} all-reduce(f32[256]{0} %y), replica_groups={{0,1}}"
    ops = [("fusion", 1000, 300, {"hlo_op": "fusion"}), ("x", 1300, 100, {"long_name": text})]
    lines = {(f"/device:TPU:{chip}", "XLA Ops"): ops for chip in (0, 1)}
    lines["/device:TPU:0", "Steps"] = [("7", 1000, 900, {})]
    lines["/host:CPU", "python"] = [("train", 990, 900, {"step_num": "7", "_r": "1"})]
    yield "jax", {"node.trace.json": json.loads(json_trace(lines))}


def npus(scratch):
    groups = ascend.metadata(tp=(ascend.TP_ID, [0, 1]))
    operations = {f"hcom_allReduce__035_0_1@{ascend.TP_HASH}": {"Communication Time Info": {}}}
    row = {"name": f"Group {ascend.TP_ID} Communication"}
    for rank, verb in enumerate(["send", "receive"]):
        events = ascend.one_step(
            {"ph": "M", "name": "thread_name", "pid": 900, "tid": 0, "args": row},
            ascend.task("MEMCPY_ASYNC", "PCIE_DMA_SQE", 200, 50),
            ascend.collective("hcom_allReduce__035_0_1", 300, 200),
            ascend.collective(f"hcom_{verb}__035_1_1", 600, 50),
            ascend.span("Memcpy", 900, 1, 610, 5, args={"src rank": rank, "dst rank": 1 - rank}),
        )
        ascend.rank_folder(
            scratch,
            rank,
            trace_view__json=events,
            profiler_metadata__json=groups | {"distributed_args": {"rank": rank, "world_size": 2}},
            communication__json={"step7": {"p2p": {}, "collective": operations}},
        )
    yield "ascend-ranks", contents(take(scratch))
    yield "ascend-alone", {"trace_view.json": events}


def rocprof():
    other = test_rocprof.process(
        pid=10,
        kernel_dispatch=[test_rocprof.kernel(2, 5, 50, 1), test_rocprof.kernel(3, 60, 70, 0, 72)],
        memory_copy=[test_rocprof.copy(70, 90, test_rocprof.CPU, test_rocprof.GPU_A)],
        rccl_api=[test_rocprof.record(test_rocprof.RCCL, 0, 0, 4, 1)],
    )
    both = {"rocprofiler-sdk-tool": [test_rocprof.training(), other]}
    yield "rocprof", {"9_results.json": both}


def vendors(scratch):
    yield from npus(scratch)
    yield from rocprof()


def step_tables(_):
    for name, text in sheets(ascend.STEPS):
        yield f"steps-{name}", {"step_trace_time.csv": text}
    yield "kernels", {"kernel_details.csv": ascend.KERNELS}
    yield "both", {"kernel_details.csv": ascend.KERNELS, "step_trace_time.csv": ascend.STEPS}
    rows = [f"rank,{n},{step},{100 + n * n},9,1,10,5,2" for n in range(4) for step in (7, 8)]
    rows += ['stage,"(2, 3)",7,0,0,0,0,0,0', 'stage,"(0, 1)",7,0,0,0,0,0,0']
    text = "\n".join([f"Type,Index,{ascend.STEP_HEADER}", *rows])
    yield "cluster", {"cluster_step_trace_time.csv": text}


def databases(scratch):
    path = scratch / "made"
    export = nsight.training()
    export.work("CUPTI_ACTIVITY_KIND_MEMCPY", 1700, 1710, 20, 1)
    export.work("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", 1750, 1760, 20, pid=11, device=1)
    export.add("TARGET_INFO_GPU", 0, "NVIDIA H100")
    export.add("TARGET_INFO_CUDA_DEVICE", 0, 0, 10)
    export.add("TARGET_INFO_SYSTEM_ENV", "Hostname", "node")
    export.add("META_DATA_CAPTURE", "PROCESS_0:ENVIRONMENT_VARIABLE", "RANK=1")
    yield "nsight-pages", {"report.sqlite": export.write(path).read_bytes()}
    yield "nsight", {"report.sqlite.sql": script(path)}
    yield "nsight-unmarked", {"report.sqlite.sql": script(nsight.training("").write(path))}
    ascend.write_database(path)
    yield "ascend", {"ascend_pytorch_profiler_0.db.sql": script(path)}
    whole = rocpd.write(scratch, rocpd.everything_recorded())
    yield "rocpd", {"9_results.db.sql": script(whole)}
    yield "rocpd-merged", {"merged.db.sql": script(rocpd.write(scratch, *rocpd.two_processes()))}


def optimelines(_):
    def step_of(event):
        return event["args"].get("step", 5)

    first = [event for event in optimeline.job() if step_of(event) == 5]
    yield "job", {"timeline-A.json": first, "meta-A.yaml": optimeline.META}
    alone = [event for event in optimeline.job() if event["pid"] == 0 and step_of(event) < 40]
    yield "no-meta", {"timeline-A.json": alone}
    few = [event for event in first if event["name"] in ("thread_name", "forward-compute")]
    meta = "# sizes\n---\nmodel: {layers: [1, 2]}\nvpp_size: &one 1\n" + optimeline.META
    yield "few", {"meta-A.yaml": meta, "timeline-A.json": few}


def rules(_):
    example = re.search(r"```json\n(.*?)```", (ROOT / "docs/rules.md").read_text(), re.S)[1]
    trace = waiting_job([[5000]])["rank0.json"]
    yield "example", {"rules.json": example, "trace.json": trace}
    example = example.replace("my_exchange_kernel", "g?m").replace("fetch_batch", "*Loader*")
    yield "matching", {"rules.json": example, "trace.json": trace}


def wrappers(_):
    for path in sorted([*ODD_TRACES.glob("*.gz"), *ODD_TRACES.glob("ok*.zst")]):
        yield path.name, {path.name: path.read_bytes()}
    text = as_bytes(waiting_job([[5000]])["rank0.json"])
    members = [gzip.compress(text[:99], 0, mtime=0), bytes(3), gzip.compress(text[99:], mtime=0)]
    yield "members", {"trace.json.gz": b"".join(members)}
    skippable = b"\x50\x2a\x4d\x18\x02\0\0\0ab"
    yield "frames", {"t.json.zst": skippable + (ODD_TRACES / "ok_zstd.json.zst").read_bytes()}
    files = {"run/rank0.json": text, "run/old/rank1.json.gz": gzip.compress(text, mtime=0)}
    for kind in ARCHIVES:
        yield kind, {f"traces.{kind}": archived(kind, files)}
    yield "xz", {"trace.json.xz": lzma.compress(text, preset=0)}
    yield "bzip2", {"trace.json.bz2": bz2.compress(text, 1)}
    yield "utf-16", {"trace.json": CLEAN.read_text()[:900].encode("utf-16")}
    report = (DATA / "xla-metrics/composed-xrt-one-worker/tpu_worker.0.pb").read_bytes()
    yield "protobuf", {"worker.pb.gz": gzip.compress(report, 0, mtime=0)}
