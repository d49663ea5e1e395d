"""Ticks three times, unless Ctrl-C or SIGTERM comes first."""

import itertools
import signal

import eventide

with eventide.Base() as base:
    ticks = itertools.count(1)

    def tick() -> None:
        number = next(ticks)
        print("tick", number)
        if number == 3:
            base.stop()

    base.call_every(0.1, tick)
    base.on_signal(signal.SIGTERM, base.stop)
    base.run()
