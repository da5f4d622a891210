"""Turns a seed into a job: layout, model, noise, recording and fault."""

import math
import random
from dataclasses import replace

from .faults import KINDS, obstacle, plant
from .job import DIALECTS, Job, Recording
from .layout import MEGATRON_ORDER, Layout
from .program import Comm, Compute, program

HEALTHY_SHARE = 0.4
WORLD_WEIGHTS = {4: 12, 6: 4, 8: 22, 12: 6, 16: 20, 24: 5, 32: 14, 48: 3, 64: 7, 128: 3}
WORLD_WEIGHTS |= {256: 2, 512: 2}
AXIS_LIMITS = {"tp": 8, "pp": 8, "cp": 4}
MAX_KERNELS = 250_000  # in a job, where fewer layers or microbatches can achieve it
ATTEMPTS = 1000


def draw(
    seed: int,
    max_ranks: int = 512,
    kind: str | None = None,
    size: float | None = None,
    layout: Layout | None = None,
    rough: bool = False,
) -> Job:
    """Whatever is None is drawn. `kind` is one of KINDS or "none". See `_roughen` for `rough`."""
    rng = random.Random(f"job/{seed}")
    drawn_kind = "none" if rng.random() < HEALTHY_SHARE else rng.choice(KINDS)
    drawn_size = 0.1 * 6 ** rng.random()  # 10 % to 60 %, with more of the small ones
    worlds = {world: weight for world, weight in WORLD_WEIGHTS.items() if world <= max_ranks}
    if not worlds:
        raise ValueError(f"drawn jobs have at least {min(WORLD_WEIGHTS)} ranks")
    world = rng.choices(list(worlds), list(worlds.values()))[0]
    for _ in range(ATTEMPTS):
        job = _draw_healthy(seed, layout or _draw_layout(world, rng), rng)
        if not obstacle(job, kind or drawn_kind):
            break
    else:
        drawn_kind = "none"  # the given layout has no room for it
    job = replace(job, recording=_draw_recording(job, rng))
    job = _roughen(job, rng) if rough else job
    job = _draw_gradient_axis(_shrink(job), kind or drawn_kind, rng)
    job = plant(job, kind or drawn_kind, drawn_size if size is None else size, rng)
    return _lose_files(job, rng) if rng.random() < 0.15 else job


