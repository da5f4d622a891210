"""A gate passes only on a run that was read in full."""

import gzip
import shutil

import pytest

import test_nsight as nsight
from harness import ROOT, stepscope
from ingesting import RANK_COUNT, ingest, job
from pytorch_traces import Trace

GATE = ["--fail-on", "slow_rank"]
DAMAGE = {
    "empty": lambda content: b"",
    "cut in the header": lambda content: content[:40],
    "cut among the events": lambda content: content[:-90],
    "cut while compressed": lambda content: gzip.compress(content)[:-30],
    "zeros": lambda content: bytes(len(content)),
    "written by two": lambda content: content + content,
}


@pytest.fixture
def traces(tmp_path):
    return job(tmp_path / "traces")


def refusal(*arguments):
    done = stepscope(*arguments, status=1)
    assert "the gate cannot pass" in done.stderr
    return done.stderr


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_rank_stops_every_gate(tmp_path, traces, damage):
    whole, path = job(tmp_path / "whole"), traces / "rank3.json"
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    stepscope(traces)
    ingest(traces, tmp_path / "digests")
    for arguments in (
        [traces, *GATE],
        [tmp_path / "digests", *GATE],
        ["measure", traces, whole, *GATE],
        ["diff", traces, whole, "--max-regression=50"],
        ["diff", whole, traces, "--max-regression=50"],
    ):
        assert str(path) in refusal(*arguments)


@pytest.mark.parametrize("size", [0, 10, 5000])
def test_a_database_that_was_cut_stops_it(tmp_path, size):
    for name in ("a.sqlite", "b.sqlite"):
        nsight.training().write(tmp_path / name)
    (tmp_path / "b.sqlite").write_bytes((tmp_path / "b.sqlite").read_bytes()[:size])
    assert "b.sqlite" in refusal(tmp_path, *GATE)


def test_a_file_that_was_never_finished_stops_it(traces):
    (traces / "rank3.json").rename(traces / "rank3.json.tmp")
    assert "rank3.json.tmp" in refusal(traces, *GATE)


def test_digests_must_be_complete_and_current(tmp_path, traces):
    digests = tmp_path / "digests"
    ingest(traces, digests, "--part=0/2")
    assert "parts_missing" in refusal(digests, *GATE)
    ingest(traces, digests, "--part=1/2")
    stepscope(digests, *GATE)
    next(digests.glob("rank4*")).unlink()
    assert "digest_missing" in refusal(digests, *GATE)
    ingest(traces, digests)
    Trace(2, RANK_COUNT).busy_steps([1009] * 2).write(traces)
    assert "digest_stale" in refusal(digests, *GATE)
    ingest(traces, digests)
    stepscope(digests, *GATE)


def test_a_cut_baseline_stops_it(tmp_path):
    report = ROOT / "tests/data/xla-metrics/composed-healthy/report.txt"
    (tmp_path / "old.txt.gz").write_bytes(gzip.compress(report.read_bytes())[:-6])
    gate = ["--baseline", tmp_path, "--fail-on", "metric_regression"]
    assert "old.txt.gz" in refusal("metrics", report, *gate)


def test_a_gate_that_is_tripped_says_so_all_the_same(tmp_path):
    shutil.copytree(ROOT / "examples/slow-rank", tmp_path, dirs_exist_ok=True)
    min(tmp_path.glob("*.gz")).write_bytes(b"")
    assert "[slow_rank]" in stepscope(tmp_path, *GATE, status=3).stdout


def test_ranks_that_were_not_recorded_and_stray_files_do_not_stop_it(traces):
    (traces / "README.md").write_text("notes")
    (traces / "rank_table.json").write_text('{"server_count": "1"}')
    stepscope(traces, *GATE)
    stepscope(*traces.iterdir(), *GATE)
    stepscope(traces / "rank0.json", *GATE)
    stepscope(traces / "rank0.json", traces / "rank5.json", *GATE)
