import errno
import socket
import struct

import pytest

import eventide

LARGE = bytes(range(256)) * 40_000


@pytest.fixture
def accepted():
    return []


@pytest.fixture
def listener(base, accepted):
    return eventide.Listener(base, "127.0.0.1", 0, accepted.append)


@pytest.fixture
def ends(listener, accepted, run_until):
    """A Connection, and the plain socket at its other end."""
    with socket.create_connection(listener.address) as peer:
        run_until(lambda: accepted)
        yield accepted[0], peer


def record_close(connection):
    errors = []
    connection.on_close = lambda _, error: errors.append(error)
    return errors


def test_lines_arrive_and_are_answered(ends, run_until):
    connection, peer = ends
    drained = []
    connection.on_data = lambda _: connection.write(connection.readline().upper())
    connection.on_drain = drained.append
    peer.sendall(b"hello\r\nrest")
    run_until(lambda: drained)
    assert (peer.recv(9), bytes(connection.input), connection.peer) == (b"HELLO", b"rest", peer.getsockname())


def test_close_sends_everything_even_before_it_has_connected(base, listener, run_until):
    received = []
    listener.on_accept = lambda server: setattr(server, "on_eof", lambda _: received.append(server.read()))
    client = eventide.connect(base, *listener.address)
    errors = record_close(client)
    client.write(LARGE)
    client.close()
    with pytest.raises(eventide.ClosedError):
        client.write(b"more")
    run_until(lambda: received and errors)
    assert received == [LARGE] and errors == [None]


def test_close_gives_up_on_a_peer_that_stalls(ends, run_until):
    connection, _ = ends
    errors = record_close(connection)
    connection.write(LARGE * 3)
    connection.close(timeout=0.05)
    run_until(lambda: errors)
    assert isinstance(errors[0], TimeoutError)


def test_a_peer_that_has_finished_sending_still_gets_its_answer(ends, run_until):
    connection, peer = ends
    errors = record_close(connection)
    connection.on_data = lambda _: connection.write(connection.read())
    peer.sendall(b"last words")
    peer.shutdown(socket.SHUT_WR)
    run_until(lambda: errors)
    assert errors == [None] and peer.makefile("rb").read() == b"last words"


def test_a_reset_is_reported(ends, run_until):
    connection, peer = ends
    errors = record_close(connection)
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    peer.close()
    run_until(lambda: errors)
    assert isinstance(errors[0], ConnectionResetError) and connection.closed


def test_silence_times_out(ends, run_until):
    connection, _ = ends
    errors = record_close(connection)
    connection.set_timeout(0.01)
    run_until(lambda: errors)
    assert isinstance(errors[0], TimeoutError)


def test_reading_can_pause(base, ends, run_until):
    connection, peer = ends
    connection.pause_reading()
    peer.sendall(b"x")
    base.run(0.02)
    assert connection.read() == b""
    connection.resume_reading()
    run_until(lambda: connection.read() == b"x")


def test_a_refusal_with_no_callback_is_raised_from_run(base, refusing_port):
    eventide.connect(base, "127.0.0.1", refusing_port).write(b"x")
    with pytest.raises(ConnectionRefusedError):
        base.run()


def test_a_port_in_use_is_an_error(base, listener):
    with pytest.raises(OSError) as raised:
        eventide.Listener(base, *listener.address, print)
    assert raised.value.errno == errno.EADDRINUSE


def test_each_address_of_a_name_is_tried(base, listener, accepted, resolver, run_until):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.2", listener.port))
        client = eventide.connect(base, "both.test", listener.port, resolver=resolver)
        client.write(b"x")
        run_until(lambda: accepted and accepted[0].read() == b"x")
    assert client.peer == listener.address


def test_a_callback_that_raises_ends_only_its_own_client(base, listener, run_until, caplog):
    def accept(connection):
        connection.on_data = lambda _: connection.write(connection.read().decode().upper().encode())

    listener.on_accept = accept
    bad, good = (eventide.connect(base, *listener.address) for _ in range(2))
    bad.write(b"\xff")
    run_until(lambda: bad.closed)
    good.write(b"a")
    run_until(lambda: good.read() == b"A")
    assert "UnicodeDecodeError" in caplog.text


def test_unread_input_has_a_limit(ends, run_until):
    connection, peer = ends
    errors = record_close(connection)
    connection.max_input = 1000
    peer.sendall(bytes(1001))
    run_until(lambda: errors)
    assert errors[0].errno == errno.ENOBUFS


def test_a_datagram_socket_is_refused(base):
    with socket.socket(type=socket.SOCK_DGRAM) as sock, pytest.raises(TypeError, match="UdpSocket"):
        eventide.Connection(base, sock)


def test_a_unix_socket_is_served_and_its_file_removed(base, tmp_path, accepted, run_until):
    with eventide.Listener(base, tmp_path / "socket", None, accepted.append):
        eventide.connect(base, tmp_path / "socket").write(b"x")
        run_until(lambda: accepted and accepted[0].read() == b"x")
    eventide.connect(base, tmp_path / "socket")
    with pytest.raises(FileNotFoundError):
        base.run()


def test_datagrams_keep_their_bounds_and_a_bad_one_stops_nothing(base, run_until, caplog):
    answers = []
    server = eventide.UdpSocket(base, "127.0.0.1", 0, lambda udp, data, peer: udp.send(data.decode().encode(), peer))
    client = eventide.UdpSocket(base, "127.0.0.1", 0, lambda _, data, peer: answers.append((data, peer)))
    for data in (b"\xff", b"", b"a" * 60000):
        client.send(data, server.address)
    run_until(lambda: len(answers) == 2)
    assert answers == [(b"", server.address), (b"a" * 60000, server.address)]
    assert "UnicodeDecodeError" in caplog.text
