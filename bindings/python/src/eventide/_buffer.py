"""A queue of bytes."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

from . import raw
from ._convert import Bytes, as_bytes
from ._errors import ClosedError, allocated, check_memory
from ._resource import Owner, Resource


class Buffer(Owner):
    """Bytes that are written at the end and read from the front. Use it in one thread at a time."""

    _pointer: Any = None
    _lender: Resource | None = None

    def __init__(self, data: Bytes = b"") -> None:
        self._pointer = allocated(raw.evbuffer_new())
        self.write(data)

    @classmethod
    def _borrow(cls, pointer: Any, lender: Resource) -> "Buffer":
        buffer = cls.__new__(cls)
        buffer._lender, buffer._pointer = lender, pointer
        return buffer

    def write(self, data: Bytes) -> None:
        data = as_bytes(data)
        if self._lender:
            raise TypeError("only the peer can add to a connection's input")
        add(self._live(), data)

    def read(self, size: int = -1) -> bytes:
        """Removes and returns up to `size` bytes, or all."""
        data = self.peek(size)
        raw.evbuffer_drain(self._live(), len(data))
        return data

    def peek(self, size: int = -1) -> bytes:
        """Like `read`, but leaves the bytes in place."""
        return contents(self._live(), size)

    def readline(self) -> bytes | None:
        """Removes a line and returns it without its LF or CRLF, or returns None if no line is complete."""
        end_size = ctypes.c_size_t()
        end = raw.evbuffer_search_eol(self._live(), None, end_size, raw.EVBUFFER_EOL_CRLF).pos
        return None if end < 0 else self.read(end + end_size.value)[:end]

    def find(self, needle: Bytes) -> int:
        """Returns where `needle` first starts, or -1."""
        needle = as_bytes(needle)
        return int(raw.evbuffer_search(self._live(), needle, len(needle), None).pos)

    def close(self) -> None:
        """Frees the memory now, which the collector would otherwise do."""
        pointer, self._pointer = self._pointer, None
        if pointer and not self._lender:
            raw.evbuffer_free(pointer)

    def __len__(self) -> int:
        return int(raw.evbuffer_get_length(self._live()))

    def __bytes__(self) -> bytes:
        return self.peek()

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_finalizing():
            self.close()

    def _live(self) -> Any:
        if self._lender:
            self._lender._check()
        if not self._pointer:
            raise ClosedError("the Buffer is closed")
        return self._pointer


def add(evbuffer: Any, data: bytes) -> None:
    check_memory(raw.evbuffer_add(evbuffer, data, len(data)))


def contents(evbuffer: Any, size: int = -1) -> bytes:
    length = raw.evbuffer_get_length(evbuffer)
    copy = bytearray(length if size < 0 else min(size, length))
    if copy:
        raw.evbuffer_copyout(evbuffer, ctypes.byref(ctypes.c_char.from_buffer(copy)), len(copy))
    return bytes(copy)
