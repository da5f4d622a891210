"""Usage, exit statuses, finding files, and results that must not depend on how they are made."""

import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BINARY, ROOT, column, stepscope, tables, warnings
from pytorch_traces import CLEAN, ODD_TRACES, Trace, write_ranks


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--nonsense"], "--nonsense is not an option"),
        (["-x"], "-x is not an option"),
        (["--format"], "--format needs a value"),
        (["--format", "xml"], "xml"),
        (["--table", "step"], "there are: run, ranks, steps"),
        (["--threads", "0"], "--threads '0'"),
        (["--threads", "2.5"], "--threads '2.5'"),
        (["--max-steps", "-1"], "--max-steps '-1'"),
        (["--max-steps", "4294967296"], "--max-steps"),
        (["--align", "time"], "auto, overlap, number"),
        (["--by", "rank"], "goes with the command steps"),
        (["--fail-on", "slow"], "slow_rank"),
        (["--set", "input_bound"], "NAME=VALUE"),
        (["--set", "absent=1"], "input_bound"),
        *(
            (["--set", f"input_bound={number}"], "NAME=VALUE")
            for number in ("nan", "inf", "-1e-9", "1e-999", "1e14", "0.5x", "0,5")
        ),
        (["--step-marker", ""], "--step-marker"),
    ],
)
def test_wrong_usage_is_found_before_input_is_read(arguments, message):
    done = stepscope("no-such-file", *arguments, status=2)
    assert message in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("command", "flag", "one", "other"),
    [
        ("steps", "--format", "json", "csv"),
        ("steps", "--plot", "a.svg", "b.svg"),
        ("steps", "--generate", "man", "bash"),
        ("steps", "--threads", "1", "2"),
        ("steps", "--layout", "tp=2", "pp=2"),
        ("steps", "--set", "slow_rank=1", "slow_rank=2"),
        ("report", "--output", "a", "b"),
        ("plan", "--tp", "1", "2"),
        ("plan", "--device", "H100", "H200"),
        ("what-if", "--faster-network", "dp=2", "DP=3"),
        ("what-if", "--faster-kernels", "a=b*=2", "a=b*=3"),
        ("metrics", "--tolerance", "*=5", "*=any"),
    ],
)
def test_a_flag_that_contradicts_itself_is_wrong_usage(command, flag, one, other):
    done = stepscope(command, "no-such-file", flag, one, flag, other, status=2)
    assert f"{flag} is given as '{one}' and as '{other}'" in done.stderr


@pytest.mark.parametrize(
    "words",
    [
        "steps --format=csv --format=csv --threads=2 --threads=2 --table=run --table=idle",
        "steps --set=slow_rank=1 --set=slow_rank=1.0 --set=input_bound=2",
        "steps --fail-on=slow_rank --fail-on=slow_link",
        "what-if --faster-network=all=2 --faster-network=dp=3 --no-input-wait --no-input-wait",
        "measure --mbs=1 --mbs=1",
        "timeline -o /dev/null --output=/dev/null --ranks=0 --ranks=all",
    ],
)
def test_flags_that_agree_may_be_repeated(words):
    stepscope(*words.split(), CLEAN)


@pytest.mark.parametrize("number", ["1e-7", "0.12345678", "2.5E3", "1e-300"])
def test_a_threshold_is_the_number_that_was_given(number):
    rows = tables(CLEAN, "--set", f"slow_rank={number}", names=["thresholds"])["thresholds"]
    assert [row["value"] for row in rows if row["name"] == "slow_rank"] == [float(number)]


def test_no_path_is_wrong_usage():
    assert "--help" in stepscope(status=2).stderr


def test_version():
    assert re.match(r"stepscope \d+\.\d+\.\d+", stepscope("--version").stdout)


def test_unusable_input_is_named(tmp_path):
    assert f"{tmp_path}/absent: No such file" in stepscope(tmp_path / "absent", status=1).stderr
    assert "no profile among 0 files" in stepscope(tmp_path, status=1).stderr
    for content, cause in [
        (b'{"learning_rate": 0.1}', "not a profile"),
        (b"\x89PNG\r\n", "not a profile"),
    ]:
        (tmp_path / "file").write_bytes(content)
        assert f"{tmp_path}/file: byte 0: {cause}" in stepscope(tmp_path / "file", status=1).stderr


