"""Python's values as C's. ctypes itself would cut or wrap a bad one without a word."""

import math
import operator

from . import raw

Bytes = bytes | bytearray | memoryview

_LONGEST_WAIT = 2**31 - 1


def timeval(seconds: float | None) -> raw.timeval | None:
    if seconds is None:
        return None
    if not seconds >= 0:
        raise ValueError(f"a time must be zero or more seconds, not {seconds!r}")
    return raw.timeval(*divmod(math.ceil(min(seconds, _LONGEST_WAIT) * 1_000_000), 1_000_000))


def timeout(seconds: float | None) -> raw.timeval | None:
    """For the limits in which the library reads zero as none."""
    if seconds == 0:
        raise ValueError("a timeout must be above zero, or None for no limit")
    return timeval(seconds)


def in_range(name: str, value: int, lowest: int, highest: int) -> int:
    if not lowest <= operator.index(value) <= highest:
        raise ValueError(f"{name} must be from {lowest} to {highest}, not {value}")
    return operator.index(value)


def size_limit(size: int | None) -> int:
    return -1 if size is None else in_range("a size", size, 0, raw.EV_SSIZE_MAX)


def c_string(text: str, encoding: str = "utf-8") -> bytes:
    if "\0" in text:
        raise ValueError(f"embedded null character in {text!r}")
    return text.encode(encoding)


def as_bytes(data: Bytes) -> bytes:
    return data if isinstance(data, bytes) else memoryview(data).tobytes()


def body_bytes(body: Bytes | str) -> bytes:
    return body.encode() if isinstance(body, str) else as_bytes(body)
