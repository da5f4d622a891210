"""What scripts/package built, used from outside the checkout as a user would."""

import json
import os
import re
import subprocess
import sys
import tarfile
import zipfile

import pytest

from harness import ROOT, stepscope

EXAMPLE = ROOT / "examples/slow-rank"
# Those of libc, and zlib, which every manylinux system has.
SYSTEM_LIBRARIES = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "libz.so.1"}


def built(pattern):
    if "STEPSCOPE_PACKAGES" not in os.environ:
        pytest.skip("STEPSCOPE_PACKAGES names no folder of packages")
    (path,) = (ROOT / os.environ["STEPSCOPE_PACKAGES"]).glob(pattern)
    return path


def output(*command, folder=None, **variables):
    env = {"PATH": os.environ["PATH"]} | {name: str(value) for name, value in variables.items()}
    return subprocess.check_output(list(map(str, command)), cwd=folder, env=env, text=True)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    wheel, folder = built("*.whl"), tmp_path_factory.mktemp("environment")
    output(sys.executable, "-m", "venv", folder)
    output(folder / "bin/pip", "install", "--no-index", "--disable-pip-version-check", wheel)
    return folder


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("root")
    output("dpkg-deb", "--extract", built("*.deb"), folder)
    return folder / "usr"


def test_the_wheel_has_the_command(environment, tmp_path):
    command = environment / "bin/stepscope"
    findings = json.loads(output(command, EXAMPLE, "--format=json"))["tables"]["findings"]
    assert [(row["id"], row["rank"]) for row in findings] == [("slow_rank", 2)]
    output(command, "report", EXAMPLE, "-o", "report.html", folder=tmp_path)
    assert "Apache License" in (tmp_path / "report.html").read_text(), "the charts are built in"


def test_the_wheel_has_the_library_and_needs_no_other_package(environment):
    script = "import stepscope, sys; print(stepscope.load(sys.argv[1]).findings[0].rank)"
    assert output(environment / "bin/python", "-c", script, EXAMPLE, folder=environment) == "2\n"
    assert list(environment.rglob("stepscope/py.typed"))


def test_the_wheel_needs_only_libc_and_zlib(environment):
    assert re.search(r"-py3-none-manylinux", built("*.whl").name)
    (package,) = environment.glob("lib/*/site-packages/stepscope")
    bundled = set()
    for binary in ("stepscope", "libstepscope.so"):
        for name, path in re.findall(r"(\S+) => (\S+)", output("ldd", package / binary)):
            assert name in SYSTEM_LIBRARIES or path.startswith(str(environment)), name
            bundled |= {name} - SYSTEM_LIBRARIES
    licences = [
        name for name in zipfile.ZipFile(built("*.whl")).namelist() if "licenses/lib" in name
    ]
    assert len(licences) == len(bundled | {"libarchive, which is linked statically"}) > 1


def test_the_sdist_holds_sources_alone():
    with tarfile.open(built("*.tar.gz")) as archive:
        names = [name.split("/", 1)[1] for name in archive.getnames()]
    assert "include/stepscope.h" in names
    assert not [name for name in names if re.search(r"^build|^\.venv|node_modules", name)]


def test_the_deb_declares_its_libraries(prefix):
    assert "libsqlite3-0" in output("dpkg-deb", "--field", built("*.deb"), "Depends")
    assert "[slow_rank]" in output(prefix / "bin/stepscope", EXAMPLE)
    for path in ("man/man1/stepscope.1", "bash-completion/completions/stepscope", "doc/stepscope"):
        assert (prefix / "share" / path).stat().st_size > 0


def check_step_times(program, libraries):
    lines = output(program, EXAMPLE, LD_LIBRARY_PATH=libraries).splitlines()
    assert len(lines) == 4 * 5
    assert all(900 < float(line.removesuffix(" ms")) < 1000 for line in lines)


def test_the_c_example_builds_with_pkg_config(prefix, tmp_path):
    (description,) = prefix.rglob("stepscope.pc")
    flags = output(
        "pkg-config", "--cflags", "--libs", "stepscope", PKG_CONFIG_PATH=description.parent
    )
    output("cc", ROOT / "examples/c/step_times.c", "-o", tmp_path / "program", *flags.split())
    check_step_times(tmp_path / "program", description.parent.parent)


def test_the_c_example_builds_with_cmake(prefix, tmp_path):
    output("cmake", "-S", ROOT / "examples/c", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", tmp_path)
    check_step_times(tmp_path / "step_times", "")


def test_the_manual_page_is_valid_and_whole(tmp_path):
    page = tmp_path / "stepscope.1"
    page.write_text(stepscope("--generate", "man").stdout)
    done = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou", page],
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stderr == ""
    for words in ("stepscope diff BEFORE AFTER", "--max-regression PCT", "--step-marker PATTERN"):
        assert words in done.stdout


@pytest.mark.parametrize(
    ("line", "completions"),
    [
        ("stepscope str", ["stragglers"]),
        ("stepscope diff a b --max-", ["--max-regression", "--max-memory-growth", "--max-steps"]),
        ("stepscope traces --max-", ["--max-steps"]),
        ("stepscope --table step_s", ["step_stats"]),
        ("stepscope steps tra", ["traces"]),
    ],
)
def test_bash_completes(tmp_path, line, completions):
    (tmp_path / "traces").mkdir()
    *_, previous, current = line.split()
    script = stepscope("--generate", "bash").stdout
    script += (
        f'COMP_WORDS=({line}); _stepscope stepscope {current} {previous}; echo "${{COMPREPLY[@]}}"'
    )
    assert output("bash", "-c", script, folder=tmp_path).split() == completions
