"""Tables, which hold no reference to their run."""

from __future__ import annotations

import functools
import html
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

from . import _arrow, _native

if TYPE_CHECKING:
    import pandas

COLUMN_TYPES = (int, float, str)
MOST_SHOWN_ROWS = 20


class Row(dict[str, Any]):
    """A dict whose columns are attributes too. Unknown is None."""

    def __getattr__(self, column: str) -> Any:
        try:
            return self[column]
        except KeyError:
            raise AttributeError(f"no column {column!r}; there are: {', '.join(self)}") from None


class Table:
    """An immutable sequence of rows. `types` has each column's: int, float or str.

    Its values stay in C until Python asks for them. It is no `Sequence` by inheritance, because
    Polars would then guess the types from the rows, and not ask for the Arrow stream.
    """

    def __init__(self, name: str, handle: _native.Handle) -> None:
        library = _native.library()
        self.name = name
        self.types: dict[str, type] = {
            library.ssc_table_column_name(handle, column).decode(): COLUMN_TYPES[
                library.ssc_table_column_type(handle, column)
            ]
            for column in range(library.ssc_table_column_count(handle))
        }
        self._handle = handle

    @functools.cached_property
    def _values(self) -> dict[str, list[Any]]:
        return dict(zip(self.types, _arrow.read_columns(self._handle, self.types.values())))

    @functools.cached_property
    def _rows(self) -> list[Row]:
        return [Row(zip(self.types, values)) for values in zip(*self._values.values())]

    def __len__(self) -> int:
        return int(_native.library().ssc_table_row_count(self._handle))

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> Table: ...

    def __getitem__(self, index: SupportsIndex | slice) -> Row | Table:
        if isinstance(index, slice):
            return Table(self.name, _native.copy_table(self._handle, range(len(self))[index]))
        return self._rows[index]

    def __eq__(self, other: object) -> bool:
        return self._rows == (other._rows if isinstance(other, Table) else other)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets a list of the rows."""
        return list, (self._rows,)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Arrow's PyCapsule interface, through which pandas, Polars and DuckDB take the columns."""
        return _arrow.lend(self._handle)

    @property
    def columns(self) -> list[str]:
        return list(self.types)

    def column(self, name: str) -> list[Any]:
        if name not in self.types:
            raise KeyError(f"no column {name!r}; there are: {', '.join(self.types)}")
        return list(self._values[name])

    def to_pandas(self) -> pandas.DataFrame:
        """Integers stay exact, and unknown ones are `pandas.NA`."""
        import pandas

        dtypes: dict[type, Any] = {int: "Int64", float: "float64", str: "string"}
        return pandas.DataFrame(
            {
                name: pandas.Series(self.column(name), dtype=dtypes[kind])
                for name, kind in self.types.items()
            }
        )

    def __repr__(self) -> str:
        return repr(self._rows)

    def _caption(self) -> str:
        return f"{self.name}: {min(len(self), MOST_SHOWN_ROWS)} of {len(self)} rows"

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        """IPython prints this in a terminal, and a notebook stores it beside the HTML."""
        printer.text("\n".join([self._caption(), *map(repr, self[:MOST_SHOWN_ROWS])]))

    def _repr_html_(self) -> str:
        def line(tag: str, values: Iterable[object]) -> str:
            cells = (
                f'<{tag} style="text-align:{"left" if kind is str else "right"}">'
                f"{html.escape('-' if value is None else str(value))}</{tag}>"
                for value, kind in zip(values, self.types.values())
            )
            return f"<tr>{''.join(cells)}</tr>"

        body = "".join(line("td", row.values()) for row in self[:MOST_SHOWN_ROWS])
        caption = html.escape(self._caption())
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>{caption}</caption>'
            f"<thead>{line('th', self.types)}</thead><tbody>{body}</tbody></table>"
        )
