"""Files as colleagues send them give what the plain files give."""

import bz2
import gzip
import io
import json
import lzma
import random
import subprocess
import sys
import tarfile
import zlib
from itertools import islice

import pytest

import test_nsight as nsight
from archives import ARCHIVES, archived, files_of
from harness import BINARY, ROOT, column, shared, stepscope, tables, warnings

JOB = ROOT / "examples/slow-rank"
XPLANE = ROOT / "tests/data/xplane/jax-cpu-mesh.xplane.pb.gz"


def results(found):
    """All that does not name a file."""
    kept = {name: found[name] for name in ("steps", "findings") if name in found}
    return kept | {"diagnostics": sorted(column(found["diagnostics"], "id"))}


def saved(path, content):
    path.write_bytes(content)
    return path


def piped(content, *arguments):
    command = [BINARY, *arguments, "-", "--format", "json"]
    return subprocess.run(command, input=content, capture_output=True, check=False)


@pytest.mark.parametrize("kind", ARCHIVES)
def test_an_archive_is_a_folder(tmp_path, kind):
    files = files_of(JOB, "./tr\u00e4ces/run 1") | {"__MACOSX/._rank0.json": b"\0\5", "notes": b"x"}
    path = saved(tmp_path / "sent", archived(kind, files))
    assert results(tables(path)) == results(tables(JOB))
    assert column(tables(path, "--table", "ranks")["ranks"], "source")[0].startswith(
        f"{path}/tr\u00e4ces/run 1/"
    )
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("case", ["ascend", "xplane", "nsight", "optimeline", "rocprof"])
def test_public_profiles_with_their_companions(tmp_path, case):
    folders = (each for each in shared(f"data/profiles/{case}").iterdir() if each.is_dir())
    sizes = {each: sum(map(len, files_of(each).values())) for each in folders}
    usable = (f for f in sorted(sizes, key=sizes.get) if not stepscope(f, status=None).returncode)
    for folder in [next(usable), *islice(usable, 1)]:
        path = saved(tmp_path / "sent.tar", archived("tar", files_of(folder)))
        assert results(tables(path)) == results(tables(folder))


@pytest.mark.parametrize(("suffix", "compress"), [("xz", lzma.compress), ("bz2", bz2.compress)])
def test_single_files(tmp_path, suffix, compress):
    for trace in JOB.glob("*.gz"):
        saved(tmp_path / f"{trace.stem}.{suffix}", compress(gzip.decompress(trace.read_bytes())))
    assert results(tables(tmp_path)) == results(tables(JOB))


def test_a_database_may_be_compressed(tmp_path):
    plain = tmp_path / "run.sqlite"
    nsight.training().write(plain)
    path = saved(tmp_path / "sent.gz", gzip.compress(plain.read_bytes()))
    assert results(tables(path)) == results(tables(plain))


def test_events_are_read_again_and_digests_made(tmp_path):
    path = saved(tmp_path / "run.zip", archived("zip", files_of(JOB)))
    query = ["SELECT rank, count(*), sum(duration_ns) FROM events GROUP BY rank"]
    assert stepscope("sql", *query, path).stdout == stepscope("sql", *query, JOB).stdout
    for _ in range(2):
        stepscope("ingest", path, "-o", tmp_path / "digests")
        assert results(tables(tmp_path / "digests")) == results(tables(JOB))


def test_an_archive_for_each_node(tmp_path):
    files = list(files_of(JOB).items())
    paths = [saved(tmp_path / f"node{i}.tar", archived("tar", dict(files[i::2]))) for i in (0, 1)]
    assert results(tables(tmp_path, *paths)) == results(tables(JOB))
    for path in paths:
        assert "is gone" not in stepscope("ingest", path, "-o", tmp_path / "digests").stdout
    assert results(tables(tmp_path / "digests")) == results(tables(JOB))


@pytest.mark.parametrize("source", [JOB, XPLANE])
def test_standard_input(source):
    content = archived("tar.xz", files_of(source)) if source.is_dir() else source.read_bytes()
    assert results(json.loads(piped(content).stdout)["tables"]) == results(tables(source))


def test_standard_input_that_cannot_be_used(tmp_path):
    assert b"(standard input): byte 0: it is empty" in piped(b"").stderr
    assert b"only once" in piped(XPLANE.read_bytes(), "diff", "-").stderr
    assert b"save it as a file" in piped(XPLANE.read_bytes(), "ingest", "-o", tmp_path).stderr


