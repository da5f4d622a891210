"""One training step of a pipeline stage, as the instructions that its host issues in order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from .job import Job

BYTES_PER_NS = 100  # the bus bandwidth of every healthy link
ELEMENT_BYTES = 2
ATTENTION_SHARE = 0.4  # of a layer


@dataclass(frozen=True, eq=False)
class Compute:
    role: str  # "attention", "mlp" or "optimizer"
    backward: bool
    duration_ns: float


@dataclass(frozen=True, eq=False)
class Comm:
    """Starts on a stream of its own, once the compute issued before it is done."""

    name: str  # as in "Collective name"
    axis: str
    backward: bool
    elements_in: int
    elements_out: int
    transfer_ns: float
    hop: int = 0  # send and recv: the peer's place in the group, relative to this rank
    joins_batch: bool = False  # it shares the kernel of the message before it


@dataclass(frozen=True)
class Await:
    """Later compute waits for `comm`. The host does not."""

    comm: Comm


@dataclass(frozen=True)
class Microbatch:
    """The host prepares a forward pass."""

    index: int


Instruction = Compute | Comm | Await | Microbatch
Code = Iterator[Instruction]


def program(job: Job, stage: int) -> list[Instruction]:
    return list(_Stage(job, stage).step())


def _blocking(*comms: Comm) -> Code:
    yield from comms
    yield from map(Await, comms)


class _Stage:
    def __init__(self, job: Job, stage: int) -> None:
        self.job, self.layout, self.stage = job, job.layout, stage
        self.in_flight: list[Comm] = []  # what only the optimizer has to wait for
        self.backward = False

    def step(self) -> Code:
        yield from self.one_forward_one_backward()
        self.backward = False
        yield from map(Await, self.in_flight)
        if self.job.world_all_reduce:
            yield from _blocking(Comm("allreduce", "world", False, 1, 1, self.job.latency_ns))
        yield Compute("optimizer", False, self.job.optimizer_ns)

    def one_forward_one_backward(self) -> Code:
        """In the steady state a send and the receive from that peer are posted together."""
        count = self.job.microbatches
        warmup = min(self.layout.pp - 1 - self.stage, count)
        for index in range(warmup):
            yield from self.exchange(-1, "recv")
            yield from self.forward_pass(index)
            yield from self.exchange(+1, "send")
        if warmup < count:
            yield from self.exchange(-1, "recv")
        for index in range(warmup, count):
            yield from self.forward_pass(index)
            yield from self.exchange(+1, "send", "recv")
            yield from self.backward_pass(index - warmup)
            yield from self.exchange(-1, "send", *(["recv"] if index + 1 < count else []))
        for index in range(count - warmup, count):
            yield from self.exchange(+1, "recv")
            yield from self.backward_pass(index)
            yield from self.exchange(-1, "send")

    def exchange(self, hop: int, *names: str) -> Code:
        if not 0 <= self.stage + hop < self.layout.pp:
            return
        self.backward = False  # the schedule runs on the main thread
        batched = self.job.batched_sends
        comms = [
            replace(self.comm(name, "pp", hop), joins_batch=batched and index > 0)
            for index, name in enumerate(names)
        ]
        yield from comms
        for comm in comms:
            if comm.name == "recv" or self.job.blocking_sends or batched:
                yield Await(comm)
            else:
                self.in_flight.append(comm)

    def forward_pass(self, index: int) -> Code:
        self.backward = False
        yield Microbatch(index)
        yield from self.layers(gather=index == 0, reduce=False)

    def backward_pass(self, index: int) -> Code:
        """Gradients accumulate until the last microbatch. Pipelines keep weights gathered."""
        self.backward = True
        last = index == self.job.microbatches - 1
        yield from self.layers(gather=last and self.layout.pp == 1, reduce=last)

    def layers(self, gather: bool, reduce: bool) -> Code:
        job, axis = self.job, self.job.gradient_axis
        gathers = []
        if gather and job.fsdp and self.layout.dp > 1:
            gathers = [self.comm("_allgather_base", axis) for _ in range(job.layers)]
        yield from gathers[:1]
        for index in range(job.layers):
            yield from map(Await, gathers[index : index + 1])
            yield from gathers[index + 1 : index + 2]  # prefetch
            for block in (
                (self.mlp, self.attention) if self.backward else (self.attention, self.mlp)
            ):
                yield from self.tensor_parallel(block())
            if reduce and self.layout.dp > 1:
                bucket = self.comm("_reduce_scatter_base" if job.fsdp else "allreduce", axis)
                self.in_flight.append(bucket)
                yield bucket

    def tensor_parallel(self, block: Code) -> Code:
        if self.layout.tp == 1:
            yield from block
        elif self.job.sequence_parallel:
            yield from _blocking(self.comm("_allgather_base", "tp"))
            yield from block
            yield from _blocking(self.comm("_reduce_scatter_base", "tp"))
        else:
            yield from block
            yield from _blocking(self.comm("allreduce", "tp"))

    def attention(self) -> Code:
        cp = self.layout.cp
        if cp > 1 and self.job.ring_attention:
            for _ in range(cp - 1):  # each block of keys travels while the last is in use
                ring = [self.comm("send", "cp", +1), self.comm("recv", "cp", -1)]
                yield from ring
                yield self.compute("attention", ATTENTION_SHARE / cp)
                yield from map(Await, ring)
            yield self.compute("attention", ATTENTION_SHARE / cp)
            return
        if cp > 1:
            yield from _blocking(self.comm("_allgather_base", "cp"))
        yield self.compute("attention", ATTENTION_SHARE)
        if cp > 1 and self.backward:
            yield from _blocking(self.comm("_reduce_scatter_base", "cp"))

    def mlp(self) -> Code:
        if self.layout.ep > 1:
            yield from _blocking(self.comm("all_to_allv", "ep"))
        yield self.compute("mlp", 1 - ATTENTION_SHARE)
        if self.layout.ep > 1:
            yield from _blocking(self.comm("all_to_allv", "ep"))

    def compute(self, role: str, share: float) -> Compute:
        return Compute(role, self.backward, self.job.layer_ns * share * (1 + self.backward))

    def comm(self, name: str, axis: str, hop: int = 0) -> Comm:
        """Sizes the message, and times it with the bus factors of nccl-tests."""
        job = self.job
        members = 1 if hop else len(self.layout.groups_of[0][axis].ranks)
        share = job.weight_share if axis == job.gradient_axis else job.activation_share
        shard = round(share * job.layer_ns * BYTES_PER_NS / ELEMENT_BYTES / members)
        whole = shard * members
        factor = 1 if hop else (members - 1) / members * (2 if name == "allreduce" else 1)
        return Comm(
            name,
            axis,
            self.backward,
            elements_in=shard if name == "_allgather_base" else whole,
            elements_out=shard if name == "_reduce_scatter_base" else whole,
            transfer_ns=job.latency_ns + factor * whole * ELEMENT_BYTES / BYTES_PER_NS,
            hop=hop,
        )
