"""Loading a C library that is to share a base with Python."""

import ctypes
import os

from . import raw

_loaded: set[str] = set()


def load_library(path: str | os.PathLike[str]) -> ctypes.CDLL:
    """Loads a library that was built for libevent 2.1 so that it uses this package's Eventide.

    Only then may it be given a `Base`, which ctypes passes as its `struct event_base *`. Libraries that the
    process loads later use Eventide too.
    """
    name = os.fspath(path)
    ctypes.CDLL(raw.library._name, ctypes.RTLD_GLOBAL)
    if _address_in(ctypes.CDLL(None)) != _address_in(raw.library):
        raise OSError("this process has another libevent, which the library would use instead")
    if name not in _loaded and _is_loaded(name):
        raise OSError(f"{name} is loaded already, and may be using another libevent")
    library = ctypes.CDLL(name, use_errno=True)
    _loaded.add(name)
    return library


def _address_in(library: ctypes.CDLL) -> int | None:
    return ctypes.cast(library["event_base_new"], ctypes.c_void_p).value


def _is_loaded(name: str) -> bool:
    try:
        return bool(ctypes.CDLL(name, os.RTLD_NOLOAD))
    except OSError:
        return False
