"""Runs the parts of CPython's test_asyncio that take any loop, in place, on Eventide's."""

import asyncio
import os
import selectors
import sys
import unittest

import test

import eventide.asyncio

# Debian keeps the suite in a package of its own.
test.__path__.append(f"{os.environ.get('UNPACKED_ROOT', '')}/usr/lib/python3.{sys.version_info.minor}/test")

from test.test_asyncio import (
    functional,
    test_buffered_proto,
    test_events,
    test_sendfile,
    test_server,
    test_sock_lowlevel,
    test_sslproto,
    test_streams,
    test_subprocess,
    test_timeouts,
    test_waitfor,
    utils,
)


class Policy(asyncio.DefaultEventLoopPolicy):
    new_event_loop = staticmethod(eventide.asyncio.new_event_loop)


class OnEventide:
    create_event_loop = new_loop = staticmethod(eventide.asyncio.new_event_loop)


class Events(OnEventide, test_events.UnixEventLoopTestsMixin, test_events.SubprocessTestsMixin, utils.TestCase):
    pass


class Sockets(OnEventide, test_sock_lowlevel.BaseSockTestsMixin, utils.TestCase):
    pass


class Sendfile(OnEventide, test_sendfile.SendfileTestsBase, utils.TestCase):
    pass


class BufferedProtocol(OnEventide, test_buffered_proto.BaseTestBufferedProtocol, unittest.TestCase):
    pass


class StartTls(OnEventide, test_sslproto.BaseStartTLS, unittest.TestCase):
    pass


class Server(OnEventide, test_server.SelectorStartServerTests, functional.FunctionalTestCaseMixin):
    pass


# The rest take their loop from the policy, which their own modules would reset.
class Streams(test_streams.StreamTests):
    pass


class Subprocesses(test_subprocess.SubprocessThreadedWatcherTests):
    pass


class Timeouts(test_timeouts.TimeoutTests):
    pass


class WaitFor(test_waitfor.AsyncioWaitForTest):
    pass


if __name__ == "__main__":
    asyncio.set_event_loop_policy(Policy())
    # A test that makes the standard loop after all must not pass.
    selectors.DefaultSelector = None
    unittest.main()
