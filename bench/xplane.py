#!/usr/bin/env python3
"""Times the whole summary of 200 MB XPlane files beside xprof's overview page. Each file is a
public profile repeated in time. Exits with 1 if Stepscope misses a target."""

import argparse
import gzip
import shutil
import sys
import tempfile
from collections.abc import Iterator
from multiprocessing import Process
from pathlib import Path

from driver import parser_of
from measure import CACHE, ROOT, Cost, measure, medians, python_with

DATA = ROOT.parent / "shared/data"
LEAST_TIMES_FASTER = 10

# For each case, a profile and the name of a plane or line to leave out.
CASES = {
    "tpu": ("profiles/xplane/tpu-v6e-train/*.pb.gz", None),
    "tpu-device-only": ("profiles/xplane/tpu-v6e-train/*.pb.gz", b"/host:CPU"),
    "tpu-4-chips": ("profiles/xplane/jax-tpu-v6e-4chip/*.pb", None),
    "gpu": ("profiles/xplane/jax-rocm-fused-attn/*.pb", None),
    "gpu-no-python": ("profiles/xplane/jax-rocm-fused-attn/*.pb", b"python3"),
    "gpu-device-only": ("profiles/xplane/jax-rocm-fused-attn/*.pb", b"/host:CPU"),
    "cpu": ("runs/jax-healthy/plugins/profile/*/node0.xplane.pb", None),
}

XPROF_RELEASE = "xprof==2.24.4"
XPROF_SUMMARY = """
import sys
from xprof.convert.raw_to_tool_data import xspace_to_tool_data

page, _ = xspace_to_tool_data([sys.argv[1]], "overview_page", {"use_saved_result": False})
sys.exit(not page)
"""

# Stats that must differ between the copies: ids by a step each, times by the period.
ID_STATS = {b"correlation_id", b"run_id", b"step_num", b"_p", b"_c"}
ID_STEP = 100_003

Value = int | bytes
Fields = list[tuple[int, Value]]


def varint(number: int) -> bytes:
    number &= 2**64 - 1
    out = bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    out.append(number)
    return bytes(out)


