"""Builds small SageMaker Debugger folders. Times count from an arbitrary origin."""

import json
import re

from harness import stepscope, tables

ORIGIN_S = 1_700_000_040
ORIGIN_US = ORIGIN_S * 10**6
GAUGES = {
    "cpu": ("cpu", "CPUUtilization"),
    "io_wait": ("cpu", "I/OWaitPercentage"),
    "gpu": ("gpu", "GPUUtilization"),
    "gpu_memory": ("gpu", "GPUMemoryUtilization"),
}
HEALTHY = {"cpu": 50, "io_wait": 1, "gpu": 95, "gpu_memory": 80}
SMALL_RUN = ["--set", "patience=20", "--set", "window=10"]


def sample(measure, index, value, time_s, node="algo-1"):
    kind, dimension = GAUGES[measure]
    labels = {"Type": kind, "Name": f"{kind}{index}", "Dimension": dimension}
    return labels | {"Value": value, "NodeId": node, "Timestamp": round(ORIGIN_S + time_s, 6)}


def rounds(count=40, node="algo-1", cores=2, gpus=2, period_s=0.5, **values):
    """A healthy node's samples, but for the `values`: numbers, or functions of round and device."""
    samples = []
    for turn in range(count):
        for measure, value in (HEALTHY | values).items():
            is_core = GAUGES[measure][0] == "cpu"
            for index in range(0 if value is None else cores if is_core else gpus):
                own = value(turn, index) if callable(value) else value
                samples.append(sample(measure, index, own, turn * period_s + is_core / 1e4, node))
    return samples


def write_samples(folder, samples, name=None):
    path = folder / "system/incremental" / (name or f"{ORIGIN_S}.{samples[0]['NodeId']}.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(each) + "\n" for each in samples))
    return path


class Timeline:
    """One file of a worker. Times are microseconds."""

    def __init__(self, worker="40-algo-1", base_us=0, kind="pythontimeline"):
        self.worker, self.base_us, self.kind, self.pids = worker, base_us, kind, {}
        base = {"start_time_since_epoch_in_micros": ORIGIN_US + base_us}
        self.events = [{"name": "process_name", "ph": "M", "pid": 0, "args": base}]

    def add(self, phase, process, time, **fields):
        if process not in self.pids:
            pid = self.pids[process] = len(self.pids) + 1
            self.events += [
                {"name": "process_name", "ph": "M", "pid": pid, "args": {"name": process}}
            ]
        self.events += [
            {"ph": phase, "pid": self.pids[process], "ts": time - self.base_us} | fields
        ]
        return self

    def span(self, process, name, start, end, /, **args):
        return self.add("X", process, start, name=name, dur=end - start, args=args)

    def step(self, number, start, end, mode="TRAIN"):
        name = f"Step:ModeKeys.{mode}"
        return self.span(name, name, start, end, step_num=str(number))

    def steps(self, lengths, start=0, mode="TRAIN", first_number=0):
        for number, length in enumerate(lengths, first_number):
            self.step(number, start, start + length, mode)
            start += length
        return self

    def write(self, folder, sequence=0):
        name = f"{ORIGIN_US + sequence}_{self.worker}_{self.kind}.json"
        path = folder / "framework/pevents/2023111422" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("[\n" + ",\n".join(map(json.dumps, self.events)) + "\n]")
        return path


def system(*arguments):
    return tables("system", *arguments)


def fired(*arguments):
    """The subjects of each finding."""
    found, given = {}, " ".join(map(str, arguments))
    unset = [each for each in SMALL_RUN[1::2] if not re.search(rf"\b{each.split('=')[0]}=", given)]
    for row in system(*(f"--set={each}" for each in unset), *arguments)["findings"]:
        found.setdefault(row["id"], []).append(row["subject"])
    return found


def screen(*arguments):
    """The text, with its lines joined."""
    return " ".join(stepscope(*arguments).stdout.split())
