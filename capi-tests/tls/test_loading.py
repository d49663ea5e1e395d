"""How the library finds the TLS library that made a connection."""

import subprocess
import sys

import pytest
from tls.libraries import FOLDER, HARNESS, LIBRARIES, MBEDTLS, OPENSSL, PACKAGES, flags_for
from tls.peers import PATIENCE

STATIC_OPENSSL = ["-Wl,-Bstatic", *OPENSSL, "-Wl,-Bdynamic"]
STATIC_MBEDTLS = ["-Wl,-Bstatic", *MBEDTLS, "-Wl,-Bdynamic"]
HIDDEN = "-Wl,--exclude-libs,ALL"

# ctypes keeps each library out of the global scope, as plug-in hosts do.
BY_HAND = """
import ctypes, sys

def call(function, *arguments):
    function.restype = ctypes.c_void_p
    return ctypes.c_void_p(function(*arguments))

event = ctypes.CDLL(sys.argv[1])
base = call(event.event_base_new)
loaded = open("/proc/self/maps").read()
assert "libssl" not in loaded and "libmbed" not in loaded

openssl = ctypes.CDLL("libssl.so.3")
ssl = call(openssl.SSL_new, call(openssl.SSL_CTX_new, call(openssl.TLS_method)))
bev = call(event.bufferevent_openssl_socket_new, base, 0, ssl, 1, 0)
assert bev and call(event.bufferevent_openssl_get_ssl, bev).value == ssl.value
assert openssl.SSL_get_fd(ssl) == 0
assert "libmbed" not in open("/proc/self/maps").read()
"""

IN_TURN = """
import ctypes, sys

for path in sys.argv[1:] * 2:
    assert ctypes.CDLL(path).run() == 0
"""

# An entry in the error queue of the host's OpenSSL would be cleared by any call that went there.
BESIDE_THE_HOSTS_OPENSSL = """
import ctypes, sys

host = ctypes.CDLL("libssl.so.3", ctypes.RTLD_GLOBAL)
assert ctypes.CDLL(sys.argv[1]).run() == 0
host.ERR_new()
host.ERR_set_error(1, 1, None)
assert ctypes.CDLL(sys.argv[2]).run() == 0
assert host.ERR_peek_error() != 0
assert ctypes.CDLL(sys.argv[1]).run() == 0
assert host.ERR_peek_error() == 0
"""


def python(script, *arguments):
    command = [sys.executable, "-S", "-c", script, *arguments]
    return subprocess.run(command, input="", capture_output=True, text=True, timeout=PATIENCE, check=False)


def check(results):
    assert results.returncode == 0, results.stdout + results.stderr


@pytest.fixture(scope="module")
def plug_in(compile_c):
    def build(library, *first_flags):
        flags = ["-shared", "-fPIC", "-Wl,-Bsymbolic", *first_flags, *flags_for(library)]
        return compile_c(FOLDER / "plugin.c", *HARNESS, packages=PACKAGES, flags=flags)

    return build


def test_no_tls_library_is_loaded_until_the_program_loads_one(prefix):
    check(python(BY_HAND, prefix / "lib/libevent.so"))


def test_plug_ins_with_each_library_share_a_process(plug_in):
    check(python(IN_TURN, *map(plug_in, LIBRARIES)))


def test_a_plug_in_with_its_own_openssl_runs_beside_the_hosts(plug_in):
    check(python(BESIDE_THE_HOSTS_OPENSSL, plug_in("OpenSSL"), plug_in("OpenSSL", *STATIC_OPENSSL)))


def test_a_hidden_openssl_is_refused_with_the_reason(plug_in):
    results = python(IN_TURN, plug_in("OpenSSL", HIDDEN, *STATIC_OPENSSL))
    assert "Cannot call OpenSSL: the copy that the program uses does not export its functions" in results.stderr
    assert "link->bev" in results.stdout + results.stderr


@pytest.mark.parametrize("archives", [False, True], ids=["shared libevent", "static libevent"])
def test_a_program_may_carry_its_own_mbed_tls(prefix, compile_c, archives):
    ours = [prefix / "lib/libevent_mbedtls.a", prefix / "lib/libevent.a"] if archives else []
    if not all(archive.exists() for archive in ours):
        pytest.skip("only a release build has archives")
    flags = ["-Dmain=harness_main", "-DAS_PROGRAM", f"-I{prefix}/include", *map(str, ours), *STATIC_MBEDTLS]
    packages = [] if archives else PACKAGES
    program = compile_c(FOLDER / "plugin.c", *HARNESS, packages=packages, flags=flags + flags_for("Mbed TLS 2.28"))
    assert "libmbedtls" not in subprocess.check_output(["ldd", program], text=True)
    subprocess.run([program], timeout=PATIENCE, check=True)
