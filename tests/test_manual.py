"""Runs what the manual and the help show, each page in a folder of its own.

A command must exit with 0, or as a comment `# exits with 3` says. A block marked `text` straight
after a command or a Python block is what that prints. `placeholders` makes the files that examples
may name.
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys

import pytest

import flight_dumps
import sagemaker_output
import snapshots
import test_nsight as nsight
import test_rocprof as rocprof
from harness import BINARY, ROOT, SANITIZERS, stepscope
from jobgen import Job, Layout, Recording, generate
from manual import PAGES, Example, command_lines, examples_in, shows
from tables_of_runs import SMALL_MODEL

DATA = ROOT / "tests/data"

# Python blocks that need a framework, by a word in them, and the test of what they record.
NEEDS_A_FRAMEWORK = {
    "torch.profiler": "test_blame_recorded.py::test_the_example_run",
    "stepscope.record(": "test_recording.py::test_loops_of_ones_own",
    "stepscope.huggingface": "test_recording.py::test_hugging_faces_trainer",
    "stepscope.lightning": "test_recording.py::test_lightnings_trainer",
    "jax.profiler": "test_xplane_cpu.py::test_a_recording_agrees_with_xprof",
    "torch_npu": "test_ascend.py::test_breakdown_equals_the_vendors",
    "save_metrics(": "test_metrics_live.py::test_the_collector_saves_each_worker_under_its_name",
}

# Dask's client would open ports, so threads stand in for it here. Its own test has a real cluster.
DASK = """
from concurrent.futures import ThreadPoolExecutor

class Client:
    def __init__(self, *address, **settings): pass
    def __enter__(self): return self
    def __exit__(self, *error): pass
    def close(self): pass
    def get_executor(self, **settings): return ThreadPoolExecutor(2)