@pytest.mark.parametrize("kind", ["tar", "tar.gz", "tar.xz", "zip"])
def test_a_cut_archive_gives_its_start_and_says_so(tmp_path, kind):
    whole = archived(kind, files_of(JOB))
    found = tables(saved(tmp_path / "sent", whole[: len(whole) * 2 // 3]))
    assert "archive_damaged" in warnings(found)
    assert 0 in column(found["steps"], "rank")
    assert (
        "archive_damaged"
        in stepscope(tmp_path / "sent", "--fail-on", "copy_bound", status=1).stderr
    )


def test_a_tar_that_is_cut_between_members_or_joined_to_another(tmp_path):
    files = list(files_of(JOB).items())
    first, second = (archived("tar", dict(part)) for part in (files[:3], files[3:]))
    assert results(tables(saved(tmp_path / "joined", first + second))) == results(tables(JOB))
    with tarfile.open(fileobj=io.BytesIO(first)) as archive:
        cut = first[: archive.getmembers()[-1].offset]
    assert "archive_damaged" in warnings(tables(saved(tmp_path / "cut", cut)))


def test_a_bad_member_of_a_zip_spoils_no_other(tmp_path):
    whole = archived("zip", {"notes": b"x" * 99} | files_of(JOB))
    checksum = zlib.crc32(b"x" * 99).to_bytes(4, "little")
    found = tables(saved(tmp_path / "sent", whole.replace(checksum, bytes(4), 1)))
    assert "archive_damaged" in warnings(found)
    assert found["steps"] == tables(JOB)["steps"]


def test_a_password_and_links_are_named(tmp_path):
    locked = bytearray(archived("zip", dict([*files_of(JOB).items()][1:2])))
    locked[6] |= 1
    assert "assphrase" in stepscope(saved(tmp_path / "locked", locked), status=1).stderr
    (tmp_path / "link").symlink_to(JOB)
    with tarfile.open(tmp_path / "links.tar", "w") as archive:
        archive.add(tmp_path / "link")
    assert "tar -h" in stepscope(tmp_path / "links.tar", status=1).stderr


def test_digests_notice_a_new_archive(tmp_path):
    path = saved(tmp_path / "run.tar", archived("tar", files_of(JOB)))
    stepscope("ingest", path, "-o", tmp_path / "digests")
    query = "SELECT count(*) FROM events"
    assert "is in an archive" in stepscope("sql", query, tmp_path / "digests", status=1).stderr
    saved(path, archived("tar", files_of(ROOT / "examples/healthy")))
    assert "has changed" in stepscope(tmp_path / "digests").stdout


def test_companions_in_xz_within_an_archive(tmp_path):
    folder = ROOT / "tests/data/input/minddata/healthy"
    files = {
        name.removesuffix(".gz") + ".xz": lzma.compress(
            gzip.decompress(content) if name.endswith(".gz") else content
        )
        for name, content in files_of(folder).items()
    }
    path = saved(tmp_path / "run.tar", archived("tar", files))
    assert results(tables("input", path)) == results(tables("input", folder))


def test_in_a_folder_the_name_decides(tmp_path):
    path = saved(tmp_path / "images-0001.tar", archived("tar", files_of(JOB)))
    assert f"not opened (first: {path})" in stepscope(tmp_path, status=1).stderr
    path.rename(tmp_path / "traces.tar")
    assert results(tables(tmp_path)) == results(tables(JOB))


def test_what_is_no_profile_takes_little_memory(tmp_path):
    weights = {"run/model.bin": bytes(8) + random.Random(0).randbytes(80_000_000)}
    path = saved(tmp_path / "run.tar", archived("tar", weights | files_of(JOB)))
    assert results(tables(path, "--memory", "50M")) == results(tables(JOB))


def test_names_stay_within_the_archive(tmp_path):
    files = {f"../../{name}": content for name, content in files_of(JOB).items()}
    path = saved(tmp_path / "run.tar", archived("tar", files))
    sources = column(tables(path, "--table", "ranks")["ranks"], "source")
    assert {source.rpartition("/")[0] for source in sources} == {f"{path}/run"}


def test_what_is_not_read_is_named(tmp_path):
    assert "this is a URL" in stepscope("s3://bucket/trace.json", status=1).stderr
    saved(tmp_path / "run.pftrace", b"\x0a\x05\x08\x00\x10\x00\x18")
    assert "Perfetto's own format" in stepscope(tmp_path, status=1).stderr
    inner = archived("zip", files_of(JOB))
    path = saved(tmp_path / "outer.tar", archived("tar", {"traces.zip": inner}))
    assert "from within another" in stepscope(path, status=1).stderr


# In place of Nsight Systems: its reports here are a line, followed by the export.
NSYS = f"""#!{sys.executable}
import pathlib, sys
_, verb, _, kind, _, output, report = sys.argv
assert (verb, kind) == ("export", "sqlite")
export = pathlib.Path(report).read_bytes().partition(b"\\n")[2]
print("Processing")
pathlib.Path(output).write_bytes(export or sys.exit("Exportation error: too new a version"))
"""


def test_a_report_is_exported_to_a_temporary_file(tmp_path):
    export, temporary = tmp_path / "export", tmp_path / "tmp"
    nsight.training().write(export)
    temporary.mkdir()
    saved(tmp_path / "nsys", NSYS.encode()).chmod(0o755)
    env = {"PATH": str(tmp_path), "TMPDIR": str(temporary)}
    report = saved(
        tmp_path / "run.nsys-rep", b"NVIDIA Tegra Profiler Report\n" + export.read_bytes()
    )
    sent = saved(tmp_path / "run.zip", archived("zip", {report.name: report.read_bytes()}))
    for path in report, sent:
        found = json.loads(stepscope(path, "--format", "json", env=env).stdout)["tables"]
        assert results(found) == results(tables(export))
    saved(report, b"NVIDIA Tegra Profiler Report\n")
    said = stepscope(report, env=env, status=1).stderr
    assert f"{report}: byte 0: nsys could not export it: Exportation error: too new" in said
    assert list(temporary.iterdir()) == []
