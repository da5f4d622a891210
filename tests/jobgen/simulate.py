"""Runs every rank's program and gives each kernel its times, in true nanoseconds.

A rank is a coroutine that works through its instructions in host order. When it needs the end of
a communication that some member has not reached, it yields, and is resumed once the last has.
"""

import random
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from .job import Job
from .layout import Group
from .program import Await, Comm, Compute, Instruction, Microbatch, program

PENDING = -1
COMPUTE_STREAM = 7


@dataclass(slots=True, eq=False)
class Kernel:
    op: Compute | Comm
    stream: int
    issued: int  # when the host entered the operator
    start: int
    end: int = PENDING
    group: Group | None = None
    peer: int | None = None
    seq: int = 0  # counts this rank's calls in the group; the two ends of a message can differ


@dataclass(slots=True)
class Step:
    """The marker's span on the host, and what was issued inside it."""

    start: int
    end: int = PENDING
    load_ns: int = 0  # the DataLoader call that opens the step
    kernels: list[Kernel] = field(default_factory=list)
    syncs: list[tuple[int, int]] = field(default_factory=list)


Blocked = Iterator[Kernel]


def simulate(job: Job, steps: int | None = None) -> list[list[Step]]:
    """For each rank, its steps. The noise depends on the seed alone, never on the fault."""
    network = _Network(job)
    programs = [program(job, stage) for stage in range(job.layout.pp)]
    ranks = [_Rank(job, rank, network) for rank in range(job.layout.world)]
    count = steps or job.recording.total_steps
    network.ready.extend(rank.run(programs[rank.stage], count) for rank in ranks)
    while network.ready:
        coroutine = network.ready.popleft()
        if awaited := next(coroutine, None):
            network.sleepers[awaited] = coroutine
    if network.sleepers or network.meetings:
        raise RuntimeError("the ranks' programs deadlock")
    return [rank.steps for rank in ranks]


