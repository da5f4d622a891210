"""Each kind of fault that profilers are known to write, planted at random in sound traces.

A repaired trace must give the sound one's numbers, and a trace with a ruined event those of the
same trace without that event."""

import functools
import gzip
import json
import random
import re
from dataclasses import dataclass

import pytest

from harness import ROUNDS, column, shared, tables, warnings
from pytorch_traces import ALL_REDUCE, LOADER, Trace

PUBLIC = {"dlrm": "dlrm-8rank/worker3*", "rocm": "rocm-mi350-toy/*.json"}
STRING = r'"(?:[^"\\]|\\.)*"'


def constructed():
    """Several windows of the reader long, and filed as PyTorch does: the host's events first."""
    trace = Trace()
    for start in range(0, 10000, 2000):
        trace.step(start // 2000, start, start + 2000).annotation(LOADER, start, start + 90)
        for at in range(start + 100, start + 1900, 20):
            shapes = {"Input Dims": [[4, 64], []], "Input type": ["float", ""], "Ev Idx": at}
            trace.span("cpu_op", "aten::mm", at, at + 8, args=shapes)
            trace.kernel("gemm" if at % 300 else ALL_REDUCE, at + 5, at + 21, launch=at + 1)
    trace.events.sort(key=lambda event: event["cat"] in ("kernel", "cuda_runtime"))
    return json.dumps(trace.header | {"traceEvents": trace.events}, indent=1)


@dataclass
class Document:
    """Text is Latin-1 here, so that any byte can be planted."""

    head: str
    events: list
    tail: str

    def text(self, replacements=None):
        events = [(replacements or {}).get(i, event) for i, event in enumerate(self.events)]
        return self.head + ",".join(filter(None, events)) + self.tail

    def matching(self, pattern):
        return [i for i, event in enumerate(self.events) if re.search(pattern, event)]


@functools.cache
def load(name, is_minified):
    if name in PUBLIC:
        (path,) = shared("data/profiles/kineto").glob(PUBLIC[name])
        content = path.read_bytes()
        text = (gzip.decompress(content) if path.suffix == ".gz" else content).decode("latin-1")
    else:
        text = constructed()
    if is_minified:
        text = re.sub(rf"({STRING})|\s+", r"\1", text)
    start = text.index("[", text.index('"traceEvents"')) + 1
    document = Document(text[:start], [], "")
    opener, decoder = re.compile(r"\s*(,?)\s*(?=\{)"), json.JSONDecoder()
    while found := opener.match(text, start):
        _, start = decoder.raw_decode(text, found.end())
        document.events.append(text[found.end(1) : start])
    document.tail = text[start:]
    return document


@pytest.fixture(
    params=[("constructed", False), ("constructed", True), ("dlrm", True), ("rocm", False)],
    ids=lambda param: param[0] + "-minified" * param[1],
)
def document(request):
    return load(*request.param)


@pytest.fixture(params=range(ROUNDS))
def rng(request):
    return random.Random(request.node.name)


@pytest.fixture(scope="module")
def analyse(tmp_path_factory):
    path = tmp_path_factory.mktemp("planted") / "trace.json"

    @functools.lru_cache(maxsize=8)
    def run(text):
        path.write_bytes(text.encode("latin-1"))
        return tables(path)

    return run


def numbers(result):
    return result["steps"], result["device_time"], column(result["ranks"], "rank")


def some(rng, indices, count):
    return rng.sample(indices, min(count, len(indices)))


# ---- Faults that lose nothing ----

NAME = r'^\s*\{\s*"ph": ?"X",\s*"cat": ?"[^"]*",\s*"name": ?"(?!ProfilerStep|cuda|hip)[^"]+'
ARGS = r'"args": ?\{\s*(?=")'
REPAIRABLE = {
    "quotes": (NAME, [' "x"', '"', '", "', ' {"a": "b", "pid": 3}', '"]', '": "']),
    "control bytes": (NAME, ["\n    return x\n", "\0", "\x1b[0m\t", "\r\n"]),
    "backslashes": (NAME, [r" C:\users\new", r" \x\u12", " D:\\dir\\"]),
    "not UTF-8": (NAME, ["\xff", "\xe2\x82", "\xf0", "\xc0\xa2"]),
    "all in one name": (NAME, ['\xe2"\n\\q "a": {"name": "b"}\\']),
    "missing value": (ARGS, ['"Description": ,', '"a":,"b": \n,']),
    "bare word": (ARGS, ['"GB/s": inf,', '"a": N/A,', '"a": -nan(ind),', '"a": [0x7f3a, (nil)],']),
    "trailing comma": (r'"args": ?\{[^{}]+(?=\})', [","]),
    "quotes in args": (ARGS, ['"stack": "f("a")",', '"inputs": ["", ""mean"", "1"],']),
    "backslash in args": (ARGS, ['"file": "C:\\dir\\",']),
}


@pytest.mark.parametrize("kind", REPAIRABLE)
def test_repaired_events_lose_nothing(document, analyse, rng, kind):
    place, insertions = REPAIRABLE[kind]
    planted = {}
    for i in some(rng, document.matching(place), 400):
        event = document.events[i]
        at = re.search(place, event).end()
        planted[i] = event[:at] + rng.choice(insertions) + event[at:]
    result, sound = analyse(document.text(planted)), analyse(document.text())
    new_warnings = warnings(result) - warnings(sound)
    assert new_warnings and all(warning.startswith("json_") for warning in new_warnings)
    assert numbers(result) == numbers(sound)


@pytest.mark.parametrize(
    "keys",
    [
        "name cat ph ts dur pid tid args",
        "ph name ts dur cat pid tid args",
        "pid tid args ts dur ph cat name",
    ],
)
@pytest.mark.parametrize("fault", [('"gemm"', '"ge"m"m"'), ('"stream"', '"a": "b"c", "stream"')])
def test_stray_quotes_with_keys_in_other_orders(analyse, keys, fault):
    events = Trace().busy_steps([100, 200, 300]).events
    text = json.dumps([{key: event[key] for key in keys.split()} for event in events])
    assert numbers(analyse(text.replace(*fault))) == numbers(analyse(text))


@pytest.mark.parametrize(
    "value",
    [
        '["said "hello"\nand left", "x"]',
        '"C:\\logs\\"',
        '"an odd " quote"',
        '{"config": {"name": "a"b"}, "ts": 3}',
        '["unclosed"',
        "two words",
        '"a tab\there"',
    ],
)
def test_broken_value_outside_the_events_costs_that_value(document, analyse, value):
    rank = '"distributedInfo": {"rank": 5}'
    body = re.sub('"distributedInfo"', '"unused"', document.text().strip()[1:-1])
    sound = analyse(f"{{{body}, {rank}}}")
    for members in ([f'"INFO": {value}', rank, body], [body, f'"INFO": {value}', rank]):
        result = analyse("{" + ", ".join(members) + "}")
        assert numbers(result) == numbers(sound)
        assert warnings(result) > warnings(sound)


# ---- Faults that lose an event ----


def without_a_key_quote(event, rng):
    at = rng.choice(list(re.finditer(r'"\w+":', event))).start()
    return event[:at] + event[at + 1 :]


def torn(event, rng):
    return event[: rng.randrange(event.index("{") + 1, len(event) - 1)]


def headless(event, rng):
    return event[rng.randrange(event.index('"ph"') + 4, len(event)) :]


def overwritten_with_zeros(event, rng):
    return torn(event, rng).ljust(len(event), "\0")


@pytest.mark.parametrize("ruin", [without_a_key_quote, torn, headless, overwritten_with_zeros])
def test_ruined_events_cost_only_themselves(document, analyse, rng, ruin):
    chosen = some(rng, range(1, len(document.events) - 1, 2), 60)
    result = analyse(document.text({i: ruin(document.events[i], rng) for i in chosen}))
    assert numbers(result) == numbers(analyse(document.text(dict.fromkeys(chosen))))
    assert "event_dropped" in warnings(result)


@pytest.mark.parametrize("remnant", ["]}}", '], "b": [1]}}', "}", '"]}}'])
def test_brackets_of_a_ruined_event_do_not_end_the_trace(analyse, remnant):
    document = load("constructed", True)
    assert numbers(analyse(document.text({2: remnant}))) == numbers(analyse(document.text({2: ""})))


def with_times(event, ts=None, dur=None):
    for key, value in (("ts", ts), ("dur", dur)):
        if value is not None:
            event = re.sub(rf'("{key}": ?)([\d.]+)', rf"\g<1>{value}", event)
    return event


def start_us(event):
    return int(re.search(r'"ts": ?(\d+)', event)[1])


BAD_TIMES = {
    "zero": lambda event: with_times(event, 0, 0),
    "zero start": lambda event: with_times(event, 0, start_us(event)),
    "a day later": lambda event: with_times(event, start_us(event) + 10**11),
    "a day earlier": lambda event: with_times(event, start_us(event) - 10**11),
    "overflow": lambda event: with_times(event, "18446744073709551.615"),
    "unfinished": lambda event: with_times(event, dur=-start_us(event)),
    "endless": lambda event: with_times(event, dur=10**11),
}


@pytest.mark.parametrize("kind", BAD_TIMES)
@pytest.mark.parametrize("category", ["(?i:kernel)", "(cpu_op|Operator|cuda_runtime)"])
def test_bad_times_are_set_aside(document, analyse, rng, kind, category):
    candidates = document.matching(rf'"cat": ?"{category}"')
    chosen = some(
        rng, candidates, len(candidates) * rng.choice([1, 6]) // 10 if kind == "zero" else 5
    )
    result = analyse(document.text({i: BAD_TIMES[kind](document.events[i]) for i in chosen}))
    without = analyse(document.text(dict.fromkeys(chosen)))
    assert result["device_time"] == without["device_time"]
    for step, expected in zip(result["steps"], without["steps"], strict=True):
        # A record that is seen to be bad says more than one that is absent.
        assert step == expected or (step["status"] == "incomplete" and "kernel" in category)
    assert warnings(result) > warnings(without)


def test_cut_file_keeps_whole_events_and_invents_no_idle_time(document, analyse, rng):
    text = document.text()
    sound = {step["local_step"]: step for step in analyse(text)["steps"]}
    end = len(text) - len(document.tail)
    first = len(document.head) + len(",".join(document.events[: document.matching('"X"')[0] + 1]))
    edges = [edge + shift for edge in range(1 << 17, end - 1, 1 << 17)[-1:] for shift in (-1, 0, 1)]
    for cut in edges + [rng.randrange(first, end) for _ in range(8)]:
        size, whole = len(document.head) - 1, []
        for event in document.events:
            size += 1 + len(event)
            whole += [event] * (size <= cut)
        result = analyse(text[:cut])
        assert (
            result["device_time"] == analyse(document.head + ",".join(whole) + "]}")["device_time"]
        )
        assert any(f"at byte {cut};" in row["message"] for row in result["diagnostics"])
        for step in (step for step in result["steps"] if step["status"] == "ok"):
            truth = sound[step["local_step"]]
            assert step["idle_ns"] <= truth["idle_ns"] + truth["duration_ns"] / 100, cut


@pytest.mark.parametrize(
    ("filed", "whole_steps"),
    [
        ([*range(20, 25), *range(6)], []),
        ([*range(20, 25), *range(14)], [0]),
        ([*range(15, 23)], []),
        ([*range(15, 40), *range(12)], [0, 2, 3]),
    ],
)
def test_cut_among_buffers_that_are_filed_out_of_order(analyse, filed, whole_steps):
    trace = Trace()
    for step in range(4):
        trace.step(step, 100 * step, 100 * step + 100)
    for i in filed:
        trace.kernel("gemm", 10 * i + 1, 10 * i + 9, launch=10 * i)
    steps = analyse(json.dumps({"traceEvents": trace.events})[:-2])["steps"]
    assert [step["local_step"] for step in steps if step["status"] == "ok"] == whole_steps


def test_work_lost_by_one_step_is_not_the_idle_time_of_the_next(analyse):
    trace = Trace()
    for step in range(4):
        trace.step(step, 1000 * step, 1000 * step + 1000)
        trace.kernel("gemm", 9000 * step + 5, 9000 * step + 9005, launch=1000 * step)
    trace.events[5] |= {"ts": 0, "dur": 0}
    steps = analyse(json.dumps(trace.events))["steps"]
    assert column(steps, "idle_ns") == [5000, None, None, 0]
