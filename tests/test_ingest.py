"""Digests stand in for profiles, and an ingest can be divided, stopped and run again."""

import json
import os
import resource
import shutil
import signal
import subprocess

import pytest

import jobgen
import test_nsight as nsight
from harness import BINARY, ROOT, SANITIZERS, column, shared, stepscope, tables, warnings
from ingesting import (
    RANK_COUNT,
    everything,
    ingest,
    job,
    make_endless,
    ranks_in,
    wait_for_digests,
)
from pytorch_traces import ODD_TRACES, Trace
from samples import DATA, SAMPLES

EXAMPLE = ROOT / "examples/slow-rank"
PROFILES = [kind for kind, sample in SAMPLES.items() if "FILE" not in sample.command]
ALL_RANKS = list(range(RANK_COUNT))


@pytest.fixture
def traces(tmp_path):
    return job(tmp_path / "traces")


@pytest.fixture
def digests(tmp_path):
    return tmp_path / "digests"


def having(status, ranks):
    return {f"rank{rank}.json": status for rank in ranks}


def message_of(result, diagnostic):
    [row] = [row for row in result["diagnostics"] if row["id"] == diagnostic]
    return f"{row['source']}: {row['message']}"


def assert_stands_in(source, digests, *options):
    ingest(source, digests, *options)
    assert everything(digests, *options) == everything(source, *options)


# ---- In place of the profiles ----


@pytest.mark.parametrize("kind", PROFILES)
def test_every_format_gives_the_same_tables(tmp_path, digests, kind):
    arguments = SAMPLES[kind].save(tmp_path / "in")
    source, *options = arguments[arguments.index(str(tmp_path / "in")) :]
    assert_stands_in(source, digests, *options)


@pytest.mark.parametrize(
    "source",
    [
        EXAMPLE,
        ODD_TRACES / "bad_truncated_in_kernels.json",
        ODD_TRACES / "bad_utf8.json",
        ODD_TRACES / "odd_huge_ts.json",
        ODD_TRACES / "dir_same_rank_two_windows",
        DATA / "xplane/jax-cpu-mesh.xplane.pb.gz",
        DATA / "input/dataloader",
        DATA / "xla-metrics/composed-xrt-two-workers",
    ],
    ids=lambda path: path.name,
)
def test_recordings_and_damaged_files_give_the_same_tables(digests, source):
    assert_stands_in(source, digests)


def test_a_database_gives_the_same_tables(tmp_path, digests):
    nsight.training().write(tmp_path / "rank0.sqlite")
    assert_stands_in(tmp_path / "rank0.sqlite", digests)


@pytest.mark.parametrize("name", ["kineto/ddp-pg-metadata", "optimeline/slow-worker"])
def test_public_profiles_give_the_same_tables(digests, name):
    assert_stands_in(shared(f"data/profiles/{name}"), digests)


@pytest.mark.parametrize("seed", range(4))
def test_the_culprit_is_found_once_the_traces_are_deleted(tmp_path, digests, seed):
    drawn = jobgen.draw(seed, kind="slow_compute", layout=jobgen.Layout(dp=3, tp=2, pp=2))
    jobgen.generate(drawn, tmp_path / "in")
    planted = json.loads((tmp_path / "in/truth.json").read_text())["fault"]["rank"]
    expected = everything("what-if", tmp_path / "in")
    ingest(tmp_path / "in", digests)
    shutil.rmtree(tmp_path / "in")
    assert everything("what-if", digests) == expected
    findings = tables(digests)["findings"]
    assert [row["rank"] for row in findings if row["id"] == "slow_rank"] == [planted]


