"""One rank's steps as the text of a PyTorch profiler trace. Events are formatted directly."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise

from .job import WARMUP_STEPS, Job
from .layout import Group
from .program import Comm, Compute
from .simulate import Kernel, Step

BASE_NS = 1_767_189_312_000_000_000
START_NS = 400_000_000_000_000  # small enough for a double to print every nanosecond
LONGEST_RANK_LIST = 30
LOADER = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"

DESCRIPTIONS = {
    "megatron": {
        "dp": "DATA_PARALLEL_GROUP",
        "dp_cp": "DATA_PARALLEL_GROUP_WITH_CP",
        "tp": "TENSOR_MODEL_PARALLEL_GROUP",
        "pp": "PIPELINE_MODEL_PARALLEL_GROUP",
        "cp": "CONTEXT_PARALLEL_GROUP",
        "ep": "EXPERT_MODEL_PARALLEL_GROUP",
    },
    "mesh": {axis: f"mesh_{axis}" for axis in ("dp", "dp_cp", "tp", "pp", "cp", "ep")},
    "undefined": {},
}

# By collective name: the dispatcher's operator, the annotation and the kernel.
COMM_NAMES = {
    "allreduce": ("allreduce_", "all_reduce", "AllReduce_Sum_bf16_RING_LL"),
    "_allgather_base": ("_allgather_base_", "_all_gather_base", "AllGather_RING_LL"),
    "_reduce_scatter_base": (
        "_reduce_scatter_base_",
        "_reduce_scatter_base",
        "ReduceScatter_Sum_bf16_RING_LL",
    ),
    "all_to_allv": ("alltoall_base_", "all_to_all", "SendRecv"),
    "send": ("send", "send", "SendRecv"),
    "recv": ("recv_", "recv", "SendRecv"),
}

NAMES_IN_2_16 = {
    "allreduce": "all_reduce",
    "_allgather_base": "allGatherSingleImpl",
    "_reduce_scatter_base": "reduceScatterSingleImpl",
    "all_to_allv": "all_to_all_v_single",
}

# By role and whether it is the backward pass: the operator and the kernel.
COMPUTE_NAMES = {
    ("attention", False): ("aten::_flash_attention_forward", "flash_fwd_kernel"),
    ("attention", True): ("aten::_flash_attention_backward", "flash_bwd_dq_dk_dv_loop_kernel"),
    ("mlp", False): ("aten::mm", "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n"),
    ("mlp", True): ("aten::mm", "sm90_xmma_gemm_bf16bf16_bf16f32_f32_nt_n"),
    ("optimizer", False): ("aten::_fused_adamw_", "multi_tensor_apply_kernel"),
}


def description(job: Job, group: Group) -> str:
    if group.axis == "world":
        return "default_pg"
    return DESCRIPTIONS[job.recording.descriptions].get(group.axis, "undefined")


def host_name(job: Job, rank: int) -> str:
    return f"node{job.recording.host(rank):03}"


def trace_text(job: Job, rank: int, steps: list[Step]) -> str:
    return _Trace(job, rank).text(steps)


def _is_captured(job: Job, kernel: Kernel) -> bool:
    op = kernel.op
    is_layer = op.role != "optimizer" if isinstance(op, Compute) else op.axis != "pp"
    return is_layer and job.recording.dialect == "graphs"


def _is_batched(job: Job, kernel: Kernel) -> bool:
    return isinstance(kernel.op, Comm) and kernel.op.axis == "pp" and job.batched_sends


def _launches(job: Job, step: Step) -> list[list[Kernel]]:
    """What each call of the host launched: a kernel, a batch of messages or a graph."""
    launches = [step.kernels[:1]]
    for before, kernel in pairwise(step.kernels):
        in_graph = _is_captured(job, before) and _is_captured(job, kernel)
        if kernel.issued <= before.issued + (job.launch_ns if in_graph else 0):
            launches[-1].append(kernel)
        else:
            launches.append([kernel])
    return launches


@cache
def _rank_list(ranks: tuple[int, ...]) -> str:
    shown = list(map(str, ranks))
    if len(shown) > LONGEST_RANK_LIST:
        shown[LONGEST_RANK_LIST - 1 : -1] = ["..."]
    return f"[{', '.join(shown)}]"


class _Trace:
    def __init__(self, job: Job, rank: int) -> None:
        self.job, self.rank, self.recording = job, rank, job.recording
        in_base = self.recording.host(rank) in self.recording.offsets_in_base
        offset_ns = self.recording.offset_ns(rank)
        self.base_ns = BASE_NS + (offset_ns if in_base else 0)
        self.shift_ns = START_NS + (0 if in_base else offset_ns)
        self.drift = self.recording.drift(rank)
        self.device = rank % self.recording.gpus_per_host
        self.pid = 4100 + 3 * self.device
        self.main = f'"pid": {self.pid}, "tid": {self.pid}'
        self.autograd = f'"pid": {self.pid}, "tid": {self.pid + 900}'
        self.correlation = 1000

    def text(self, steps: list[Step]) -> str:
        gpu = {"name": "NVIDIA H100 80GB HBM3", "totalGlobalMem": 85_029_158_912, "numSms": 132}
        head = {
            "schemaVersion": 1,
            "deviceProperties": [{"id": i} | gpu for i in range(self.recording.gpus_per_host)],
            "distributedInfo": self.distributed_info(),
        }
        if self.recording.host_names:
            head["host_name"] = host_name(self.job, self.rank)
        events = ",\n".join(self.events(steps))
        return (
            f'{json.dumps(head)[:-1]},\n"traceEvents": [\n{events}\n],\n'
            f'"displayTimeUnit": "ms",\n"baseTimeNanoseconds": {self.base_ns}\n}}\n'
        )

    def distributed_info(self) -> dict[str, object]:
        job = self.job
        info = {"backend": "nccl", "rank": self.rank, "world_size": job.layout.world}
        if self.recording.pg_config and not self.recording.is_bare:
            info["pg_count"] = len(job.layout.groups)
            info["pg_config"] = [
                {
                    "pg_name": group.name,
                    "pg_desc": description(job, group),
                    "backend_config": "cuda:nccl",
                    "pg_size": len(group.ranks),
                    "ranks": group.ranks,
                }
                for group in job.groups_of(self.rank)
            ]
        return info

    def events(self, steps: list[Step]) -> Iterator[str]:
        window = self.recording.window(self.rank)
        first = steps[window.start]
        for launch in _launches(self.job, steps[window.start - 1]):  # no metadata before the window
            self.correlation += 1
            for kernel in self.on_device(launch):
                if kernel.start >= first.start:
                    yield self.device_event(kernel, "")
        missed = None
        if self.rank in self.recording.miss_first:
            missed = next(kernel for kernel in first.kernels if kernel.group)
        for index in window:
            late = 0 if self.recording.global_numbers else window.start - WARMUP_STEPS
            yield from self.step_events(steps[index], index - late, missed)

    def step_events(self, step: Step, number: int, missed: Kernel | None) -> Iterator[str]:
        yield self.span(
            "user_annotation", f"ProfilerStep#{number}", self.main, step.start, step.end
        )
        if step.load_ns:
            start = step.start + self.job.launch_ns // 2
            yield self.span("user_annotation", LOADER, self.main, start, start + step.load_ns)
        for launch in _launches(self.job, step):
            self.correlation += 1
            kernel = launch[0]
            if _is_captured(self.job, kernel):
                yield self.launch_event(kernel, "cudaGraphLaunch")
                yield from (
                    self.device_event(k, ', "graph id": 2') for k in launch if k is not missed
                )
            elif isinstance(kernel.op, Compute):
                yield from self.compute_events(kernel, kernel.op)
            elif kernel is missed:
                continue
            elif self.recording.dialect == "kernels":
                yield self.launch_event(kernel, "cudaLaunchKernel")
                yield self.device_event(self.on_device(launch)[0], "")
            elif _is_batched(self.job, kernel):
                yield from self.batch_events(launch)
            else:
                yield from self.comm_events(kernel, kernel.op)
        call = "Event" if self.job.sync == "previous_step" else "Stream"
        for start, end in step.syncs:
            self.correlation += 1
            args = f'"correlation": {self.correlation}'
            yield self.span("cuda_runtime", f"cuda{call}Synchronize", self.main, start, end, args)

    def compute_events(self, kernel: Kernel, op: Compute) -> Iterator[str]:
        if op.role == "optimizer":
            yield self.host_event(kernel, 0, "user_annotation", "Optimizer.step#AdamW.step")
        yield self.host_event(kernel, 1, "cpu_op", COMPUTE_NAMES[op.role, op.backward][0])
        yield self.launch_event(kernel, "cudaLaunchKernel")
        yield self.device_event(kernel, "")

    def on_device(self, launch: list[Kernel]) -> list[Kernel]:
        if _is_batched(self.job, launch[0]):
            return [replace(launch[0], end=max(message.end for message in launch))]
        return launch

    def comm_events(self, kernel: Kernel, op: Comm) -> Iterator[str]:
        operator, annotation, _ = COMM_NAMES[op.name]
        dims = f'"Input Dims": [[{op.elements_in}]], "Input type": ["c10::BFloat16"]'
        dims = dims if self.recording.shapes else ""
        labels, record = self.describe(kernel, op)
        yield self.host_event(kernel, 0, "cpu_op", f"c10d::{operator}")
        yield self.host_event(kernel, 1, "cpu_op", "record_param_comms", record)
        yield self.host_event(kernel, 2, "user_annotation", f"nccl:{annotation}", dims)
        yield self.launch_event(kernel, "cudaLaunchKernelExC")
        yield self.device_event(kernel, labels and f", {labels}")

    def batch_events(self, messages: list[Kernel]) -> Iterator[str]:
        """Each message's record closes before the one kernel is launched. That has no labels."""
        first, slot = messages[0], self.job.launch_ns // 32
        for index, message in enumerate(messages):
            assert isinstance(message.op, Comm)
            start = first.issued + 3 * index * slot
            operator = f"c10d::{COMM_NAMES[message.op.name][0]}"
            yield self.span("cpu_op", operator, self.main, start, start + 2 * slot)
            if self.recording.dialect != "2.16":
                record = self.describe(message, message.op)[1]
                yield self.span(
                    "cpu_op",
                    "record_param_comms",
                    self.main,
                    start + slot,
                    start + 2 * slot,
                    record,
                )
        labels = ""
        if self.recording.dialect == "2.16":
            assert isinstance(first.op, Comm)
            whole = replace(first.op, name="batch_op_issue", elements_in=0, elements_out=0)
            labels, record = self.describe(replace(first, peer=None), whole)
            yield self.host_event(first, 2, "cpu_op", "record_param_comms", record)
        else:
            yield self.host_event(first, 2, "user_annotation", "nccl:coalesced")
        yield self.launch_event(first, "cudaLaunchKernelExC")
        yield self.device_event(self.on_device(messages)[0], labels and f", {labels}")

    def describe(self, kernel: Kernel, op: Comm) -> tuple[str, str]:
        """The arguments of the kernel, and those of the host's record."""
        group, dialect = kernel.group, self.recording.dialect
        assert group
        if self.recording.is_bare:
            return "", ""
        is_new = dialect == "2.16"
        labels = (
            f'"Collective name": "{NAMES_IN_2_16.get(op.name, op.name) if is_new else op.name}", '
            f'"In msg nelems": {op.elements_in}, "Out msg nelems": {op.elements_out}, '
            f'"Group size": {len(group.ranks)}, "dtype": "BFloat16", "In split size": "[]", '
            f'"Out split size": "[]", "Process Group Name": "{group.name}", '
            f'"Process Group Ranks": "{_rank_list(() if is_new else group.ranks)}"'
        )
        labels += f', "Seq": {kernel.seq}' if self.recording.seq else ""
        if is_new:
            place = group.ranks.index(self.rank if kernel.peer is None else kernel.peer)
            return labels, f'{labels}, "Rank": {place}'
        labels += f', "Process Group Description": "{description(self.job, group)}"'
        if kernel.peer is not None:
            labels += f', "{"Dst" if op.name == "send" else "Src"} Rank": {kernel.peer}'
        first, second = group.ranks[:2]
        regular = group.ranks[-1] - first == (second - first) * (len(group.ranks) - 1)
        stride = second - first if regular else -1
        return labels, f'{labels}, "Global rank start": {first}, "Global rank stride": {stride}'

    def host_event(self, kernel: Kernel, depth: int, cat: str, name: str, args: str = "") -> str:
        """Part of the call that issued `kernel`; deeper parts nest inside the others."""
        cost = self.job.launch_ns
        margin = (depth + 1) * cost // 16
        thread = self.autograd if kernel.op.backward else self.main
        return self.span(
            cat, name, thread, kernel.issued + margin, kernel.issued + cost - margin, args
        )

    def launch_event(self, kernel: Kernel, name: str) -> str:
        return self.host_event(
            kernel, 3, "cuda_runtime", name, f'"correlation": {self.correlation}'
        )

    def device_event(self, kernel: Kernel, more_args: str) -> str:
        op, device, stream = kernel.op, self.device, kernel.stream
        if isinstance(op, Compute):
            name = COMPUTE_NAMES[op.role, op.backward][1]
        elif self.recording.is_bare:
            name = f"ncclKernel_{COMM_NAMES[op.name][2].split('_')[0]}_RING_LL_Sum(ncclDevComm*)"
        else:
            name = f"ncclDevKernel_{COMM_NAMES[op.name][2]}(ncclDevKernelArgsStorage<4096ul>)"
        args = f'"device": {device}, "stream": {stream}, "correlation": {self.correlation}'
        track = f'"pid": {device}, "tid": {stream}'
        return self.span("kernel", name, track, kernel.start, kernel.end, args + more_args)

    def span(self, cat: str, name: str, track: str, start: int, end: int, args: str = "") -> str:
        start, end = start + round(start * self.drift), end + round(end * self.drift)
        return (
            f'{{"ph": "X", "cat": "{cat}", "name": "{name}", {track}, '
            f'"ts": {(start + self.shift_ns) / 1000:.3f}, "dur": {(end - start) / 1000:.3f}, '
            f'"args": {{{args}}}}}'
        )
