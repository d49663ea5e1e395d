"""Lets Python's signal handlers, Ctrl-C above all, work while the library has the thread.

Python runs a handler at its next bytecode. So a waiting loop has to be woken; and a handler that
raises on the way into a callback would have ctypes drop both the exception and the callback.
"""

import contextlib
import ctypes
import functools
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

Handler = Callable[[int, FrameType | None], object]

_SIGNALS = tuple(signal.valid_signals())
_ROOM_FOR_SIGACTION = 256
_sigaction = ctypes.CDLL(None).sigaction


def call_interruptibly(callback: Callable[..., object], arguments: tuple[Any, ...]) -> object:
    """Marks the stack: from here on the code is the program's, and a handler may raise in it."""
    return callback(*arguments)


@contextlib.contextmanager
def forwarded(wakeup_fd: int, fail: Callable[[BaseException], None]) -> Iterator[None]:
    """Meanwhile, signals write to `wakeup_fd`, and what handlers cannot safely raise goes to `fail`."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    with contextlib.ExitStack() as undo:
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(wakeup_fd, warn_on_full_buffer=False))
        for number in _SIGNALS:
            if callable(handler := signal.getsignal(number)):
                guard = functools.partial(_run_handler, handler, fail)
                undo.callback(_replace_handler, number, guard, handler)
                _replace_handler(number, handler, guard)
        yield


def _run_handler(handler: Handler, fail: Callable[[BaseException], None], number: int, frame: FrameType | None) -> None:
    try:
        handler(number, frame)
    except BaseException as error:
        if _may_raise_in(frame):
            raise
        fail(error)


def _may_raise_in(frame: FrameType | None) -> bool:
    while frame and frame.f_code is not call_interruptibly.__code__:
        if frame.f_code.co_name == "enter_from_c":
            return False
        frame = frame.f_back
    return True


def _replace_handler(number: int, old: Handler, new: Handler) -> None:
    """Changes Python's handler but not the kernel's, which is the library's if it watches the signal."""
    if signal.getsignal(number) is old:
        action = ctypes.create_string_buffer(_ROOM_FOR_SIGACTION)
        _sigaction(number, None, action)
        signal.signal(number, new)
        _sigaction(number, action, None)
