import socket

import pytest

import eventide


@pytest.mark.parametrize(
    ("host", "addresses"), [("both.test", ["127.0.0.2", "127.0.0.1"]), ("127.0.0.9", ["127.0.0.9"]), ("::1", ["::1"])]
)
def test_the_answer_comes_from_the_loop(resolver, run_until, host, addresses):
    answers = []
    resolver.resolve(host, answers.append)
    assert answers == []
    run_until(lambda: answers)
    assert answers == [addresses]


def test_a_failure_with_no_callback_is_raised_from_run(base, resolver):
    resolver.resolve("missing.test", print)
    with pytest.raises(socket.gaierror, match="missing.test") as raised:
        base.run()
    assert raised.value.errno == socket.EAI_NONAME


@pytest.mark.parametrize("host", ["both.test", "127.0.0.1"])
def test_a_cancelled_lookup_calls_nothing(base, resolver, host):
    calls = []
    resolver.resolve(host, calls.append, on_error=calls.append).cancel()
    base.run(0.05)
    assert calls == []


def test_closing_the_resolver_fails_its_lookups(base, resolver, run_until):
    errors = []
    resolver.resolve("silent.test", print, on_error=errors.append)
    eventide.connect(base, "silent.test", 1, resolver=resolver, on_close=lambda _, error: errors.append(error))
    cancelled = resolver.resolve("silent.test", print)
    resolver.close()
    cancelled.cancel()
    run_until(lambda: len(errors) == 2)
    assert all(isinstance(error, socket.gaierror) for error in errors)


def test_a_silent_server_times_out_and_then_the_loop_ends(base):
    errors = []
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        resolver = eventide.Resolver(base, [f"127.0.0.1:{silent.getsockname()[1]}"], timeout=0.01)
        resolver.resolve("a.test", print, on_error=errors.append)
        base.run()
    assert isinstance(errors[0], socket.gaierror)
