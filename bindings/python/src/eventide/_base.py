"""The loop."""

from __future__ import annotations

import collections
import contextlib
import functools
import inspect
import os
import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from . import _interrupts, raw
from ._convert import in_range
from ._errors import ClosedError, os_error
from ._events import Event, Timer
from ._resource import Owner, Resource
from ._waker import Waker

if TYPE_CHECKING:
    import asyncio

Callback = TypeVar("Callback")
# Gets what a callback raised, or None if it was a task and has been cancelled.
FailureHandler = Callable[[BaseException | None], None]

_NEEDS_ASYNCIO = "{!r} is async, which needs the base of a loop from eventide.asyncio"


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
        self._loop: asyncio.AbstractEventLoop | None = None
        self._tasks: set[asyncio.Task[object]] = set()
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

    @property
    def _as_parameter_(self) -> Any:
        """What ctypes passes for it: the `struct event_base *`."""
        self._check()
        return self._pointer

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
        if self._loop:
            self._loop.call_soon_threadsafe(self._call, self._checked(callback), *arguments)
        else:
            self._from_threads.append((self._checked(callback), arguments))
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
        if self._loop:
            raise RuntimeError("the Base belongs to an asyncio loop, which runs it")
        with self._occupied(), contextlib.ExitStack() as undo:
            if timeout is not None:
                undo.enter_context(self.call_later(timeout, self.stop))
            undo.enter_context(_interrupts.forwarded(self._waker.fileno(), self._fail))
            self._run_turns(forever, own_events=1 if timeout is None else 2)
        if self._failures:
            raise self._failures.popleft()

    def stop(self) -> None:
        """From any thread: makes `run` return. If it is not running, the next `run` returns at once."""
        if self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._loop.stop)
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

    @contextlib.contextmanager
    def _occupied(self) -> Iterator[None]:
        """Meanwhile this thread runs the base, and closing it does not free it."""
        self._check_open()
        if not self._running.acquire(blocking=False):
            raise RuntimeError("the Base is running already")
        try:
            self._thread = threading.get_ident()
            yield
        finally:
            self._thread, self._stopping = None, False
            self._running.release()
            if self._closed:
                self._free()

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
            if raw.eventide_base_run_turn(self._pointer, None) < 0:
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

    def _checked(self, callback: Callback) -> Callback:
        """Reports a callback that could never do its work where it was given, not later from the loop."""
        if not callable(callback):
            raise TypeError(f"a callback must be callable, not {callback!r}")
        flags = getattr(getattr(callback, "__code__", None), "co_flags", 0)
        if flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR):
            raise TypeError(f"{callback!r} is a generator, so calling it would run none of its code")
        if flags & inspect.CO_COROUTINE and not self._loop:
            raise TypeError(_NEEDS_ASYNCIO.format(callback))
        return callback

    def _call(
        self, callback: Callable[..., object] | None, *arguments: Any, on_failure: FailureHandler | None = None
    ) -> None:
        """Runs one of the program's callbacks, if it gave one. By default, `run` raises what that raises."""
        try:
            result = None if callback is None else _interrupts.call_interruptibly(callback, arguments)
            if result is not None and isinstance(result, Coroutine):
                self._start_task(result, on_failure or self._fail)
        except BaseException as error:  # noqa: BLE001 - It is passed on.
            (on_failure or self._fail)(error)

    def _start_task(self, coroutine: Coroutine[Any, Any, object], on_failure: FailureHandler) -> None:
        if not self._loop:
            coroutine.close()
            raise TypeError(_NEEDS_ASYNCIO.format(coroutine))
        task = self._loop.create_task(coroutine)
        # asyncio holds its tasks only weakly.
        self._tasks.add(task)
        task.add_done_callback(functools.partial(self._end_task, on_failure))

    def _end_task(self, on_failure: FailureHandler, task: asyncio.Task[object]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        # asyncio has raised these two from its loop already.
        if isinstance(error, (SystemExit, KeyboardInterrupt)) or task.cancelled():
            on_failure(None)
        elif error is not None:
            on_failure(error)

    def _report(self, error: OSError, on_error: Callable[[OSError], object] | None) -> None:
        if on_error is None:
            self._fail(error)
        else:
            self._call(on_error, error)

    def _fail(self, error: BaseException | None) -> None:
        if error is None:
            return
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
