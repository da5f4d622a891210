"""The command line and the verdict that the benchmarks share."""

import argparse
import os
import re
import subprocess
from pathlib import Path

from measure import CACHE, ROOT


def parser_of(
    description: str | None, *, runs: int | None = None, keeps: str | None = None
) -> argparse.ArgumentParser:
    """`runs` is how often a command is timed, and `keeps` what the cache holds, if either apply."""
    parser = argparse.ArgumentParser(description=description)
    binary = ROOT / os.environ.get("STEPSCOPE", "build/stepscope")
    parser.add_argument("--stepscope", "--binary", type=Path, default=binary, help="the command")
    if runs:
        parser.add_argument("--runs", type=int, default=runs, help="how often to time a command")
    if keeps:
        parser.add_argument("--cache", type=Path, default=CACHE, help=f"keeps {keeps}")
    return parser


def verdict(target: str, is_met: bool) -> int:
    """Prints it, and gives the exit status."""
    print(f"Target of {target}: {'met' if is_met else 'MISSED'}")
    return 0 if is_met else 1


def build_tool(stepscope: Path, name: str, cache: Path) -> Path:
    """Links a C file of this folder with the objects beside the command, and its libraries."""
    cache.mkdir(parents=True, exist_ok=True)
    built = stepscope.parent / "CMakeFiles/stepscope_objects.dir"
    # A build folder keeps the objects of files that have since moved.
    objects = [built / f"{path.relative_to(ROOT)}.o" for path in (ROOT / "src").rglob("*.c")]
    objects = [*filter(Path.exists, objects), *built.glob("web/*.o")]
    libraries = re.findall(r"=> (/\S+)", subprocess.check_output(["ldd", stepscope], text=True))
    flags = ["-O2", f"-I{ROOT}/include", f"-I{ROOT}/src", "-o", str(cache / name)]
    subprocess.run(
        ["cc", *flags, ROOT / f"bench/{name}.c", *objects, *libraries, "-larchive"], check=True
    )
    return cache / name
