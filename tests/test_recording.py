"""Recording with the real frameworks. The scripts in training/ run in PyTorch's environment.

Importing a framework takes longer than all the rest, so each script runs once, in one test.
"""

import gzip
import json
import os
import subprocess
import sys

import pytest

import stepscope
from harness import ROOT

PYTHON, FRAMEWORKS = ROOT / ".venv/torch/bin/python", ROOT / ".venv/frameworks"
os.environ.setdefault("STEPSCOPE_LIBRARY", str(ROOT / "build/libstepscope.so"))


def train(script, folder):
    if not FRAMEWORKS.exists():
        pytest.skip("scripts/setup test installs the frameworks where it finds micromamba")
    # Nothing is inherited that could make a framework look for a cluster or a service.
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "PYTHONPATH": f"{ROOT / 'python'}:{FRAMEWORKS}",
        "STEPSCOPE_LIBRARY": os.environ["STEPSCOPE_LIBRARY"],
        "OMP_NUM_THREADS": "1",
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    command = [PYTHON, ROOT / "tests/training" / script]
    subprocess.run(command, cwd=folder, env=environment, check=True, timeout=300)


def steps(*numbers, ranks=(0,)):
    return [[rank, number] for rank in ranks for number in numbers]


def steps_in(folder):
    return [[step.rank, step.local_step] for step in stepscope.load(folder).table("steps")]


def check_two_recordings_are_two_runs(folder, seen, warnings):
    assert (seen["first"], seen["second"], warnings) == (steps(2, 3, 4), steps(5, 6, 7, 8), [])
    assert seen["change_ns"] is not None
    assert steps_in(folder) == seen["second"]
    (earlier,) = (folder / ".earlier").iterdir()
    assert steps_in(earlier) == seen["first"]
    run = stepscope.load(folder)
    assert "upload_metrics" in run.findings[0].where
    assert all(step.compute_ns > 0 and step.input_wait_ns > 0 for step in run.table("steps"))


def check_an_empty_one_says_so_and_hides_the_last(folder, seen, warnings):
    assert seen == [f"InputError: {warning}" for warning in warnings]
    assert "captured nothing: it records from step 3, and only 2 ended" in warnings[1]
    with pytest.raises(stepscope.InputError):
        stepscope.load(folder)
    assert steps_in(folder / ".earlier") == steps(2, 3, 4)


def check_a_short_one_has_only_whole_steps(folder, seen, warnings):
    assert (seen, warnings) == (steps(2, 3), [])
    assert stepscope.load(folder).table("steps").column("status") == ["ok", "ok"]


def check_the_next_one_saves_one_that_was_left_on(folder, seen, warnings):
    assert (seen, warnings) == (["InputError: the recording has not finished", steps(2)], [])
    assert steps_in(folder) == steps(2, 3, 4)


def check_exiting_saves_it_too(folder, seen, warnings):
    assert steps_in(folder) == steps(2, 3)


def check_one_that_cannot_be_written_still_loads(folder, seen, warnings):
    assert (seen, "was not saved" in warnings[0]) == (steps(2, 3, 4), True)


def check_detail_is_as_chosen(folder, seen, warnings):
    for name, is_there in {"least": False, "most": True}.items():
        (file,) = (folder / name).iterdir()
        text = gzip.decompress(file.read_bytes())
        signs = b'"python_function"', b'"Input Dims"', b'"[memory]"'
        assert [sign in text for sign in signs] == [is_there] * 3


def check_a_device_needs_shapes_only_on_gloo(folder, seen, warnings):
    assert seen == {"alone": False, "gloo": True}


def check_any_finished_profiler_loads(folder, seen, warnings):
    assert (seen["twice"], seen["events"]) == ([steps(2, 3, 4)] * 2, 3)
    assert seen["unused"].startswith("InputError: the profiler has captured nothing")
    assert seen["exported"].startswith("UsageError: PyTorch exports a trace only once")


def check_ranks_share_each_run(folder, seen, warnings):
    together = [steps(3, 4, ranks=(0, 1)), steps(4, 5, ranks=(0, 1))]
    assert seen == [[steps(2, 3, 4), *together], together]
    assert steps_in(folder) == together[-1]


def test_loops_of_ones_own(tmp_path, subtests):
    train("loops.py", tmp_path)
    results = json.loads((tmp_path / "results.json").read_text())
    checks = {
        "twice": check_two_recordings_are_two_runs,
        "empty": check_an_empty_one_says_so_and_hides_the_last,
        "short": check_a_short_one_has_only_whole_steps,
        "left_on": check_the_next_one_saves_one_that_was_left_on,
        "at_exit": check_exiting_saves_it_too,
        "unwritable": check_one_that_cannot_be_written_still_loads,
        "detail": check_detail_is_as_chosen,
        "shapes": check_a_device_needs_shapes_only_on_gloo,
        "plain_profiler": check_any_finished_profiler_loads,
        "distributed": check_ranks_share_each_run,
    }
    assert checks.keys() == results.keys()
    for case, check in checks.items():
        with subtests.test(case):
            check(tmp_path / case, **results[case])


def check_names_the_planted_function(folder):
    """Six updates of two batches each, of which the first two updates are not recorded."""
    run = stepscope.load(folder)
    assert steps_in(folder) == steps(2, 3, 4, 5)
    assert run.sql("SELECT count(*) AS n FROM events WHERE name LIKE '%DataLoader%#%'")[0].n >= 8
    found = run.findings[0]
    assert (found.id, found.where.split()[-1]) == ("host_bound", "upload_metrics")
    assert "upload_metrics" in repr(run) and "upload_metrics" in run._repr_html_()


def test_hugging_faces_trainer(tmp_path):
    train("with_huggingface.py", tmp_path)
    check_names_the_planted_function(tmp_path / "traces")
    assert steps_in(tmp_path / "interrupted") == steps(2, 3)


def test_lightnings_trainer(tmp_path):
    train("with_lightning.py", tmp_path)
    check_names_the_planted_function(tmp_path / "traces")
    assert steps_in(tmp_path / "ddp") == steps(2, 3, 4, 5, ranks=(0, 1))
    found = stepscope.load(tmp_path / "ddp").findings[0]
    assert (found.id, found.rank, found.where.split()[-1]) == ("slow_rank", 1, "upload_metrics")


def test_the_package_imports_only_the_standard_library():
    script = "import sys; old = {*sys.modules}; import stepscope; print(*{*sys.modules} - old)"
    environment = os.environ | {"PYTHONPATH": f"{ROOT / 'python'}:{FRAMEWORKS}"}
    imported = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert {name.split(".")[0] for name in imported.split()} - sys.stdlib_module_names == {
        "stepscope"
    }


@pytest.mark.parametrize("wrong", [{"steps": 0}, {"skip": -1}, {"warmup": -1}])
def test_a_schedule_must_be_possible(wrong):
    with pytest.raises(stepscope.UsageError, match="steps must be 1 or more"):
        stepscope.record(**wrong)
