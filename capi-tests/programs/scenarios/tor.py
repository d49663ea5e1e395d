"""Tor: a client and its bridge, the control port, an evdns server, resolver reloads, timers, signals."""

import signal
import socket
from pathlib import Path

from harness import LOOPBACK, Context, Process, equal, in_parallel, takes, wait_for
from wire import DNS_AAAA, DNS_TXT, connect, dns_udp, read_until, serve_dns, wait_listening

NOT_IMPLEMENTED = 4


def start_tor(ctx: Context, name: str, settings: str) -> Process:
    """Naming an authority, on a closed port, makes Tor forget those of the public network."""
    common = f"""
        DataDirectory {ctx.mkdir(name)}
        DirAuthority absent orport={ctx.port()} v3ident={"A" * 40} {LOOPBACK}:{ctx.port()} {"B" * 40}
        UseDefaultFallbackDirs 0
        SocksPort 0
        SafeLogging 0
        Log info stdout
    """
    defaults, config = ctx.write(f"{name}.defaults", common), ctx.write(f"{name}.torrc", settings)
    return ctx.start("tor", "--defaults-torrc", defaults, "-f", config, unprivileged=True)


def name_server(ctx: Context) -> tuple[Path, int]:
    port = ctx.port()
    serve_dns(port, lambda _: "")
    return ctx.write("resolv.conf", f"nameserver {LOOPBACK}:{port}\n"), port


def control(sock: socket.socket, command: str) -> str:
    sock.sendall(command.encode() + b"\r\n")
    return read_until(sock, b"250 OK\r\n").decode()


def check_dns_port(port: int) -> None:
    """Tor gives names in .test addresses of its own, so it can answer without a circuit."""
    names = [f"host{index}.test" for index in range(20)]
    addresses = in_parallel(len(names), lambda index: dns_udp(port, names[index]).addresses()[0])
    equal(len(set(addresses)), len(names), "distinct addresses")
    equal([dns_udp(port, name).addresses()[0] for name in names], addresses, "addresses when asked again")
    equal([len(record) for record in dns_udp(port, "six.test", DNS_AAAA).records], [16], "sizes of AAAA records")
    equal(dns_udp(port, "text.test", DNS_TXT).rcode, NOT_IMPLEMENTED, "the code for a TXT query")


def run(ctx: Context) -> None:
    ctx.require_private_network()
    relay_port, control_port, dns_port = ctx.port(), ctx.port(), ctx.port()
    resolv_conf, first_server = name_server(ctx)
    relay_settings = f"""
        ORPort {LOOPBACK}:{relay_port}
        Address {LOOPBACK}
        BridgeRelay 1
        AssumeReachable 1
        PublishServerDescriptor 0
        ServerDNSResolvConfFile {resolv_conf}
        ShutdownWaitLength 0
    """
    relay = start_tor(ctx, "relay", relay_settings)
    wait_listening(relay_port)
    relay.expect(f"Added nameserver {LOOPBACK}:{first_server}")
    client_settings = f"""
        ControlPort {LOOPBACK}:{control_port}
        DNSPort {LOOPBACK}:{dns_port}
        AutomapHostsOnResolve 1
        AutomapHostsSuffixes .test
        UseBridges 1
        Bridge {LOOPBACK}:{relay_port}
    """
    client = start_tor(ctx, "client", client_settings)
    wait_listening(control_port)
    ctx.prove(relay.pid)
    ctx.prove(client.pid)

    with connect(control_port) as sock:
        control(sock, "AUTHENTICATE")
        wait_for(lambda: " CONNECTED" in control(sock, "GETINFO orconn-status"), "a TLS link to the bridge")
        check_dns_port(dns_port)
        control(sock, "SETEVENTS BW")
        read_until(sock, b"650 BW ")
        with takes(0.2, 10, "two reports of bandwidth"):
            read_until(sock, b"650 BW ")
            read_until(sock, b"650 BW ")

    # Tor suspends its resolver, clears it and resumes it, if the file's time has changed.
    _, second_server = name_server(ctx)
    relay.send(signal.SIGHUP)
    relay.expect(f"Added nameserver {LOOPBACK}:{second_server}")
    client.stop()
    relay.stop(signal.SIGINT)