@pytest.mark.parametrize(
    "command",
    [
        ["steps", "--by", "op"],
        ["kernels", "--step-marker", "gemm"],
        ["what-if", "--faster-kernels", "gemm=50"],
        ["sql", "SELECT count(*) FROM events"],
        ["timeline", "-o", "/dev/stdout"],
    ],
    ids=lambda command: " ".join(command[:2]),
)
def test_what_needs_events_reads_the_source_or_says_so(traces, digests, command):
    ingest(traces, digests)
    assert stepscope(*command, digests).stdout == stepscope(*command, traces).stdout
    shutil.rmtree(traces)
    done = stepscope(*command, digests, status=None)
    said = " ".join((done.stderr + done.stdout).split())
    assert "needs individual events" in said
    assert f"{traces}/rank0.json is not here" in said


def test_digests_keep_the_options_that_they_were_made_with(tmp_path, digests):
    trace = Trace().annotation("turn", 0, 700).annotation("turn", 700, 1500)
    source = trace.kernel("gemm", 5, 600, launch=1).kernel("gemm", 800, 1400, 750).write(tmp_path)
    ingest(source, digests, "--step-marker", "turn")
    source.unlink()
    result = tables(digests, names=["steps", "diagnostics"])
    assert column(result["steps"], "duration_ns") == [700_000, 800_000]
    assert "--step-marker 'turn'" in message_of(result, "digest_options")


def test_digests_that_were_made_differently_are_pointed_out(traces, digests):
    ingest(traces, digests)
    ingest(traces / "rank3.json", digests, "--step-marker", "Profiler*")
    assert message_of(tables(digests), "digests_differ").startswith(f"{traces}/rank3.json")


def test_digests_may_lie_among_the_profiles(traces):
    expected = everything(traces)
    assert ingest(traces, traces / "digests") == having("written", ALL_RANKS)
    assert ingest(traces, traces / "digests") == having("kept", ALL_RANKS)
    assert everything(traces) == expected


def test_a_pipe_and_a_folder_without_profiles_are_refused(tmp_path, digests):
    os.mkfifo(tmp_path / "pipe")
    assert "from a pipe" in stepscope("ingest", tmp_path / "pipe", "-o", digests, status=1).stderr
    (tmp_path / "notes.txt").write_text("nothing")
    assert "no profile" in stepscope("ingest", tmp_path, "-o", digests, status=1).stderr


# ---- Parts ----


@pytest.mark.parametrize("count", [1, 2, 5, 9])
def test_any_number_of_parts_gives_the_same_bytes(tmp_path, traces, digests, count):
    ingest(traces, tmp_path / "whole")
    shares = [ingest(traces, digests, "--part", f"{i}/{count}") for i in reversed(range(count))]
    names = sorted(path.name for path in traces.iterdir())
    assert sorted(name for share in shares for name in share) == names
    assert max(map(len, shares)) - min(map(len, shares)) <= 1
    for path in (tmp_path / "whole").glob("*.digest"):
        assert (digests / path.name).read_bytes() == path.read_bytes()
    assert everything(digests) == everything(traces)


@pytest.mark.parametrize("part", ["4/4", "-1/4", "1", "1/0", "a/b", "1/4/2", "0/1048577", ""])
def test_a_part_that_cannot_be_is_refused(traces, digests, part):
    assert "I/N" in stepscope("ingest", traces, "-o", digests, f"--part={part}", status=2).stderr


def test_a_missing_part_is_named(traces, digests):
    for part in ("0/3", "2/3"):
        ingest(traces, digests, "--part", part)
    assert "part 1 of the ingest's 3" in message_of(tables(digests), "parts_missing")
    assert ingest(traces, digests) == having("kept", [0, 2, 3, 5]) | having("written", [1, 4])
    assert everything(digests) == everything(traces)


def test_a_missing_digest_is_named(traces, digests):
    ingest(traces, digests)
    next(digests.glob("rank4*")).unlink()
    assert message_of(tables(digests), "digest_missing").startswith(f"{traces}/rank4.json")


# ---- Running again ----


