"""HTTP's headers and methods, for both client and server."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import raw
from ._errors import check_memory

HeaderItems = Mapping[str, str] | Iterable[tuple[str, str]]

METHODS: dict[str, int] = {
    name: getattr(raw, f"EVHTTP_REQ_{name}") for name in ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
}

_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_VALUE = re.compile(r"[^\0\r\n\u0100-\U0010ffff]*")


class Headers(Mapping[str, str]):
    """Headers by name, in any case. One that is repeated gives its values joined by commas."""

    def __init__(self, items: HeaderItems = ()) -> None:
        self._by_name: dict[str, list[tuple[str, str]]] = {}
        pairs = items._pairs() if isinstance(items, Headers) else items.items() if isinstance(items, Mapping) else items
        for name, value in pairs:
            self._by_name.setdefault(name.lower(), []).append((name, value))

    def get_all(self, name: str) -> list[str]:
        """Returns each value apart, as Set-Cookie needs."""
        return [value for _, value in self._by_name.get(name.lower(), [])]

    def __getitem__(self, name: str) -> str:
        if values := self.get_all(name):
            return ", ".join(values)
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (pairs[0][0] for pairs in self._by_name.values())

    def __len__(self) -> int:
        return len(self._by_name)

    def __repr__(self) -> str:
        return f"Headers({self._pairs()})"

    def _pairs(self) -> list[tuple[str, str]]:
        return [pair for pairs in self._by_name.values() for pair in pairs]


def received_headers(request: Any) -> Headers:
    pairs = []
    entry = raw.evhttp_request_get_input_headers(request).contents.tqh_first
    while entry:
        pairs.append((entry.contents.key.decode("latin-1"), entry.contents.value.decode("latin-1")))
        entry = entry.contents.next.tqe_next
    return Headers(pairs)


def encode_headers(items: HeaderItems, defaults: Mapping[str, str]) -> list[tuple[bytes, bytes]]:
    headers = Headers(items)
    pairs = [(name, value) for name, value in defaults.items() if name not in headers] + headers._pairs()
    for name, value in pairs:
        if not (_NAME.fullmatch(name) and _VALUE.fullmatch(value)):
            raise ValueError(f"not a valid header: {name!r}: {value!r}")
    return [(name.encode(), value.encode("latin-1")) for name, value in pairs]


def add_headers(request: Any, encoded: list[tuple[bytes, bytes]]) -> None:
    for name, value in encoded:
        check_memory(raw.evhttp_add_header(raw.evhttp_request_get_output_headers(request), name, value))


def default_content_type(body: object) -> dict[str, str]:
    return {"Content-Type": "text/plain; charset=utf-8"} if isinstance(body, str) else {}
