"""unbound: local data and a stub zone over UDP and TCP, retransmission, idle timeout, SIGHUP."""

import signal
from collections import Counter
from pathlib import Path

from harness import LOOPBACK, Context, check, check_idle, equal, in_parallel, takes, wait_for
from wire import DNS_TXT, connect, dns_tcp, dns_udp, serve_dns, wait_listening

TEXTS = [f"{n:03}" * 60 for n in range(40)]


def run(ctx: Context) -> None:
    port, upstream = ctx.port(), ctx.port()
    asked: Counter[str] = Counter()

    def authority(name: str) -> str | None:
        asked[name] += 1
        if name == "lossy.stub.example":
            return "192.0.2.250" if asked[name] > 1 else None
        label = name.partition(".")[0]
        return f"192.0.2.{label}" if label.isdigit() else ""

    def configure(address: str) -> Path:
        texts = "\n".join(f"local-data: 'big.home.example. TXT \"{text}\"'" for text in TEXTS)
        # Names outside the two zones are refused, so no query is ever sent to the root servers.
        return ctx.write(
            "unbound.conf",
            f"""
            server:
                interface: {LOOPBACK}@{port}
                outgoing-interface: {LOOPBACK}
                do-ip6: no
                num-threads: 2
                username: "{ctx.user if ctx.is_root else ""}"
                chroot: ""
                directory: "{ctx.dir}"
                pidfile: "{ctx.dir}/unbound.pid"
                use-syslog: no
                logfile: "{ctx.dir}/unbound.log"
                module-config: "iterator"
                qname-minimisation: no
                do-not-query-localhost: no
                incoming-num-tcp: 50
                tcp-idle-timeout: 1000
                local-zone: "." refuse
                local-zone: "stub.example." transparent
                local-zone: "home.example." static
                local-data: "www.home.example. A {address}"
                {texts}
            stub-zone:
                name: "stub.example."
                stub-addr: {LOOPBACK}@{upstream}
            remote-control:
                control-enable: no
            """,
        )

    serve_dns(upstream, authority)
    ctx.run("unbound", "-c", configure("198.51.100.1"), tested=True)
    server = ctx.daemon(ctx.dir / "unbound.pid")
    wait_listening(port)
    ctx.prove(server.pid)

    equal(dns_udp(port, "www.home.example").addresses(), ["198.51.100.1"], "local data")
    equal(dns_udp(port, "absent.home.example").rcode, 3, "response code for a missing name")
    check(dns_udp(port, "big.home.example", DNS_TXT).truncated, "a large answer was not truncated over UDP")

    def client(index: int) -> None:
        for n in range(30):
            equal(dns_udp(port, f"{n}.udp{index}.stub.example").addresses(), [f"192.0.2.{n}"], "answer over UDP")
        with connect(port) as sock:
            replies = dns_tcp(sock, [f"{n}.tcp{index}.stub.example" for n in range(30)])
            equal([reply.addresses() for reply in replies], [[f"192.0.2.{n}"] for n in range(30)], "TCP answers")
            (big,) = dns_tcp(sock, ["big.home.example"], DNS_TXT)
            equal(sorted(record[1:].decode() for record in big.records), TEXTS, "large answer")

    in_parallel(6, client)
    equal(dns_udp(port, "lossy.stub.example").addresses(), ["192.0.2.250"], "answer after a lost packet")
    with takes(0.9, 5, "the TCP idle timeout"), connect(port) as sock:
        check_idle(server.pid)
        equal(sock.recv(1), b"", "data on an idle connection")

    configure("198.51.100.2")
    server.send(signal.SIGHUP)
    wait_for(lambda: dns_udp(port, "www.home.example").addresses() == ["198.51.100.2"], "the reloaded data")
    server.stop()
    check("service stopped" in (ctx.dir / "unbound.log").read_text(), "no orderly stop in the log")
