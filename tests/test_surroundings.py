"""What the shell or a host program may have set: a locale, a limit, odd arguments."""

import locale
import os
import resource
import subprocess

import pytest

import stepscope
from harness import BINARY, ROOT
from pytorch_traces import CLEAN

PLANNER = ROOT / "examples/planner"
os.environ.setdefault("STEPSCOPE_LIBRARY", str(ROOT / "build/libstepscope.so"))


def compile_locale(folder, name, decimal_mark):
    """From sources of our own, since a machine need not have any."""
    characters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    (folder / "ascii").write_text(f"CHARMAP\n{characters}END CHARMAP\n")
    (folder / "source").write_text(
        f'LC_NUMERIC\ndecimal_point "{decimal_mark}"\nthousands_sep ""\ngrouping -1\n'
        "END LC_NUMERIC\n"
    )
    # Its status is 1 for the categories that are left out.
    arguments = ["localedef", "-c", "-f", "./ascii", "-i", "./source", f"./{name}"]
    subprocess.run(arguments, cwd=folder, capture_output=True, check=False)


def test_the_host_programs_locale_changes_nothing(tmp_path, monkeypatch):
    def results():
        runs = [
            stepscope.load(CLEAN),
            stepscope.load(ROOT / "tests/data/xla-metrics/composed-slow"),
            stepscope.load(ROOT / "tests/data/input/minddata", threads=4),
            stepscope.calibrate(PLANNER / "runs.csv", models=PLANNER / "models", output=fitted),
            stepscope.predict(PLANNER / "runs.csv", models=PLANNER / "models", calibration=fitted),
        ]
        assert runs[0].sql("select 0.5 + '0.25' as sum").column("sum") == [0.75]
        styles = ("text", "json", "csv", "html")
        return [fitted.read_text(), *(run.render(style) for run in runs for style in styles)]

    fitted = tmp_path / "fitted.json"
    compile_locale(tmp_path, "comma", ",")
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    usual = results()
    try:
        locale.setlocale(locale.LC_NUMERIC, "comma")
        assert results() == usual
        assert locale.str(0.5) == "0,5"
    finally:
        locale.setlocale(locale.LC_NUMERIC, "C")


def test_the_users_locale_changes_nothing(tmp_path):
    def output(name):
        command = [BINARY, CLEAN, "--set", "patience=0.5", "--plot", tmp_path / "plot.svg"]
        text = subprocess.check_output(command, env={"LOCPATH": str(tmp_path), "LC_NUMERIC": name})
        return text, (tmp_path / "plot.svg").read_bytes()

    compile_locale(tmp_path, "comma", ",")
    assert output("comma") == output("C")


@pytest.mark.parametrize("command", [["report"], ["timeline"], ["sql", ".tables"]])
def test_a_full_disk_leaves_nothing_behind(tmp_path, command):
    done = subprocess.run(
        [BINARY, *command, CLEAN, "-o", tmp_path / "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
        check=False,
    )
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert b"out: cannot be written" in done.stderr


@pytest.mark.parametrize("argument", ["--\x1b[2J", "--plot=\x1b[2J"])
def test_a_refused_argument_cannot_drive_the_terminal(argument):
    done = subprocess.run([BINARY, CLEAN, argument], capture_output=True, check=False)
    assert b"?[2J" in done.stderr
