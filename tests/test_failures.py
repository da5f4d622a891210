"""A full disk, a closed pipe, a locked file, a signal: each ends the command with its cause and
the right status, and leaves its folder as it was."""

import contextlib
import ctypes
import gzip
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import BINARY, ROOT, SANITIZERS, changed, stepscope, tables
from pytorch_traces import CLEAN, ODD_TRACES, Trace

RANKS = ODD_TRACES / "dir_clock_offset"
MINDDATA = ROOT / "tests/data/input/minddata-composed/map-cpu-bound"
RUNS, MODELS = ROOT / "examples/planner/runs.csv", ROOT / "examples/planner/models"
PLAN = ["plan", "--model", MODELS / "sparse-30b.json", "--device", "H100", "--seq-len", "4096"]
SMALL_PLAN = [*PLAN, "--gpus", "16", "--global-batch", "16", "--top", "9"]
SUMMARY = "minddata_pipeline_summary_0"

# Each way to write a file: the arguments, and the file that they name in the working folder.
WRITERS = {
    "report": (["report", CLEAN, "-o", "out"], "out"),
    "timeline": (["timeline", RANKS, "-o", "out"], "out"),
    "timeline-gzip": (["timeline", RANKS, "-o", "out.gz"], "out.gz"),
    "sql": (["sql", ".tables", CLEAN, "-o", "out"], "out"),
    "measure": (["measure", RANKS, "-o", "out"], "out"),
    "plan": ([*SMALL_PLAN, "-o", "out"], "out"),
    "debug-csv": (["predict", RUNS, "--models", MODELS, "--debug-csv", "out"], "out"),
    "calibrate": (["calibrate", RUNS, "--models", MODELS, "-o", "out"], "out"),
    "validate": (["validate", RUNS, "--models", MODELS, "-o", "out"], "out"),
    "minddata": (["input", MINDDATA, "--minddata-summary", "."], f"{SUMMARY}.csv"),
    "plot": ([CLEAN, "--plot", "out.svg"], "out.svg"),
}
every_writer = pytest.mark.parametrize(("arguments", "name"), WRITERS.values(), ids=WRITERS)


