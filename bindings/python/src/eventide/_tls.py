"""TLS with the standard library's `ssl` module, as a filter on a bufferevent.

The library's own TLS takes an OpenSSL `SSL`, which an `ssl.SSLContext` does not give out.
"""

from __future__ import annotations

import contextlib
import functools
import ssl
from typing import Any

from . import raw
from ._base import Base
from ._buffer import add, contents
from ._errors import allocated
from ._resource import Resource, trampoline

# Output is encrypted only this far ahead of the socket.
_MOST_UNSENT = 64 * 1024
_RECORD_SIZE = 16 * 1024


def client_context(tls: ssl.SSLContext | bool | None) -> ssl.SSLContext | None:
    """True stands for a context that verifies certificates and host names against the system's authorities."""
    if tls is True:
        return _default_context()
    return checked_context(tls or None)


@functools.cache
def _default_context() -> ssl.SSLContext:
    return ssl.create_default_context()


def server_context(tls: ssl.SSLContext | None) -> ssl.SSLContext | None:
    """Reports a client's context where it was given, not at the first connection."""
    if checked_context(tls) and tls and tls.protocol == ssl.PROTOCOL_TLS_CLIENT:
        raise ValueError("a server needs a context such as ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)")
    return tls


def checked_context(tls: object) -> ssl.SSLContext | None:
    if tls is not None and not isinstance(tls, ssl.SSLContext):
        raise TypeError(f"tls must be an ssl.SSLContext, not {tls!r}")
    return tls


class TlsFilter(Resource):
    """A client's session if it has a `server_hostname`, and otherwise a server's.

    Its bufferevent reports BEV_EVENT_CONNECTED after the handshake, and BEV_EVENT_EOF for close_notify.
    This object lasts until that has been freed.
    """

    def __init__(self, base: Base, context: ssl.SSLContext, server_hostname: str | None) -> None:
        super().__init__(base)
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.session = context.wrap_bio(self._incoming, self._outgoing, server_hostname is None, server_hostname)
        self.established = self.ended_cleanly = False
        self.error: ssl.SSLError | None = None

    def stack_on(self, below: Any) -> Any:
        """Returns the filter's bufferevent, which owns the one `below`."""
        options = raw.BEV_OPT_CLOSE_ON_FREE | raw.BEV_OPT_DEFER_CALLBACKS
        raw.bufferevent_setwatermark(below, raw.EV_WRITE, _MOST_UNSENT // 2, _MOST_UNSENT)
        self._records = raw.bufferevent_get_output(below)
        self._pointer = raw.bufferevent_filter_new(below, self._DECRYPT, self._ENCRYPT, options, self._FREED, self._key)
        if not self._pointer:
            raw.bufferevent_free(below)
        self._attach()
        return allocated(self._pointer)

    def start(self) -> None:
        """Sends a client's first message."""
        self._receive(None)

    def report_sending(self) -> None:
        """Asks for a write callback when the socket has taken everything. A filter's own comes sooner."""
        allocated(raw.evbuffer_add_cb(self._records, self._ON_RECORDS_CHANGED, self._key))

    def _release(self) -> None:
        pass

    def _receive(self, text: Any) -> bool:
        """Goes as far as the records that have come allow, and says whether that added to `text`."""
        produced = False
        try:
            if not self.established:
                self.session.do_handshake()
                self.established = True
                self._tell(raw.BEV_EVENT_CONNECTED)
                raw.bufferevent_flush(self._pointer, raw.EV_WRITE, raw.BEV_NORMAL)
            while piece := self.session.read(_RECORD_SIZE):
                add(text, piece)
                produced = True
            raise ssl.SSLZeroReturnError
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLZeroReturnError:
            self.ended_cleanly = True
            raw.bufferevent_disable(self._pointer, raw.EV_READ)
            self._tell(raw.BEV_EVENT_READING | raw.BEV_EVENT_EOF)
        except ssl.SSLError as error:
            self._break(error, raw.BEV_EVENT_READING)
        self._send_records()
        return produced

    def _send_records(self) -> None:
        if self._outgoing.pending:
            add(self._records, self._outgoing.read())

    def _break(self, error: ssl.SSLError, direction: int) -> None:
        self.error = error
        self._tell(direction | raw.BEV_EVENT_ERROR)

    def _tell(self, what: int) -> None:
        raw.bufferevent_trigger_event(self._pointer, what, raw.BEV_TRIG_DEFER_CALLBACKS)

    def _decrypt(self, records: Any, text: Any, _limit: int, _mode: int) -> int:
        arrived = contents(records)
        raw.evbuffer_drain(records, len(arrived))
        if self.error or self.ended_cleanly:
            return raw.BEV_ERROR
        self._incoming.write(arrived)
        return raw.BEV_OK if self._receive(text) else raw.BEV_NEED_MORE

    def _encrypt(self, text: Any, _records: Any, _limit: int, mode: int) -> int:
        if self.error or not self.established:
            return raw.BEV_NEED_MORE
        taken = 0
        try:
            if piece := contents(text, _MOST_UNSENT):
                taken = self.session.write(piece)
                raw.evbuffer_drain(text, taken)
            if mode == raw.BEV_FINISHED and not raw.evbuffer_get_length(text):
                # It sends close_notify, and then complains that the peer's has not come.
                with contextlib.suppress(ssl.SSLError):
                    self.session.unwrap()
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLError as error:
            self._break(error, raw.BEV_EVENT_WRITING)
        self._send_records()
        return raw.BEV_OK if taken else raw.BEV_NEED_MORE

    def _on_records_changed(self, records: Any, _change: Any) -> None:
        if not raw.evbuffer_get_length(records):
            raw.bufferevent_trigger(self._pointer, raw.EV_WRITE, raw.BEV_TRIG_DEFER_CALLBACKS)

    def _on_freed(self) -> None:
        self._destroy()

    _DECRYPT = trampoline(raw.bufferevent_filter_cb, _decrypt, otherwise=raw.BEV_ERROR)
    _ENCRYPT = trampoline(raw.bufferevent_filter_cb, _encrypt, otherwise=raw.BEV_ERROR)
    _ON_RECORDS_CHANGED = trampoline(raw.evbuffer_cb_func, _on_records_changed)
    _FREED = trampoline(raw.bufferevent_filter_new_free_context, _on_freed)
