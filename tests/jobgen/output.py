"""Writes a job's folder: a trace for each recorded rank, and truth.json."""

import gzip
import json
import random
from pathlib import Path
from typing import Any

from .job import Job
from .kineto import description, host_name, trace_text
from .simulate import Step, simulate


def generate(job: Job, folder: Path, compress: bool = True) -> dict[str, Any]:
    """Returns the truth. It is written last, so a folder that has it is complete."""
    folder.mkdir(parents=True, exist_ok=True)
    ranks = simulate(job)
    labels = random.Random(f"files/{job.seed}").sample(range(16**6), job.layout.world)
    files = {}
    for rank in job.recorded_ranks:
        files[rank] = f"w{labels[rank]:06x}.pt.trace.json" + (".gz" if compress else "")
        data = trace_text(job, rank, ranks[rank]).encode()
        (folder / files[rank]).write_bytes(gzip.compress(data, 1, mtime=0) if compress else data)
    truth = _truth(job, ranks, files)
    (folder / "truth.json").write_text(json.dumps(truth) + "\n")
    return truth


def _truth(job: Job, ranks: list[list[Step]], files: dict[int, str]) -> dict[str, Any]:
    traffic: dict[str, set[str]] = {}
    for rank in files:
        for kernel in ranks[rank][0].kernels:
            if kernel.group:
                kind = "collective" if kernel.peer is None else "send_recv"
                traffic.setdefault(kernel.group.name, set()).add(kind)
    ties = _clock_ties(job, ranks)
    return {
        "seed": job.seed,
        "world_size": job.layout.world,
        "layout": job.layout.sizes,
        "microbatches": job.microbatches,
        "dialect": job.recording.dialect,
        "descriptions": job.recording.descriptions,
        "healthy_compute_ns": job.compute_ns,
        "shared_steps": list(job.shared_steps),
        "missing_ranks": sorted(job.recording.missing),
        "fault": _fault(job),
        "groups": [
            {
                "name": group.name,
                "axis": "dp" if group.axis == job.gradient_axis else group.axis,
                "description": description(job, group),
                "ranks": list(group.ranks),
                "traffic": sorted(traffic[group.name]),
            }
            for group in job.layout.groups
            if group.name in traffic
        ],
        "ranks": [
            {
                "rank": rank,
                "file": file,
                "host": host_name(job, rank),
                "coordinates": job.layout.coordinates[rank],
                "steps": list(job.recording.window(rank)),
                "first_step_ns": ranks[rank][job.recording.window(rank).start].start,
                "clock_offset_ns": job.recording.offset_ns(rank),  # recorded minus true time, at 0
                "clock_drift": job.recording.drift(rank),
                "clock_tie": ties.get(rank),
            }
            for rank, file in files.items()
        ],
    }


def _fault(job: Job) -> dict[str, Any]:
    fault = job.fault
    extras = (fault.extra_compute, fault.extra_data, fault.extra_input, fault.extra_host)
    steps = {step for hits in (*extras, fault.pauses) for _, step in hits}
    return {
        "id": fault.kind,
        "rank": fault.rank,
        "stage": fault.stage,
        "cause": fault.cause,
        "size": fault.size,
        "delay_ns": round(fault.size * job.compute_ns),  # in each affected step
        "steps": [step for step in job.shared_steps if step in steps or fault.slow_groups],
        "pauses": [{"rank": rank, "step": step} for rank, step in sorted(fault.pauses)],
        "groups": sorted(fault.slow_groups, key=int),
        "stretch": fault.stretch,
    }


def _clock_ties(job: Job, ranks: list[list[Step]]) -> dict[int, str]:
    """Whether collectives alone lead from the lowest rank to each, or it takes messages too."""
    recorded = job.recorded_ranks
    ties = {recorded[0]: "collective"}
    for tie in ("collective", "send_recv"):
        frontier, seen = list(ties), set[str]()
        while frontier:
            kernels = ranks[frontier.pop()][0].kernels
            groups = {k.group.name: k.group for k in kernels if k.group and k.peer is None}
            others = {rank for name in groups.keys() - seen for rank in groups[name].ranks}
            seen.update(groups)
            if tie == "send_recv":
                others.update(k.peer for k in kernels if k.peer is not None)
            found = {rank for rank in others if rank not in ties} - job.recording.missing
            ties |= dict.fromkeys(found, tie)
            frontier += found
    return ties
