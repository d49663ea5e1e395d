"""The server against curl, wrk and Python's client; the client against Python's server; the examples."""

import hashlib
import http.client
import http.server
import random
import re
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from tls.peers import LOOPBACK, PATIENCE, Identity, free_port

BODY = random.Random(1).randbytes(3_000_000)


@contextmanager
def listening(program):
    """Runs `program PORT`, and yields it and its port once it accepts connections."""
    port = free_port()
    with subprocess.Popen([program, str(port)], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        try:
            wait_until(lambda: accepts(port))
            yield server, port
            assert server.poll() is None, "the server ended by itself"
        finally:
            server.terminate()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def run(*command, given=b""):
    return subprocess.run(command, input=given, capture_output=True, check=True, timeout=PATIENCE)


def curl(port, target, *options, given=b""):
    return run("curl", "-sS", "--noproxy", "*", *options, f"http://{LOOPBACK}:{port}{target}", given=given)


@pytest.fixture(scope="module")
def mirror(compile_c):
    return compile_c("capi-tests/http/mirror.c")


@pytest.fixture(scope="module")
def port(mirror):
    with listening(mirror) as (_, port):
        yield port


@pytest.mark.parametrize("target", ["/", "/stream"])
@pytest.mark.parametrize("options", [["--data-binary", "@-"], ["-T", "-"], ["--http1.0", "--data-binary", "@-"]])
def test_curl_gets_its_upload_back(port, target, options):
    assert curl(port, target, *options, given=BODY).stdout == BODY


def test_curl_is_told_to_continue(port):
    assert b"< HTTP/1.1 100 Continue" in curl(port, "/", "-v", "-T", "-", given=b"body").stderr


def test_pythons_client_keeps_one_connection_for_all_kinds_of_request(port):
    client = http.client.HTTPConnection(LOOPBACK, port, timeout=PATIENCE)
    client.connect()
    first_socket = client.sock
    for method, target, body, expected in [
        ("POST", "/", BODY, BODY),
        ("HEAD", "/", None, b""),
        ("PUT", "/stream", iter([b"in ", b"chunks"]), b"in chunks"),
        ("GET", "/stream", None, b""),
    ]:
        client.request(method, target, body)
        response = client.getresponse()
        assert (response.status, response.read(), client.sock) == (200, expected, first_socket)
    client.close()


def test_wrk_sees_no_errors(port):
    report = run("wrk", "-t1", "-c20", "-d1", f"--timeout={PATIENCE}", f"http://{LOOPBACK}:{port}/").stdout.decode()
    assert int(re.search(r"(\d+) requests in", report)[1]) > 0
    assert "errors" not in report and "Non-2xx" not in report


class Mirror(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        if self.path == "/sized":
            self.send_header("Content-Length", str(len(body)))
        elif self.path == "/chunked":
            self.send_header("Transfer-Encoding", "chunked")
            body = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
        else:
            self.close_connection = True
        self.end_headers()
        self.wfile.write(body)


def test_the_client_reads_each_framing_from_pythons_server(mirror):
    targets = ["/sized", "/chunked", "/until-close", "/sized"]
    with http.server.HTTPServer((LOOPBACK, 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        output = run(mirror, str(server.server_port), *targets, given=BODY).stdout
        server.shutdown()
    assert output == (b"200 " + BODY) * len(targets)


def test_the_hello_example_answers_itself(compile_c):
    assert run(compile_c("examples/http_hello.c")).stdout.startswith(b"GET /hello: 200 OK\nHello from")


def test_the_upload_example_passes_on_far_more_than_it_holds(compile_c):
    copies = 40
    with listening(compile_c("examples/http_upload.c")) as (server, port):
        client = http.client.HTTPConnection(LOOPBACK, port, timeout=PATIENCE)
        sender = threading.Thread(target=client.request, args=["PUT", "/", iter([BODY] * copies)])
        sender.start()
        assert all(server.stdout.read(len(BODY)) == BODY for _ in range(copies))
        sender.join()
        assert client.getresponse().status == 204
        client.close()
        peak_kib = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1])
    assert peak_kib < 16 * 1024


def test_the_long_poll_example_cancels_for_a_client_that_leaves(compile_c):
    with listening(compile_c("examples/http_long_poll.c")) as (server, port):
        assert curl(port, "/0", "-w", "%{http_code}").stdout == b"204"
        with socket.create_connection((LOOPBACK, port)) as impatient:
            impatient.sendall(b"GET /20 HTTP/1.1\r\n\r\n")
        assert [server.stderr.readline() for _ in range(2)] == [b"answered\n", b"cancelled\n"]


def test_the_https_service_loses_no_request_when_it_is_stopped_under_load(compile_c, tmp_path):
    packages = ["libevent_openssl", "libevent_pthreads", "openssl"]
    program = compile_c("examples/https_service.c", packages=packages, flags=["-pthread"])
    identity, port, log = Identity.make(tmp_path), free_port(), tmp_path / "log"
    url = f"https://{LOOPBACK}:{port}/"
    with log.open("w") as output, subprocess.Popen([program, *identity, str(port)], stdout=output) as server:
        try:
            wait_until(lambda: accepts(port))
            command = ["curl", "-sS", "--noproxy", "*", "--cacert", identity.certificate, "--data-binary", "@-", url]
            assert run(*command, given=BODY).stdout.decode() == hashlib.sha256(BODY).hexdigest()
            command = ["wrk", "-t1", "-c20", f"-d{PATIENCE}", f"--timeout={PATIENCE}", url]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
                wait_until(lambda: log.stat().st_size > 20_000)
                server.terminate()
                assert server.wait(PATIENCE) == 0
                # Every reply has been written. This lets wrk read the last ones.
                time.sleep(0.5)
                wrk.send_signal(signal.SIGINT)
                report = wrk.communicate()[0]
        finally:
            server.kill()
    exchanges = log.read_text().splitlines()[1:]
    assert all(line.startswith("200 sent ") for line in exchanges)
    assert int(re.search(r"(\d+) requests in", report)[1]) == len(exchanges)
    # wrk goes on connecting, and counts each refusal as a failed connect or write.
    assert "Non-2xx" not in report and not re.search(r"(read|timeout) [1-9]", report), report
