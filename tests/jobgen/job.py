"""A job with every choice made. The defaults describe a healthy, noise-free one."""

from dataclasses import dataclass, field

from .layout import Group, Layout

WARMUP_STEPS = 2  # run before any rank records, so that the host has built up its lead
OPTIMIZER_SHARE = 0.03  # of forward and backward

# What a trace says of its communication. "2.4": the group, the size and the peer, on each kernel.
# "2.16": no members or descriptions, and the peer's place in its group on the host's record alone.
# "graphs": as 2.4, but nothing on what ran in a CUDA graph. "2.0": only the operation, in the names
# of the host's events. "kernels": not even those events.
DIALECTS = ("2.4", "2.16", "graphs", "2.0", "kernels")


@dataclass(frozen=True)
class Fault:
    """What is wrong, as changes for the simulation to apply. Steps count from the job's start."""

    kind: str = "none"  # the id of the finding that it should raise
    size: float = 0.0  # as a share of the healthy compute in a step
    rank: int | None = None
    stage: int | None = None
    cause: str | None = None
    extra_compute: dict[tuple[int, int], float] = field(default_factory=dict)  # by (rank, step)
    extra_data: dict[tuple[int, int], float] = field(default_factory=dict)  # spares the optimizer
    extra_input: dict[tuple[int, int], float] = field(default_factory=dict)
    extra_host: dict[tuple[int, int], float] = field(default_factory=dict)  # over all microbatches
    pauses: dict[tuple[int, int], float] = field(default_factory=dict)  # in the first microbatch
    slow_groups: frozenset[str] = frozenset()  # with `rank`, only the transfers that it is part of
    stretch: float = 1.0  # how many times longer their transfers take


@dataclass(frozen=True)
class Recording:
    """How the job was profiled. None of this changes what ran."""

    steps: int = 6
    late_starts: dict[int, int] = field(default_factory=dict)  # by rank, in steps
    global_numbers: bool = False  # markers count the job's steps, not the profiler's
    gpus_per_host: int = 8
    host_names: bool = True
    host_offsets_ns: dict[int, int] = field(default_factory=dict)  # recorded minus true time
    host_drifts: dict[int, float] = field(
        default_factory=dict
    )  # the rate at which the offset grows
    offsets_in_base: frozenset[int] = frozenset()  # hosts whose offset is in baseTimeNanoseconds
    miss_first: frozenset[int] = frozenset()  # ranks that miss their first communication
    missing: frozenset[int] = frozenset()  # ranks with no file
    dialect: str = "2.4"
    shapes: bool = False  # record_shapes, which gives the sizes of collectives
    seq: bool = True
    pg_config: bool = True
    descriptions: str = "megatron"  # or "mesh" or "undefined"

    def window(self, rank: int) -> range:
        first = WARMUP_STEPS + self.late_starts.get(rank, 0)
        return range(first, first + self.steps)

    @property
    def total_steps(self) -> int:
        return WARMUP_STEPS + max(self.late_starts.values(), default=0) + self.steps

    def host(self, rank: int) -> int:
        return rank // self.gpus_per_host

    def offset_ns(self, rank: int) -> int:
        return self.host_offsets_ns.get(self.host(rank), 0)

    def drift(self, rank: int) -> float:
        return self.host_drifts.get(self.host(rank), 0)

    @property
    def is_bare(self) -> bool:
        return self.dialect in ("2.0", "kernels")


@dataclass(frozen=True)
class Job:
    layout: Layout
    seed: int = 0

    layers: int = 2  # in each stage
    microbatches: int = 1
    layer_ns: int = 10_000_000  # forward, on one microbatch; backward takes twice as long
    last_stage_extra: float = 0.0  # the output layer and the loss, as a share of compute
    load_share: float = 0.0  # a healthy DataLoader call, as a share of compute
    last_stage_loads: bool = False  # for its labels; the first stage always loads

    fsdp: bool = False  # otherwise DDP
    gradient_axis: str = "dp"  # or "dp_cp", or "world" where there is only DP
    sequence_parallel: bool = False
    ring_attention: bool = False  # otherwise CP gathers keys and values
    blocking_sends: bool = True  # compute waits for a pipeline send, as in Megatron-LM
    batched_sends: bool = (
        False  # a stage's messages share a stream, and those posted together a kernel
    )
    world_all_reduce: bool = False  # a gradient norm over the default group
    # When the host waits for the device: before each "microbatch", at the end of each "step", or
    # only for the "previous_step", which leaves it a whole step ahead.
    sync: str = "step"

    activation_share: float = 0.05  # the time to move a layer's activations, over layer_ns
    weight_share: float = 0.2  # the same for its weights
    latency_ns: int = 12_000  # added to every transfer
    launch_ns: int = 16_000  # host time for one operator

    kernel_noise: float = 0.0  # standard deviation of each kernel and transfer
    step_noise: float = 0.0  # standard deviation of a rank's speed from step to step
    gpu_spread: float = 0.0  # the most that a GPU lastingly differs from the nominal speed
    end_jitter_ns: int = 0  # the most that members of a collective end apart

    fault: Fault = field(default_factory=Fault)
    recording: Recording = field(default_factory=Recording)

    @property
    def passes_ns(self) -> int:
        """Forward and backward over a whole step."""
        return 3 * self.layer_ns * self.layers * self.microbatches

    @property
    def optimizer_ns(self) -> int:
        return round(self.passes_ns * OPTIMIZER_SHARE)

    @property
    def compute_ns(self) -> int:
        """A healthy rank's compute in a step: the unit of every fault."""
        return self.passes_ns + self.optimizer_ns

    @property
    def recorded_ranks(self) -> list[int]:
        return [rank for rank in range(self.layout.world) if rank not in self.recording.missing]

    @property
    def shared_steps(self) -> range:
        windows = [self.recording.window(rank) for rank in self.recorded_ranks]
        return range(max(w.start for w in windows), min(w.stop for w in windows))

    def loads(self, stage: int) -> bool:
        return stage == 0 or (self.last_stage_loads and stage == self.layout.pp - 1)

    def groups_of(self, rank: int) -> list[Group]:
        """The groups that the framework created for this rank, with or without traffic."""
        unused = {"dp": ("dp_cp",), "dp_cp": (), "world": ("dp", "dp_cp")}[self.gradient_axis]
        return [group for axis, group in self.layout.groups_of[rank].items() if axis not in unused]
