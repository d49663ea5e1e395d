"""Eventide's RPC client calls libevent's server, and the reverse."""

import subprocess

import pytest

COMPILERS = ("compile_c", "compile_c_on_reference")


@pytest.mark.parametrize("compilers", [COMPILERS, COMPILERS[::-1]], ids=["our client", "our server"])
def test_a_call_crosses_between_the_libraries(compilers, request):
    client, server = (request.getfixturevalue(name)("capi-tests/rpc/peer.c") for name in compilers)
    with subprocess.Popen([server], stdout=subprocess.PIPE, text=True) as serving:
        try:
            port = serving.stdout.readline().strip()
            assert subprocess.check_output([client, port, "you"], text=True, timeout=30) == "0 you: hello, you\n"
            assert serving.wait(timeout=30) == 0
        finally:
            serving.kill()
