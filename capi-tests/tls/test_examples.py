"""Runs examples/tls_proxy.c and examples/https_client.c against Python's ssl and the openssl tool."""

import contextlib
import random
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from tls.peers import LOOPBACK, PATIENCE, Identity, free_port, serving

PACKAGES = ["libevent_openssl", "openssl"]
PAYLOAD = random.Random(1).randbytes(4 << 20)
VERSIONS = pytest.mark.parametrize("version", ["1_2", "1_3"])


@pytest.fixture(scope="module")
def identity(tmp_path_factory):
    return Identity.make(tmp_path_factory.mktemp("identity"))


@pytest.fixture
def origin():
    with socket.create_server((LOOPBACK, 0)) as listener:
        listener.settimeout(PATIENCE)
        yield listener


def accept(listener):
    connection, _ = listener.accept()
    connection.settimeout(PATIENCE)
    return connection


def receive(connection, size=-1):
    with connection.makefile("rb") as stream:
        return stream.read(size)


@pytest.fixture(scope="module")
def proxy_program(compile_c):
    return compile_c("examples/tls_proxy.c", packages=PACKAGES)


@pytest.fixture
def proxy(proxy_program, identity, origin):
    """The port of a proxy in front of `origin`."""
    port = free_port()
    with serving(proxy_program, *identity, f"{LOOPBACK}:{port}", f"{LOOPBACK}:{origin.getsockname()[1]}") as process:
        process.stdout.readline()
        yield port


def connect(port, identity, version="1_3"):
    """Reading to the end fails unless that end is a close_notify."""
    context = identity.trusted()
    context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
    context.maximum_version = ssl.TLSVersion[f"TLSv{version}"]
    plain = socket.create_connection((LOOPBACK, port), PATIENCE)
    return context.wrap_socket(plain, server_hostname="localhost", suppress_ragged_eofs=False)


@VERSIONS
def test_the_proxy_relays_both_ways_and_ends_with_close_notify(proxy, identity, origin, version):
    def answer():
        with accept(origin) as server:
            server.sendall(receive(server, len(PAYLOAD))[::-1])

    with ThreadPoolExecutor() as pool, connect(proxy, identity, version) as client:
        pool.submit(answer)
        client.sendall(PAYLOAD)
        assert receive(client) == PAYLOAD[::-1]


def test_the_proxy_passes_on_a_half_close(proxy, identity, origin):
    with connect(proxy, identity) as client, accept(origin) as server:
        client.sendall(b"question")
        # Python has no other way to send close_notify and go on reading.
        client.setblocking(False)
        with contextlib.suppress(ssl.SSLWantReadError):
            client.unwrap()
        client.settimeout(PATIENCE)
        assert receive(server) == b"question"
        server.sendall(b"answer")
        assert client.recv(100) == b"answer"


def test_the_proxy_pushes_back_on_a_server_whose_client_does_not_read(proxy, identity, origin):
    with connect(proxy, identity), accept(origin) as server:
        server.settimeout(0.5)
        with pytest.raises(TimeoutError):
            for _ in range(50):
                server.sendall(PAYLOAD)


def test_the_proxy_outlives_a_client_that_does_not_speak_tls(proxy, identity, origin):
    with socket.create_connection((LOOPBACK, proxy)) as stranger, accept(origin) as server:
        stranger.sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert receive(server) == b""
    with connect(proxy, identity) as client, accept(origin) as server:
        server.sendall(b"still here")
        assert client.recv(100) == b"still here"


@VERSIONS
def test_the_proxy_serves_openssl_s_client(proxy, identity, origin, version):
    command = ["openssl", "s_client", "-quiet", "-verify_return_error", f"-tls{version}"]
    command += ["-CAfile", identity.certificate, "-connect", f"{LOOPBACK}:{proxy}"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as client:
        with accept(origin) as server:
            server.sendall(PAYLOAD[:30000])
        assert client.communicate(timeout=PATIENCE)[0] == PAYLOAD[:30000]
        assert client.returncode == 0


@pytest.fixture(scope="module")
def fetch(compile_c):
    program = compile_c("examples/https_client.c", packages=PACKAGES)
    return lambda *arguments: subprocess.run([program, *arguments], check=False, capture_output=True, timeout=PATIENCE)


@contextlib.contextmanager
def s_server(identity, *options):
    """Serves the folder of `identity`, and gives the port."""
    command = ["openssl", "s_server", "-WWW", "-accept", f"{LOOPBACK}:0", *options]
    with serving(*command, "-cert", identity.certificate, "-key", identity.key, folder=identity.key.parent) as server:
        yield next(line for line in server.stdout if line.startswith("ACCEPT")).split(":")[1].strip()


@VERSIONS
def test_the_client_downloads_from_openssl_s_server(fetch, identity, version):
    (identity.key.parent / "payload").write_bytes(PAYLOAD)
    with s_server(identity, f"-tls{version}") as port:
        result = fetch(f"https://{LOOPBACK}:{port}/payload", identity.certificate)
    assert (result.returncode, result.stderr) == (0, b"")
    assert result.stdout == PAYLOAD


def test_the_client_refuses_a_certificate_that_it_does_not_trust(fetch, identity):
    with s_server(identity) as port:
        result = fetch(f"https://{LOOPBACK}:{port}/")
    assert result.returncode == 1
    assert b"self-signed certificate" in result.stderr
    assert b"certificate verify failed" in result.stderr


@pytest.mark.parametrize(("host", "complaint"), [("localhost", b"hostname mismatch"), (LOOPBACK, b"address mismatch")])
def test_the_client_refuses_a_trusted_certificate_for_another_host(fetch, tmp_path, host, complaint):
    other = Identity.make(tmp_path, "DNS:other.test")
    with s_server(other) as port:
        result = fetch(f"https://{host}:{port}/", other.certificate)
    assert result.returncode == 1
    assert complaint in result.stderr


@pytest.mark.parametrize(("length", "status"), [(5, 0), (6, 1)])
def test_the_client_names_the_host_and_notices_a_reply_cut_short(fetch, identity, origin, length, status):
    names = []
    context = identity.presented()
    context.sni_callback = lambda _socket, name, _context: names.append(name)
    port = origin.getsockname()[1]
    with ThreadPoolExecutor() as pool:
        client = pool.submit(fetch, f"https://localhost:{port}?a=b", identity.certificate)
        with context.wrap_socket(accept(origin), server_side=True) as server:
            assert server.recv(1000).startswith(b"GET /?a=b HTTP/1.1\r\nHost: localhost:%d\r\n" % port)
            server.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\nhello" % length)
    assert names == ["localhost"]
    assert (client.result().returncode, client.result().stdout) == (status, b"hello")
