"""Loops of one's own. Each case records into the folder of its name, and returns what it saw."""

import json
import time
import warnings
from pathlib import Path

import torch

import stepscope
from ranks import on_ranks

MODEL = torch.nn.Linear(64, 64)
BRIEF = {"steps": 3, "skip": 1, "warmup": 1}


def upload_metrics():
    time.sleep(0.02)


def train(profiler, steps, *, after=lambda: None):
    with profiler:
        for batch in torch.utils.data.DataLoader(torch.ones(steps * 4, 64), batch_size=4):
            MODEL(batch).sum().backward()
            after()
            profiler.step()
    return profiler


def steps_of(source):
    try:
        return [[step.rank, step.local_step] for step in stepscope.load(source).table("steps")]
    except stepscope.Error as error:
        return f"{type(error).__name__}: {error}"


def twice(folder):
    first = train(stepscope.record(folder, **BRIEF), 9)
    second = train(stepscope.record(folder, steps=4, skip=4, warmup=1), 9, after=upload_metrics)
    change = stepscope.diff(first, stepscope.load(second)).table("diff")[0]
    return {"first": steps_of(first), "second": steps_of(second), "change_ns": change.change_ns}


def empty(folder):
    train(stepscope.record(folder, **BRIEF), 9)
    return [steps_of(train(stepscope.record(folder, **BRIEF), steps)) for steps in (1, 2)]


def short(folder):
    return steps_of(train(stepscope.record(folder, **BRIEF), 4))


def left_on(folder):
    abandoned = stepscope.record(folder, **BRIEF)
    abandoned.start()
    for _ in range(3):
        MODEL(torch.ones(64)).sum().backward()
        abandoned.step()
    meanwhile = steps_of(abandoned)
    train(stepscope.record(folder, **BRIEF), 9)
    return [meanwhile, steps_of(abandoned)]


def unwritable(folder):
    def block():
        if Path(folder).is_dir():
            Path(folder).rmdir()
            Path(folder).touch()

    return steps_of(train(stepscope.record(folder, **BRIEF), 9, after=block))


def detail(folder):
    for name, choice in {"least": False, "most": True}.items():
        settings = dict.fromkeys(("stacks", "shapes", "memory"), choice)
        train(stepscope.record(f"{folder}/{name}", **BRIEF, **settings), 9)


def shapes(folder):
    """As if there were a device."""
    real = torch.profiler.supported_activities
    torch.profiler.supported_activities = lambda: {*real(), torch.profiler.ProfilerActivity.CUDA}
    asked = {
        "alone": stepscope.record(folder).record_shapes,
        "gloo": on_ranks(1, lambda _: stepscope.record(folder).record_shapes)[0],
    }
    torch.profiler.supported_activities = real
    return asked


def plain_profiler(folder):
    def profiler(**more):
        schedule = torch.profiler.schedule(wait=1, warmup=1, active=3, repeat=1)
        return torch.profiler.profile(schedule=schedule, **more)

    finished = train(profiler(), 9)
    seen = {"twice": [steps_of(finished), steps_of(finished)], "unused": steps_of(profiler())}
    run = stepscope.load(finished)
    del finished
    seen["events"] = len(run.sql("SELECT * FROM events WHERE name = 'aten::linear'"))
    handler = torch.profiler.tensorboard_trace_handler(folder)
    return seen | {"exported": steps_of(train(profiler(on_trace_ready=handler), 9))}


def distributed(folder):
    def reduce():
        torch.distributed.all_reduce(torch.ones(8))

    def work(rank):
        recordings = [train(stepscope.record(folder, **BRIEF), 5)] if rank == 0 else []
        torch.distributed.barrier()
        time.sleep(0.2 * (rank == 0))  # so the rank that missed a recording comes first
        for skip in (2, 3):
            recording = stepscope.record(folder, steps=2, skip=skip, warmup=1)
            recordings.append(train(recording, skip + 3, after=reduce))
        torch.distributed.barrier()
        return [steps_of(recording) for recording in recordings]

    return on_ranks(2, work)


def at_exit(folder):
    recording = stepscope.record(folder, **BRIEF)
    recording.start()
    for _ in range(4):
        MODEL(torch.ones(64)).sum().backward()
        recording.step()


if __name__ == "__main__":
    results = {}
    cases = distributed, shapes, twice, empty, short, left_on, unwritable, detail, plain_profiler
    for case in (*cases, at_exit):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            seen = case(case.__name__)
        ours = [str(each.message) for each in caught if each.category is RuntimeWarning]
        results[case.__name__] = {"seen": seen, "warnings": ours}
    Path("results.json").write_text(json.dumps(results))
