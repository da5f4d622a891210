"""What holds for any input, on random traces and jobs. STEPSCOPE_ROUNDS=20 tries 20 times as many.

test_ledger.py sweeps single traces, and unit/test_json.c compares the JSON parser with jansson."""

import gzip
import itertools
import json
import os
import random
import re
import threading
from collections import Counter
from dataclasses import replace
from decimal import Decimal

import pytest

import jobgen
import xspace
from harness import PARTS, ROUNDS, column, stepscope, tables
from pytorch_traces import ALL_REDUCE, LOADER, Trace, write_ranks
from samples import SAMPLES, all_tables, clean_result, everything


def seeds(count):
    return pytest.mark.parametrize("seed", range(count * ROUNDS))


@pytest.fixture
def rng(request, seed):
    return random.Random(request.node.name)


# ---- Random runs ----

GROUPS = {
    "mesh_tp": lambda rank: [rank & 2, rank | 1],
    "mesh_dp": lambda rank: [rank & 1, rank | 2],
}
OPERATORS = ["aten::mm", "aten::linear"]
HOST_EVENTS = [
    ("cpu_op", "_c10d_functional::wait_tensor"),
    ("user_annotation", LOADER),
    ("user_annotation", "Optimizer.step#SGD.step"),
    ("cuda_runtime", "cudaStreamSynchronize"),
]
WORK = [("kernel", "gemm"), ("kernel", "max<é😀>/2"), ("gpu_memcpy", "Memcpy HtoD")]


def tangled_rank(rng, rank, has_device):
    """On so coarse a grid that events often start, end or lie together, or have no length."""

    def stretch(start):
        first = start + 100 * rng.randrange(9)
        return first, min(first + rng.choice([0, 100, 100, 200, 500]), start + 1000)

    trace = Trace(rank, 4)
    for number, start in enumerate(range(0, 4000, 1000)):
        trace.step(number, start, start + 1000)
        # Of two operators with the same times and thread, the file's order says which is inside.
        operators = {(stretch(start), rng.randint(1, 2)): rng.choice(OPERATORS) for _ in range(5)}
        for (time, thread), name in operators.items():
            trace.operator(name, *time, thread)
        for category, name in rng.choices(HOST_EVENTS[: 4 if has_device else 3], k=5):
            trace.span(category, name, *stretch(start), thread=rng.randint(1, 2))
        for category, name in rng.choices(WORK, k=6 * has_device):
            first, last = stretch(start)
            launch = rng.randrange(start, first + 1, 100)
            trace.kernel(name, first, last, launch, 0, rng.randrange(2), category)
        for stream, description in rng.choices(list(enumerate(GROUPS, 20)), k=3):
            if not has_device:
                trace.annotation("gloo:all_reduce", *stretch(start), thread=stream)
                continue
            trace.kernel(ALL_REDUCE, *stretch(start), start, 0, stream)
            members = GROUPS[description](rank)
            trace.events[-1]["args"] |= {
                "Process Group Name": f"{stream}{members[0]}",
                "Process Group Description": description,
                "Process Group Ranks": str(members),
                "In msg nelems": rng.choice([1000, 2000]),
                "dtype": "Float",
            }
    return trace


def tangled_run(rng, seed):
    return [tangled_rank(rng, rank, has_device=seed % 3 > 0) for rank in range(4)]


def small_job(seed):
    job = jobgen.draw(5000 + seed, max_ranks=8)
    return replace(job, layers=1, microbatches=min(job.microbatches, 3))


def results(folder, *options):
    return everything([folder, *options], folder)


def assert_same(result, expected):
    """Table by table, since pytest takes minutes to describe a larger difference."""
    assert result.keys() == expected.keys()
    for name, rows in expected.items():
        for row, expected_row in zip(result[name], rows, strict=True):
            assert row == expected_row, name


# ---- Parts add up ----


