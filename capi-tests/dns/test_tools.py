"""dig against our server, and our resolver against that server and against Unbound, all on loopback."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

UNBOUND_CONF = """
server:
    interface: 127.0.0.1
    port: {port}
    username: ""
    chroot: ""
    pidfile: ""
    directory: "."
    use-syslog: no
    module-config: "iterator"
    # Every name is answered from here, so that nothing is ever asked of another server.
    local-zone: "." static
    local-zone: "test." static
    local-data: "host.zone.test. A 192.0.2.1"
    local-data: "host.zone.test. AAAA 2001:db8::1"
"""


@pytest.fixture(scope="module")
def server(compile_c: Callable[..., Path]) -> Iterator[int]:
    with subprocess.Popen([compile_c("capi-tests/dns/programs/name_server.c")], stdout=subprocess.PIPE) as process:
        try:
            yield int(process.stdout.readline())
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def unbound(tmp_path_factory: pytest.TempPathFactory) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    folder = tmp_path_factory.mktemp("unbound")
    pool = "".join(f'    local-data: "pool.zone.test. A 192.0.2.{n}"\n' for n in range(1, 61))
    (folder / "unbound.conf").write_text(UNBOUND_CONF.format(port=port) + pool)
    program = shutil.which("unbound", path=os.environ["PATH"] + ":/usr/sbin")
    with subprocess.Popen([program, "-d", "-c", "unbound.conf"], cwd=folder) as process:
        try:
            deadline = time.monotonic() + 20
            while not is_listening(port):
                assert process.poll() is None and time.monotonic() < deadline, "Unbound did not start"
                time.sleep(0.02)
            yield port
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def lookup(compile_c: Callable[..., Path]) -> Callable[..., subprocess.CompletedProcess[str]]:
    program = compile_c("examples/dns_lookup.c")

    def run(port: int, *names: str) -> subprocess.CompletedProcess[str]:
        command = [program, "-s", f"127.0.0.1:{port}", *names]
        return subprocess.run(command, capture_output=True, text=True, timeout=30, check=False)

    return run


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def dig(port: int, *arguments: str) -> str:
    return subprocess.check_output(["dig", "-r", "@127.0.0.1", "-p", str(port), *arguments], text=True, timeout=30)


@pytest.mark.parametrize("transport", ["+notcp", "+tcp"])
def test_dig_reads_each_kind_of_answer(server: int, transport: str) -> None:
    def short(*question: str) -> list[str]:
        return dig(server, transport, "+short", *question).split()

    assert short("www.zone.test", "A") == ["host.zone.test.", "192.0.2.1", "192.0.2.2"]
    assert short("host.zone.test", "AAAA") == ["::1"]
    assert short("-x", "192.0.2.1") == ["host.zone.test."]
    assert "status: NXDOMAIN" in dig(server, transport, "nowhere.zone.test")
    assert "status: NOTIMP" in dig(server, transport, "+opcode=notify", "zone.test")


def test_dig_gets_a_long_answer_over_tcp_after_a_well_formed_truncated_one(server: int) -> None:
    truncated = dig(server, "+noedns", "+ignore", "pool.zone.test")
    assert "flags: qr aa tc rd;" in truncated
    assert "malformed" not in truncated
    assert len(dig(server, "+noedns", "+short", "pool.zone.test").split()) == 200


def test_the_example_prints_aliases_addresses_and_failures(server: int, lookup: Callable) -> None:
    result = lookup(server, "www.zone.test", "nowhere.zone.test")
    assert result.stdout.splitlines() == [
        "www.zone.test is an alias of host.zone.test",
        "www.zone.test has address 192.0.2.1",
        "www.zone.test has address 192.0.2.2",
        "www.zone.test has address ::1",
    ]
    assert (result.returncode, result.stderr.split(":")[0]) == (1, "nowhere.zone.test")


def test_the_resolver_reads_unbounds_answers(unbound: int, lookup: Callable) -> None:
    assert lookup(unbound, "host.zone.test").stdout.split()[3::4] == ["192.0.2.1", "2001:db8::1"]
    assert "not known" in lookup(unbound, "nowhere.zone.test").stderr


def test_the_resolver_follows_unbound_to_tcp(unbound: int, lookup: Callable) -> None:
    assert len(set(lookup(unbound, "pool.zone.test").stdout.splitlines())) == 32
