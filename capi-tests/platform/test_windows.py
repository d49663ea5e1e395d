"""The installation for Windows, and whole programs on it, under the Wine that ci/wine starts."""

import contextlib
import os
import re
import socket
import subprocess
import time
from pathlib import Path

import pytest
from test_platform import IS_2_2, IS_WINDOWS, cc, output_of, pkg_config

pytestmark = pytest.mark.skipif(not IS_WINDOWS, reason="the build is not for Windows")

SUFFIX = "-2-2-1.dll" if IS_2_2 else "-2-1-7.dll"
HELLO_WORLD = Path(os.environ.get("UNPACKED_ROOT", "/"), "usr/share/doc/libevent-dev/examples/hello-world.c")
if not HELLO_WORLD.exists():
    HELLO_WORLD = Path("/usr/share/doc/libevent-dev/examples/hello-world.c")


def imports_of(program):
    listing = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", program], text=True)
    return {name for name in re.findall(r"DLL Name: (\S+)", listing) if "event" in name}


def connect(port):
    return socket.create_connection(("127.0.0.1", port), timeout=60)


@contextlib.contextmanager
def serving(port, *command, **options):
    with subprocess.Popen(["wine", *command], **options) as server:
        try:
            deadline = time.monotonic() + 60
            while True:
                with contextlib.suppress(ConnectionRefusedError), connect(port):
                    break
                assert server.poll() is None and time.monotonic() < deadline, "the server did not start"
                time.sleep(0.05)
            yield server
        finally:
            server.kill()


def test_core_and_extra_are_dlls_of_their_own_that_share_one_library(prefix, repository, tmp_path):
    program = tmp_path / "hello.exe"
    cc(
        (repository / "examples/http_hello.c").read_text(),
        *pkg_config(prefix, "--libs", "libevent_extra"),
        "-o",
        program,
    )
    assert imports_of(program) == {f"libevent_core{SUFFIX}", f"libevent_extra{SUFFIX}"}
    assert "200" in output_of(program)


@pytest.mark.parametrize("static", ["OFF", "ON"])
def test_cmake_finds_the_libraries(prefix, repository, tmp_path, static):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(hello C)
        find_package(Libevent CONFIG REQUIRED COMPONENTS extra)
        add_executable(hello {repository}/examples/http_hello.c)
        target_link_libraries(hello libevent::extra)
    """)
    options = ["-DCMAKE_SYSTEM_NAME=Windows", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DLIBEVENT_STATIC_LINK={static}"]
    subprocess.run(["cmake", "-S", tmp_path, "-B", tmp_path, *options], check=True)
    subprocess.run(["cmake", "--build", tmp_path], check=True)
    assert len(imports_of(tmp_path / "hello.exe")) == (0 if static == "ON" else 2)
    assert "200" in output_of(tmp_path / "hello.exe")


@pytest.mark.parametrize("method", ["win32", "wepoll"] if IS_2_2 else ["win32"])
def test_the_http_server_serves_curl_while_it_holds_2000_connections(prefix, repository, tmp_path, method):
    program, log = tmp_path / "server.exe", tmp_path / "log"
    cc((repository / "examples/http_long_poll.c").read_text(), *pkg_config(prefix, "--libs", "libevent"), "-o", program)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = os.environ | {"EVENT_SHOW_METHOD": "1"} | ({"EVENT_NOWIN32": "1"} if method == "wepoll" else {})
    curl = ["curl", "--silent", "--noproxy", "*", "--max-time", "60", "--write-out", "%{http_code}"]

    with contextlib.ExitStack() as stack:
        stack.enter_context(
            serving(port, program, str(port), env=environment, stderr=stack.enter_context(log.open("w")))
        )
        clients = []
        # A batch fits in the listener's backlog. Its answers show that the server has accepted it.
        for _ in range(20):
            clients += [stack.enter_context(connect(port)) for _ in range(100)]
            ask_all(clients[-100:])
        assert subprocess.check_output([*curl, f"http://127.0.0.1:{port}/0"], text=True) == "204"
        ask_all(clients)
    assert f"using: {method}" in log.read_text()


def ask_all(clients):
    for client in clients:
        client.sendall(b"GET /0 HTTP/1.1\r\nHost: a\r\n\r\n")
    for client in clients:
        with client.makefile("rb") as stream:
            assert stream.readline() == b"HTTP/1.1 204 No Content\r\n"
            while stream.readline() not in (b"\r\n", b""):
                pass


@pytest.mark.skipif(not HELLO_WORLD.exists(), reason="libevent-dev was installed without its examples")
@pytest.mark.skipif("TEST_PRIVATE_NETWORK" not in os.environ, reason="it listens on every interface")
def test_libevents_hello_world_greets_its_clients(prefix, tmp_path):
    program, port = tmp_path / "hello-world.exe", 9995  # fixed in the program
    cc("", HELLO_WORLD, *pkg_config(prefix, "--libs", "libevent"), "-o", program)
    assert imports_of(program) == {f"libevent{SUFFIX}"}
    with serving(port, program, stdout=subprocess.DEVNULL):
        for _ in range(50):
            with connect(port) as client, client.makefile("rb") as stream:
                assert stream.read() == b"Hello, World!\n"