LocalCluster = Client
"""

LAUNCHERS = {
    "srun": ("SLURM_PROCID", "SLURM_NTASKS"),
    "mpirun": ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
}


def write_jobs(folder):
    """Healthy ones, so that no gate trips."""
    recording = Recording(steps=4)
    layouts = {
        "traces": Layout(tp=4, pp=2),
        "tp2": Layout(dp=2, tp=2),
        "tp4": Layout(tp=4),
        "pp2": Layout(dp=2, pp=2),
    }
    for name, layout in layouts.items():
        generate(Job(layout, layers=1, microbatches=2, recording=recording), folder / name)
    for name in ("before", "after"):
        shutil.copytree(folder / "tp2", folder / name)
    shutil.make_archive(folder / "traces", "gztar", folder, "traces")


def write_other_profiles(folder):
    copies = {
        "rank0.json.gz": "input/dataloader/healthy.json.gz",
        "train.log": "xla-metrics/composed-healthy/report.txt",
        "history/earlier.txt": "xla-metrics/composed-healthy/report.txt",
        "metrics/rank0.txt": "xla-metrics/composed-healthy/report.txt",
    }
    for name, original in copies.items():
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(DATA / original, folder / name)
    shutil.copytree(DATA / "input/minddata/healthy", folder / "profiler")
    sagemaker_output.write_samples(folder / "profiler-output", sagemaker_output.rounds())
    sagemaker_output.Timeline().steps([100, 250, 120]).write(folder / "profiler-output")
    nsight.training("step {}").write(folder / "run.sqlite")
    (folder / "results").mkdir()
    rocprof.write(folder / "results", rocprof.training())
    flight_dumps.write(flight_dumps.job(), folder / "dumps")
    (folder / "slurm-4711.out").write_text(flight_dumps.log_of(flight_dumps.stuck(5)))
    for name in ("snapshot.pickle", "before.pickle", "after.pickle"):
        snapshots.training().write(folder, name)


def write_settings(folder):
    shutil.copytree(ROOT / "examples/planner", folder, dirs_exist_ok=True)
    for name in ("config.json", "models/llama3-8b.json"):
        (folder / name).write_text(SMALL_MODEL)
    for name in ("cluster.json", "fit.json"):
        shutil.copy(DATA / "calibration-1.json", folder / name)
    (folder / "my-kernels.json").write_text('{"version": 1, "rules": []}')
    estimates = stepscope(
        "predict", folder / "runs.csv", "--models", folder / "models", "--format=csv"
    )
    (folder / "debug.csv").write_text(estimates.stdout)


@pytest.fixture(scope="module")
def placeholders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("placeholders")
    write_jobs(folder)
    write_other_profiles(folder)
    write_settings(folder)
    (folder / "dask").mkdir()
    (folder / "dask/distributed.py").write_text(DASK)
    (folder / "dask/__init__.py").touch()
    return folder


@pytest.fixture
def folder(placeholders, tmp_path):
    shutil.copytree(placeholders, tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    return tmp_path


def environment(**more):
    inherited = {name: value for name, value in os.environ.items() if name != "COLUMNS"}
    ours = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT / "python")}
    library = {"STEPSCOPE_LIBRARY": str(ROOT / "build/libstepscope.so")}
    array_job = {"SLURM_ARRAY_TASK_ID": "0", "SLURM_ARRAY_TASK_COUNT": "4"}
    return library | inherited | SANITIZERS | ours | array_job | more


def execute(arguments, folder, status=0, **variables):
    done = subprocess.run(
        arguments,
        cwd=folder,
        env=environment(**variables),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=False,
    )
    assert done.returncode == status, f"{arguments[-1]}\n{done.stderr}"
    return done.stdout


def follow(line, folder):
    """It would never end by itself."""
    words = shlex.split(line, comments=True)
    with subprocess.Popen(words, cwd=folder, env=environment(), stdout=subprocess.PIPE) as process:
        first_line = process.stdout.readline()
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 0, line
    return first_line.decode()


def run_line(line, folder):
    # An absolute path stands for the placeholder of its last name.
    line = re.sub(r"(?<=\s)~?/(?!dev/)(?:[\w.-]+/)*(?=[\w.-])", "", line)
    words = shlex.split(line, comments=True)
    if "--follow" in words:
        return follow(line, folder)
    stated = re.search(r"# .*exits with (\d)", line)
    status = int(stated[1]) if stated else 0
    bash = ["bash", "-uo", "pipefail", "-c"]
    if words[0] not in LAUNCHERS:
        return execute([*bash, line.replace("| man -l -", "| cat")], folder, status)
    index, count = LAUNCHERS[words[0]]
    command = [*bash, line[line.index("stepscope ") :]]
    return "".join(
        execute(command, folder, status, **{index: str(i), count: "4"}) for i in range(4)
    )


def is_ours(line):
    return re.match(rf"(?:(?:{'|'.join(LAUNCHERS)}) .*|source <\()?stepscope ", line) is not None


def names_only_a_command(line):
    """As in `stepscope plan`, or a synopsis with capitals for the operands."""
    return re.fullmatch(r"stepscope [a-z][a-z-]*", line) or re.search(
        r"\b(COMMAND|PATH|QUERY|DIR|FOLDER)\b", line
    )


def run_all(examples, folder):
    """A page's Python blocks continue each other, so each runs after those before it."""
    program = printed_before = ""
    for example in examples:
        code = example.code
        if "digests/" in code and "ingest" not in code and not (folder / "digests").exists():
            run_line("stepscope ingest traces/ -o digests/", folder)
        if example.language == "python":
            if any(word in code for word in NEEDS_A_FRAMEWORK):
                compile(code, "example", "exec")
                continue
            program += code
            printed = execute([sys.executable, "-c", program], folder)
            printed, printed_before = printed.removeprefix(printed_before), printed
        elif not is_ours(code):
            assert example.output is None, f"its output cannot be checked: {code}"
            continue
        elif names_only_a_command(code):
            for command in re.findall(r"^stepscope ([a-z][a-z-]*)\b", code):
                assert command in COMMANDS, code
            continue
        else:
            printed = run_line(code, folder)
        assert example.output is None or shows(example.output, printed), f"{code}\n{printed}"


