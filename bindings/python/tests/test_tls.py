import socket
import ssl
import threading

import pytest

import eventide

LARGE = bytes(range(256)) * 8000


def echo(connection):
    connection.on_data = lambda _: connection.write(connection.read())


@pytest.fixture
def listener(base, server_tls):
    return eventide.Listener(base, "127.0.0.1", 0, echo, tls=server_tls)


@pytest.fixture
def outcome(base, run_until):
    """Connects, writes, and returns the error that the connection ends with."""

    def outcome(address, **options):
        errors = []
        eventide.connect(base, *address, on_close=lambda _, error: errors.append(error), **options).write(b"secret")
        run_until(lambda: errors)
        return errors[0]

    return outcome


def test_an_ssl_socket_is_refused_and_nothing_is_sent(base, client_tls):
    ours, theirs = socket.socketpair()
    with theirs, client_tls.wrap_socket(ours, server_hostname="a", do_handshake_on_connect=False) as wrapped:
        with pytest.raises(TypeError, match="tls=context"):
            eventide.Connection(base, wrapped)
        assert wrapped.fileno() >= 0


def test_a_stream_is_echoed_and_closed_cleanly(base, listener, client_tls, run_until):
    errors, drained = [], []
    client = eventide.connect(base, *listener.address, tls=client_tls, on_close=lambda _, error: errors.append(error))
    client.on_drain = lambda _: drained.append(client.unsent)
    client.write(LARGE)
    run_until(lambda: len(client.input) == len(LARGE))
    assert client.read() == LARGE and client.tls.getpeercert()["subject"] and set(drained) == {0}
    client.close()
    run_until(lambda: errors)
    assert errors == [None]


def test_what_is_written_before_the_handshake_is_not_sent_in_the_clear(base, client_tls, run_until):
    accepted = []
    plain = eventide.Listener(base, "127.0.0.1", 0, accepted.append)
    eventide.connect(base, *plain.address, tls=client_tls).write(b"secret")
    run_until(lambda: accepted and len(accepted[0].input))
    base.run(0.02)
    assert accepted[0].input.find(b"secret") < 0


def test_an_unknown_authority_is_refused_by_default(listener, outcome):
    assert isinstance(outcome(listener.address, tls=True), ssl.SSLCertVerificationError)


def test_another_hosts_certificate_is_refused(listener, client_tls, outcome):
    assert "mismatch" in str(outcome(listener.address, tls=client_tls, server_hostname="other.test"))


def test_an_end_without_close_notify_is_an_error(base, server_tls, client_tls, outcome):
    def accept(connection):
        connection.on_data = eventide.Connection.abort

    cutting = eventide.Listener(base, "127.0.0.1", 0, accept, tls=server_tls)
    assert isinstance(outcome(cutting.address, tls=client_tls), ssl.SSLEOFError)


def test_a_server_outlives_bad_clients_and_serves_the_standard_library(listener, client_tls, run_until):
    with socket.create_connection(listener.address) as stranger:
        stranger.sendall(b"GET / HTTP/1.1\r\n\r\n")
    answers = []

    def talk():
        with client_tls.wrap_socket(socket.create_connection(listener.address), server_hostname="127.0.0.1") as peer:
            peer.sendall(b"hello")
            answer = peer.recv(5)
            peer.unwrap()
            answers.append(answer)

    thread = threading.Thread(target=talk)
    thread.start()
    run_until(lambda: answers)
    thread.join()
    assert answers == [b"hello"]


def test_a_server_refuses_a_clients_context(base, client_tls):
    with pytest.raises(ValueError, match="CLIENT_AUTH"):
        eventide.Listener(base, "127.0.0.1", 0, echo, tls=client_tls)


def test_https_keeps_its_connection(base, serve, fetch, server_tls, client_tls):
    peers = set()
    server = serve(lambda request: (peers.add(request.peer), request.reply(request.body)), tls=server_tls)
    client = eventide.HttpClient(base, tls=client_tls)
    for body in (b"small", LARGE, b""):
        assert fetch(server.port, method="PUT", body=body, client=client, scheme="https").body == body
    assert len(peers) == 1
    assert isinstance(fetch(server.port, scheme="https"), ssl.SSLCertVerificationError)
    assert isinstance(fetch(server.port), OSError)


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_body_that_ends_with_the_connection_needs_close_notify(base, fetch, server_tls, client_tls, is_cut):
    def accept(connection):
        connection.on_data = lambda _: connection.write(b"HTTP/1.0 200 OK\r\n\r\nbody")
        connection.on_drain = lambda _: len(connection.input) and (connection.abort() if is_cut else connection.close())

    server = eventide.Listener(base, "127.0.0.1", 0, accept, tls=server_tls)
    result = fetch(server.port, client=eventide.HttpClient(base, tls=client_tls), scheme="https")
    assert "close_notify" in str(result) if is_cut else result.body == b"body"
