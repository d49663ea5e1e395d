"""Sends back whatever it receives. usage: echo_server.py [PORT]"""

import signal
import sys

import eventide

MOST_UNSENT = 1024 * 1024


def echo(connection: eventide.Connection) -> None:
    connection.write(connection.read())
    # A client that sends without reading must not fill our memory.
    if connection.unsent > MOST_UNSENT:
        connection.pause_reading()


def accept(connection: eventide.Connection) -> None:
    connection.on_data = echo
    connection.on_drain = eventide.Connection.resume_reading


with eventide.Base() as base:
    listener = eventide.Listener(base, "127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 0, accept)
    base.on_signal(signal.SIGINT, base.stop)
    print(f"Listening on 127.0.0.1:{listener.port}", flush=True)
    base.run()
