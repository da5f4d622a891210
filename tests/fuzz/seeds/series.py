"""Seeds of input pipelines and of system samples."""

from sagemaker_output import Timeline, rounds, write_samples

from .files import DATA, read, take


def minddata(_):
    for folder in sorted(DATA.glob("input/minddata*/*")):
        yield f"{folder.parent.name}-{folder.name}", read(folder, "*_[0-9].*")


def gauges(node):
    """The measures that are not of one core or GPU."""
    first = rounds(1, node)[0]
    kinds = [("memory", "", "MemoryUsedPercent"), ("i/o", "", "ReadThroughputInBytesPerSecond")]
    kinds.append(("network", "Algorithm", "ReceiveBytesPerSecond"))
    return [first | {"Type": kind, "Dimension": of, "Name": name} for kind, of, name in kinds]


def worker(name, length):
    timeline = Timeline(name).steps([length, 2 * length, length], 1000)
    timeline.steps([length], 5 * length, "EVAL")
    timeline.span("Forward", "Net", 1010, 1500, step_num=0, layer_name="fc")
    timeline.span("DataLoaderIterInitialize", "init", 0, 9, num_workers=2, pin_memory=False)
    timeline.span("DataLoaderWorker", "DataLoaderWorker", 0, 4 * length, worker_id=0)
    for start in (10, length, 2 * length):
        timeline.span("DataLoaderIter", "_XDataLoaderIter::GetNext", start, start + 900, pid=4)
    return timeline


def smdebug(scratch):
    write_samples(scratch, rounds(3, cores=1, gpus=1) + gauges("algo-1"))
    yield "healthy", take(scratch)
    write_samples(scratch, rounds(5, cores=1, cpu=99, io_wait=70, gpu=lambda _, gpu: 40 * gpu))
    worker("40-algo-1", 400_000).write(scratch)
    yield "starved", take(scratch)
    for node in (1, 2):
        write_samples(scratch, rounds(4, f"algo-{node}", 1, 1, cpu=5, gpu=5, gpu_memory=5))
        worker(f"4{node}-algo-{node}", 200_000 * node).write(scratch)
    yield "two-nodes", take(scratch)
    for rank in (1, 2):
        worker(f"4{rank}-algo-1", 10_000 * rank).write(scratch)
    yield "timelines", take(scratch)
    kind = "horovod_timeline"
    early = Timeline(kind=kind).add("B", "grad", 10, name="ALLREDUCE")
    early.add("B", "grad", 20, name="WAIT").write(scratch, 1)
    Timeline(kind=kind, base_us=15).add("E", "grad", 25).add("E", "grad", 50).write(scratch, 2)
    Timeline().steps([100, 100]).write(scratch)
    Timeline(kind="model_timeline").span("dev:0", "conv", 1, 9).write(scratch)
    yield "horovod", take(scratch)