def slow_ledger(events, axes):
    """Each step's parts, by asking of every stretch between two boundaries what runs in it."""
    for event in events:
        event["start"], event["end"] = (
            int(event["ts"] * 1000),
            int((event["ts"] + event["dur"]) * 1000),
        )
    kernels = [event for event in events if event["cat"] == "kernel"]
    kernels.sort(key=lambda kernel: (kernel["start"], -kernel["end"]))
    launches = {e["args"]["correlation"]: e["start"] for e in events if "Launch" in e["name"]}
    loaders = [e for e in events if "DataLoader" in e["name"]]

    def part_at(time):
        running = [k for k in kernels if k["start"] <= time < k["end"]]
        if any("nccl" not in kernel["name"] for kernel in running):
            return "compute_ns"
        if running:
            axis = axes.get(running[0]["args"].get("Process Group Name"))
            return f"{axis}_wait_ns" if axis else "other_comm_ns"
        return "input_wait_ns" if any(e["start"] <= time < e["end"] for e in loaders) else "idle_ns"

    def end_of_work_launched_before(time):
        ends = [k["end"] for k in kernels if launches.get(k["args"]["correlation"], 0) < time]
        return max([time, *ends])

    markers = [e for e in events if e["name"].startswith("ProfilerStep")]
    bounds = [markers[0]["start"], *(marker["end"] for marker in markers)]
    for start, end in itertools.pairwise(map(end_of_work_launched_before, bounds)):
        edges = {e[side] for e in kernels + loaders for side in ("start", "end")}
        parts = Counter()
        for a, b in itertools.pairwise(
            sorted({start, end} | {t for t in edges if start < t < end})
        ):
            parts[part_at(a)] += b - a
        yield {part: parts[part] for part in PARTS}


@seeds(6)
def test_the_ledger_of_a_job_equals_a_slow_sweep(tmp_path, seed, rng):
    truth = jobgen.generate(small_job(seed), tmp_path, compress=False)
    result = tables(tmp_path, names=["steps", "groups"])
    axes = {group["name"]: group["axis"] for group in result["groups"]}
    for rank in rng.sample(truth["ranks"], 2):
        events = json.loads((tmp_path / rank["file"]).read_text(), parse_float=Decimal)[
            "traceEvents"
        ]
        steps = [step for step in result["steps"] if step["rank"] == rank["rank"]]
        for step, expected in zip(steps, slow_ledger(events, axes), strict=True):
            assert {part: step[part] for part in PARTS} == expected


SIGNED = {"clock_offset_ns", "excess_ns"}


@seeds(6)
def test_times_add_up_and_are_never_negative(tmp_path, seed, rng):
    traces = tangled_run(rng, seed)
    result = results(write_ranks(tmp_path, traces))
    for name, rows in result.items():
        for key, value in (item for row in rows for item in row.items()):
            if key.endswith("_ns") and key not in SIGNED:
                assert value is None or value >= 0, (name, key)
    assert [sum(step[part] for part in PARTS) for step in result["steps"]] == [10**6] * 16
    if work := [e for trace in traces for e in trace.events if "stream" in e["args"]]:
        assert sum(column(result["kernels"], "total_ns")) == 1000 * sum(column(work, "dur"))
        parts = ["compute_ns", "exposed_comm_ns", "exposed_copy_ns", "idle_ns"]
        for row in result["device_time"]:
            assert sum(row[part] for part in parts) == row["span_ns"]


# ---- Order, clocks and threads change nothing ----


@seeds(6)
def test_shuffling_events(tmp_path, seed, rng):
    traces = tangled_run(rng, seed)
    expected = results(write_ranks(tmp_path, traces), "--by", "op")
    for trace in traces:
        rng.shuffle(trace.events)
    assert_same(results(write_ranks(tmp_path, traces), "--by", "op"), expected)


def shuffled_records(sample, rng):
    if sample.name.endswith(".csv") or sample.text.startswith('{"'):
        first, *lines = sample.text.splitlines()
        return "\n".join([first, *rng.sample(lines, len(lines))])
    document = json.loads(sample.text)
    if isinstance(document, list):
        rng.shuffle(document)
    else:
        for records in document["rocprofiler-sdk-tool"][0]["buffer_records"].values():
            rng.shuffle(records)
    return json.dumps(document)


