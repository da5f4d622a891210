"""The functions of stepscope.h, and the handles that they give."""

from __future__ import annotations

import ctypes
import functools
import os
import pathlib
import threading
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_void_p
from typing import Any, TypeVar, Union

from ._errors import Error, InputError, OutputError, UsageError

Path = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]
Result = TypeVar("Result")


class Message(ctypes.Structure):
    _fields_ = [("message", ctypes.c_char * 2048)]


class View(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("command", c_char_p),
        ("format", c_char_p),
        ("tables", POINTER(c_char_p)),
        ("table_count", c_size_t),
        ("width_columns", c_size_t),
        ("color", c_bool),
    ]


Status = ctypes.c_uint
Write = ctypes.CFUNCTYPE(c_bool, c_void_p, c_void_p, c_size_t)

# Without the ssc_error that follows the arguments of those that return a status.
SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "ssc_version": (c_char_p, []),
    "ssc_options_new": (c_void_p, []),
    "ssc_options_free": (None, [c_void_p]),
    "ssc_options_set": (Status, [c_void_p, c_char_p, c_char_p]),
    "ssc_options_check_repeats": (Status, [c_void_p, c_char_p]),
    "ssc_options_interrupt": (None, [c_void_p]),
    "ssc_run_command": (
        Status,
        [c_char_p, POINTER(c_char_p), c_size_t, c_void_p, POINTER(c_void_p)],
    ),
    "ssc_run_open_empty": (Status, [POINTER(c_void_p)]),
    "ssc_run_query": (Status, [c_void_p, c_char_p, c_void_p, POINTER(c_void_p)]),
    "ssc_run_diff": (Status, [c_void_p, c_void_p, c_void_p, POINTER(c_void_p)]),
    "ssc_run_close": (None, [c_void_p]),
    "ssc_run_tripped_gate": (c_bool, [c_void_p]),
    "ssc_run_table": (c_void_p, [c_void_p, c_char_p]),
    "ssc_table_row_count": (c_size_t, [c_void_p]),
    "ssc_table_column_count": (c_size_t, [c_void_p]),
    "ssc_table_column_name": (c_char_p, [c_void_p, c_size_t]),
    "ssc_table_column_type": (c_int, [c_void_p, c_size_t]),
    "ssc_table_copy": (Status, [c_void_p, POINTER(c_size_t), c_size_t, POINTER(c_void_p)]),
    "ssc_table_free": (None, [c_void_p]),
    "ssc_table_to_arrow": (Status, [c_void_p, c_void_p]),
    "ssc_render": (Status, [c_void_p, POINTER(View), Write, c_void_p]),
}

EXCEPTIONS: dict[int, type[Exception]] = {
    1: InputError,
    2: UsageError,
    3: MemoryError,
    4: OutputError,
}


@functools.cache
def library() -> ctypes.CDLL:
    bundled = pathlib.Path(__file__).with_name("libstepscope.so")
    usual = str(bundled) if bundled.exists() else "libstepscope.so.0"
    try:
        loaded = ctypes.CDLL(os.environ.get("STEPSCOPE_LIBRARY") or usual)
    except OSError as cause:
        raise Error(f"{cause}; install the wheel, or set STEPSCOPE_LIBRARY") from cause
    for name, (result, arguments) in SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype = result
        function.argtypes = [*arguments, POINTER(Message)] if result is Status else arguments
    return loaded


def call(function: Callable[..., int], *arguments: object) -> None:
    """Calls a function that returns a status, and raises unless all went well."""
    error = Message()
    status = function(*arguments, error)
    if status:
        raise EXCEPTIONS.get(status, Error)(error.message.decode(errors="replace"))


def encode(text: Path) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise UsageError(f"{text!r} holds a NUL")
    return encoded


def strings(texts: Sequence[Path]) -> ctypes.Array[c_char_p]:
    return (c_char_p * len(texts))(*map(encode, texts))


class Handle:
    """A pointer that is freed with its last reference, so never during a call that uses it."""

    def __init__(self, free: Callable[[c_void_p], None], address: int | None = None) -> None:
        self._as_parameter_ = c_void_p(address)
        # At exit an abandoned call may still be running.
        weakref.finalize(self, free, self._as_parameter_).atexit = False


def new_options() -> Handle:
    address = library().ssc_options_new()
    if not address:
        raise MemoryError
    return Handle(library().ssc_options_free, address)


def open_run(function: Callable[..., int], *arguments: object) -> Handle:
    """Calls a function whose last argument receives a run."""
    run = Handle(library().ssc_run_close)
    call(function, *arguments, ctypes.byref(run._as_parameter_))
    return run


def compute(function: Callable[..., int], *arguments: Any) -> Handle:
    """The same for one that may take long. The last of `arguments` are its options."""
    return interruptibly(lambda: open_run(function, *arguments), arguments[-1])


def copy_table(table: Handle | int, rows: range | None = None) -> Handle:
    """Of those rows, or of all."""
    copy = Handle(library().ssc_table_free)
    count = library().ssc_table_row_count(table) if rows is None else len(rows)
    indices = None if rows is None else (c_size_t * count)(*rows)
    call(library().ssc_table_copy, table, indices, count, ctypes.byref(copy._as_parameter_))
    return copy


def interruptibly(work: Callable[[], Result], options: Handle | None = None) -> Result:
    """Python handles Ctrl-C only between its own instructions, so the work gets a thread. If the
    wait is interrupted, the work is told to stop and left to clean up after itself."""
    outcome: Future[Result] = Future()

    def settle() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=settle, name="stepscope", daemon=True).start()
    try:
        return outcome.result()
    finally:
        if options and not outcome.done():
            library().ssc_options_interrupt(options)


def render(run: Handle, view: View) -> str:
    pieces: list[bytes] = []

    def write(_context: int, address: int, size: int) -> bool:
        pieces.append(ctypes.string_at(address, size))
        return True

    interruptibly(lambda: call(library().ssc_render, run, view, Write(write), None))
    return b"".join(pieces).decode()