def test_a_changed_source_is_noticed_and_read_again(traces, digests):
    ingest(traces, digests)
    Trace(2, RANK_COUNT).busy_steps([1009] * 2).write(traces)  # of the same size
    assert message_of(tables(digests), "digest_stale").startswith(f"{traces}/rank2.json")
    assert "has changed" in stepscope("steps", digests, "--by", "op", status=1).stderr
    assert ingest(traces, digests) == having("kept", ALL_RANKS) | having("written", [2])
    assert everything(digests) == everything(traces)


def test_a_changed_companion_is_noticed(tmp_path, digests):
    SAMPLES["layout"].save(tmp_path / "in")
    ingest(tmp_path / "in", digests)
    with (tmp_path / "in/meta-A.yaml").open("a") as layout:
        layout.write("# edited\n")
    assert "digest_stale" in warnings(tables(digests))
    assert set(ingest(tmp_path / "in", digests).values()) == {"written"}


def test_the_digest_of_a_deleted_source_stays_and_is_mentioned(traces, digests):
    ingest(traces, digests)
    (traces / "rank1.json").unlink()
    result = tables("ingest", traces, "-o", digests)
    assert "rank1.json is gone" in message_of(result, "source_gone")
    assert ranks_in(digests) == ALL_RANKS


def test_an_unusable_file_is_remembered_and_tried_again(traces, digests):
    content = (traces / "rank1.json").read_bytes()
    (traces / "rank1.json").write_bytes(content[:80])
    assert ingest(traces, digests)["rank1.json"] == "unusable"
    assert "file_unusable" in warnings(tables(digests))
    (traces / "rank1.json").write_bytes(content)
    assert ingest(traces, digests)["rank1.json"] == "written"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=lambda how: how.name)
def test_a_killed_ingest_keeps_what_it_finished(traces, digests, how):
    content = make_endless(traces / "rank4.json")
    with subprocess.Popen([BINARY, "ingest", traces, "-o", digests, "--threads", "1"]) as process:
        wait_for_digests(digests, 4, process)
        process.send_signal(how)
    assert process.returncode == -how
    assert ranks_in(digests) == [0, 1, 2, 3]
    assert "parts_missing" in warnings(tables(digests))
    (traces / "rank4.json").write_bytes(content)
    assert ingest(traces, digests) == having("kept", range(4)) | having("written", [4, 5])
    assert everything(digests) == everything(traces)


def test_a_draft_that_a_killed_ingest_left_is_ignored_and_removed(traces, digests):
    ingest(traces, digests)
    finished = next(digests.glob("rank3*"))
    draft = finished.rename(digests / f".stepscope-77-0-{finished.name}")
    draft.write_bytes(draft.read_bytes()[:50])
    assert ranks_in(digests) == [0, 1, 2, 4, 5]
    ingest(traces, digests)
    assert not draft.exists()


def test_ingests_of_the_same_files_may_run_at_once(traces, tmp_path):
    for attempt in range(5):
        command = [BINARY, "ingest", traces, "-o", tmp_path / str(attempt)]
        processes = [subprocess.Popen(command, env=os.environ | SANITIZERS) for _ in range(4)]
        assert [process.wait() for process in processes] == [0] * 4
        assert ranks_in(tmp_path / str(attempt)) == ALL_RANKS


def test_digests_are_not_ingested_again(traces, digests, tmp_path):
    ingest(traces, digests)
    assert "digests already" in stepscope("ingest", digests, "-o", tmp_path, status=1).stderr


def test_a_full_disk_keeps_what_was_finished(traces, digests):
    Trace(3, RANK_COUNT).busy_steps([1000 + i * i % 977 for i in range(3000)]).write(traces)
    done = subprocess.run(
        [BINARY, "ingest", traces, "-o", digests, "--threads", "1"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048)),
        env=os.environ | SANITIZERS,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 1
    assert f"{digests}/rank3.json-" in done.stderr
    assert "File too large" in done.stderr
    assert not list(digests.glob(".*"))
    assert ingest(traces, digests) == having("kept", range(3)) | having("written", [3, 4, 5])
    assert everything(digests) == everything(traces)
