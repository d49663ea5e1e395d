"""Name lookup."""

from __future__ import annotations

import socket
from collections.abc import Callable, Iterable
from typing import Any

from . import _convert, raw
from ._base import Base
from ._errors import allocated
from ._events import Timer
from ._resource import Resource, trampoline

_ADDED_ALREADY = 3


class Resolver(Resource):
    """Looks names up without blocking.

    It follows /etc/resolv.conf and /etc/hosts or, given `nameservers` such as "192.0.2.1:53", asks only those.
    `timeout` is for each of a query's three attempts. Closing it fails the lookups that are under way.
    """

    def __init__(self, base: Base, nameservers: Iterable[str] | None = None, *, timeout: float | None = None) -> None:
        super().__init__(base)
        self._pointer = allocated(raw.evdns_base_new(base._pointer, raw.EVDNS_BASE_DISABLE_WHEN_INACTIVE))
        self._attach()
        try:
            self._configure(nameservers, timeout)
        except BaseException:
            self.close()
            raise

    def resolve(
        self,
        host: str,
        callback: Callable[[list[str]], object],
        *,
        family: int = socket.AF_UNSPEC,
        on_error: Callable[[OSError], object] | None = None,
    ) -> Lookup:
        """Has the loop call `callback` with the addresses of `host`, IPv4 first.

        A failure is a `socket.gaierror`, which goes to `on_error` or else is raised from `run`.
        """
        self._check()
        return Lookup(self, host, family, callback, on_error)

    @classmethod
    def _default(cls, base: Base) -> Resolver:
        if not isinstance(base._default_resolver, cls):
            base._default_resolver = cls(base)
        return base._default_resolver

    def _configure(self, nameservers: Iterable[str] | None, timeout: float | None) -> None:
        if nameservers is None:
            # Without the file, the library asks this machine, as the C library does.
            raw.evdns_base_resolv_conf_parse(self._pointer, raw.DNS_OPTIONS_ALL, b"/etc/resolv.conf")
        for server in [nameservers] if isinstance(nameservers, str) else nameservers or ():
            if raw.evdns_base_nameserver_ip_add(self._pointer, _convert.c_string(server)) not in (0, _ADDED_ALREADY):
                raise ValueError(f"cannot use {server!r} as the address of a name server")
        if not raw.evdns_base_count_nameservers(self._pointer):
            raise ValueError("a Resolver needs a name server")
        if limit := _convert.timeout(timeout):
            seconds = b"%d.%06d" % (limit.tv_sec, limit.tv_usec)
            if raw.evdns_base_set_option(self._pointer, b"timeout", seconds) < 0:
                raise ValueError(f"cannot use {timeout!r} as a lookup's timeout")

    def _release(self) -> None:
        fail_requests = not self._base.closed
        raw.evdns_base_free(self._pointer, fail_requests)


class Lookup(Resource):
    """A lookup that is under way."""

    def __init__(
        self,
        resolver: Resolver,
        host: str,
        family: int,
        callback: Callable[[list[str]], object],
        on_error: Callable[[OSError], object] | None,
    ) -> None:
        super().__init__(resolver.base)
        self._resolver, self._host = resolver, host
        self._callback, self._on_error = resolver.base._checked(callback), on_error
        self._delivery: Timer | None = None
        name = _convert.c_string(host, "idna")
        hints = raw.addrinfo(ai_family=family, ai_socktype=socket.SOCK_STREAM)
        self._pointer = None
        self._attach()
        self._pointer = raw.evdns_getaddrinfo(resolver._pointer, name, None, hints, self._ON_ANSWER, self._key)

    def cancel(self) -> None:
        """Gives up, with no callback."""
        self.close()

    def _release(self) -> None:
        if self._delivery:
            self._delivery.close()
        elif self._pointer and not self._resolver._closed:
            raw.evdns_getaddrinfo_cancel(self._pointer)

    def _on_answer(self, code: int, first: Any) -> None:
        addresses, entry = [], first
        while entry:
            addresses.append(_address_of(entry.contents))
            entry = entry.contents.ai_next
        if first:
            raw.evutil_freeaddrinfo(first)
        # The library answers inside evdns_getaddrinfo() when it can; the program hears only from the loop.
        self._delivery = self._base.call_soon(self._deliver, code, addresses)

    def _deliver(self, code: int, addresses: list[str]) -> None:
        self.close()
        if code:
            reason = raw.evutil_gai_strerror(code).decode()
            self._base._report(socket.gaierror(code, f"{reason}: {self._host!r}"), self._on_error)
        else:
            self._base._call(self._callback, addresses)

    _ON_ANSWER = trampoline(raw.evdns_getaddrinfo_cb, _on_answer)


def _address_of(entry: raw.addrinfo) -> str:
    if entry.ai_family == socket.AF_INET:
        return socket.inet_ntop(socket.AF_INET, bytes(raw.sockaddr_in.from_address(entry.ai_addr).sin_addr))
    address = raw.sockaddr_in6.from_address(entry.ai_addr)
    scope = f"%{address.sin6_scope_id}" if address.sin6_scope_id else ""
    return socket.inet_ntop(socket.AF_INET6, bytes(address.sin6_addr)) + scope
