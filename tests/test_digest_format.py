"""The stored bytes are as docs/digests.md says, and those of every released version still open."""

import ctypes
import json
import shutil
import socket
import struct
import subprocess
from itertools import accumulate

import pytest

from harness import column, stepscope, tables, warnings
from ingesting import RANK_COUNT, everything, ingest, job
from samples import DATA

SIGNATURE = bytes.fromhex("89 53 53 43 0D 0A 1A 0A")
HEADER = struct.Struct("<8sIIQ")
DIGEST, MANIFEST = 1, 2
INTEGERS, REALS, TEXTS, INSTANTS, NESTED, LISTS = range(1, 7)
RELEASED = DATA / "digests-1"

xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
xxh3.argtypes, xxh3.restype = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64], ctypes.c_uint64


def checksum(header, packed):
    return struct.pack("<Q", xxh3(packed, len(packed), xxh3(header, len(header), 0)))


def seal(contents, version=2, kind=DIGEST, size=None):
    header = HEADER.pack(SIGNATURE, version, kind, len(contents) if size is None else size)
    packed = subprocess.check_output(["zstd", "-q"], input=contents)
    return header + checksum(header, packed) + packed


def unseal(path, kind):
    stored = path.read_bytes()
    contents = subprocess.check_output(["zstd", "-dq"], input=stored[32:])
    assert HEADER.unpack(stored[:24]) == (SIGNATURE, 2, kind, len(contents))
    assert stored[24:32] == checksum(stored[:24], stored[32:])
    return contents


class Reader:
    def __init__(self, data, texts=()):
        self.rest, self.texts = data, texts

    def varint(self):
        byte, self.rest = self.rest[0], self.rest[1:]
        return byte if byte < 0x80 else byte - 0x80 + (self.varint() << 7)

    def sized(self):
        size = self.varint()
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def integer(self):
        zigzag = self.varint() - 1
        return None if zigzag < 0 else (zigzag >> 1) ^ -(zigzag & 1)

    def values(self, kind, count):
        if kind == NESTED:
            return self.table(count)
        if kind == LISTS:
            lengths = [self.varint() for _ in range(count)]
            rows = iter(self.table(sum(lengths)))
            return [[next(rows) for _ in range(length)] for length in lengths]
        if kind == INSTANTS:
            return list(accumulate(self.integer() or 0 for _ in range(count)))
        one = {
            INTEGERS: self.integer,
            REALS: lambda: struct.unpack(">d", self.varint().to_bytes(8, "little"))[0],
            TEXTS: lambda: self.texts[self.varint()],
        }[kind]
        return [one() for _ in range(count)]

    def columns(self):
        while self.rest:
            yield self.texts[self.varint()], self.varint(), self.sized()

    def table(self, count):
        rows = [{} for _ in range(count)]
        for name, kind, data in self.columns():
            for row, value in zip(rows, Reader(data, self.texts).values(kind, count), strict=True):
                row[name] = value
        return rows


def after_texts(contents):
    reader = Reader(contents)
    reader.texts = [None, *(reader.sized().decode() for _ in range(reader.varint()))]
    return reader


def decode(path, kind):
    return after_texts(unseal(path, kind)).table(1)[0]


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def sized(data):
    return varint(len(data)) + data


def rewrite(path, change):
    """Passes each column of a digest with one rank, as (name, kind, data), through `change`."""
    record = after_texts(unseal(path, DIGEST))
    texts = record.texts

    def encode(columns):
        data = b""
        for name, kind, values in columns:
            texts.extend([] if name in texts else [name])
            data += varint(texts.index(name)) + varint(kind) + sized(values)
        return data

    def of_rank(data, depth):
        inner = list(Reader(data[1:], texts).columns())
        if depth:
            [(name, kind, values)] = inner
            return data[:1] + encode([(name, kind, of_rank(values, depth - 1))])
        return data[:1] + encode(new for old in inner for new in change(*old))

    table = encode(
        (name, kind, of_rank(data, 1) if name == "digests" else data)
        for name, kind, data in list(record.columns())
    )
    pool = varint(len(texts) - 1) + b"".join(sized(text.encode()) for text in texts[1:])
    path.write_bytes(seal(pool + table))


@pytest.fixture
def digest(tmp_path):
    """Rank 3's, among the others."""
    ingest(job(tmp_path / "traces"), tmp_path / "digests", "--step-marker=Prof*")
    return next((tmp_path / "digests").glob("rank3.json-*.digest"))


def test_a_digest_can_be_decoded_from_its_description(tmp_path, digest):
    source = tmp_path / "traces/rank3.json"
    record = decode(digest, DIGEST)
    assert record["writer"] == stepscope("--version").stdout.split()[1]
    assert record["origin"]["host"] in (socket.gethostname(), None)
    assert record["origin"]["file"] == {
        "path": str(source),
        "size_bytes": source.stat().st_size,
        "modified_ns": source.stat().st_mtime_ns,
    }
    assert record["recipe"] == {"rules": [], "step_marker": "Prof*"}
    [rank] = record["digests"][0]["value"]
    assert [rank["who"][key] for key in ("format", "rank", "world_size")] == [
        "PyTorch",
        3,
        RANK_COUNT,
    ]
    markers = [step["marker"] for step in rank["steps"]]
    assert [each["end_ns"] - each["start_ns"] for each in markers] == [1_003_000] * 2
    assert [step["status"] for step in rank["steps"]] == ["ok"] * 2
    assert rank["kernels"][0]["in_steps"]["calls"] == 2.0


