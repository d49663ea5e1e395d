"""The HTTP client's connections, and those of them that wait for another request."""

from __future__ import annotations

import select
import time
from typing import NamedTuple

from . import raw
from ._connection import Connection
from ._errors import allocated
from ._resource import Resource

_MOST_IDLE = 32
# After this many seconds, a router on the way may have forgotten the connection.
_LONGEST_IDLE = 30


class Origin(NamedTuple):
    is_secure: bool
    host: str
    port: int


class Channel(Resource):
    """An `evhttp_connection` that takes over a `Connection`."""

    def __init__(self, connection: Connection, origin: Origin, time_limit: raw.timeval | None, size_limit: int) -> None:
        super().__init__(connection.base)
        self.origin, self._tls, self._idle_since = origin, connection._tls, 0.0
        connection.set_timeout(None)
        self._bufferevent = connection._take_pointer()
        connection.abort()
        self.pointer = allocated(
            raw.evhttp_connection_base_bufferevent_reuse_new(self._base._pointer, None, self._bufferevent)
        )
        self._attach()
        raw.evhttp_connection_set_read_timeout_tv(self.pointer, time_limit)
        raw.evhttp_connection_set_write_timeout_tv(self.pointer, time_limit)
        raw.evhttp_connection_set_max_body_size(self.pointer, size_limit)
        raw.evhttp_connection_set_flags(self.pointer, raw.EVHTTP_CON_READ_ON_WRITE_ERROR)

    def may_be_truncated(self) -> bool:
        """Whether a body that ends with the connection could have been cut by someone other than the server."""
        return self._tls is not None and not self._tls.ended_cleanly

    def rest(self) -> None:
        """Waits for nothing, so that it does not keep the loop running."""
        raw.bufferevent_disable(self._bufferevent, raw.EV_READ | raw.EV_WRITE)
        self._idle_since = time.monotonic()

    def is_usable(self) -> bool:
        """Whatever an idle connection has to read is its end, or bytes that nobody asked for."""
        if self.closed or time.monotonic() - self._idle_since > _LONGEST_IDLE:
            return False
        fd = raw.bufferevent_getfd(self._bufferevent)
        if fd < 0 or raw.evbuffer_get_length(raw.bufferevent_get_input(self._bufferevent)):
            return False
        if self._tls and (self._tls.ended_cleanly or self._tls.error):
            return False
        readable = select.poll()
        readable.register(fd, select.POLLIN)
        return not readable.poll(0)

    def _release(self) -> None:
        raw.evhttp_connection_free(self.pointer)


class Pool:
    def __init__(self) -> None:
        self._idle: list[Channel] = []

    def keep(self, channel: Channel) -> None:
        channel.rest()
        if not channel.is_usable():
            channel.close()
            return
        self._idle.append(channel)
        if len(self._idle) > _MOST_IDLE:
            self._idle.pop(0).close()

    def take(self, origin: Origin) -> Channel | None:
        for channel in [channel for channel in reversed(self._idle) if channel.origin == origin]:
            self._idle.remove(channel)
            if channel.is_usable():
                return channel
            channel.close()
        return None

    def close(self) -> None:
        while self._idle:
            self._idle[-1].close()
            self._idle.pop()
