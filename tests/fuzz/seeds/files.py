"""A seed is a dictionary from the names of files to their bytes, text or JSON."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

from harness import ROOT

DATA = ROOT / "tests/data"


def as_bytes(content):
    """JSON gets a record a line, since the mutator drops and repeats lines."""
    if isinstance(content, bytes):
        return content
    if isinstance(content, str):
        return content.encode()
    text = json.dumps(content, separators=(",", ":"))
    return re.sub(r"(?<=\},)(?=\{)|(?<=\[)(?=\{)|(?<=\})(?=\])", "\n", text).encode()


def bundle(files):
    return b"\n".join(b"-- %s --\n%s" % (name.encode(), as_bytes(files[name])) for name in files)


def read(folder, pattern="**/*"):
    paths = sorted(path for path in folder.glob(pattern) if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def take(scratch):
    """What a writer has left in the scratch folder, which is then empty."""
    files = read(scratch)
    shutil.rmtree(scratch)
    scratch.mkdir()
    return files


def script(path):
    """The statements that make a database, one a line. The database is removed."""
    with closing(sqlite3.connect(path)) as database:
        statements = [" ".join(line.split()) for line in database.iterdump()]
    path.unlink()
    return "\n".join(statements[1:-1])


def sheets(text):
    """As spreadsheets save it."""
    yield "commas", text
    yield "semicolons", "\ufeffsep=;\r\n" + text.replace(",", ";").replace(".", ",")
    yield "quoted", "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines())