def test_a_manifest_can_be_decoded_from_its_description(tmp_path):
    traces, digests = job(tmp_path / "traces"), tmp_path / "digests"
    ingest(traces, digests, "--part=1/4")
    [path] = digests.glob("part-1-of-4-*.manifest")
    manifest = decode(path, MANIFEST)
    assert f"-{manifest['series_key'] % 2**32:08x}-" in path.name
    assert [manifest[key] for key in ("part_count", "part_index", "is_finished")] == [4, 1, 1]
    entries = manifest["entries"]
    assert column(entries, "source") == [f"{traces}/rank1.json", f"{traces}/rank5.json"]
    names = [f"{each['source'].rpartition('/')[2]}-{each['key']:016x}.digest" for each in entries]
    assert names == sorted(path.name for path in digests.glob("*.digest"))


def test_columns_of_a_later_version_are_skipped(digest):
    sound = everything(digest)
    later = [("novelty", INTEGERS, b"\3"), ("who", 99, b"\xff"), ("shapes", LISTS, b"\xff\xff")]
    rewrite(digest, lambda *own: [own, *later])
    assert everything(digest) == sound


def test_a_table_that_a_digest_lacks_is_unknown(digest):
    assert tables(digest.parent, names=["call_paths"])["call_paths"]
    rewrite(digest, lambda *own: [own] * (own[0] != "code"))
    result = tables(digest.parent, names=["call_paths", "steps"])
    assert result["call_paths"] == []
    assert len(result["steps"]) == 2 * RANK_COUNT
    [note] = [row for row in result["diagnostics"] if row["id"] == "digest_lacks_table"]
    assert note["count"] == 1
    assert "`stepscope ingest` again" in note["message"]


@pytest.mark.parametrize("name", ["steps", "source", "summed_step_count"])
def test_a_digest_without_what_all_have_is_damaged(digest, name):
    rewrite(digest, lambda *own: [own] * (own[0] != name))
    assert f"a value of {name} is missing" in stepscope(digest, status=1).stderr


def test_a_digest_sealed_elsewhere_and_renamed_is_the_same(tmp_path, digest):
    (tmp_path / "other").write_bytes(seal(unseal(digest, DIGEST)))
    assert everything(tmp_path / "other") == everything(digest)


def flipped(stored, at):
    return stored[:at] + bytes([stored[at] ^ 0x10]) + stored[at + 1 :]


DAMAGE = {
    "empty": (lambda stored, contents: b"", "stops early"),
    "cut in the header": (lambda stored, contents: stored[:20], "stops early"),
    "cut": (lambda stored, contents: stored[:-1], "checksum"),
    "longer": (lambda stored, contents: stored + b"\0", "checksum"),
    "a bit of the size": (lambda stored, contents: flipped(stored, 16), "checksum"),
    "a bit of the contents": (lambda stored, contents: flipped(stored, 90), "checksum"),
    "a bit of the version": (lambda stored, contents: flipped(stored, 9), "is damaged, or"),
    "sent as text": (lambda stored, contents: stored.replace(b"\r\n", b"\n"), "does not start"),
    "newer": (lambda stored, contents: seal(contents, version=3), "version 3, from a newer"),
    "no kind": (lambda stored, contents: seal(contents, kind=3), "no such version or kind"),
    "too large": (lambda stored, contents: seal(contents, size=2**30 + 1), "limit of 1 GiB"),
    "another size": (lambda stored, contents: seal(contents, size=9), "cannot be decompressed"),
    "cut inside": (lambda stored, contents: seal(contents[:-2]), "stops early"),
    "longer inside": (lambda stored, contents: seal(contents + b"\1"), "stops early"),
}


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_or_newer_digest_is_refused_and_made_again(tmp_path, digest, how):
    damage, cause = DAMAGE[how]
    sound = digest.read_bytes()
    digest.write_bytes(damage(sound, unseal(digest, DIGEST)))
    for path in (digest, digest.parent):
        error = stepscope(path, status=1).stderr
        assert f"{digest}: byte " in error
        assert cause in error

    statuses = ingest(tmp_path / "traces", digest.parent, "--step-marker=Prof*")
    assert [name for name in statuses if statuses[name] != "kept"] == ["rank3.json"]
    assert digest.read_bytes() == sound


# ---- Released versions. These files never change ----


PINNED = json.loads((RELEASED / "pinned.json").read_text())


@pytest.mark.parametrize("folder", ["digests-1", "digests-2"])
@pytest.mark.parametrize("kind", PINNED)
def test_released_digests_give_the_pinned_values(folder, kind):
    result = tables(DATA / folder / kind, names=PINNED[kind])
    for name, (columns, *rows) in PINNED[kind].items():
        assert [[row[key] for key in columns] for row in result[name][:12]] == rows, name


def test_digests_of_version_1_keep_their_options_and_name_the_culprit(tmp_path):
    result = tables(RELEASED / "slow-rank", names=["call_paths"])
    notes = {row["id"]: row["message"] for row in result["diagnostics"]}
    assert "--rules and --step-marker 'ProfilerStep*'" in notes["digest_options"]
    assert {"digest_older", "digest_lacks_table"} <= set(notes)
    assert result["call_paths"] == []
    first = result["findings"][0]
    assert (first["id"], first["subject"]) == ("slow_rank", "rank 2")  # as was planted

    shutil.copytree(RELEASED / "slow-rank", tmp_path / "fewer")
    min((tmp_path / "fewer").glob("*.digest")).unlink()
    assert "digest_missing" in warnings(tables(tmp_path / "fewer"))