def limit(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


def obey_permissions():
    """Root ignores them, unless the program is started without its capabilities."""
    set_securebits, no_root = 28, 1
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(set_securebits, no_root, 0, 0, 0)


@pytest.fixture
def unprivileged(tmp_path_factory):
    locked = tmp_path_factory.mktemp("locked") / "file"
    locked.touch(0)
    done = subprocess.run(["test", "-r", locked], preexec_fn=obey_permissions, check=False)
    if done.returncode == 0:
        pytest.skip("permissions cannot be made to apply here")
    return obey_permissions


def start(folder, arguments, before=None, **streams):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell ignores it for a background job
        if before:
            before()

    return subprocess.Popen(
        [BINARY, *arguments],
        cwd=folder,
        env=os.environ | SANITIZERS,
        preexec_fn=prepare,
        encoding="utf-8",
        **{"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE} | streams,
    )


def outcome(child):
    try:
        message = child.communicate(timeout=120)[1]
    finally:
        child.kill()
    return child.returncode, message


def contents(folder):
    """Hidden files too."""
    return {
        path.name: path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
        for path in folder.iterdir()
    }


def refusal(folder, arguments, before=None, **streams):
    """The message of a command that fails with 1 and changes nothing in `folder`."""
    earlier = contents(folder)
    status, message = outcome(start(folder, arguments, before, **streams))
    assert status == 1, message
    assert contents(folder) == earlier
    return message


# ---- Output files ----


@every_writer
def test_a_full_disk_leaves_the_earlier_file(tmp_path, arguments, name):
    assert outcome(start(tmp_path, arguments))[0] == 0
    message = refusal(tmp_path, arguments, limit(resource.RLIMIT_FSIZE, 100))
    assert Path(name).stem in message
    assert "File too large" in message or "disk I/O error" in message


@every_writer
def test_a_protected_file_or_folder_is_not_written(tmp_path, unprivileged, arguments, name):
    assert outcome(start(tmp_path, arguments))[0] == 0
    (tmp_path / name).chmod(0o444)
    assert f"{name}: " in refusal(tmp_path, arguments, unprivileged)
    (tmp_path / name).chmod(0o644)
    tmp_path.chmod(0o555)
    assert "Permission denied" in refusal(tmp_path, arguments, unprivileged)


@pytest.mark.parametrize("target", ["itself", "absent/file"])
@pytest.mark.parametrize("writer", ["debug-csv", "minddata", "plot"])
def test_a_link_that_leads_nowhere_is_kept(tmp_path, writer, target):
    arguments, name = WRITERS[writer]
    (tmp_path / name).symlink_to(name if target == "itself" else target)
    assert "it is a link to nothing" in refusal(tmp_path, arguments)


def test_a_plot_is_written_where_a_link_leads(tmp_path):
    (tmp_path / "target").touch()
    (tmp_path / "link.svg").symlink_to("target")
    stepscope(CLEAN, "--plot", tmp_path / "link.svg")
    assert (tmp_path / "link.svg").is_symlink()
    assert "<path" in (tmp_path / "target").read_text()


@pytest.mark.parametrize("second", [["-o", "absent/page.html"], ["--plot", "absent/plan.svg"]])
def test_no_file_appears_if_another_cannot(tmp_path, second):
    message = refusal(tmp_path, [*SMALL_PLAN, "--debug-csv", "debug.csv", *second])
    assert second[1] in message and "No such file" in message


# ---- Standard output and pipes ----

PRINTERS = [
    [RANKS, "--format", "json"],
    [RANKS, "--format", "html"],
    SMALL_PLAN,
    ["metrics", ROOT / "tests/data/xla-metrics/composed-slow", "--follow"],
    ["--describe"],
    ["--help"],
    ["--version"],
    ["--generate", "man"],
]


@contextlib.contextmanager
def pipe_without_reader():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def ignore(signal_number):
    return lambda: signal.signal(signal_number, signal.SIG_IGN)


@pytest.mark.parametrize("arguments", PRINTERS, ids=lambda arguments: str(arguments[-1]))
def test_output_that_goes_nowhere_is_a_failure(tmp_path, arguments):
    with Path("/dev/full").open("wb") as full:
        assert "could not be written" in refusal(tmp_path, arguments, stdout=full)
    with pipe_without_reader() as pipe:
        message = refusal(tmp_path, arguments, ignore(signal.SIGPIPE), stdout=pipe)
    assert "could not be written" in message


def test_a_closed_pipe_ends_the_command_quietly_and_leaves_no_draft(tmp_path):
    for files in ([], ["--debug-csv", "debug.csv", "-o", "/dev/stdout"]):
        with pipe_without_reader() as pipe:
            child = start(tmp_path, [*SMALL_PLAN, *files], stdout=pipe)
        assert outcome(child) == (-signal.SIGPIPE, "")
        assert contents(tmp_path) == {}


# ---- Input ----


def left_out(folder, before=None):
    """The messages about files that were not read. Both ranks must have been."""
    arguments = [".", "--format", "csv", "--table", "diagnostics", "--table", "ranks"]
    child = start(folder, arguments, before, stdout=subprocess.PIPE)
    lines = child.communicate()[0].splitlines()
    assert child.returncode == 0
    assert [line[:2] for line in lines[-2:]] == ["0,", "1,"]
    return "\n".join(line for line in lines if "file_unusable" in line)


def test_what_cannot_be_opened_is_named_and_the_rest_is_read(tmp_path, unprivileged):
    shutil.copytree(RANKS, tmp_path, dirs_exist_ok=True)
    (tmp_path / "locked.json").touch(0)
    (tmp_path / "closed").mkdir(0)
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "dangling").symlink_to("absent")
    causes = {
        "locked.json": "Permission denied",
        "closed": "Permission denied",
        "loop": "Too many levels of symbolic links",
        "dangling": "No such file",
    }
    warned = left_out(tmp_path, unprivileged)
    for name, cause in causes.items():
        assert f"{name}: {cause}" in warned
        status, message = outcome(start(tmp_path, [name], unprivileged))
        assert status == 1 and f"{name}: {cause}" in message


@pytest.mark.parametrize(
    "arguments",
    [
        [CLEAN, "--rules", "locked.json"],
        [*SMALL_PLAN, "--calibration", "locked.json"],
        changed(SMALL_PLAN, "--device", "locked.json"),
        changed(SMALL_PLAN, "--model", "locked.json"),
        ["predict", "locked.json", "--models", MODELS],
        ["validate", RUNS, "--estimates", "locked.json"],
        ["validate", RUNS, "--models", MODELS, "--against", "locked.json"],
        ["diff", CLEAN, "locked.json"],
    ],
    ids=lambda arguments: Path(arguments[-2]).name,
)
def test_any_other_file_that_cannot_be_read_is_named(tmp_path, unprivileged, arguments):
    (tmp_path / "locked.json").touch(0)
    status, message = outcome(start(tmp_path, arguments, unprivileged))
    assert status == 1 and "locked.json: Permission denied" in message


def test_a_pipe_beside_a_profile_is_not_waited_for(tmp_path):
    """Readers look for companions by name."""
    shutil.copy(MINDDATA / "pipeline_profiling_0.json", tmp_path)
    os.mkfifo(tmp_path / "minddata_cpu_utilization_0.json")
    (tmp_path / "npu").mkdir()
    (tmp_path / "npu/step_trace_time.csv").write_text(
        "Step,Computing,Communication(Not Overlapped),Overlapped,Free\n1,50,20,5,30\n"
    )
    for name in ("profiler_info_0.json", "communication.json", "trace_view.json"):
        os.mkfifo(tmp_path / "npu" / name)
    result = tables(tmp_path, names=["steps", "input_pipelines"])
    assert len(result["steps"]) == len(result["input_pipelines"]) == 1


@contextlib.contextmanager
def held_at_a_pipe(folder, arguments, before=None):
    """The command, once it has opened `folder`/pipe. It is then sent a trace of rank 1."""
    os.mkfifo(folder / "pipe")
    child = start(folder, [*arguments, "pipe", "--threads", "1"], before)
    text = Trace(1, 2).busy_steps([100]).write(folder).read_bytes()
    with contextlib.suppress(BrokenPipeError), (folder / "pipe").open("wb") as pipe:
        yield child
        pipe.write(gzip.compress(text))
    (folder / "rank1.json").unlink()
    (folder / "pipe").unlink()


@pytest.mark.parametrize("command", [["timeline"], ["sql", "SELECT count(*) FROM events"]])
def test_a_file_that_shrinks_between_two_readings_is_named(tmp_path, command):
    path = Trace(0, 2).busy_steps([100] * 9).write(tmp_path).rename(tmp_path / "first.json")
    with held_at_a_pipe(tmp_path, [*command, path.name, "-o", "out"]) as child:
        os.truncate(path, path.stat().st_size // 2)
    status, message = outcome(child)
    assert status == 1 and "first.json: " in message and "changed" in message
    assert list(contents(tmp_path)) == ["first.json"]


# ---- Threads ----


def test_threads_that_cannot_be_started_change_nothing(tmp_path):
    """A thread's stack is as large as the limit on the stack, which no machine can give."""
    if resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY:
        pytest.skip("the limit on the stack cannot be raised")
    arguments = [RANKS, "--format", "json", "--threads", "8"]
    child = start(
        tmp_path, arguments, limit(resource.RLIMIT_STACK, 1 << 40), stdout=subprocess.PIPE
    )
    assert child.communicate()[0] == stepscope(*arguments).stdout
    assert child.returncode == 0


# ---- Signals ----

ENDING_SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


def assert_ends_by(child, signal_number, folder, earlier):
    assert outcome(child) == (-signal_number, "")
    assert contents(folder) == earlier


@pytest.mark.parametrize("signal_number", ENDING_SIGNALS, ids=lambda each: each.name)
def test_a_signal_while_reading(tmp_path, signal_number):
    stepscope("report", CLEAN, "-o", tmp_path / "out")
    earlier = contents(tmp_path)
    with held_at_a_pipe(tmp_path, ["report", "-o", "out"]) as child:
        child.send_signal(signal_number)
    assert_ends_by(child, signal_number, tmp_path, earlier)


def test_a_signal_that_is_ignored_stays_so(tmp_path):
    with held_at_a_pipe(tmp_path, ["report", "-o", "out"], ignore(signal.SIGHUP)) as child:
        child.send_signal(signal.SIGHUP)
    assert outcome(child) == (0, "")
    assert list(contents(tmp_path)) == ["out"]


def test_a_signal_while_searching(tmp_path):
    """The model comes through a pipe, so the search is next when that is closed."""
    os.mkfifo(tmp_path / "pipe")
    sizes = ["--gpus", "15360", "--global-batch", "30720", "--op", "1-15360"]
    child = start(tmp_path, [*changed(PLAN, "--model", "pipe"), *sizes, "--debug-csv", "out"])
    (tmp_path / "pipe").write_text((MODELS / "sparse-30b.json").read_text())
    child.terminate()
    assert_ends_by(child, signal.SIGTERM, tmp_path, {"pipe": False})


def test_a_signal_while_a_query_runs(tmp_path):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    child = start(tmp_path, ["sql", endless, CLEAN, "-o", "out"])
    while not any(tmp_path.iterdir()):
        assert child.poll() is None
    child.send_signal(signal.SIGINT)
    assert_ends_by(child, signal.SIGINT, tmp_path, {})


@pytest.mark.parametrize(
    ("first", "arguments", "second"),
    [
        ("debug.csv", [*SMALL_PLAN, "--debug-csv", "debug.csv", "-o", "page"], "page"),
        (f"{SUMMARY}.json", WRITERS["minddata"][0], f"{SUMMARY}.csv"),
    ],
    ids=["plan", "minddata"],
)
def test_a_signal_while_writing(tmp_path, first, arguments, second):
    """The second file is a pipe, which holds the command up while the first is a draft."""
    (tmp_path / first).touch()
    os.mkfifo(tmp_path / second)
    earlier = contents(tmp_path)
    child = start(tmp_path, arguments)
    while not any(tmp_path.glob(".stepscope-*")):
        assert child.poll() is None
    child.terminate()
    (tmp_path / second).read_bytes()
    assert_ends_by(child, signal.SIGTERM, tmp_path, earlier)


# ---- Messages ----


@pytest.mark.parametrize("option", [b"--", b"--plot="])
def test_the_commands_own_messages_keep_letters_and_mask_controls(option):
    name = "é漢\u009b\u202e".encode() + b"\x9b."
    done = subprocess.run([BINARY, CLEAN, option + name], capture_output=True, check=False)
    assert "é漢??????." in done.stderr.decode()
