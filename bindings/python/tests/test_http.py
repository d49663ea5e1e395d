import socket
import sys

import pytest

import eventide

UPLOAD = b"PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 6\r\n\r\nabc"


def test_a_request_and_its_response(serve, fetch):
    server, requests = serve(), []

    @server.route("/café")
    def handle(request):
        requests.append(request)
        request.reply("thé", 201, [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")])

    response = fetch(server.port, "/café?q=a b&empty=", "PATCH", body=b"\0\xff", headers={"X-Key": "value"})
    assert (response.status, response.reason, response.text) == (201, "Created", "thé")
    assert response.headers["content-type"] == "text/plain; charset=utf-8"
    assert response.headers.get_all("set-cookie") == ["a=1", "b=2"]
    (request,) = requests
    assert (request.method, request.target, request.body) == ("PATCH", "/caf%C3%A9?q=a%20b&empty=", b"\0\xff")
    assert request.query == {"q": "a b", "empty": ""}
    assert (request.headers["x-key"], request.peer[0]) == ("value", "127.0.0.1")
    with pytest.raises(eventide.ClosedError):
        request.reply()
    assert fetch(server.port, "/other").status == 404


def test_a_reply_may_come_later_and_in_pieces(base, serve, fetch):
    def handle(request):
        request.start_reply()
        request.write("one ")
        base.call_later(0.01, lambda: (request.write(b"two"), request.end_reply()))

    assert fetch(serve(handle).port).body == b"one two"


def test_a_handler_that_raises_is_logged_and_its_client_gets_500(serve, fetch, caplog):
    server = serve(lambda request: request.reply(str(1 / int(request.query["n"]))))
    assert [fetch(server.port, f"/?n={n}").status for n in (0, 1)] == [500, 200]
    assert "ZeroDivisionError" in caplog.text and "GET '/?n=0'" in caplog.text


def test_a_handler_may_still_end_the_program(serve, fetch):
    with pytest.raises(SystemExit):
        fetch(serve(lambda _: sys.exit()).port)


def test_an_async_handler_is_refused_without_asyncio(base, serve, fetch, caplog):
    async def handle(request):
        request.reply()

    def generate(request):
        yield

    for give in (serve, serve().route("/"), base.call_soon, lambda handler: serve(on_headers=handler)):
        with pytest.raises(TypeError, match="async"):
            give(handle)
    with pytest.raises(TypeError, match="generator"):
        serve(generate)
    assert fetch(serve(lambda request: handle(request)).port).status == 500
    assert "eventide.asyncio" in caplog.text


def test_the_client_keeps_a_connection_without_keeping_the_loop_running(base, serve, fetch):
    peers, client = [], eventide.HttpClient(base)
    server = serve(lambda request: (peers.append(request.peer), request.reply()))
    for headers in ({}, {"Connection": "close"}, {}):
        assert fetch(server.port, client=client, headers=headers).status == 200
    assert peers[0] == peers[1] != peers[2]

    with socket.create_server(("127.0.0.1", 0)) as other, server:
        results = []
        client.get(f"http://127.0.0.1:{other.getsockname()[1]}", results.append)
        base.run(0.02)
        peer, _ = other.accept()
    with peer:
        peer.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
        base.run()
        assert results[0].status == 204
        del client
        base.run()
        peer.settimeout(30)
        assert peer.makefile("rb").read().startswith(b"GET /")


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_only_a_safe_request_is_repeated_when_a_kept_connection_ends_under_it(base, fetch, method):
    def answer_once(connection):
        connection.write(b"HTTP/1.1 204 No Content\r\n\r\n")
        connection.on_data = eventide.Connection.abort

    server = eventide.Listener(base, "127.0.0.1", 0, lambda connection: setattr(connection, "on_data", answer_once))
    client = eventide.HttpClient(base)
    assert fetch(server.port, client=client).status == 204
    assert isinstance(fetch(server.port, method=method, client=client), OSError) == (method == "POST")


def test_a_server_on_a_unix_socket(base, tmp_path, run_until):
    eventide.HttpServer(base, tmp_path / "http", None, lambda request: request.reply("local"))
    client = eventide.connect(base, tmp_path / "http")
    client.write(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
    run_until(lambda: client.input.find(b"local") > 0)


def test_a_reply_that_is_given_up_does_not_look_complete(base, serve, fetch):
    server = serve(lambda request: (request.start_reply(), request.write("half"), base.call_later(0.01, request.close)))
    assert isinstance(fetch(server.port), eventide.HttpError)


@pytest.mark.parametrize("header", [("A", "1\r\nB: 2"), ("A: 1", "2"), ("A", "\0"), ("", "1")])
def test_a_bad_header_is_refused_and_the_request_can_still_be_answered(serve, fetch, header):
    def handle(request):
        with pytest.raises(ValueError, match="header"):
            request.reply(headers=[("First", "1"), header])
        request.reply()

    assert "First" not in fetch(serve(handle).port).headers


@pytest.mark.parametrize("url", ["ftp://127.0.0.1/", "127.0.0.1", "http:///", "http://user@127.0.0.1/"])
def test_a_url_that_cannot_be_fetched_is_refused(base, url):
    with pytest.raises(ValueError, match="URL"):
        eventide.HttpClient(base).get(url, print)


def test_the_clients_failures_say_what_happened(base, serve, fetch, refusing_port):
    assert isinstance(fetch(refusing_port), ConnectionRefusedError)
    assert isinstance(fetch(serve(id).port, client=eventide.HttpClient(base, timeout=0.05)), TimeoutError)
    talkative = serve(lambda request: request.reply(b"12345"))
    assert "too large" in str(fetch(talkative.port, client=eventide.HttpClient(base, max_body_size=4)))
    garbled = eventide.Listener(base, "127.0.0.1", 0, lambda connection: connection.write(b"nonsense\r\n\r\n"))
    assert "malformed" in str(fetch(garbled.port))


@pytest.mark.parametrize(
    "line",
    [b"OPTIONS *", b"GET /%ff%00\xff?%ff=\xff&&=", b"GET http://a", b"GET //", b"TRACE /", b"CONNECT a:1", b"X /"],
)
def test_an_odd_request_is_answered_and_stops_nothing(base, serve, run_until, line):
    client = eventide.connect(base, *serve(on_headers=id).address)
    client.on_eof = id
    client.write(line + b" HTTP/1.1\r\nHost: a\r\nOdd: \xff\r\n\r\n")
    run_until(lambda: client.input.find(b"\n") > 0)
    assert client.readline().split()[1] in (b"400", b"404", b"501")


def test_the_server_limits_bodies(serve, fetch):
    assert fetch(serve(max_body_size=4).port, method="POST", body=b"12345").status == 413


def test_closing_the_server_closes_its_requests_even_from_a_handler(serve, fetch):
    requests = []
    server = serve(lambda request: (requests.append(request), server.close()))
    assert isinstance(fetch(server.port), eventide.HttpError)
    with pytest.raises(eventide.ClosedError):
        requests[0].reply()


def test_the_server_hears_when_a_client_leaves(base, serve, run_until):
    requests, calls = [], []
    server = serve(lambda request: (requests.append(request), request.on_client_left(lambda: calls.append("left"))))
    with eventide.HttpClient(base) as client:
        client.get(f"http://127.0.0.1:{server.port}", calls.append, on_error=calls.append)
        run_until(lambda: requests)
    run_until(lambda: calls)
    requests[0].reply("too late, and harmless")
    assert calls == ["left"] and requests[0].closed


def test_on_headers_may_refuse_a_request_or_let_it_pass(serve, fetch):
    def screen(request):
        if "Authorization" not in request.headers:
            request.reply(status=401)

    server = serve(lambda request: request.reply(request.body), on_headers=screen)
    assert fetch(server.port, method="PUT", body=b"x").status == 401
    assert fetch(server.port, method="PUT", body=b"x", headers={"Authorization": "yes"}).body == b"x"


def test_a_body_streams_in_pieces_with_pauses(base, serve, fetch):
    body, pieces = bytes(range(256)) * 8000, []

    def stream(request):
        def take(piece):
            assert not paused
            pieces.append(piece)
            request.pause_body()
            paused.append(base.call_later(0.001, lambda: (paused.clear(), request.resume_body())))

        paused = []
        request.stream_body(take, lambda: request.reply("stored"))

    assert fetch(serve(on_headers=stream).port, method="PUT", body=body).text == "stored"
    assert len(pieces) > 1 and b"".join(pieces) == body


def test_an_upload_that_breaks_off_is_aborted(serve, run_until):
    calls, requests = [], []

    def stream(request):
        requests.append(request)
        request.stream_body(calls.append, lambda: calls.append("end"), lambda: calls.append("abort"))

    with socket.create_connection(serve(on_headers=stream).address) as client:
        client.sendall(UPLOAD)
        run_until(lambda: calls)
    run_until(lambda: len(calls) == 2)
    requests[0].resume_body()
    requests[0].reply()
    assert calls == [b"abc", "abort"]


def test_a_body_cannot_be_streamed_from_a_handler(serve, fetch):
    def handle(request):
        with pytest.raises(RuntimeError, match="on_headers"):
            request.stream_body(print, print)
        request.reply("whole")

    assert fetch(serve(handle).port).text == "whole"
