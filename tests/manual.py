"""Finds the examples in a page of the manual, or in a command's help."""

import ast
import re
import textwrap
from dataclasses import dataclass

from harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

BLOCK = re.compile(
    r"^(?P<margin> *)```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^(?P=margin)```$"
    r"|(?<=\n\n)(?P<indented>(?: {4}.*\n|\n(?= {4}))+)",
    re.MULTILINE,
)


@dataclass
class Example:
    language: str  # "sh" for one command line, or "python"
    code: str
    output: str | None = None  # a block marked `text` that follows the code at once


def is_python(code):
    try:
        return any(isinstance(node, ast.Call | ast.Import) for node in ast.walk(ast.parse(code)))
    except SyntaxError:
        return False


def command_lines(text):
    lines = text.replace("\\\n", "").splitlines()
    return [Example("sh", line.strip()) for line in lines if line.strip()]


def quoted_commands(prose):
    return [Example("sh", code) for code in re.findall(r"`(stepscope [^`\n]+)`", prose)]


def examples_in(page):
    """In the page's order, since one may read what an earlier one wrote."""
    found, end, follows_code = [], 0, False
    for block in BLOCK.finditer(page):
        prose, end = page[end : block.start()], block.end()
        found += quoted_commands(prose)
        body = textwrap.dedent(block["indented"] or block["fenced"])
        language = block["language"] or ("python" if is_python(body) else "sh")
        if language == "text" and follows_code and not prose.strip():
            found[-1].output = body
        elif language == "python":
            found.append(Example("python", body))
        elif language in ("sh", "bash"):
            found += command_lines(body)
        follows_code = language in ("sh", "bash", "python")
    return found + quoted_commands(page[end:])


def shows(shown, printed):
    """Whether `shown` is all of `printed`, where a line `...` stands for any lines."""
    lines = shown.splitlines(keepends=True)
    pattern = "".join(r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line) for line in lines)
    return re.fullmatch(pattern, printed) is not None