def take_varint(data: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while True:
        number |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return number, at


def decode(data: Value) -> Fields:
    """The fields by their whole tags, so that encode() gives the same bytes back."""
    assert isinstance(data, bytes)
    fields: Fields = []
    at = 0
    while at < len(data):
        tag, at = take_varint(data, at)
        number, at = (8, at) if tag & 7 == 1 else take_varint(data, at)
        fields.append((tag, data[at : at + number] if tag & 7 else number))
        at += number if tag & 7 else 0
    return fields


def field(tag: int, value: Value) -> bytes:
    if isinstance(value, int):
        return varint(tag) + varint(value)
    return varint(tag) + (varint(len(value)) if tag & 7 == 2 else b"") + value


def encode(fields: Fields) -> bytes:
    return b"".join(field(tag, value) for tag, value in fields)


def nested(fields: Fields, number: int) -> Iterator[Fields]:
    return (decode(value) for tag, value in fields if tag == number << 3 | 2)


def integer(fields: Fields, number: int) -> int:
    return next((v for tag, v in fields if tag == number << 3 and isinstance(v, int)), 0)


PLANE, NAME, LINE, STAT_TYPE, EVENT, STAT = 1, 2, 3, 5, 4, 4
OFFSET, DURATION = 2, 3


class Event:
    """An event, split into what stays the same in every copy and what moves."""

    def __init__(self, fields: Fields, step_of_stat: dict[int, int]) -> None:
        self.offset_ps = integer(fields, OFFSET)
        self.moving: list[tuple[bytes, int, int]] = []
        fixed: Fields = []
        for tag, value in fields:
            stat = decode(value) if tag >> 3 == STAT else []
            step = step_of_stat.get(integer(stat, 1)) if stat else None
            if step and isinstance(stat[-1][1], int):
                self.moving.append((encode(stat[:-1]) + varint(stat[-1][0]), stat[-1][1], step))
            elif tag >> 3 != OFFSET:
                fixed.append((tag, value))
        self.fixed = encode(fixed) + varint(OFFSET << 3)

    def copy(self, index: int, period_ps: int) -> bytes:
        body = self.fixed + varint(self.offset_ps + index * period_ps)
        for head, value, step in self.moving:
            stat = head + varint(value + index * step)
            body += b"%c%c%b" % (STAT << 3 | 2, len(stat), stat)
        return b"%c%b%b" % (EVENT << 3 | 2, varint(len(body)), body)


def repeat_plane(plane: Fields, copies: int, period_ps: int) -> bytes:
    step_of_stat = {}
    for entry in nested(plane, STAT_TYPE):
        name = dict(next(nested(entry, 2))).get(NAME << 3 | 2)
        if name in ID_STATS or name == b"device_offset_ps":
            step_of_stat[integer(entry, 1)] = ID_STEP if name in ID_STATS else period_ps
    repeated: Fields = []
    for tag, value in plane:
        if tag >> 3 == LINE:
            line = decode(value)
            events = [Event(fields, step_of_stat) for fields in nested(line, EVENT)]
            value = encode([each for each in line if each[0] >> 3 != EVENT]) + b"".join(
                b"".join([event.copy(i, period_ps) for event in events]) for i in range(copies)
            )
        repeated.append((tag, value))
    return encode(repeated)


def without(fields: Fields, number: int, name: bytes | None) -> Fields:
    return [
        (tag, value)
        for tag, value in fields
        if tag >> 3 != number or (NAME << 3 | 2, name) not in decode(value)
    ]


def make_profile(source: Path, omitted: bytes | None, size_mb: int, target: Path) -> None:
    data = source.read_bytes()
    space = decode(gzip.decompress(data) if source.suffix == ".gz" else data)
    planes = [
        without(plane, LINE, omitted) for plane in nested(without(space, PLANE, omitted), PLANE)
    ]
    lines = [line for plane in planes for line in nested(plane, LINE)]
    period_ps = max(
        1000 * integer(line, 3) + integer(event, OFFSET) + integer(event, DURATION)
        for line in lines
        for event in nested(line, EVENT)
    )
    copies = size_mb * 10**6 // sum(len(encode(line)) for line in lines) + 1
    with target.open("wb") as out:
        for plane in planes:
            out.write(field(PLANE << 3 | 2, repeat_plane(plane, copies, period_ps)))
        out.write(encode([each for each in space if each[0] >> 3 != PLANE]))


def make_case(case: str, size_mb: int, folder: Path) -> tuple[Path, Path]:
    """The plain and the gzipped file. Another process makes them, so that this one stays small."""
    pattern, omitted = CASES[case]
    source = next(DATA.glob(pattern), None)
    if not source:
        sys.exit(f"The file is made from a public profile in {DATA}, which is absent")
    plain, packed = folder / "host.xplane.pb", folder / "packed.pb.gz"
    maker = Process(target=make_profile, args=(source, omitted, size_mb, plain))
    maker.start()
    maker.join()
    with plain.open("rb") as whole, gzip.open(packed, "wb", compresslevel=1) as out:
        shutil.copyfileobj(whole, out)
    return plain, packed


def run_case(case: str, options: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        plain, packed = make_case(case, options.size_mb, Path(folder))
        size_mb = plain.stat().st_size / 1e6
        commands = {str(path): [options.stepscope, path] for path in (plain, packed)}
        ours, ours_packed = medians(options.runs, commands).values()
        costs: dict[str, Cost] = {"stepscope": ours, "stepscope, gzipped": ours_packed}
        if not options.no_xprof:
            costs["xprof"] = measure(
                [python_with(options.venv, "xprof", XPROF_RELEASE), "-c", XPROF_SUMMARY, plain]
            )
    print(f"{f'{case}, {size_mb:.0f} MB':26}{'CPU s':>8}{'x stepscope':>13}{'peak MB':>10}")
    for name, cost in costs.items():
        print(f"  {name:24}{cost.cpu_s:8.2f}{cost.cpu_s / ours.cpu_s:13.1f}{cost.peak_mb:10.0f}")
    is_fast = options.no_xprof or costs["xprof"].cpu_s >= LEAST_TIMES_FASTER * ours.cpu_s
    return bool(is_fast and max(ours.peak_mb, ours_packed.peak_mb) < size_mb)


def main() -> int:
    parser = parser_of(__doc__, runs=3)
    parser.add_argument("--case", action="append", choices=CASES, help="repeatable; default: all")
    parser.add_argument("--size-mb", type=int, default=200)
    parser.add_argument("--venv", type=Path, default=CACHE / "xprof", help="has, or gets, xprof")
    parser.add_argument("--no-xprof", action="store_true", help="check only the memory")
    options = parser.parse_args()

    missed = [case for case in options.case or CASES if not run_case(case, options)]
    speed = "" if options.no_xprof else f"{LEAST_TIMES_FASTER} times less CPU time and "
    verdict = f"MISSED in {', '.join(missed)}" if missed else "met"
    print(f"Target of {speed}less memory than the file: {verdict}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
