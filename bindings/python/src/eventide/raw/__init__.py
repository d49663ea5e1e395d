"""The whole C interface under its C names, with C's rules: see the headers for who owns what.

Keep a callback object alive for as long as the library may call it.
"""

from ._constants import *
from ._functions import *
from ._library import free as free
from ._library import library as library
from ._system import *
from ._types import *
