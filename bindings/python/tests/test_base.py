import copy
import os
import signal
import socket
import threading
import time
import weakref

import pytest

import eventide


def test_timers_fire_in_order_and_the_loop_ends_with_the_last(base):
    calls = []
    started = time.monotonic()
    base.call_soon(calls.append, "soon")
    base.call_later(0.05, calls.append, "later")
    base.call_later(0.01, calls.append, "cancelled").cancel()
    base.run()
    assert calls == ["soon", "later"]
    assert time.monotonic() - started >= 0.04


def test_a_timer_repeats_until_it_is_cancelled_and_can_start_again(base):
    calls = []

    def tick():
        calls.append(timer.pending)
        if len(calls) % 3 == 0:
            timer.cancel()

    timer = base.call_every(0.001, tick)
    base.run()
    timer.start()
    base.run()
    assert calls == [True] * 6 and not timer.pending


def test_a_timer_that_has_fired_is_let_go(base):
    timer = weakref.ref(base.call_soon(int))
    assert timer() is not None
    base.run()
    assert timer() is None


def test_descriptors(base):
    left, right = socket.socketpair()
    with left, right:
        received = []
        writable = base.on_writable(left, lambda: (left.send(b"x"), writable.close()))
        readable = base.on_readable(right.fileno(), lambda: (received.append(right.recv(9)), readable.close()))
        base.run()
    assert received == [b"x"]


def test_a_watched_signal_replaces_its_handler_across_runs(base):
    calls = []
    base.call_soon(lambda: calls.append(base.on_signal(signal.SIGINT, base.stop)))
    base.run(0.01)
    for _ in range(2):
        base.call_soon(signal.raise_signal, signal.SIGINT)
        base.run()
    calls[0].cancel()
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("error", [ZeroDivisionError(), SystemExit(3), KeyboardInterrupt()])
def test_an_exception_stops_the_loop_which_can_then_go_on(base, error):
    def fail():
        raise error

    calls = []
    base.call_soon(fail)
    base.call_later(0.001, calls.append, "next")
    time.sleep(0.01)
    with pytest.raises(type(error)) as raised:
        base.run()
    assert raised.value is error and calls == []
    base.run()
    assert calls == ["next"]


def spin():
    while True:
        pass


@pytest.mark.parametrize("busy", [int, spin, lambda: time.sleep(600)], ids=["waiting", "computing", "sleeping"])
def test_ctrl_c_interrupts(base, busy):
    def begin():
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        busy()

    base.call_soon(begin)
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        base.run(30, forever=True)
    assert time.monotonic() - started < 20
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert signal.set_wakeup_fd(-1) == -1


def test_no_interrupt_is_lost_in_a_busy_loop(python):
    program = """
        import eventide, signal
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with eventide.Base() as base:
            for _ in range(50):
                base.call_every(1e-6, int)
            for turn in range(300):
                base.call_soon(signal.setitimer, signal.ITIMER_REAL, 1e-5 * (turn + 1))
                try:
                    base.run()
                except KeyboardInterrupt:
                    print(end=".")
    """
    assert python(program) == "." * 300


def test_other_threads_may_only_stop_it_or_send_it_calls(base):
    seen = []

    def elsewhere():
        for forbidden in (base.run, base.close, lambda: base.call_soon(int)):
            try:
                forbidden()
            except RuntimeError:
                seen.append("refused")
        base.call_soon_threadsafe(
            lambda: (seen.append(threading.get_ident()), threading.Thread(target=base.stop).start())
        )

    base.call_soon(threading.Thread(target=elsewhere).start)
    base.run(forever=True)
    assert seen == ["refused"] * 3 + [threading.get_ident()]


def test_a_callback_may_close_the_base_but_not_run_it(base):
    base.call_soon(base.run)
    with pytest.raises(RuntimeError, match="running already"):
        base.run()
    base.call_soon(base.close)
    base.call_later(0.001, pytest.fail, "called after close")
    base.run()
    assert base.closed


def test_use_after_close_raises(base):
    timer, server = base.call_later(9, int), eventide.HttpServer(base, "127.0.0.1", 0)
    client, connection = eventide.HttpClient(base), eventide.connect(base, "127.0.0.1", server.port)
    received = connection.input
    base.close()
    for use in (
        base.run,
        timer.start,
        connection.read,
        received.read,
        lambda: base.call_soon(int),
        lambda: base.call_soon_threadsafe(int),
        lambda: server.route("/"),
        lambda: client.get(f"http://127.0.0.1:{server.port}/", print),
        lambda: eventide.Listener(base, "127.0.0.1", 0, print),
    ):
        with pytest.raises(eventide.ClosedError):
            use()
    for thing in (base, timer, server, client, connection):
        thing.close()
        assert thing.closed


@pytest.mark.parametrize(
    ("error", "mistake"),
    [
        (TypeError, lambda base: base.call_soon("not callable")),
        (TypeError, copy.copy),
        (ValueError, lambda base: base.call_later(float("nan"), int)),
        (ValueError, lambda base: base.call_every(0, int)),
        (ValueError, lambda base: base.on_signal(signal.SIGKILL, int)),
        (ValueError, lambda base: base.on_readable(-1, int)),
        (OSError, lambda base: base.on_readable(2**30, int)),
        (ValueError, lambda base: eventide.connect(base, "127.0.0.1", 65536)),
        (ValueError, lambda base: eventide.connect(base, "127.0.0.1\0", 1)),
        (ValueError, lambda base: eventide.Resolver(base, ["not an address"])),
    ],
)
def test_a_mistake_raises_at_once_and_leaves_nothing_waiting(base, error, mistake):
    with pytest.raises(error):
        mistake(base)
    base.run()


def test_any_order_of_closing_and_collecting_is_safe_and_leaks_no_descriptor(python):
    program = """
        import eventide, gc, os, random

        def scene():
            base = eventide.Base()
            things = [base, base.call_later(9, int), eventide.Buffer(b"x"), eventide.HttpClient(base)]
            server = eventide.HttpServer(base, "127.0.0.1", 0, things.append)
            listener = eventide.Listener(base, "127.0.0.1", 0, things.append)
            connection = eventide.connect(base, "127.0.0.1", listener.port, on_close=lambda *_: None)
            fetch = things[3].get(f"http://127.0.0.1:{server.port}/", id, on_error=id)
            things += [server, listener, connection, connection.input, fetch]
            base.run(random.choice([0, 0.001, 0.005]))
            return things

        random.seed(1)
        gc.collect()
        gc.freeze()
        before = os.listdir("/proc/self/fd")
        for _ in range(150):
            things = scene()
            random.shuffle(things)
            while things:
                thing = things.pop()
                if random.random() < 0.3:
                    thing.close()
                if isinstance(thing, eventide.Base) and not thing.closed:
                    thing.run(0.001)
                del thing
                gc.collect()
        print(os.listdir("/proc/self/fd") == before)
        left_for_the_exit = scene()
    """
    assert python(program) == "True\n"


def test_the_program_may_end_while_a_daemon_thread_runs_a_loop(python):
    program = """
        import eventide, threading
        base, running = eventide.Base(), threading.Event()
        base.call_every(1e-6, running.set)
        threading.Thread(target=base.run, daemon=True).start()
        print(running.wait())
    """
    assert python(program) == "True\n"