def _draw_layout(world: int, rng: random.Random) -> Layout:
    """Deals the prime factors of the world size to the axes in use."""
    chances = {"dp": 0.85, "tp": 0.6, "pp": 0.5, "cp": 0.25}
    used = [axis for axis, chance in chances.items() if rng.random() < chance]
    sizes = dict.fromkeys(chances, 1)
    while (rest := world // math.prod(sizes.values())) > 1:
        factor = 3 if rest % 3 == 0 else 2
        room = [axis for axis in used if sizes[axis] * factor <= AXIS_LIMITS.get(axis, world)]
        sizes[rng.choice(room or ["dp"])] *= factor
    experts = [ep for ep in (2, 4, 8) if sizes["dp"] % ep == 0]
    ep = rng.choice(experts) if experts and rng.random() < 0.25 else 1
    order = MEGATRON_ORDER if rng.random() < 0.8 else ("tp", "cp", "pp", "dp")
    return Layout(sizes["dp"], sizes["tp"], sizes["pp"], sizes["cp"], ep, order)


def _draw_healthy(seed: int, layout: Layout, rng: random.Random) -> Job:
    pipelined = layout.pp > 1
    return Job(
        layout,
        seed,
        layers=rng.randint(1, 2) if pipelined else rng.randint(2, 4),
        microbatches=rng.randint(layout.pp, 2 * layout.pp) if pipelined else rng.choice((1, 1, 2)),
        layer_ns=round(4e6 * 10 ** rng.random()),
        last_stage_extra=rng.uniform(0, 0.04) if pipelined else 0,
        load_share=rng.uniform(0.001, 0.01),
        last_stage_loads=rng.random() < 0.5,
        fsdp=rng.random() < 0.35,
        sequence_parallel=rng.random() < 0.35,
        ring_attention=rng.random() < 0.5,
        blocking_sends=rng.random() < 0.6,
        world_all_reduce=rng.random() < 0.5,
        sync=rng.choice(("microbatch", "step", "previous_step")),
        activation_share=rng.uniform(0.01, 0.08),
        weight_share=rng.uniform(0.05, 0.4),
        kernel_noise=rng.uniform(0.005, 0.03),
        step_noise=rng.uniform(0.002, 0.015),
        gpu_spread=rng.uniform(0, 0.01),
        end_jitter_ns=rng.randint(1_000, 8_000),
    )


def _draw_gradient_axis(job: Job, kind: str, rng: random.Random) -> Job:
    """Plain DDP uses the default group; Megatron-LM reduces over DP and CP at once."""
    layout, axis = job.layout, "dp"
    if layout.dp == layout.world and layout.ep == 1:
        axis = "world"
    elif layout.dp > 1 and layout.cp > 1 and job.recording.descriptions == "megatron":
        axis = "dp_cp"
    changed = replace(job, gradient_axis=axis)
    return changed if rng.random() < 0.6 and not obstacle(changed, kind) else job


def _draw_recording(job: Job, rng: random.Random) -> Recording:
    ranks = range(job.layout.world)
    steps = rng.randint(6, 10 if len(ranks) <= 64 else 7)
    gpus_per_host = rng.choice([gpus for gpus in (1, 2, 4, 8, 8) if gpus < len(ranks)])
    hosts = range(math.ceil(len(ranks) / gpus_per_host))
    largest_ns = rng.choice((0, 1e5, 1e7, job.compute_ns, 40 * job.compute_ns))
    latest = min(3, steps - 5) if rng.random() < 0.3 else 0  # five steps stay shared
    miss_chance = 0.3 if rng.random() < 0.25 else 0
    return Recording(
        steps=steps,
        late_starts={rank: rng.randint(0, latest) for rank in ranks},
        global_numbers=rng.random() < 0.3,
        gpus_per_host=gpus_per_host,
        host_names=rng.random() < 0.75,
        host_offsets_ns={host: round(rng.uniform(-1, 1) * largest_ns) for host in hosts},
        offsets_in_base=frozenset(host for host in hosts if rng.random() < 0.3),
        miss_first=frozenset(rank for rank in ranks if rng.random() < miss_chance),
        seq=rng.random() < 0.5,
        pg_config=rng.random() < 0.7,
        descriptions=rng.choice(("megatron", "mesh", "undefined")),
    )


def _roughen(job: Job, rng: random.Random) -> Job:
    """Any dialect, a third of them without metadata; batches; 1 to 10 steps; drift to 100 ppm."""
    recording = job.recording
    steps = rng.randint(1, 10 if job.layout.world <= 64 else 7)
    dialect = rng.choices(DIALECTS, (3, 3, 1, 1, 1))[0]
    recording = replace(
        recording,
        steps=steps,
        late_starts={rank: min(late, steps // 3) for rank, late in recording.late_starts.items()},
        host_drifts={host: rng.uniform(-50e-6, 50e-6) for host in recording.host_offsets_ns},
        dialect=dialect,
        shapes=rng.random() < 0.5,
        pg_config=recording.pg_config or dialect == "2.16",
        host_names=recording.host_names and dialect != "2.0",
    )
    return replace(job, recording=recording, batched_sends=rng.random() < 0.5)


def _shrink(job: Job) -> Job:
    """Keeps the traces of large jobs small."""
    while True:
        kernels = sum(isinstance(op, Compute | Comm) for op in program(job, job.layout.pp // 2))
        if kernels * job.layout.world * job.recording.steps <= MAX_KERNELS:
            return job
        if job.layers > 1:
            job = replace(job, layers=job.layers - 1)
        elif job.microbatches > 2:
            job = replace(job, microbatches=job.microbatches - 1)
        else:
            return job


def _lose_files(job: Job, rng: random.Random) -> Job:
    """Keeps the evidence: the culprits' own files, and three quarters of every stage."""
    fault, layout = job.fault, job.layout
    kept = {fault.rank, *(rank for rank, _ in fault.pauses)}
    for group in layout.groups:
        if group.name in fault.slow_groups:
            kept.update(group.ranks)
    spare = [rank for rank in range(layout.world) if rank not in kept]
    # A group with a lost member cannot tell waiting from transfer, so it is no yardstick for links.
    most = layout.stage_size // (8 if fault.slow_groups else 4)
    lost = rng.sample(spare, min(rng.randint(1, 3), most, len(spare)))
    return replace(job, recording=replace(job.recording, missing=frozenset(lost)))
