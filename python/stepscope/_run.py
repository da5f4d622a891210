"""The result of a command."""

from __future__ import annotations

import ctypes
import html
import re
import warnings
from collections.abc import Sequence

from . import _native
from ._errors import UsageError
from ._table import Table

# The terminal's styles, in colours that read on light and on dark.
STYLES = {
    "1": "font-weight:bold",
    "2": "opacity:.7",
    "31": "color:#d9534f",
    "32": "color:#3f9d58",
    "33": "color:#b8860b",
    "34": "color:#4a85d6",
    "35": "color:#b45fc4",
    "36": "color:#2a9daa",
    "90": "color:#888",
}


class Run:
    """Immutable, so threads may share it. It is freed when it is closed or no longer used."""

    def __init__(self, handle: _native.Handle, sources: object = None) -> None:
        self._open: _native.Handle | None = handle
        self._sources = sources  # temporary files, which a query of `events` reads again

    @property
    def findings(self) -> Table:
        """What is wrong, the costliest first."""
        return self.table("findings")

    @property
    def diagnostics(self) -> Table:
        """What was repaired, dropped or assumed."""
        return self.table("diagnostics")

    @property
    def tables(self) -> list[str]:
        """The names of the tables that have rows."""
        names = dict.fromkeys(self.table("columns").column("table"))
        count_rows = _native.library().ssc_table_row_count
        handle = self._handle()
        return [name for name in names if count_rows(_find_table(handle, name))]

    @property
    def tripped_gate(self) -> bool:
        """Whether a gate did not pass: it was tripped, or part of the run could not be read."""
        return bool(_native.library().ssc_run_tripped_gate(self._handle()))

    def table(self, name: str) -> Table:
        """Times are nanoseconds and sizes bytes. The table `columns` describes all the others."""
        handle = self._handle()
        table = _find_table(handle, name)
        if not table:
            self.render(tables=[name])  # raises, and lists the names that there are
        return Table(name, _native.copy_table(table))

    def sql(self, query: str) -> Table:
        """Asks SQLite about any table of the run, or about `events`."""
        arguments = self._handle(), _native.encode(query), _native.new_options()
        answer = Run(_native.compute(_native.library().ssc_run_query, *arguments))
        # The run is immutable, so what the query adds after its diagnostics has no other place.
        for added in answer.diagnostics[len(self.diagnostics) :]:
            warnings.warn(f"{added.message} [{added.id}]", stacklevel=2)
        return answer.table("result")

    def render(
        self,
        format: str = "text",
        *,
        command: str | None = None,
        tables: Sequence[str] = (),
        width: int = 100,
        color: bool = False,
    ) -> str:
        """What the command prints with `--format`. `command` shows another command's tables."""
        names = [tables] if isinstance(tables, str) else tables
        view = _native.View(
            ctypes.sizeof(_native.View),
            _native.encode(command) if command else None,
            _native.encode(format),
            _native.strings(names),
            len(names),
            width,
            color,
        )
        return _native.render(self._handle(), view)

    def close(self) -> None:
        """Tables that were taken from it stay usable."""
        self._open = self._sources = None

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return self.render().rstrip() if self._open else "<closed stepscope.Run>"

    def _repr_html_(self) -> str:
        # Control characters in names were escaped, so these codes are the library's own.
        marked = re.sub(
            r"\x1b\[([\d;]+)m(.*?)\x1b\[0m",
            lambda found: f'<span style="{STYLES.get(found[1], "")}">{found[2]}</span>',
            html.escape(self.render(color=True)),
        )
        return f'<pre class="tex2jax_ignore mathjax_ignore" style="line-height:1.25">{marked}</pre>'

    def _handle(self) -> _native.Handle:
        if not self._open:
            raise UsageError("the run is closed")
        return self._open


def _find_table(handle: _native.Handle, name: str) -> int:
    return int(_native.library().ssc_run_table(handle, _native.encode(name)) or 0)
