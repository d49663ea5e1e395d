"""WebSocket against real clients: the websockets package, and a page in headless Chromium."""

import contextlib
import json
import os
import random
import select
import shutil
import signal
import subprocess

import pytest
from tls.peers import LOOPBACK, PATIENCE, Identity, free_port, serving
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

HERE = os.path.dirname(__file__)


@pytest.fixture(scope="module")
def echo_server(compile_c):
    return compile_c("capi-tests/ws/echo_server.c", packages=["libevent_openssl", "openssl"])


@pytest.fixture(params=["plain", "socket", "filter"])
def client(request, echo_server, tmp_path):
    """A connection to the echo server, over TCP and over each kind of TLS bufferevent."""
    identity = Identity.make(tmp_path)
    scheme, arguments, trust = "wss", [*identity, request.param], identity.trusted()
    if request.param == "plain":
        scheme, arguments, trust = "ws", [], None
    with serving(echo_server, *arguments) as server:
        url = f"{scheme}://{LOOPBACK}:{int(server.stdout.readline())}/echo"
        with connect(url, ssl=trust, max_size=None, proxy=None) as connection:
            yield connection


def test_messages_fragments_and_pings_come_back(client):
    for message in ["", "grüß 🌙", random.Random(1).randbytes(3 << 20)]:
        client.send(message)
        assert client.recv(PATIENCE) == message
    client.send(["in ", "three ", "pieces"])
    assert client.recv(PATIENCE) == "in three pieces"
    assert client.ping(b"there?").wait(PATIENCE)


def test_a_close_by_the_client_is_answered(client):
    client.close(3001, "done")
    assert client.close_code == 3001


@pytest.mark.parametrize(("message", "status"), [("goodbye", 4000), (bytes(11 << 20), 1009)], ids=["asked", "too_big"])
def test_a_close_by_the_server_reaches_the_client(client, message, status):
    with pytest.raises(ConnectionClosed) as closed:
        client.send(message)
        client.recv(PATIENCE)
    assert closed.value.rcvd.code == status


@contextlib.contextmanager
def browsing(url, profile):
    program = shutil.which("chromium") or pytest.skip("no chromium")
    command = [program, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    command += ["--disable-background-networking", "--disable-component-update", f"--user-data-dir={profile}"]
    # The page needs no name looked up, and nothing else that the browser might want is its business.
    command += ["--no-proxy-server", f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}"]
    if os.geteuid() == 0:
        command.append("--no-sandbox")
    with subprocess.Popen([*command, url], stderr=subprocess.DEVNULL, start_new_session=True) as browser:
        try:
            yield
        finally:
            os.killpg(browser.pid, signal.SIGKILL)


def test_a_page_in_a_browser_exchanges_messages_and_closes_cleanly(echo_server, tmp_path):
    with serving(echo_server, folder=HERE) as server:
        with browsing(f"http://{LOOPBACK}:{int(server.stdout.readline())}/", tmp_path):
            assert select.select([server.stdout], [], [], 2 * PATIENCE)[0], "the page reported nothing"
        report = json.loads(server.stdout.readline())
    assert report == {"protocol": "v2", "text": "grüß 🌙", "binary": True, "closes": [[3001, True], [4000, True]]}


@pytest.fixture
def chat(compile_c):
    """The host and port of examples/ws_chat.c."""
    port = free_port()
    with serving(compile_c("examples/ws_chat.c"), port) as server:
        server.stdout.readline()
        yield f"{LOOPBACK}:{port}"


def test_the_chat_tells_everyone_who_comes_speaks_and_goes(chat):
    with connect(f"ws://{chat}/room", proxy=None) as first:
        with connect(f"ws://{chat}/room", proxy=None) as second:
            second.send("hello")
            assert [second.recv(PATIENCE) for _ in range(2)] == ["guest 2 joined", "guest 2: hello"]
        heard = [first.recv(PATIENCE) for _ in range(4)]
    assert heard == ["guest 1 joined", "guest 2 joined", "guest 2: hello", "guest 2 left"]


def test_the_chat_admits_its_own_page_and_no_other(chat, tmp_path):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://{chat}/room", origin="http://other.test", proxy=None)
    with connect(f"ws://{chat}/room", proxy=None) as first, browsing(f"http://{chat}/", tmp_path):
        assert [first.recv(2 * PATIENCE) for _ in range(2)] == ["guest 1 joined", "guest 2 joined"]
