"""Exceptions, and the step from C's error results to them."""

import ctypes
import os
from typing import Any


class ClosedError(ValueError):
    """The object, or the base that it belongs to, has been closed."""


class HttpError(OSError):
    """A server's response was cut short, malformed or too large."""


def os_error(number: int | None = None) -> OSError:
    """Returns the exception for an errno value, by default the one that the library left."""
    number = ctypes.get_errno() if number is None else number
    return OSError(number, os.strerror(number))


def allocated(pointer: Any) -> Any:
    if not pointer:
        raise MemoryError
    return pointer


def check_memory(status: int) -> None:
    """For calls that can fail only for want of memory."""
    if status < 0:
        raise MemoryError
