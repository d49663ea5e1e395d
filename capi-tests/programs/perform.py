"""Runs one scenario, and ends every process that it started.

usage: perform.py SCENARIO ROOT preload|search-path isolated|shared

A scenario is a file in scenarios/ with a `run(ctx)` that calls `ctx.prove`. ROOT/lib holds the
library, and ROOT/work is empty.
"""

import importlib
import os
import signal
import sys
from pathlib import Path

import harness

SCENARIOS = Path(__file__).resolve().parent / "scenarios"
TIME_LIMIT = 90  # seconds; a healthy scenario takes a few
SKIPPED = 77


def out_of_time(*_: object) -> None:
    raise harness.Failure(f"not finished after {TIME_LIMIT} s")


def perform(name: str, context: harness.Context) -> int:
    try:
        importlib.import_module(name).run(context)
        harness.check(context.proofs > 0, "the scenario never proved which library was loaded")
    except harness.Skip as reason:
        print(reason)
        return SKIPPED
    except Exception:
        for process in context.processes[-4:]:
            print(process.summary())
        for log in sorted(context.dir.glob("*.log")):
            print(log.name, *harness.tail(log.read_text(errors="replace")), sep="\n")
        raise
    return 0


def main(name: str, root: str, route: str, network: str) -> int:
    sys.path.append(str(SCENARIOS))
    os.umask(0o022)
    harness.adopt_orphans()
    signal.signal(signal.SIGALRM, out_of_time)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    signal.alarm(TIME_LIMIT)
    try:
        return perform(name, harness.Context(Path(root), route == "preload", network == "isolated"))
    finally:
        harness.end_descendants()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
