"""dns-example: evdns as a client of a local name server, and as a server itself."""

import signal
import threading

import _examples
from harness import LOOPBACK, Context, check, equal, in_parallel, wait_for
from wire import dns_udp, serve_dns

SERVER_PORT = 10053  # fixed in the program


def run(ctx: Context) -> None:
    ctx.require_private_network()  # its server listens on every interface
    program = _examples.build(ctx, "dns-example")
    port = ctx.port()
    arrived, proved = threading.Event(), threading.Event()

    def lookup(name: str) -> str:
        arrived.set()
        proved.wait()
        label = name.partition(".")[0]
        return f"192.0.2.{label}" if label.isdigit() else ""

    # More names than evdns keeps in flight at once, so some have to queue.
    serve_dns(port, lookup)
    client = ctx.start(program, "-s", f"{LOOPBACK}:{port}", "absent.example", *(f"{n}.example" for n in range(150)))
    wait_for(arrived.is_set, "the first query")
    ctx.prove(client.pid)
    proved.set()
    client.wait()
    expected = ["absent.example: No answer (3)", *(f"{n}.example: 192.0.2.{n}" for n in range(150))]
    equal(sorted(client.stdout.read_text().splitlines()[1:]), sorted(expected), "answers")

    found = ctx.run(program, "-g", "-s", f"{LOOPBACK}:{port}", "7.example", tested=True)
    check("[0] 7.example: 192.0.2.7\n" in found, f"evdns_getaddrinfo gave {found!r}")

    server = ctx.start(program, "-T")
    wait_for(lambda: dns_udp(SERVER_PORT, "first.example"), "the server to answer")
    ctx.prove(server.pid)
    answers = in_parallel(40, lambda n: dns_udp(SERVER_PORT, f"{n}.example").addresses())
    equal(answers, [["192.168.11.11"]] * 40, "the server's answers")
    reverse = ctx.run(program, "-x", "-s", f"{LOOPBACK}:{SERVER_PORT}", "192.0.2.1", tested=True)
    check("192.0.2.1: foo.bar.example.com\n" in reverse, f"the reverse lookup gave {reverse!r}")
    server.stop(status=-signal.SIGTERM)
