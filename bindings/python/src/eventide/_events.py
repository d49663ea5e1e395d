"""Timers, signals and descriptors."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import raw
from ._convert import timeval
from ._errors import os_error
from ._resource import Resource, trampoline

if TYPE_CHECKING:
    from ._base import Base


class Event(Resource):
    """A callback that waits for something. A base's `call_*` and `on_*` methods make them."""

    def __init__(
        self, base: Base, fd: int, flags: int, callback: Callable[..., object], arguments: tuple[Any, ...]
    ) -> None:
        super().__init__(base)
        self._callback, self._arguments = base._checked(callback), arguments
        self._repeats = bool(flags & raw.EV_PERSIST)
        self._timeout: raw.timeval | None = None
        # Keeps a watched file from being collected, which would close it.
        self._file: object = None
        # The memory is Python's, so an idle event needs no freeing and the base need not hold it.
        self._event = raw.event()
        raw.event_assign(self._event, base._pointer, fd, flags, self._ON_EVENT, self._key)

    @property
    def pending(self) -> bool:
        """Whether the callback is still to come."""
        return self._key in self._base._resources

    def start(self) -> None:
        """Waits again, after it has fired or was cancelled."""
        self._check()
        self._attach()
        if raw.event_add(self._event, self._timeout) < 0:
            self._detach()
            raise os_error()

    def cancel(self) -> None:
        """Stops waiting, until `start`. Does nothing if it is not waiting."""
        self._base._check_thread()
        if self.pending:
            # In this order, the library never holds memory that the collector could take.
            raw.event_del(self._event)
            self._detach()

    def _destroy(self) -> None:
        self.cancel()
        self._closed = True

    def _on_event(self, _fd: int, _what: int) -> None:
        if not self._repeats:
            self._detach()
        self._base._call(self._callback, *self._arguments)

    _ON_EVENT = trampoline(raw.event_callback_fn, _on_event)


class Timer(Event):
    """An event that waits for time to pass."""

    def start(self, delay: float | None = None) -> None:
        """Starts counting from now, with a new delay or the last one."""
        self._check()
        if delay is not None:
            if self._repeats and delay <= 0:
                raise ValueError(f"an interval must be above zero, not {delay!r}")
            self._timeout = timeval(max(delay, 0))
        # The library would count from the start of this turn, however long callbacks have taken since.
        raw.event_base_update_cache_time(self._base._pointer)
        super().start()
