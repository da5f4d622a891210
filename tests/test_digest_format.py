"""The stored bytes are as docs/digests.md says, and those of every released version still open."""

import ctypes
import json
import shutil
import socket
import struct
import subprocess

import pytest

from harness import ROOT, column, stepscope, tables, warnings
from ingesting import RANK_COUNT, everything, ingest, job
from samples import DATA, SAMPLES

SIGNATURE = bytes.fromhex("89 53 53 43 0D 0A 1A 0A")
HEADER = struct.Struct("<8sIIQ")
DIGEST, MANIFEST = 1, 2
RELEASED = DATA / "digests-1"

xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
xxh3.argtypes, xxh3.restype = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64], ctypes.c_uint64


def checksum(header, packed):
    return struct.pack("<Q", xxh3(packed, len(packed), xxh3(header, len(header), 0)))


def seal(contents, version=1, kind=DIGEST, size=None):
    header = HEADER.pack(SIGNATURE, version, kind, len(contents) if size is None else size)
    packed = subprocess.check_output(["zstd", "-q"], input=contents)
    return header + checksum(header, packed) + packed


def unseal(path, kind):
    stored = path.read_bytes()
    contents = subprocess.check_output(["zstd", "-dq"], input=stored[32:])
    assert HEADER.unpack(stored[:24]) == (SIGNATURE, 1, kind, len(contents))
    assert stored[24:32] == checksum(stored[:24], stored[32:])
    return contents


class Fields:
    def __init__(self, contents):
        self.rest, self.texts = contents, [None]

    def take(self, size):
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def varint(self):
        [byte] = self.take(1)
        return byte if byte < 0x80 else byte - 0x80 + (self.varint() << 7)

    def number(self):
        zigzag = self.varint() - 1
        return None if zigzag < 0 else (zigzag >> 1) ^ -(zigzag & 1)

    def text(self):
        serial = self.varint()
        if serial == len(self.texts):
            self.texts.append(self.take(self.varint()).decode())
        return self.texts[serial]

    def each(self, *kinds):
        return [tuple(kind() for kind in kinds) for _ in range(self.varint())]

    def stamp(self):
        return self.text(), self.number(), self.number()

    def notes(self):
        return self.text(), self.each(self.number, self.text, self.text, self.number, self.text)


@pytest.fixture
def digest(tmp_path):
    """Rank 3's, among the others."""
    ingest(job(tmp_path / "traces"), tmp_path / "digests", "--step-marker=Prof*")
    return next((tmp_path / "digests").glob("rank3.json-*.digest"))


def test_a_digest_can_be_decoded_from_its_description(tmp_path, digest):
    source = tmp_path / "traces/rank3.json"
    fields = Fields(unseal(digest, DIGEST))
    assert fields.text() == stepscope("--version").stdout.split()[1]
    assert (fields.text(), fields.number()) == (str(source), 0)
    assert fields.text() in (socket.gethostname(), None)
    assert fields.stamp() == (str(source), source.stat().st_size, source.stat().st_mtime_ns)
    assert (fields.each(fields.stamp), fields.number()) == ([], None)
    assert (fields.text(), fields.varint(), fields.text()) == ("Prof*", 0, None)
    assert fields.notes() == (str(source), [])
    assert fields.varint() == 1
    assert (fields.text(), fields.text(), fields.text())[0] == "PyTorch"
    assert (fields.number(), fields.number()) == (3, RANK_COUNT)


def test_a_manifest_can_be_decoded_from_its_description(tmp_path):
    traces, digests = job(tmp_path / "traces"), tmp_path / "digests"
    ingest(traces, digests, "--part=1/4")
    [manifest] = digests.glob("part-1-of-4-*.manifest")
    fields = Fields(unseal(manifest, MANIFEST))
    assert f"-{fields.number() % 2**32:08x}-" in manifest.name
    assert [fields.number() for _ in range(3)] == [4, 1, 1]
    entries = fields.each(fields.number, fields.text)
    assert [source for _, source in entries] == [f"{traces}/rank1.json", f"{traces}/rank5.json"]
    names = [f"{source.rpartition('/')[2]}-{key:016x}.digest" for key, source in entries]
    assert names == sorted(path.name for path in digests.glob("*.digest"))
    assert (fields.notes(), fields.rest) == ((None, []), b"")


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
    "newer": (lambda stored, contents: seal(contents, version=2), "version 2, from a newer"),
    "no kind": (lambda stored, contents: seal(contents, kind=3), "no such version or kind"),
    "too large": (lambda stored, contents: seal(contents, size=2**30 + 1), "limit of 1 GiB"),
    "another size": (lambda stored, contents: seal(contents, size=9), "cannot be inflated"),
    "fewer fields": (lambda stored, contents: seal(contents[:-2]), "stops early"),
    "more fields": (lambda stored, contents: seal(contents + b"\1"), "other bytes follow"),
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


def outline(path, *options):
    """What a reader settles. Wording and the analyses' results may improve."""
    result = json.loads(everything(path, *options))["tables"]
    del result["diagnostics"]
    steps = [(row["rank"], row["duration_ns"], row["compute_ns"]) for row in result["steps"]]
    return steps, {name: len(rows) for name, rows in result.items()}


@pytest.mark.parametrize(
    "kind",
    ["trace", "operations", "ascend-groups", "minddata-ops", "system-samples", "log", "xplane"],
)
def test_digests_of_version_1_hold_what_their_profiles_do(tmp_path, kind):
    SAMPLES[kind.replace("-", " ")].save(tmp_path)
    assert outline(RELEASED / kind) == outline(tmp_path)


def test_digests_of_version_1_keep_their_options_and_name_the_culprit(tmp_path):
    example = ROOT / "examples/slow-rank"
    options = ["--rules", RELEASED / "rules.json", "--step-marker", "ProfilerStep*"]
    assert outline(RELEASED / "slow-rank") == outline(example, *options)
    result = tables(RELEASED / "slow-rank")
    assert "digest_older" in column(result["diagnostics"], "id")
    first = result["findings"][0]
    assert (first["id"], first["subject"]) == ("slow_rank", "rank 2")  # as was planted

    shutil.copytree(RELEASED / "slow-rank", tmp_path / "fewer")
    min((tmp_path / "fewer").glob("*.digest")).unlink()
    assert "digest_missing" in warnings(tables(tmp_path / "fewer"))