@seeds(2)
@pytest.mark.parametrize(
    "kind",
    [
        "ascend timeline",
        "ascend kernels",
        "rocprof",
        "operations",
        "system samples",
        "debugger timeline",
    ],
)
def test_shuffling_the_records_of_other_formats(tmp_path, kind, rng):
    sample = SAMPLES[kind]
    assert sample.read(tmp_path, shuffled_records(sample, rng)) == clean_result(kind)


def rewrite(path, change):
    """`change` gets and may alter the list of events, in which times are exact decimals."""
    document = json.loads(path.read_text(), parse_float=Decimal)
    change(document["traceEvents"])
    text = json.dumps(document, default=lambda number: f"<{number}>")
    path.write_text(re.sub(r'"<([\d.]+)>"', r"\1", text))


def verdicts(result):
    return {(row["id"], row["subject"], row["cause"]) for row in result.get("findings", [])}


def shifter(by_ns):
    def shift(events):
        for event in events:
            event["ts"] += Decimal(by_ns) / 1000

    return shift


@seeds(3)
def test_shifting_all_clocks_and_shuffling_a_job(tmp_path, seed, rng):
    truth = jobgen.generate(small_job(seed), tmp_path, compress=False)
    expected, shift = results(tmp_path), shifter(rng.randrange(-(10**14), 10**17))
    for rank in truth["ranks"]:
        rewrite(tmp_path / rank["file"], lambda events: (shift(events), rng.shuffle(events)))
    assert_same(results(tmp_path), expected)


@seeds(3)
def test_shifting_the_clock_of_each_host(tmp_path, seed, rng):
    """An offset below a millisecond is left as it is, so only larger ones give the very same."""
    ranks = jobgen.generate(small_job(seed), tmp_path, compress=False)["ranks"]
    offsets_ns = Counter()

    def shifted():
        for place, host in enumerate(dict.fromkeys(column(ranks, "host"))):
            by_ns = place * 10**12 + rng.randrange(10**11)
            offsets_ns[host] += by_ns
            for rank in (rank for rank in ranks if rank["host"] == host):
                rewrite(tmp_path / rank["file"], shifter(by_ns))
        result = results(tmp_path)
        for row, rank in zip(result["ranks"], ranks, strict=True):
            row["clock_offset_ns"] -= offsets_ns[rank["host"]] - offsets_ns[ranks[0]["host"]]
        result["diagnostics"] = [{"id": row["id"]} for row in result["diagnostics"]]
        return result

    original, once, twice = results(tmp_path), shifted(), shifted()
    assert_same(twice, once)
    assert once["steps"] == original["steps"]
    assert verdicts(once) == verdicts(original)


@seeds(2)
def test_the_number_of_threads(tmp_path, seed, rng):
    folder = tmp_path / "run"
    jobgen.generate(small_job(seed), folder)
    for kind in ("minddata ops", "system samples", "log"):
        SAMPLES[kind].save(folder / kind)
    (folder / "broken.trace.json").write_text("{")

    def outputs(threads):
        stepscope("timeline", folder, "-o", tmp_path / "out.json", "--threads", threads)
        query = "select * from events"
        printed = stepscope("sql", query, folder, *all_tables(), "--threads", threads).stdout
        return (printed + (tmp_path / "out.json").read_text()).splitlines()

    assert outputs(rng.randint(2, 9)) == outputs(1)


# ---- Nor does the way in which the bytes arrive ----

STREAMED = ["trace", "rocprof", "system samples", "xplane", "log", "ascend kernels", "runs"]


def pieces(content, rng):
    """With a stretch of single bytes, and an empty piece."""
    start = rng.randrange(len(content))
    cuts = [0, *rng.choices(range(len(content)), k=20), start, *range(start, start + 200)]
    return [content[a:b] for a, b in itertools.pairwise([*sorted(cuts), None])]


def zstd_frame(content):
    """One raw block, as RFC 8878 lays it out."""
    header = b"\x28\xb5\x2f\xfd\xa0" + len(content).to_bytes(4, "little")
    return header + (len(content) << 3 | 1).to_bytes(3, "little") + content