def test_output_that_cannot_be_written_is_a_failure():
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([BINARY, CLEAN], stdout=full, stderr=subprocess.PIPE, check=False)
    assert done.returncode == 1
    assert b"could not be written" in done.stderr


def test_folders_are_searched_by_content_and_left_untouched(tmp_path):
    (tmp_path / "node/logs").mkdir(parents=True)
    Trace(0, 2).busy_steps([100]).write(tmp_path).rename(tmp_path / "no extension")
    Trace(1, 2).busy_steps([100]).write(tmp_path / "node/logs")
    (tmp_path / "config.json").write_text('{"layers": [{"name": "a"}]}')
    (tmp_path / "metrics.jsonl").write_text('{"loss": 1}\n{"loss": 0.5}\n')
    (tmp_path / "train.log").write_text("[rank0] started\n")
    (tmp_path / "node/loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    before = sorted(os.walk(tmp_path))
    result = tables(tmp_path, tmp_path / "node")
    assert column(result["ranks"], "rank") == [0, 1]
    assert not warnings(result) & {"file_unusable", "duplicate_file"}
    assert sorted(os.walk(tmp_path)) == before


@pytest.mark.parametrize(
    "bad", ["bad_empty_file.json", "bad_truncated_in_header.json", "odd_metadata_only.json"]
)
def test_one_bad_rank_does_not_stop_the_others(tmp_path, bad):
    write_ranks(tmp_path, [Trace(rank, 3).busy_steps([100, 200]) for rank in (1, 2)])
    shutil.copy(ODD_TRACES / bad, tmp_path / "rank0.json")
    result = tables(tmp_path)
    assert [(s["rank"], s["step"]) for s in result["steps"]] == [(1, 0), (1, 1), (2, 0), (2, 1)]
    (row,) = [row for row in result["diagnostics"] if row["id"] == "file_unusable"]
    assert re.search(r"rank0\.json: byte \d+: ", row["message"])
    assert "ranks_missing" in warnings(result)


def test_leftover_temporary_file_is_mentioned(tmp_path):
    shutil.copy(CLEAN, tmp_path)
    shutil.copy(ODD_TRACES / "bad_truncated_in_kernels.json", tmp_path / "b.pt.trace.json.tmp")
    assert "unfinished_file" in warnings(tables(tmp_path))


@pytest.fixture(scope="module")
def many_ranks(tmp_path_factory):
    """Ranks of unequal size, each with a repair to report and kernels that tie for time."""
    folder = tmp_path_factory.mktemp("ranks")
    for rank in range(12):
        trace = Trace(rank, 12).busy_steps([1000] * 4)
        for i in range((rank * 7) % 12 * 40):
            trace.kernel(f"kernel {(i * (rank + 1)) % 50}", 8 * i + 3, 8 * i + 5, launch=8 * i)
        path = trace.write(folder)
        path.write_bytes(gzip.compress(path.read_bytes().replace(b"{}", b'{"a": inf}')))
    return folder


def everything(path, *options, **keywords):
    names = dict.fromkeys(column(tables("--describe")["columns"], "table"))
    chosen = [word for name in names for word in ("--table", name)]
    return stepscope(path, "--format", "json", "--by", "op", *chosen, *options, **keywords).stdout


def test_output_is_the_same_for_any_number_of_threads(many_ranks):
    assert len({everything(many_ranks, "--threads", count) for count in (1, 2, 5, 1000)}) == 1


def test_output_is_the_same_with_zlib(many_ranks):
    if "STEPSCOPE_ZLIB" not in os.environ:
        pytest.skip("STEPSCOPE_ZLIB names no build with zlib")
    binary = ROOT / os.environ["STEPSCOPE_ZLIB"]
    assert "zlib" in stepscope("--version", binary=binary).stdout
    for path in (many_ranks, ODD_TRACES / "bad_truncated.json.gz"):
        assert everything(path, binary=binary) == everything(path)
