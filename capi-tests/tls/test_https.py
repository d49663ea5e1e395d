"""curl and openssl s_client against an HTTPS server on each TLS library."""

import subprocess

import pytest
from tls.libraries import FOLDER, HARNESS, LIBRARIES, PACKAGES, flags_for
from tls.peers import LOOPBACK, PATIENCE, serving

PATTERN = bytes((i + i // 251) % 256 for i in range(1_000_000))


@pytest.fixture(scope="module", params=LIBRARIES)
def program(request, compile_c):
    flags = ["-Dmain=harness_main", *flags_for(request.param)]
    return compile_c(FOLDER / "https_server.c", *HARNESS, packages=PACKAGES, flags=flags)


@pytest.fixture(params=["socket", "filter"])
def server(request, program, tmp_path):
    """Yields its port and its certificate."""
    certificate = tmp_path / "certificate.pem"
    with serving(program, certificate, request.param) as process:
        assert process.stdout
        yield int(process.stdout.readline()), certificate


def test_curl_gets_replies_of_every_size_on_one_connection(server):
    port, certificate = server
    sizes = [0, 10, 16384, 1_000_000, 10]
    command = ["curl", "-sS", "--noproxy", "*", "--cacert", certificate, "--resolve", f"localhost:{port}:{LOOPBACK}"]
    command += ["--write-out", "%{stderr}%{num_connects}", *(f"https://localhost:{port}/{size}" for size in sizes)]
    results = subprocess.run(command, capture_output=True, timeout=PATIENCE, check=True)
    assert results.stdout == b"".join(PATTERN[:size] for size in sizes)
    assert results.stderr == b"10000"


@pytest.mark.parametrize("version", [[], ["-tls1_2"]], ids=["newest", "1.2"])
def test_s_client_gets_a_reply_and_a_clean_end(server, version):
    """It fails if the connection ends without close_notify."""
    port, certificate = server
    command = ["openssl", "s_client", "-quiet", "-verify_return_error", "-CAfile", certificate, *version]
    request = b"GET /100000 HTTP/1.0\r\n\r\n"
    reply = subprocess.check_output([*command, f"{LOOPBACK}:{port}"], input=request, timeout=PATIENCE)
    assert reply.endswith(b"\r\n\r\n" + PATTERN[:100_000])
