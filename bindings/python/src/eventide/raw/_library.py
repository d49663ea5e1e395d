"""Loads the package's own copy of the library, and declares things in it."""

import ctypes
import functools
from pathlib import Path
from typing import Any

try:
    library = ctypes.CDLL(str(Path(__file__).with_name("libeventide-py.so")), use_errno=True)
except OSError as error:
    raise ImportError(f"eventide cannot load its library, which pip builds and installs with it: {error}") from error

free = ctypes.CDLL(None).free
free.restype, free.argtypes = None, [ctypes.c_void_p]


def function(name: str, restype: Any, *argtypes: Any) -> "ctypes._NamedFuncPointer":
    declared = library[name]
    declared.restype, declared.argtypes = restype, argtypes
    return declared


@functools.cache
def callback(restype: Any, *argtypes: Any) -> Any:
    """Like CFUNCTYPE, but an argument of this type may be None."""
    plain: Any = ctypes.CFUNCTYPE(restype, *argtypes, use_errno=True)

    def from_param(value: Any) -> Any:
        if value is None or (getattr(value, "_restype_", ...), getattr(value, "_argtypes_", ...)) == (
            restype,
            argtypes,
        ):
            return value
        raise TypeError(f"expected None or a function wrapped in this argument's callback type, not {value!r}")

    members = {"_flags_": plain._flags_, "_restype_": restype, "_argtypes_": argtypes}
    return type("callback", (plain,), members | {"from_param": staticmethod(from_param)})


def unnamed(kind: type, fields: list[Any]) -> Any:
    """Makes the type of a struct or union that is declared inside another."""
    return type("unnamed", (kind,), {"_fields_": fields})
