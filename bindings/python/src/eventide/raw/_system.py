"""The C library's structs that the interface uses."""

from ctypes import POINTER, Structure, c_char_p, c_int, c_long, c_size_t, c_uint8, c_uint16, c_uint32, c_void_p


class timeval(Structure):
    _fields_ = (("tv_sec", c_long), ("tv_usec", c_long))


class tm(Structure):
    _fields_ = (
        *((f"tm_{name}", c_int) for name in ("sec", "min", "hour", "mday", "mon", "year", "wday", "yday", "isdst")),
        ("tm_gmtoff", c_long),
        ("tm_zone", c_char_p),
    )


class iovec(Structure):
    _fields_ = (("iov_base", c_void_p), ("iov_len", c_size_t))


class in_addr(Structure):
    _fields_ = (("s_addr", c_uint32),)


class in6_addr(Structure):
    _fields_ = (("s6_addr", c_uint8 * 16),)


class sockaddr_in(Structure):
    _fields_ = (("sin_family", c_uint16), ("sin_port", c_uint16), ("sin_addr", in_addr), ("sin_zero", c_uint8 * 8))


class sockaddr_in6(Structure):
    _fields_ = (
        ("sin6_family", c_uint16),
        ("sin6_port", c_uint16),
        ("sin6_flowinfo", c_uint32),
        ("sin6_addr", in6_addr),
        ("sin6_scope_id", c_uint32),
    )


class addrinfo(Structure):
    pass


addrinfo._fields_ = (
    ("ai_flags", c_int),
    ("ai_family", c_int),
    ("ai_socktype", c_int),
    ("ai_protocol", c_int),
    ("ai_addrlen", c_uint32),
    ("ai_addr", c_void_p),
    ("ai_canonname", c_char_p),
    ("ai_next", POINTER(addrinfo)),
)

evutil_addrinfo = addrinfo
evbuffer_iovec = iovec
