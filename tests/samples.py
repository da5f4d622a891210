"""A small clean file of each kind that Stepscope reads, with what lies beside it."""

import functools
import gzip
import json
import pickle
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import flight_dumps
import sagemaker_output
import snapshots
import test_ascend as ascend
import test_optimeline as optimeline
import test_rocprof as rocprof
from harness import ROOT, column, stepscope, tables
from pytorch_traces import CLEAN

DATA = ROOT / "tests/data"
PLANNER = ROOT / "examples/planner"


@dataclass(frozen=True)
class Sample:
    """In `command`, FILE and FOLDER stand for the file and for the folder that holds everything."""

    command: str
    name: str
    content: bytes
    beside: dict = field(default_factory=dict)

    @property
    def text(self):
        return self.content.decode()

    def save(self, folder, content=None, name=None):
        """With other content or under another name, if given. Returns the command's arguments."""
        name = name or self.name
        for each, data in (
            self.beside | {name: self.content if content is None else content}
        ).items():
            (folder / each).parent.mkdir(parents=True, exist_ok=True)
            (folder / each).write_bytes(data if isinstance(data, bytes) else data.encode())
        return [
            str(folder / name) if word == "FILE" else word.replace("FOLDER", str(folder))
            for word in self.command.split(" ")
        ]

    def read(self, folder, content=None, name=None):
        return everything(self.save(folder, content, name), folder)


@functools.cache
def all_tables():
    """The options that print every table of a run as JSON."""
    names = dict.fromkeys(column(tables("--describe")["columns"], "table"))
    about_the_product = {"columns", "commands", "options"}
    return [
        "--format=json",
        *(f"--table={name}" for name in names if name not in about_the_product),
    ]


def everything(arguments, folder):
    """Every table that has rows, with FOLDER for the folder's name."""
    output = stepscope(*arguments, *all_tables()).stdout
    place = json.dumps(str(folder), ensure_ascii=False)[1:-1]
    result = json.loads(output.replace(place, "FOLDER"))["tables"]
    return {name: rows for name, rows in result.items() if rows or name == "diagnostics"}


@functools.cache
def clean_result(kind):
    with tempfile.TemporaryDirectory() as folder:
        return SAMPLES[kind].read(Path(folder))


def pretty(document):
    return json.dumps(document, indent=1, ensure_ascii=False).encode()


def one_of(command, name, files):
    content = files[name]
    beside = {each: data for each, data in files.items() if each != name}
    return Sample(
        command, name, content if isinstance(content, bytes) else content.encode(), beside
    )


def _planner():
    rules = [
        {"on": "device", "match": "gemm*", "role": "copy"},
        {"on": "host", "match": "données*", "role": "input"},
    ]
    files = {
        "runs.csv": (PLANNER / "runs.csv").read_bytes(),
        **{f"models/{path.name}": path.read_bytes() for path in PLANNER.glob("models/dense*")},
        "calibration.json": (DATA / "calibration-1.json").read_bytes(),
        "device.json": pretty({"version": 1, "like": "H100", "name": "Ré", "memory_gib": 79.5}),
        "measured.csv": "DP,MP,time\n1,8,987.5\n2,4,1234.25\n4,2,1100.75\n",
        "estimates.csv": "DP,MP,TOTAL\n2,4,1300.5\n1,8,900.25\n4,2,1400.75\n",
        "rules.json": pretty({"version": 1, "rules": rules}),
        "trace.json": CLEAN.read_bytes(),
    }
    predict = "predict FOLDER/runs.csv --models FOLDER/models"
    plan = "plan --model FILE --gpus 4 --device H100 --global-batch 4 --seq-len 512 --mbs 1 --pp 1"
    validate = "validate FOLDER/measured.csv --estimates FILE"
    return {
        "rules": one_of("kernels FOLDER/trace.json --rules FILE", "rules.json", files),
        "config": one_of(plan, "models/dense-3b.json", files),
        "device": one_of(f"{predict} --device FILE", "device.json", files),
        "calibration": one_of(f"{predict} --calibration FILE", "calibration.json", files),
        "runs": one_of("predict FILE --models FOLDER/models", "runs.csv", files),
        "estimates": one_of(validate, "estimates.csv", files),
    }


