"""Seeds of stored digests: what `ingest` makes of the other targets' seeds."""

import os
import socket
import sqlite3
import subprocess
from contextlib import closing

from harness import BINARY
from samples import DATA

from . import pickles, ranks, series, xla
from .files import as_bytes, read, take

HEADER_BYTES = 32
MAKERS = [ranks.traces, ranks.vendors, ranks.databases, ranks.optimelines, ranks.step_tables]
MAKERS += [xla.xplanes, xla.xrt, xla.metrics, series.minddata, series.smdebug, pickles.snapshots]
MAKERS += [pickles.hangs]


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".sql":
            with closing(sqlite3.connect(path.with_suffix(""))) as database:
                database.executescript(content)
        else:
            path.write_bytes(as_bytes(content))


def contents(stored, folder):
    """Decompressed, and with this machine's names replaced by others of the same length."""
    plain = subprocess.check_output(["zstd", "-dq"], input=stored[HEADER_BYTES:])
    path, host = os.fsencode(folder.resolve()), socket.gethostname().encode()
    plain = plain.replace(path, b"x" * len(path))
    return plain.replace(bytes([len(host)]) + host, bytes([len(host)]) + b"h" * len(host), 1)


def ingest(scratch, files, *options):
    write(scratch / "bundle", files)
    command = [BINARY, "ingest", "bundle", "--output", "digests", *options]
    subprocess.run(command, cwd=scratch, capture_output=True, check=False)
    stored = read(scratch / "digests")
    take(scratch)
    return {
        f"{index}.{name.rsplit('.')[-1]}.contents": contents(content, scratch)
        for index, (name, content) in enumerate(sorted(stored.items()))
    }


def envelope(plain):
    """Without its checksum."""
    header = b"\x89SSC\r\n\x1a\n" + (2).to_bytes(4, "little") + (1).to_bytes(4, "little")
    header += len(plain).to_bytes(8, "little") + bytes(8)
    return header + subprocess.check_output(["zstd", "-q"], input=plain)


def digests(scratch):
    for maker in MAKERS:
        for name, files in list(maker(scratch)):
            stored = ingest(scratch, files)
            yield f"{maker.__name__}-{name}", {n: stored[n] for n in stored if ".digest" in n}
    for path in sorted((DATA / "digests-1").glob("*/*")):
        released = {f"0{path.suffix}.contents1": contents(path.read_bytes(), scratch)}
        yield f"format-1-{path.name[-25:]}", released
    job = ranks.waiting_job([[5000]] * 2)
    yield "part", ingest(scratch, job, "--part", "0/2")
    files = dict(ranks.rules(scratch))["matching"]
    stored = ingest(scratch, files, "--rules", "bundle/rules.json", "--step-marker", "Profiler*")
    yield "options", stored
    sealed = envelope(next(stored[name] for name in stored if ".digest" in name))
    yield "envelope", {"0.digest.envelope": sealed}
    yield "checksum", {"0-0123456789abcdef.digest": sealed}
