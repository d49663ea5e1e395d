"""An asyncio event loop that runs on a `Base`.

asyncio's own selector loop provides the transports, TLS, subprocesses and executors. Only its
waiting is replaced, by one turn of the base, so whatever else lives on that base runs meanwhile.
"""

from __future__ import annotations

import asyncio
import contextlib
import signal
import sys
import threading
from collections.abc import Coroutine, Iterator
from typing import Any, TypeVar

from . import _interrupts
from ._base import Base
from ._selector import Selector

__all__ = ["EventLoop", "new_event_loop", "run"]

T = TypeVar("T")

# asyncio asks for 256 KiB in each read. The C library maps and unmaps a block that large every time.
_READ_SIZE = 64 * 1024


class EventLoop(asyncio.SelectorEventLoop):
    """Runs and closes its `base`. An exception in one of the base's callbacks goes to its exception handler."""

    _csock: Any
    _signal_handlers: dict[int, asyncio.Handle]

    def __init__(self) -> None:
        self.base = Base()
        super().__init__(Selector(self.base, self._report))
        self.base._loop = self

    def run_forever(self) -> None:
        # These come before taking the base, so that a misuse gets asyncio's own message.
        self._check_closed()  # type: ignore[attr-defined]
        self._check_running()  # type: ignore[attr-defined]
        with self.base._occupied(), self._woken_by_signals():
            super().run_forever()

    def remove_signal_handler(self, sig: int) -> bool:
        removed = super().remove_signal_handler(sig)
        if removed and self.is_running():
            signal.set_wakeup_fd(self._csock.fileno(), warn_on_full_buffer=False)
        return removed

    def close(self) -> None:
        super().close()
        self.base.close()

    @contextlib.contextmanager
    def _woken_by_signals(self) -> Iterator[None]:
        """The library goes on waiting after a signal, so each one has to write to asyncio's socket."""
        had_handlers = bool(self._signal_handlers)
        try:
            with _interrupts.forwarded(self._csock.fileno(), self.base._fail):
                yield
        finally:
            # That has put back the descriptor from before the run, which asyncio may have changed since.
            if had_handlers != bool(self._signal_handlers) and threading.current_thread() is threading.main_thread():
                signal.set_wakeup_fd(self._csock.fileno() if self._signal_handlers else -1)

    def _report(self, error: BaseException) -> None:
        if isinstance(error, (SystemExit, KeyboardInterrupt)):
            raise error
        self.call_exception_handler({"message": "Exception in a callback of the loop's base", "exception": error})

    def _make_socket_transport(self, *arguments: Any, **options: Any) -> asyncio.Transport:
        transport = super()._make_socket_transport(*arguments, **options)  # type: ignore[misc]
        transport.max_size = _READ_SIZE
        return transport  # type: ignore[no-any-return]


def new_event_loop() -> EventLoop:
    """Returns a loop with a base of its own."""
    return EventLoop()


def run(main: Coroutine[Any, Any, T], *, debug: bool | None = None) -> T:
    """Like `asyncio.run`, on a new loop of this kind."""
    if sys.version_info >= (3, 11):
        with asyncio.Runner(debug=debug, loop_factory=new_event_loop) as runner:
            return runner.run(main)
    else:
        policy = asyncio.DefaultEventLoopPolicy()
        policy.new_event_loop = new_event_loop  # type: ignore[method-assign]
        previous = asyncio.get_event_loop_policy()
        asyncio.set_event_loop_policy(policy)
        try:
            return asyncio.run(main, debug=debug)
        finally:
            asyncio.set_event_loop_policy(previous)
