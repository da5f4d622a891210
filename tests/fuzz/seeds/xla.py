"""Seeds of XPlane files and of XLA's metrics."""

import gzip

from test_metrics_logs import FORMS
from xla_profiles import GROUP_FORMS, annotations, gpu_job, op, tpu
from xla_reports import CASES, report, series
from xspace import event, field, plane, space

from .files import DATA, read

GROUPS = ["replica_groups={{0,1}}", "replica_groups=[1,2]<=[2,1]T(1,0)"]
GROUPS += ["source_target_pairs={{0,1},{1,0}}"]


def take_varint(data, at):
    size = next(size for size in range(1, 11) if data[at + size - 1] < 128)
    return sum((byte & 127) << 7 * i for i, byte in enumerate(data[at : at + size])), at + size


def fields(data):
    """Of a message that has only integers and payloads."""
    at = 0
    while at < len(data):
        tag, at = take_varint(data, at)
        value, at = take_varint(data, at)
        if tag & 7:
            value, at = data[at : at + value], at + value
        yield tag >> 3, value


def joined(pairs):
    return b"".join(field(*pair) for pair in pairs)


def thin_plane(data, most_events):
    """Without Python's frames, the later events of each line, and the names that only those had."""
    lines, events, names = 3, 4, 4
    types = {dict(fields(entry))[1]: entry for n, entry in fields(data) if n == names}
    kept, used = [pair for pair in fields(data) if pair[0] not in (lines, names)], set()
    for line in (line for number, line in fields(data) if number == lines):
        own = [(dict(fields(each))[1], each) for n, each in fields(line) if n == events]
        own = [(kind, each) for kind, each in own if b".py:" not in types[kind]][:most_events]
        used |= {kind for kind, _ in own}
        rest = joined(pair for pair in fields(line) if pair[0] != events)
        kept.append((lines, rest + field(events, [each for _, each in own])))
    return joined(kept) + field(names, [types[kind] for kind in sorted(used or types)])


def thin(path, most_events=30):
    parts = fields(gzip.decompress(path.read_bytes()))
    return joined((n, thin_plane(part, most_events) if n == 1 else part) for n, part in parts)


def tpu_job(groups, chips=(0, 1), host="node"):
    both = "(bf16[4,64]{1,0:T(8,128)(2,1)}, bf16[8,64]{1,0})"
    gather = f"all-gather-start(bf16[4,64]{{1,0}} %w), {groups}, dimensions={{0}}"
    ops = [
        op("infeed.1", 1000, 100, "infeed(token[] %t)"),
        op("while.1", 1100, 400, "while((s32[]) %t), condition=%c, body=%b", "(s32[], f32[8])"),
        op("fusion.1", 1100, 200, hlo_category="convolution", tf_op="dense/MatMul:MatMul"),
        op("x.1", 1300, 200, f"all-reduce(f32[256]{{0}} %y), channel_id=1, {groups}"),
        op("ag.3", 2000, 0, gather, both),
        op("fusion.1", 2000, 600),
        op("ag.4", 2600, 250, f"all-gather-done({both} %ag.3)", "bf16[8,64]{1,0}"),
        op("copy-done", 2900, 30, "copy-done((f32[8], f32[8], u32[]) %copy-start)"),
    ]
    extra = {"Async XLA Ops": [op("ag.3", 2000, 850, gather, both)]}
    steps = [(1000, 1000), (2000, 1000)]
    return space(*(tpu(ops, chip, steps, extra) for chip in chips), host=host)


def linked_job():
    """Steps that only the host's threads and the runs of a module mark."""
    main = [*annotations([1000, 1100, 1200], 100), event("backend_compile", 900, 50)]
    worker, runs = [], []
    for i, at in enumerate([1500, 3500, 5500]):
        main.append(event("Execute", 1010 + 100 * i, 20, _pt=5, _p=i))
        worker += [event("Enqueue", at + 5, 5, _pt=12, _p=i), event("Run", at, 20, _ct=5, _c=i)]
        runs.append(event("jit_step(1)", at + 100, 1900, _ct=12, _c=i, run_id=i))
    ops = [op("fusion", at, length) for _, at, length, *_ in runs]
    host = plane("/host:CPU", {"python": main, "worker": worker})
    return space(tpu(ops, steps=(), extra={"XLA Modules": runs}), host)


def xplanes(_):
    for path in sorted(DATA.glob("**/*.xplane.pb.gz")):
        yield path.name.split(".")[0], {"node.xplane.pb": thin(path)}
    for name, (groups, _) in GROUP_FORMS.items():
        yield f"gpu-{name}", {"node.xplane.pb": gpu_job(groups, marked=name != "old")}
    for index, groups in enumerate(GROUPS):
        yield f"tpu-{index}", {"node.xplane.pb": tpu_job(groups)}
    yield "hosts", {f"{host}.xplane.pb": tpu_job(GROUPS[0], [0], host) for host in "ab"}
    yield "linked", {"node.xplane.pb": linked_job()}


def xrt(_):
    for folder in sorted(CASES.glob("*xrt*")):
        yield folder.name, read(folder, "*.pb")
    yield "beside-text", read(CASES / "composed-xrt-one-worker", "*.pb") | {"log": report(5)}


def metrics(_):
    for path in sorted(CASES.glob("*/report.txt")):
        yield path.parent.name, {"train.log": path.read_bytes()[:8000]}
    for name, content in FORMS.items():
        yield name.replace(" ", "-"), {"train.log": content[:2000]}
    yield "series", {"train.log": series([2, 0, 1, 1, 1, 1])}
    yield "ranks", {f"rank{n}.txt": report(50, 2 + 20 * n, 10**8 << n) for n in range(3)}
    yield "growing", {f"rank{n}.txt": series([1, n, n]) for n in range(2)}
    lines = zip(report(9).splitlines(), report(99).splitlines(), strict=True)
    yield "voices", {"train.log": "".join(f"[rank0]: {a}\n[rank1]: {b}\n" for a, b in lines)}