@seeds(1)
@pytest.mark.parametrize("compress", [gzip.compress, zstd_frame], ids=["gzip", "zstd"])
@pytest.mark.parametrize("kind", [*STREAMED, "config"])
def test_splitting_into_members_and_frames(tmp_path, kind, compress, rng):
    content = b"".join(map(compress, pieces(SAMPLES[kind].content, rng)))
    assert SAMPLES[kind].read(tmp_path, content) == clean_result(kind)


@seeds(1)
@pytest.mark.parametrize("kind", [kind for kind in STREAMED if kind != "xplane"])
def test_splitting_into_writes_to_a_pipe(tmp_path, kind, rng):
    sample, path = SAMPLES[kind], tmp_path / SAMPLES[kind].name
    content = rng.choice([bytes, gzip.compress, zstd_frame])(sample.content)
    arguments = [path if word == str(tmp_path) else word for word in sample.save(tmp_path)]
    expected = everything(arguments, tmp_path)

    def write():
        with path.open("wb", buffering=0) as pipe:
            for piece in pieces(content, rng):
                pipe.write(piece)
                os.sched_yield()

    path.unlink()
    os.mkfifo(path)
    threading.Thread(target=write, daemon=True).start()
    assert everything(arguments, tmp_path) == expected


def padded(kind, content, size_bytes):
    """Moves all but the first lines or plane back, with bytes that mean nothing."""
    if kind == "xplane":
        at = 1
        while content[at] & 128:
            at += 1
        size = sum((byte & 127) << 7 * i for i, byte in enumerate(content[1 : at + 1]))
        start, filler = at + 1 + size, xspace.field(15, bytes(size_bytes - 4))
    else:
        start, filler = content.index(b"\n", len(content) // 4) + 1, b"\n" * size_bytes
    return content[:start] + filler + content[start:], start


@seeds(2)
@pytest.mark.parametrize("kind", STREAMED)
def test_the_edge_of_the_readers_window(tmp_path, kind, rng):
    """Every reader's window is a power of two that divides this."""
    edge_bytes, content = 256 << 10, SAMPLES[kind].content
    _, start = padded(kind, content, 1 << 16)
    moved, _ = padded(kind, content, edge_bytes - rng.randrange(start, len(content)))
    assert SAMPLES[kind].read(tmp_path, moved) == clean_result(kind)


ESCAPES = {c: [c, json.dumps(c)[1:-1]] for c in "é😀"}
ESCAPES |= {c: [c, f"\\u{ord(c):04X}"] for c in "<>"} | {"/": ["/", "\\/"]}


def spelled_anyhow(value, rng):
    """One of the many texts that JSON writers may give for the value."""

    def space():
        return rng.choice(["", "", " ", "\t", "\r\n", " " * 70])

    def joined(items):
        return ",".join(space() + item + space() for item in items) or space()

    if isinstance(value, dict):
        members = rng.sample(list(value.items()), len(value))
        texts = (f'"{key}"{space()}:{space()}{spelled_anyhow(each, rng)}' for key, each in members)
        return "{" + joined(texts) + "}"
    if isinstance(value, list):
        return f"[{joined(spelled_anyhow(item, rng) for item in value)}]"
    if isinstance(value, str):
        return f'"{re.sub("[<>/é😀]", lambda found: rng.choice(ESCAPES[found[0]]), value)}"'
    return rng.choice([f"{value}", f"{value}.000", f"{value}e0", f"{Decimal(value):E}"])


@seeds(3)
def test_any_spelling_of_the_same_json(tmp_path, seed, rng):
    traces = tangled_run(rng, seed)
    expected = results(write_ranks(tmp_path, traces))
    for path in tmp_path.iterdir():
        document = json.loads(path.read_text())
        path.write_text(spelled_anyhow(document, rng))
        assert json.loads(path.read_text()) == document
    assert_same(results(tmp_path), expected)


# ---- JSON output is strict ----

ODD_BYTES = [
    b"\xff",
    b"\xc0\x80",
    b"\xed\xa0\x80",
    b"\xf4\x90\x80\x80",
    b"\xe2\x82",
    b"\x1b",
    b"\x7f",
]
ODD_BYTES += [text.encode() for text in ("é", "😀", "\u2028", "\ufffe", "%s", "\\\\", "\\ud800")]
NAMES = rb"(?<=gemm)|(?<=MatMul)|(?<=MapOp)|(?<=algo-1)|(?<=aten::)|(?<=node7)|(?<=Metric: )"


def odd_bytes(rng):
    """Sometimes more than a message quotes, so that it is cut inside a character."""
    return b"".join(rng.choices(ODD_BYTES, k=rng.choice([3, 55])))


def strict(text):
    def refuse(word):
        raise ValueError(word)

    def unique(pairs):
        assert len(dict(pairs)) == len(pairs)
        return dict(pairs)

    document = json.loads(text, parse_constant=refuse, object_pairs_hook=unique)
    json.dumps(document, ensure_ascii=False, allow_nan=False).encode()  # no lone surrogate
    return document


COMMANDS = {
    "summary": ("ascend kernels", "FOLDER"),
    "steps": ("debugger timeline", "FOLDER --by op"),
    "kernels": ("rocprof", "FOLDER"),
    "comm": ("trace", "FOLDER"),
    "stragglers": ("operations", "FOLDER"),
    "input": ("minddata ops", "FOLDER --minddata-summary OUT"),
    "system": ("system samples", "FOLDER"),
    "metrics": ("log", "FOLDER --baseline FOLDER"),
    "code": ("trace", "FOLDER --folded OUT/ODD"),
    "roofline": ("trace", "FOLDER --device H100"),
    "hangs": ("watchdog", "FOLDER"),
    "memory": ("snapshot", "FOLDER --capacity 1"),
    "what-if": ("trace", "FOLDER --faster-kernels *=10"),
    "diff": ("trace", "FOLDER FOLDER"),
    "plan": ("config", "--model FILE --gpus 2 --device H100 --global-batch 2 --seq-len 9"),
    "predict": ("runs", "FILE --models FOLDER/models"),
    "calibrate": ("runs", "FILE --models FOLDER/models -o OUT/constants.json"),
    "validate": ("estimates", "FOLDER/measured.csv --estimates FILE"),
    "measure": ("trace", "FOLDER --model ODD --group ODD"),
    "report": ("trace", "FOLDER -o OUT/page.html"),
    "ingest": ("trace", "FOLDER -o OUT/ODD"),
    "timeline": ("trace", "FOLDER -o OUT/ODD.json"),
    "sql": (
        "trace",
        "select*,'ODD'as[ODD],1e999,1,1,x'ff00',cast(x'ff'as[text])from[events] FOLDER",
    ),
}


def test_every_command_is_tried():
    listed = re.findall(r"^  ([a-z-]+)  ", stepscope("--help").stdout.split("Options:")[0], re.M)
    assert set(listed) <= set(COMMANDS)


@seeds(1)
@pytest.mark.parametrize("command", COMMANDS)
def test_json_is_strict_whatever_the_bytes_of_names_and_paths(tmp_path, command, rng):
    kind, words = COMMANDS[command]
    odd, out = os.fsdecode(odd_bytes(rng)), tmp_path / "out"
    sample = replace(SAMPLES[kind], command=f"{command} {words}".replace("ODD", odd))
    suffix = odd_bytes(rng)
    if kind == "minddata ops":  # jansson reads it, and refuses what is not JSON
        suffix = json.dumps(suffix.decode(errors="replace"))[1:-1].encode()
    content = re.sub(NAMES, lambda _: suffix, sample.content)
    out.mkdir()
    arguments = [word.replace("OUT", str(out)) for word in sample.save(tmp_path / odd, content)]
    assert any(strict(stepscope(*arguments, *all_tables()).stdout)["tables"].values())
    for path in out.glob("*.json"):
        assert strict(path.read_text("utf-8"))
