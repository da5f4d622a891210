"""Seeds of the files that the planner reads."""

import json

from harness import ROOT, stepscope
from tables_of_runs import NINE, SMALL_MODEL, arguments, numbered
from test_model_configs import FAMILIES

from .files import DATA, sheets

HEADER = (
    "model,device,gpus,global_batch,seq_len,DP,TP,PP,MBS,zero,recompute,status,time,peak_mem_gib"
)
RUNS = f"""{HEADER}
model,H100,8,16,512,8,1,1,1,1,none,ok,37.5,5.2
model,H100,8,16,512,4,2,1,2,3,full,ok,45,3.9
model,H100,8,16,512,4,1,2,1,1,selective,ok,44,4
model,H100,8,16,512,8,1,1,2,0,none,oom,,
"""
DEVICE = {"version": 1, "name": "mine", "peak_tflops": 400, "memory_gib": 64, "gpus_per_node": 4}
DEVICE |= {"memory_gb_per_s": 2000, "link_gb_per_s": 200, "network_gb_per_s": 25}


def runs(scratch):
    parts = "time (ms),comp,dp_wait,mp_wait,pp_wait,memory"
    measured = numbered(parts, [f"{20 + n},{10 + n * n / 4},3,{n},1,900" for n in range(4)])
    guesses = numbered(f"{NINE},total", [f"4,{n + 6},0,2,1,0,0,1,1,{15 + n}" for n in range(4)])
    before = stepscope(*arguments(scratch, measured, guesses), "--format", "json").stdout
    for name, text in sheets(measured):
        yield f"parts-{name}", {"runs.csv": text, "estimates.csv": guesses, "before.json": before}
    for name, text in sheets(RUNS):
        yield f"runs-{name}", {"runs.csv": text, "estimates.csv": RUNS, "model.json": SMALL_MODEL}
    example = (ROOT / "examples/planner/runs.csv").read_text()
    example = example.replace("dense-3b", "model").replace("dense-8b", "model")
    yield "example", {"runs.csv": example, "model.json": SMALL_MODEL}


def settings(_):
    others = {"calibration.json": (DATA / "calibration-1.json").read_text()}
    others |= {"device.json": json.dumps(DEVICE, indent=0), "runs.csv": RUNS}
    for name, (config, *_) in FAMILIES.items():
        yield name, {"model.json": json.dumps(config, indent=0)} | others
