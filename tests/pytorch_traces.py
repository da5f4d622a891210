"""Builds small PyTorch traces. Times are microseconds after an arbitrary origin."""

import itertools
import json
from pathlib import Path

ODD_TRACES = Path(__file__).resolve().parent / "data/odd-traces"
CLEAN = ODD_TRACES / "clean.json"
ORIGIN_US = 5_000_000_000
LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
ELEMENTWISE = (
    "void at::native::vectorized_elementwise_kernel<%d, %s, std::array<char*, 3ul> >(int, char*)"
)


class Trace:
    def __init__(self, rank=0, world_size=1, host=None):
        self.rank = rank
        self.header = {"distributedInfo": {"rank": rank, "world_size": world_size}}
        if host:
            self.header["host_name"] = host
        self.events = []
        self.correlations = itertools.count(100)

    def span(self, category, name, start, end, thread=1, args=None):
        self.events.append(
            {"ph": "X", "cat": category, "name": name, "pid": 100 + self.rank, "tid": thread}
            | {"ts": ORIGIN_US + start, "dur": end - start, "args": args or {}}
        )
        return self

    def annotation(self, name, start, end, thread=1):
        return self.span("user_annotation", name, start, end, thread)

    def step(self, number, start, end):
        return self.annotation(f"ProfilerStep#{number}", start, end)

    def operator(self, name, start, end, thread=1):
        return self.span("cpu_op", name, start, end, thread)

    def function(self, name, start, end):
        return self.span("python_function", name, start, end)

    def kernel(self, name, start, end, launch, call_us=1, stream=7, category="kernel", thread=1):
        """Device work, and the call that launched it unless `launch` is None."""
        link = {"correlation": next(self.correlations)}
        if launch is not None:
            self.span("cuda_runtime", "cudaLaunchKernel", launch, launch + call_us, thread, link)
        return self.span(category, name, start, end, stream, {"device": 0, "stream": stream} | link)

    def busy_steps(self, lengths, start=0, first_number=1):
        """Steps one after another, each all but filled by one kernel."""
        for number, length in enumerate(lengths, first_number):
            self.step(number, start, start + length)
            self.kernel("gemm", start + 2, start + length, launch=start)
            start += length
        return self

    def write(self, folder):
        path = folder / f"rank{self.rank}.json"
        path.write_text(json.dumps(self.header | {"traceEvents": self.events}))
        return path


def one_after_another(names):
    """One step of those kernels, each shorter than the one before it."""
    trace, start = Trace(), 10
    for i, name in enumerate(names):
        length = 100 + len(names) - i
        trace.kernel(name, start, start + length, launch=start - 5)
        start += length
    return trace.step(0, 0, start)


def write_ranks(folder, traces):
    for trace in traces:
        trace.write(folder)
    return folder


def microseconds(rows, name):
    return [None if row[name] is None else row[name] / 1000 for row in rows]


def by_key(rows, key="name"):
    return {row[key]: row for row in rows}
