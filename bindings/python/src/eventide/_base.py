"""The loop."""

from __future__ import annotations

import collections
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any, Protocol

from . import _interrupts, raw
from ._convert import checked_callback, in_range
from ._errors import ClosedError, os_error
from ._events import Event, Timer
from ._resource import Owner, Resource
from ._waker import Waker


class HasFileno(Protocol):
    def fileno(self) -> int: ...


class Base(Owner):
    """An event loop. It keeps what is made on it alive, and closing it closes all of that.

    While it runs, other threads may call only `stop` and `call_soon_threadsafe`.
    """

    _pointer: Any = None

    def __init__(self) -> None:
        self._resources: dict[int, Resource] = {}
        self._failures: collections.deque[BaseException] = collections.deque()
        self._from_threads: collections.deque[tuple[Callable[..., object], tuple[Any, ...]]] = collections.deque()
        self._default_resolver: Resource | None = None
        self._running = threading.Lock()
        self._thread: int | None = None
        self._process = os.getpid()
        self._stopping = self._closed = False
        self._waker = Waker()
        self._pointer = raw.event_base_new()
        if not self._pointer:
            self._waker.close()
            raise os_error()
        self._waker.assign(self._pointer)

    @property
    def closed(self) -> bool:
        return self._closed

    def call_soon(self, callback: Callable[..., object], *arguments: Any) -> Timer:
        """Calls `callback(*arguments)` in the next turn of the loop."""
        return self.call_later(0, callback, *arguments)

    def call_later(self, delay: float, callback: Callable[..., object], *arguments: Any) -> Timer:
        """Calls `callback(*arguments)` once, after `delay` seconds."""
        timer = Timer(self, -1, 0, callback, arguments)
        timer.start(float(delay))
        return timer

    def call_every(self, interval: float, callback: Callable[..., object], *arguments: Any) -> Timer:
        """Calls `callback(*arguments)` every `interval` seconds, until it is cancelled."""
        timer = Timer(self, -1, raw.EV_PERSIST, callback, arguments)
        timer.start(float(interval))
        return timer

    def call_soon_threadsafe(self, callback: Callable[..., object], *arguments: Any) -> None:
        """From any thread: has the loop call `callback(*arguments)`."""
        self._check_open()
        self._from_threads.append((checked_callback(callback), arguments))
        self._waker.wake()

    def on_signal(self, number: int, callback: Callable[..., object], *arguments: Any) -> Event:
        """Calls `callback(*arguments)` for each such signal, in place of its handler, until it is cancelled."""
        if number not in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            raise ValueError(f"{number!r} is not a signal that can be caught")
        event = Event(self, number, raw.EV_SIGNAL | raw.EV_PERSIST, callback, arguments)
        event.start()
        return event

    def on_readable(self, file: int | HasFileno, callback: Callable[..., object], *arguments: Any) -> Event:
        """Calls `callback(*arguments)` whenever `file` can be read. Cancel it before closing the file."""
        return self._watch(file, raw.EV_READ, callback, arguments)

    def on_writable(self, file: int | HasFileno, callback: Callable[..., object], *arguments: Any) -> Event:
        """Calls `callback(*arguments)` whenever `file` can be written. Cancel it before closing the file."""
        return self._watch(file, raw.EV_WRITE, callback, arguments)

    def run(self, timeout: float | None = None, *, forever: bool = False) -> None:
        """Runs callbacks until `stop`, `timeout` or, unless `forever`, until nothing is left to wait for.

        An exception in a callback stops the loop and is raised here. The loop can be run again.
        """
        self._check_open()
        if not self._running.acquire(blocking=False):
            raise RuntimeError("the Base is running already")
        deadline = None
        try:
            self._thread = threading.get_ident()
            deadline = None if timeout is None else self.call_later(timeout, self.stop)
            with _interrupts.forwarded(self._waker.fileno(), self._fail):
                self._run_turns(forever, own_events=2 if deadline else 1)
        finally:
            if deadline:
                deadline.close()
            self._thread, self._stopping = None, False
            self._running.release()
            if self._closed:
                self._free()
        if self._failures:
            raise self._failures.popleft()

    def stop(self) -> None:
        """From any thread: makes `run` return. If it is not running, the next `run` returns at once."""
        self._stopping = True
        if self._thread == threading.get_ident():
            raw.event_base_loopbreak(self._pointer)
        self._waker.wake()

    def close(self) -> None:
        """Closes everything on the base at once, with no further callback. A callback may call it."""
        self._check_thread()
        self._closed = True
        for resource in reversed(list(self._resources.values())):
            resource._destroy()
        if self._thread is None:
            self._free()
        else:
            self.stop()

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        # At exit the modules may be gone, and a forked child shares its parent's epoll instance.
        if self._pointer and not is_finalizing() and self._process == os.getpid():
            self.close()

    def _run_turns(self, forever: bool, own_events: int) -> None:
        # The waker is always pending, so the library cannot tell when the program has no events left.
        counted = raw.EVENT_BASE_COUNT_ADDED | raw.EVENT_BASE_COUNT_ACTIVE
        while not (self._stopping or self._failures):
            self._waker.arm()
            for _ in range(len(self._from_threads)):
                callback, arguments = self._from_threads.popleft()
                self.call_soon(callback, *arguments)
            if not forever and raw.event_base_get_num_events(self._pointer, counted) <= own_events:
                return
            if raw.event_base_loop(self._pointer, raw.EVLOOP_ONCE) < 0:
                raise os_error()

    def _watch(
        self, file: int | HasFileno, flags: int, callback: Callable[..., object], arguments: tuple[Any, ...]
    ) -> Event:
        fd = in_range("a descriptor", file if isinstance(file, int) else file.fileno(), 0, raw.EV_INT32_MAX)
        os.fstat(fd)
        event = Event(self, fd, flags | raw.EV_PERSIST, callback, arguments)
        event._file = file
        event.start()
        return event

    def _call(self, callback: Callable[..., object] | None, *arguments: Any) -> bool:
        """Runs one of the program's callbacks, if it gave one. Returns False if that raised."""
        try:
            if callback is not None:
                _interrupts.call_interruptibly(callback, arguments)
        except BaseException as error:  # noqa: BLE001 - run() raises it.
            self._fail(error)
            return False
        return True

    def _report(self, error: OSError, on_error: Callable[[OSError], object] | None) -> None:
        if on_error is None:
            self._fail(error)
        else:
            self._call(on_error, error)

    def _fail(self, error: BaseException) -> None:
        self._failures.append(error)
        if self._thread == threading.get_ident():
            raw.event_base_loopbreak(self._pointer)

    def _check(self) -> None:
        self._check_open()
        self._check_thread()

    def _check_open(self) -> None:
        if self._closed:
            raise ClosedError("the Base is closed")

    def _check_thread(self) -> None:
        if self._thread not in (None, threading.get_ident()):
            raise RuntimeError("the Base is running in another thread; use call_soon_threadsafe")

    def _free(self) -> None:
        pointer, self._pointer = self._pointer, None
        if pointer:
            raw.event_base_free(pointer)
            self._waker.close()
