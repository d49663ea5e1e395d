"""How the library finds the program's OpenSSL."""

import subprocess
import sys

# ctypes keeps each library out of the global scope, as plug-in hosts do.
SCRIPT = """
import ctypes, sys

def call(function, *arguments):
    function.restype = ctypes.c_void_p
    return ctypes.c_void_p(function(*arguments))

event = ctypes.CDLL(sys.argv[1])
base = call(event.event_base_new)
assert "libssl" not in open("/proc/self/maps").read()

openssl = ctypes.CDLL("libssl.so.3")
ssl = call(openssl.SSL_new, call(openssl.SSL_CTX_new, call(openssl.TLS_method)))
bev = call(event.bufferevent_openssl_socket_new, base, 0, ssl, 1, 0)
assert bev and call(event.bufferevent_openssl_get_ssl, bev).value == ssl.value
assert openssl.SSL_get_fd(ssl) == 0
"""


def test_an_openssl_loaded_later_and_privately_is_found(prefix):
    subprocess.run([sys.executable, "-S", "-c", SCRIPT, prefix / "lib/libevent.so"], input=b"", check=True)
