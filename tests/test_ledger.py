"""The ledger against a sweep that visits every microsecond of random traces."""

import random
from collections import Counter

import pytest

from harness import ROUNDS, column, tables, waited, warnings
from pytorch_traces import ALL_REDUCE, LOADER, Trace, microseconds

ORDER = ["compute", "comm", "copy", "input_wait", "compile"]
WORK = {
    "compute": ("gemm", "kernel"),
    "comm": (ALL_REDUCE, "kernel"),
    "copy": ("Memcpy HtoD", "gpu_memcpy"),
}
HOST_WAITS = {"input_wait": LOADER, "compile": "_compile.compile_inner (dynamo_timed)"}


def check_steps(trace, folder, windows, running, rng):
    rng.shuffle(trace.events)
    steps = tables(trace.write(folder))["steps"]
    assert column(steps, "status") == ["ok"] * len(windows)
    for step, window in zip(steps, windows, strict=True):
        expected = Counter(next((p for p in ORDER if t in running[p]), "idle") for t in window)
        expected["hidden_comm"] = len(running["comm"] & running["compute"] & set(window))
        trials = len(running.get("trial", set()) & set(window))  # launched by a compiler
        expected.update(compute=-trials, compile=trials)
        expected["duration"] = len(window)
        step["comm_ns"] = waited(step)
        for part in [*ORDER, "idle", "hidden_comm", "duration"]:
            assert step[f"{part}_ns"] == expected[part] * 1000, (step["local_step"], part)


def somewhere_in(rng, start, end, longest):
    first = rng.randrange(start, end)
    return first, rng.randint(first, min(first + longest, end))


@pytest.mark.parametrize("seed", range(16 * ROUNDS))
def test_device_run(tmp_path, seed):
    rng, trace = random.Random(seed), Trace()
    running = {part: set() for part in [*ORDER, "trial"]}
    lag = rng.choice([5, 100, 900])

    def launch_work(start, end):
        part, launch = rng.choice(list(WORK)), rng.randrange(start, end)
        first = launch + rng.randrange(lag)
        last = first + rng.randrange(80)
        name, category = WORK[part]
        stream, thread = rng.randrange(3), rng.randint(1, 2)
        trace.kernel(name, first, last, launch, stream=stream, category=category, thread=thread)
        is_trial = part == "compute" and thread == 1 and launch in running["compile"]
        running["trial"].update(range(first, last) if is_trial else ())
        running[part].update(range(first, last))
        return last

    # The time between two markers opens the later step.
    reached = max([launch_work(-50, 0) for _ in range(rng.randrange(3))] + [0])
    windows, start = [], 0
    for number in range(rng.randint(2, 6)):
        end = start + rng.randint(200, 400)
        trace.step(number, start, end)
        for part, name in HOST_WAITS.items():
            first, last = somewhere_in(rng, start, end, 150)
            trace.annotation(name, first, last)
            running[part].update(range(first, last))
        work_end = max(launch_work(start, end) for _ in range(rng.randint(1, 12)))
        windows.append(range(reached, max(end, work_end, reached)))
        reached, start = windows[-1].stop, end + rng.choice([0, 0, 30])
    check_steps(trace, tmp_path, windows, running, rng)


@pytest.mark.parametrize("seed", range(8 * ROUNDS))
def test_run_on_the_cpu_with_gloo(tmp_path, seed):
    rng, trace = random.Random(seed), Trace()
    running = {part: set() for part in ORDER}
    windows = [range(start, start + 500) for start in range(0, 2000, 500)]
    for number, window in enumerate(windows):
        trace.step(number, window.start, window.stop)
        for start in window[::50]:
            first, last = somewhere_in(rng, start, start + 50, 50)
            inner = somewhere_in(rng, first + 1, last, 30) if last > first + 1 else (last, last)
            outer = set(range(first, last))
            kind = "plain" if start == window.start else rng.choice(["plain", "waits", "loads"])
            if kind == "loads":
                trace.annotation(LOADER, first, last).operator("aten::stack", *inner)
                running["input_wait"] |= outer
            elif kind == "waits":
                trace.operator("Linear", first, last)
                trace.operator("_c10d_functional::wait_tensor", *inner)
                running["compute"] |= outer - set(range(*inner))
            else:
                trace.operator("aten::linear", first, last).operator("aten::addmm", *inner)
                running["compute"] |= outer
        first, last = somewhere_in(rng, window.start, window.stop, 100)
        trace.operator("autograd::engine::evaluate_function: MmBackward0", first, last, thread=2)
        running["compute"].update(range(first, last))
        for thread in (3, 4):
            first, last = somewhere_in(rng, window.start, window.stop, 300)
            trace.annotation("gloo:all_reduce", first, last, thread)
            running["comm"].update(range(first, last))
    check_steps(trace, tmp_path, windows, running, rng)


def test_overlapping_collectives_are_charged_to_the_one_that_started_first(tmp_path):
    trace = Trace(0, 4).step(1, 0, 100)
    for name, description, start, end in [("1", "mesh_tp", 10, 50), ("2", "mesh_dp", 30, 80)]:
        trace.kernel(ALL_REDUCE, start, end, launch=0, stream=start)
        group = {"Process Group Name": name, "Process Group Description": description}
        trace.events[-1]["args"] |= group
    steps = tables(trace.write(tmp_path))["steps"]
    assert microseconds(steps, "tp_wait_ns") + microseconds(steps, "dp_wait_ns") == [40, 30]


@pytest.mark.parametrize(("correlation", "durations"), [(1, [70, 100]), (999, [100, 100])])
def test_work_without_a_launch_is_placed_by_its_correlation_id(tmp_path, correlation, durations):
    trace = Trace().step(1, 0, 100).step(2, 100, 200)
    trace.kernel("gemm", 40, 90, launch=5).kernel("gemm", 140, 190, launch=105)
    trace.kernel("earlier", 10, 30, launch=None).events[-1]["args"]["correlation"] = correlation
    result = tables(trace.write(tmp_path))
    assert microseconds(result["steps"], "duration_ns") == durations
    assert ("work_without_launch" in warnings(result)) == (correlation == 999)
