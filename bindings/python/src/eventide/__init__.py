"""An event loop with timers, signals, buffers, connections, HTTP and name lookup.

Start with `Base`. The whole C interface is in `eventide.raw`.
"""

from . import raw
from ._base import Base
from ._buffer import Buffer
from ._connection import Connection, connect
from ._dns import Lookup, Resolver
from ._errors import ClosedError, HttpError
from ._events import Event, Timer
from ._headers import Headers
from ._http_client import Fetch, HttpClient, Response
from ._http_request import Request
from ._http_server import HttpServer
from ._listener import Listener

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
    "connect",
    "raw",
]