# ---- The tests ----

COMMANDS = re.findall(r"^  ([a-z][a-z-]*)  ", stepscope("--help").stdout, re.MULTILINE)
EXAMPLES = {page.name: examples_in(page.read_text()) for page in PAGES}
EVERY_EXAMPLE = [example for examples in EXAMPLES.values() for example in examples]


@pytest.mark.parametrize("page", [page for page in EXAMPLES if EXAMPLES[page]])
def test_a_pages_examples_work(page, folder):
    run_all(EXAMPLES[page], folder)


@pytest.mark.parametrize("command", ["summary", *COMMANDS])
def test_the_examples_in_the_help_work(command, folder):
    words = [command] if command in COMMANDS else []
    text = stepscope(*words, "--help").stdout.split("Examples:\n")[1].split("\n\n")[0]
    examples = command_lines(text)
    assert len(examples) >= 2
    assert all(is_ours(example.code) for example in examples)
    run_all(examples, folder)


@pytest.mark.parametrize(("word", "test"), NEEDS_A_FRAMEWORK.items())
def test_what_needs_a_framework_has_a_test_elsewhere(word, test):
    assert any(word in each.code for each in EVERY_EXAMPLE if each.language == "python")
    file, name = test.split("::")
    assert f"def {name}(" in (ROOT / "tests" / file).read_text()


def test_the_scripts_shown_exist_and_have_those_options():
    """They take minutes, so they are not run."""
    lines = [example.code for example in EVERY_EXAMPLE if example.language == "sh"]
    calls = [re.match(r"(?:python3? )?((?:bench|scripts)/\S+)([^#]*)", line) for line in lines]
    assert any(calls)
    for script, options in (call.groups() for call in calls if call):
        source = (ROOT / script).read_text()
        assert all(f'"{flag}"' in source for flag in re.findall(r" (--?[a-z][\w-]*)", options))


def test_no_command_line_escapes():
    """Counted another way: each line of a page that starts with the command is an example."""
    for page in PAGES:
        starts = re.findall(
            r"^ *(?:\$ )?((?:srun |mpirun |stepscope )[^\\\n]*)", page.read_text(), re.M
        )
        ours = [each.code for each in EXAMPLES[page.name] if is_ours(each.code)]
        assert [start for start in starts if not any(code.startswith(start) for code in ours)] == []


@pytest.mark.parametrize(
    "page",
    [
        "    stepscope traces/ --no-such-flag\n",
        "    stepscope absent/\n",
        "    stepscope traces/    # exits with 3\n",
        "    stepscope absent/ | cat\n",
        "    srun -N 2 stepscope ingest absent/ -o digests/\n",
        "See `stepscope stragler`.\n",
        "```sh\nstepscope --version\n```\n\n```text\nstepscope 0.0.0\n...\n```\n",
        "```python\nimport stepscope\n\nstepscope.lode('traces/')\n```\n",
        "    print(1 + 1)\n\n```text\n3\n```\n",
    ],
)
def test_a_wrong_example_is_caught(page, folder):
    with pytest.raises(AssertionError):
        run_all(examples_in("# A page\n\n" + page), folder)


def test_the_parts_of_a_launched_command_make_a_whole(folder):
    for launcher in ("srun", "mpirun -n 4"):
        run_all([Example("sh", f"{launcher} stepscope ingest traces/ -o digests/")], folder)
        assert run_line("stepscope digests/", folder) == run_line("stepscope traces/", folder)
        assert len(list((folder / "digests").glob("part-*-of-4-*"))) == 4
        shutil.rmtree(folder / "digests")
