"""redsocks: the 1.4 interface, bufferevents with watermarks, SOCKS5 and CONNECT proxies, half-closing."""

import signal
import socket

from harness import LOOPBACK, Context, background, check, check_idle, equal, in_parallel, payload
from wire import check_echo, connect, dns_udp, echo, read_exactly, read_to_end, read_until, serve, wait_listening


def socks_proxy(sock: socket.socket) -> None:
    read_exactly(sock, read_exactly(sock, 2)[1])
    sock.sendall(b"\5\0")
    request = read_exactly(sock, 10)
    sock.sendall(b"\5\0" + request[2:])
    echo(sock)


def connect_proxy(sock: socket.socket) -> None:
    check(read_until(sock, b"\r\n\r\n").startswith(b"CONNECT "), "not a CONNECT request")
    sock.sendall(b"HTTP/1.0 200 Connected\r\nServer: echo\r\n\r\n")
    echo(sock)


def check_half_close(port: int, data: bytes) -> None:
    with connect(port) as sock:
        check_echo(sock, b"connected")
        receiving = background(read_to_end, sock)
        sock.sendall(data)
        sock.shutdown(socket.SHUT_WR)
        equal(receiving.result(), data, "data echoed after a half-close")


def run(ctx: Context) -> None:
    ctx.require_private_network()
    dns_port, ports = ctx.port(), []
    # The "generic" redirector needs no firewall rules.
    config = "base { log = stderr; log_info = on; daemon = off; redirector = generic; }\n"
    config += f"dnstc {{ local_ip = {LOOPBACK}; local_port = {dns_port}; }}\n"
    for kind, proxy, splice in [
        ("socks5", socks_proxy, "off"),
        ("socks5", socks_proxy, "on"),
        ("http-connect", connect_proxy, "off"),
    ]:
        port = ctx.port()
        ports.append(port)
        serve(port + 1, proxy)
        config += f"redsocks {{ local_ip = {LOOPBACK}; local_port = {port}; ip = {LOOPBACK}; port = {port + 1};"
        config += f" type = {kind}; splice = {splice}; }}\n"
    server = ctx.start("redsocks", "-c", ctx.write("redsocks.conf", config))
    server.expect("redsocks started")
    for port in ports:
        wait_listening(port)
    ctx.prove(server.pid)

    def client(index: int) -> None:
        port = ports[index % len(ports)]
        with connect(port) as sock:
            for size in (1, 1000, 1_000_000):
                check_echo(sock, payload(size, index))
        check_half_close(port, payload(300_000, index))

    in_parallel(9, client)
    check(dns_udp(dns_port, "example.test").truncated, "dnstc did not send its client to TCP")

    with connect(ports[0]) as sock:
        check_echo(sock, b"idle")
        server.send(signal.SIGUSR1)
        server.expect("End of client list")
        check_idle(server.pid)
        server.stop()
