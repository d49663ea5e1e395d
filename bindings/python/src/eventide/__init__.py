"""An event loop with timers, signals, buffers, connections, HTTP and name lookup.

Start with `Base`, or with `eventide.asyncio` for `async def`. The whole C interface is in `eventide.raw`.
"""

import importlib
from typing import Any

from . import raw
from ._base import Base
from ._buffer import Buffer
from ._connection import Connection, connect
from ._dns import Lookup, Resolver
from ._errors import ClosedError, HttpError
from ._events import Event, Timer
from ._foreign import load_library
from ._headers import Headers
from ._http_client import Fetch, HttpClient, Response
from ._http_request import Request
from ._http_server import HttpServer
from ._listener import Listener
from ._udp import UdpSocket
from ._websocket import WebSocket

__version__: str = raw.eventide_version().decode()

__all__ = [
    "Base",
    "Buffer",
    "ClosedError",
    "Connection",
    "Event",
    "Fetch",
    "Headers",
    "HttpClient",
    "HttpError",
    "HttpServer",
    "Listener",
    "Lookup",
    "Request",
    "Resolver",
    "Response",
    "Timer",
    "UdpSocket",
    "WebSocket",
    "connect",
    "load_library",
    "raw",
]


def __getattr__(name: str) -> Any:
    """Gives `eventide.asyncio` on first use, so that other programs need not import asyncio."""
    if name == "asyncio":
        return importlib.import_module(".asyncio", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
