"""Promises about the code itself: its layers, and what the library shows to the world."""

import re
import subprocess
from collections import Counter

from harness import BINARY, ROOT

LAYERS = [
    *[
        "base",
        "io",
        "table",
        "results",
        "planner",
        "rules",
        "digest",
        "trace",
        "read",
        "join",
        "load",
    ],
    *["analysis", "render", "events", "export", "sql", "command", "api"],
]


def may_include(folder):
    if folder == "cli":
        return {"cli"}
    below = set(LAYERS[: LAYERS.index(folder) + 1])
    return below - {"read"} if folder == "analysis" else below


def included_folders(path):
    """Through other headers too."""
    seen, waiting = set(), [path]
    while waiting:
        names = set(re.findall(r'^#include ["<](.+)[">]', waiting.pop().read_text(), re.M))
        new = {name for name in names - seen if (ROOT / "src" / name).exists()}
        seen |= new
        waiting += [ROOT / "src" / name for name in new]
    return {name.split("/")[0] for name in seen}


def test_includes_point_only_up_the_layers():
    sources = [path.relative_to(ROOT / "src") for path in (ROOT / "src").rglob("*.[ch]")]
    assert {source.parts[0] for source in sources} <= {*LAYERS, "cli"}
    for source in sources:
        path = ROOT / "src" / source
        assert '#include "../' not in path.read_text(), source
        assert included_folders(path) <= may_include(source.parts[0]), source


def test_no_folder_is_crowded():
    counts = Counter(path.parent for path in (ROOT / "src").rglob("*.[ch]"))
    assert {folder: count for folder, count in counts.items() if count > 25} == {}


def symbols(*arguments):
    listing = subprocess.check_output(["nm", *arguments], text=True)
    return {line.split()[-1].split("@")[0] for line in listing.splitlines() if line}


def test_library_exports_the_header_and_no_more():
    header = (ROOT / "include/stepscope.h").read_text()
    declared = set(re.findall(r"^SSC_API [^(]*?(\w+)\(", header, re.M))
    assert symbols("-D", "--defined-only", BINARY.parent / "libstepscope.so") == declared


def test_library_never_prints_or_exits():
    objects = (BINARY.parent / "CMakeFiles/stepscope_objects.dir").rglob("*.o")
    used = symbols("--undefined-only", *objects)
    assert "read" in used
    assert not used & {"stdout", "stderr", "printf", "puts", "perror", "exit", "_exit"}


def test_library_has_no_writable_globals():
    objects = list((BINARY.parent / "CMakeFiles/stepscope_objects.dir").rglob("*.o"))
    listing = subprocess.check_output(["nm", "--format=sysv", *objects], text=True)
    rows = [[cell.strip() for cell in line.split("|")] for line in listing.splitlines()]
    variables = {(row[0], row[6]) for row in rows if len(row) == 7 and row[3] in ("OBJECT", "TLS")}
    assert "ssc_type_names" in dict(variables)
    assert [
        name
        for name, section in variables
        if not section.startswith((".rodata", ".data.rel.ro")) and not name.startswith("__odr_asan")
    ] == []
