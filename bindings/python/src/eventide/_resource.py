"""What keeps Python's objects and the library's in step.

A base holds every resource that the library may call back, and closes them before itself, so the
collector never frees one. The library knows a resource only by a number, and calls it through a
trampoline that lasts as long as the class. A callback that comes too late finds nothing.
"""

from __future__ import annotations

import itertools
import logging
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._errors import ClosedError

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._base import Base

log = logging.getLogger("eventide")

_keys = itertools.count(1)
_attached: weakref.WeakValueDictionary[int, Resource] = weakref.WeakValueDictionary()


class Owner:
    """Owns memory of the library's, which two objects must not both think theirs."""

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")


class Resource(Owner):
    """Something that lives on a base."""

    def __init__(self, base: Base) -> None:
        base._check()
        self._base = base
        self._key = next(_keys)
        self._closed = False

    @property
    def base(self) -> Base:
        return self._base

    @property
    def closed(self) -> bool:
        return self._closed or self._base.closed

    def close(self) -> None:
        """Ends it at once, with no further callback. Closing again does nothing."""
        self._destroy()

    def _check(self) -> None:
        if self.closed:
            raise ClosedError(f"the {type(self).__name__} is closed")
        self._base._check_thread()

    def _attach(self) -> None:
        self._base._resources[self._key] = _attached[self._key] = self

    def _detach(self) -> bool:
        """Returns whether it was attached."""
        _attached.pop(self._key, None)
        return self._base._resources.pop(self._key, None) is not None

    def _destroy(self) -> None:
        self._base._check_thread()
        self._closed = True
        if self._detach():
            self._release()

    def _serve(self, callback: Callable[..., object] | None, *arguments: Any) -> None:
        """Runs a server's callback for one peer. What that raises must not stop the service of the others."""
        self._base._call(callback, *arguments, on_failure=self._contain)

    def _contain(self, error: BaseException | None) -> None:
        if isinstance(error, Exception):
            log.error("Exception in a callback of %r", self, exc_info=error)
        elif error is not None:
            self._base._fail(error)
        self._drop_peer()

    def _drop_peer(self) -> None:
        self._destroy()

    def _release(self) -> None:
        """Gives back what it holds of the library's."""
        raise NotImplementedError


def trampoline(callback_type: Callable[..., Any], method: Callable[..., object], otherwise: object = None) -> Any:
    """Makes a C callback, whose last argument is a resource's key, out of a method of that resource.

    It returns `otherwise` if the resource has gone or the method raises.
    """

    def enter_from_c(*arguments: Any) -> object:
        resource = _attached.get(arguments[-1])
        if resource is not None:
            try:
                return method(resource, *arguments[:-1])
            except BaseException as error:  # noqa: BLE001 - run() raises it.
                resource._base._fail(error)
        return otherwise

    return callback_type(enter_from_c)