def _minddata():
    folder = DATA / "input/minddata-composed/map-cpu-bound"
    files = {path.name: path.read_bytes() for path in folder.glob("*_0.*")}
    return {
        "minddata ops": one_of("input FOLDER", "pipeline_profiling_0.json", files),
        "minddata cpu": one_of("input FOLDER", "minddata_cpu_utilization_0.json", files),
        "minddata batches": one_of("input FOLDER", "device_queue_profiling_0.txt", files),
    }


def _ascend():
    def sample(name, content, **more):
        info = {"x/profiler_info_0.json": pretty({"config": {"common_config": {}}, "rank_id": 0})}
        return one_of("FOLDER", name, info | more | {name: content})

    output = "x/ASCEND_PROFILER_OUTPUT/"
    steps = f"{ascend.STEP_HEADER}\n7,1100.5,200.25,50.5,250.75,30.5,80.5\n8,120.5,0,0,0,0,0\n"
    kernels = ascend.kernel_table(
        (7, "MatMul", "AI_CORE", 100, 100.5),
        (7, "hcom_allReduce__035_0_1", "HCCL", 150, 250.25),
        (8, "MatMul", "AI_CORE", 1100, 1120.75),
    )
    timeline = pretty(ascend.one_step(ascend.collective("hcom_allReduce__035_0_1", 300, 200)))
    groups = pretty(ascend.metadata(tp=(ascend.TP_ID, [0, 1])))
    return {
        "ascend steps": sample(output + "step_trace_time.csv", steps),
        "ascend kernels": sample(output + "kernel_details.csv", kernels.replace("\r", "")),
        "ascend timeline": sample(output + "trace_view.json", timeline),
        "ascend groups": sample(
            "x/profiler_metadata.json", groups, **{output + "trace_view.json": timeline}
        ),
    }


def _others():
    hung = flight_dumps.stuck(1, world=4)
    operations = {"timeline-A.json": pretty(optimeline.job()), "meta-A.yaml": optimeline.META}
    samples = sagemaker_output.rounds(count=6, cores=1, gpus=1, gpu=12.5)
    worker = sagemaker_output.Timeline().steps([100, 250, 120])
    debugger = {
        "system/incremental/1700000040.algo-1.json": "".join(f"{json.dumps(s)}\n" for s in samples),
        "framework/pevents/1700000040000000_40-algo-1_pythontimeline.json": pretty(worker.events),
    }
    system_name, timeline_name = debugger
    xplane = gzip.decompress((DATA / "input/tf-data/no-prefetch.xplane.pb.gz").read_bytes())
    log = (DATA / "xla-metrics/composed-slow/report.txt").read_bytes()
    amd = pretty({"rocprofiler-sdk-tool": [rocprof.training()]})
    return {
        "trace": Sample("FOLDER", "rank0.json", CLEAN.read_bytes()),
        "rocprof": Sample("FOLDER --step-marker iteration*", "9_results.json", amd),
        "operations": one_of("FOLDER", "timeline-A.json", operations),
        "layout": one_of("FOLDER", "meta-A.yaml", operations),
        "system samples": one_of("system FOLDER", system_name, debugger),
        "debugger timeline": one_of("system FOLDER", timeline_name, debugger),
        "log": Sample("metrics FOLDER", "worker.txt", log),
        "xplane": Sample("FOLDER", "host.xplane.pb", xplane),
        "dump": Sample("FOLDER", "rank_0.json", json.dumps(hung[0].contents(newest=4)).encode()),
        "watchdog": Sample("FOLDER", "job.log", flight_dumps.log_of(hung).encode()),
        "snapshot": Sample(
            "FOLDER", "snapshot.pickle", pickle.dumps(snapshots.training().contents())
        ),
    }


SAMPLES = _planner() | _minddata() | _ascend() | _others()
