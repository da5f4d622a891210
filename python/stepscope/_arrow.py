"""A table's Arrow stream: lent to other libraries, or read into lists."""

from __future__ import annotations

import ctypes
import sys
import threading
from collections.abc import Iterable
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_int64, c_void_p
from typing import Any

from . import _native

CAPSULE_NAME = b"arrow_array_stream"
Release = CFUNCTYPE(None, c_void_p)


class Array(ctypes.Structure):
    _fields_ = [
        *(
            (name, c_int64)
            for name in ("length", "null_count", "offset", "n_buffers", "n_children")
        ),
        ("buffers", POINTER(c_void_p)),
        ("children", POINTER(c_void_p)),
        ("dictionary", c_void_p),
        ("release", Release),
        ("private_data", c_void_p),
    ]


class Stream(ctypes.Structure):
    _fields_ = [
        ("get_schema", c_void_p),
        ("get_next", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_last_error", c_void_p),
        ("release", Release),
        ("private_data", c_void_p),
    ]


def _open(table: _native.Handle) -> Stream:
    stream = Stream()
    _native.call(_native.library().ssc_table_to_arrow, table, byref(stream))
    return stream


def _release(struct: Array | Stream) -> None:
    if struct.release:
        struct.release(byref(struct))


def read_columns(table: _native.Handle, types: Iterable[type]) -> list[list[Any]]:
    stream, batch = _open(table), Array()
    try:
        stream.get_next(byref(stream), byref(batch))
        return [_read(Array.from_address(batch.children[i]), kind) for i, kind in enumerate(types)]
    finally:
        _release(batch)
        _release(stream)


def _read(column: Array, kind: type) -> list[Any]:
    def buffer(index: int, item: Any, count: int) -> Any:
        return (item * count).from_address(column.buffers[index])[:]

    if kind is str:
        starts = buffer(1, c_int64, column.length + 1)
        text = buffer(2, ctypes.c_char, starts[-1])
        values = [text[start:end].decode() for start, end in zip(starts, starts[1:])]
    else:
        values = buffer(1, c_int64 if kind is int else ctypes.c_double, column.length)
    if not column.null_count:
        return values
    is_known = buffer(0, ctypes.c_uint8, (column.length + 7) // 8)
    return [value if is_known[i >> 3] >> (i & 7) & 1 else None for i, value in enumerate(values)]


class Loan:
    """A stream in a capsule. The capsule has no destructor, because one written in Python would
    destroy an exception that is on its way up. So the next loan ends those that nobody holds."""

    def __init__(self, table: _native.Handle) -> None:
        wrap = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)
        self.stream = _open(table)
        self.capsule: object = wrap(("PyCapsule_New", ctypes.pythonapi))(
            byref(self.stream), CAPSULE_NAME, None
        )

    def is_held(self) -> bool:
        return sys.getrefcount(self.capsule) > 2  # the attribute, and the argument


_loans: set[Loan] = set()
_loans_lock = threading.Lock()


def lend(table: _native.Handle) -> object:
    loan = Loan(table)
    with _loans_lock:
        for ended in [earlier for earlier in _loans if not earlier.is_held()]:
            _loans.remove(ended)
            _release(ended.stream)
        _loans.add(loan)
        return loan.capsule