class _Network:
    """Brings the members of each communication together."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.rng = random.Random(f"noise/{job.seed}")
        self.meetings: dict[object, list[Kernel]] = {}
        self.sleepers: dict[Kernel, Blocked] = {}
        self.ready: deque[Blocked] = deque()

    def noise(self, deviation: float) -> float:
        return 1 + self.rng.gauss(0, deviation)

    def arrive(self, key: object, members: tuple[int, ...], kernel: Kernel) -> None:
        arrived = self.meetings.setdefault(key, [])
        arrived.append(kernel)
        if len(arrived) < len(members):
            return
        del self.meetings[key]
        end = max(member.start for member in arrived) + self.transfer_ns(members, kernel)
        for member in arrived:
            member.end = end + int(self.rng.random() * self.job.end_jitter_ns)
            if member in self.sleepers:
                self.ready.append(self.sleepers.pop(member))

    def transfer_ns(self, members: tuple[int, ...], kernel: Kernel) -> int:
        assert isinstance(kernel.op, Comm) and kernel.group
        fault = self.job.fault
        slow = kernel.group.name in fault.slow_groups and fault.rank in (None, *members)
        stretch = fault.stretch if slow else 1
        return round(kernel.op.transfer_ns * stretch * self.noise(self.job.kernel_noise))


class _Rank:
    def __init__(self, job: Job, rank: int, network: _Network) -> None:
        self.job, self.rank, self.network = job, rank, network
        self.stage = job.layout.coordinates[rank]["pp"]
        self.groups = job.layout.groups_of[rank]
        self.slowness = 1 + network.rng.uniform(-job.gpu_spread, job.gpu_spread)
        self.steps: list[Step] = []
        self.host = 0  # the host's clock
        self.device = 0  # when the compute stream is next free
        self.streams: dict[tuple[str, str, int], Kernel] = {}  # the last kernel on each
        self.posted: dict[Comm, Kernel] = {}
        self.calls: Counter[object] = Counter()

    def run(self, code: list[Instruction], count: int) -> Blocked:
        for index in range(count):
            previous_end = self.device
            self.begin_step(index)
            yield from self.execute(code, index)
            self.synchronise(previous_end if self.job.sync == "previous_step" else self.device)
            self.steps[-1].end = self.host
            self.host += self.job.launch_ns

    def begin_step(self, index: int) -> None:
        job, step = self.job, Step(self.host)
        if job.loads(self.stage):
            share = job.load_share * self.network.noise(4 * job.kernel_noise)
            share += job.fault.extra_input.get((self.rank, index), 0)
            step.load_ns = round(share * job.compute_ns)
        self.host += step.load_ns + job.launch_ns
        self.steps.append(step)

    def execute(self, code: list[Instruction], index: int) -> Blocked:
        job = self.job
        scale = 1 + job.fault.extra_compute.get((self.rank, index), 0)
        if self.stage == job.layout.pp - 1:
            scale += job.last_stage_extra
        scale *= self.slowness * self.network.noise(job.step_noise)
        data = 1 + job.fault.extra_data.get((self.rank, index), 0) * job.compute_ns / job.passes_ns
        for op in code:
            if isinstance(op, Comm):
                yield from self.communicate(op)
            elif isinstance(op, Await):
                kernel = self.posted[op.comm]
                if kernel.end == PENDING:
                    yield kernel
                self.device = max(self.device, kernel.end)
            elif isinstance(op, Compute):
                kernel = self.launch(op, COMPUTE_STREAM, self.device)
                duration = op.duration_ns * scale * self.network.noise(job.kernel_noise)
                duration *= 1 if op.role == "optimizer" else data
                self.device = kernel.end = kernel.start + round(duration)
            else:
                self.prepare(op, index)

    def prepare(self, microbatch: Microbatch, index: int) -> None:
        """Host faults strike here, and leave no event of their own."""
        job = self.job
        if job.sync == "microbatch":
            self.synchronise(self.device)
        share = job.fault.extra_host.get((self.rank, index), 0) / job.microbatches
        if microbatch.index == 0:
            share += job.fault.pauses.get((self.rank, index), 0)
        self.host += round(share * job.compute_ns)

    def launch(self, op: Compute | Comm, stream: int, ready: int) -> Kernel:
        issued, cost = self.host, self.job.launch_ns
        self.host += cost
        kernel = Kernel(op, stream, issued, max(self.host, ready + cost // 8))
        self.steps[-1].kernels.append(kernel)
        return kernel

    def communicate(self, op: Comm) -> Blocked:
        """A group's collectives share a stream; each direction to each peer has its own."""
        is_batched = op.axis == "pp" and self.job.batched_sends
        lane = (op.axis, op.name, op.hop) if op.hop and not is_batched else (op.axis, "", 0)
        before = self.streams.get(lane)
        if before is None:
            kernel = self.launch(op, 20 + 4 * len(self.streams), self.device)
        elif op.joins_batch:
            kernel = Kernel(op, before.stream, before.issued, before.start)
            self.steps[-1].kernels.append(kernel)
        else:
            if before.end == PENDING:
                yield before
            kernel = self.launch(op, before.stream, max(self.device, before.end))
        self.streams[lane] = self.posted[op] = kernel

        group = kernel.group = self.groups[op.axis]
        members, channel = group.ranks, (group.name, -1, -1)
        if op.hop:
            peer = kernel.peer = members[(members.index(self.rank) + op.hop) % len(members)]
            members = (self.rank, peer) if op.name == "send" else (peer, self.rank)
            channel = (group.name, members[0], members[1])
        self.calls[channel] += 1
        self.calls[group.name] += 1
        kernel.seq = self.calls[group.name]
        self.network.arrive((channel, self.calls[channel]), members, kernel)

    def synchronise(self, until: int) -> None:
        start = self.host
        self.host = max(start, until) + self.job.launch_ns // 4
        self.steps[-1].syncs.append((start, self.host))
