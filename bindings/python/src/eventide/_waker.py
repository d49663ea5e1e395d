"""Ends a loop's wait, for another thread or for a signal."""

import contextlib
import socket
from typing import Any

from . import raw
from ._errors import os_error

# A callback that runs no bytecode, so Python's signal handlers run after the turn, where they may raise.
# Any built-in that takes three arguments and has no effect would do.
_DO_NOTHING = raw.event_callback_fn(slice)


class Waker:
    def __init__(self) -> None:
        self._reader, self._writer = socket.socketpair(type=socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
        self._event = raw.event()

    def assign(self, base_pointer: Any) -> None:
        raw.event_assign(self._event, base_pointer, self._reader.fileno(), raw.EV_READ, _DO_NOTHING, None)

    def fileno(self) -> int:
        return self._writer.fileno()

    def wake(self) -> None:
        # A full socket will wake the loop anyway, and a closed one has no loop to wake.
        with contextlib.suppress(OSError):
            self._writer.send(b"\0")

    def arm(self) -> None:
        if raw.event_pending(self._event, raw.EV_READ, None):
            return
        with contextlib.suppress(BlockingIOError):
            self._reader.recv(4096)
        if raw.event_add(self._event, None) < 0:
            raise os_error()

    def close(self) -> None:
        """Call it after the base has been freed."""
        self._reader.close()
        self._writer.close()
