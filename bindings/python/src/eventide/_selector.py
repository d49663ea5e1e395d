"""A base in the shape of the standard library's selectors, for asyncio."""

from __future__ import annotations

import array
import ctypes
import selectors
from collections.abc import Callable
from typing import Any

from . import raw
from ._base import Base
from ._convert import timeval
from ._errors import ClosedError, os_error

# Descriptors beyond this many stay ready, and are reported in the next turn.
_MOST_PER_TURN = 4096
# No Python runs for a ready descriptor: the library writes it down, and `select` reads the list.
_RECORD = ctypes.cast(raw.eventide_record_ready, raw.event_callback_fn)
_AT_ONCE = raw.timeval(0, 0)
# EV_READ and EV_WRITE are the selectors' EVENT_READ and EVENT_WRITE, one bit higher.
_SHIFT = 1


class Selector(selectors._BaseSelectorImpl):
    """Each `select` is one turn of the base. What the base's other callbacks raise goes to `report`."""

    _fd_to_key: dict[int, selectors.SelectorKey]

    def __init__(self, base: Base, report: Callable[[BaseException], None]) -> None:
        super().__init__()
        self._base, self._report = base, report
        self._events: dict[int, raw.event] = {}
        self._words = array.array("i", bytes(ctypes.sizeof(raw.eventide_ready) * _MOST_PER_TURN))
        self._ready = raw.eventide_ready_list((raw.eventide_ready * _MOST_PER_TURN).from_buffer(self._words))
        self._ready.capacity = _MOST_PER_TURN

    def register(self, fileobj: Any, events: int, data: Any = None) -> selectors.SelectorKey:
        self._base._check_open()
        key = super().register(fileobj, events, data)
        event = self._events[key.fd] = raw.event()
        what = events << _SHIFT | raw.EV_PERSIST
        raw.event_assign(event, self._base._pointer, key.fd, what, _RECORD, ctypes.addressof(self._ready))
        if raw.event_add(event, None) < 0:
            error = os_error()
            self.unregister(fileobj)
            raise error
        return key

    def unregister(self, fileobj: Any) -> selectors.SelectorKey:
        key = super().unregister(fileobj)
        event = self._events.pop(key.fd)
        if self._base._pointer:
            raw.event_del(event)
        return key

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        base, ready = self._base, self._ready
        if base._closed:
            raise ClosedError("the loop's Base is closed")
        ready.count = 0
        if base._failures:
            timeout = 0
        limit = None if timeout is None else timeval(timeout) if timeout > 0 else _AT_ONCE
        if raw.eventide_base_run_turn(base._pointer, limit) < 0:
            raise os_error()
        while base._failures:
            self._report(base._failures.popleft())
        words, keys = iter(self._words[: 2 * ready.count]), self._fd_to_key
        # A later callback of the same turn may have unregistered a descriptor.
        return [(keys[fd], what >> _SHIFT) for fd, what in zip(words, words, strict=True) if fd in keys]

    def close(self) -> None:
        for fd in list(self._events):
            self.unregister(fd)
        super().close()
