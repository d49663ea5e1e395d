"""Plays seeds on libevent and on Eventide, and reports where the traces differ."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

HERE = Path(__file__).resolve().parent
SEEDS_PER_PROCESS = 125
LINES_AFTER = 4


@dataclass
class Driver:
    """The one program, on one of the libraries."""

    program: Path
    environment: dict[str, str]

    def run(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        command = [str(self.program), *map(str, arguments)]
        return subprocess.run(command, env=self.environment, stdout=subprocess.PIPE, encoding="latin-1", check=False)

    def traces(self, area: str, seeds: range) -> Iterator[str]:
        """One trace for each seed. After a crash, a new process takes the seeds that are left."""
        while seeds:
            result = self.run(area, seeds.start, len(seeds))
            traces = f"\n{result.stdout}".split("\nseed ")[1:] or [""]
            if result.returncode != 0:
                traces[-1] += f"exit status {result.returncode} with {self.run('--library').stdout}"
            yield from (trace.rstrip("\n") for trace in traces)
            seeds = seeds[len(traces) :]


@dataclass
class Tally:
    lines: int = 0
    failures: list[int] = field(default_factory=list)
    stops: Counter[str] = field(default_factory=Counter)


def build(folder: Path) -> Path:
    program = folder / "driver"
    flags = ["-O1", "-g", "-Wall", "-Wextra", "-Werror", "-U_FORTIFY_SOURCE", "-o", str(program)]
    libraries = ["-levent", "-levent_openssl", "-lssl", "-lcrypto", "-ldl"]
    subprocess.run([os.environ.get("CC", "cc"), *flags, *sorted(HERE.glob("*.c")), *libraries], check=True)
    return program


def drivers(program: Path, prefix: Path) -> tuple[Driver, Driver]:
    libraries = prefix.resolve() / "lib"
    path = os.pathsep.join(filter(None, [str(libraries), os.environ.get("LD_LIBRARY_PATH")]))
    reference = Driver(program, dict(os.environ))
    eventide = Driver(program, {**os.environ, "LD_LIBRARY_PATH": path})
    if [Path(each.run("--library").stdout).parent == libraries for each in (reference, eventide)] != [False, True]:
        sys.exit(f"the driver has to load libevent by default, and Eventide from {libraries}")
    return reference, eventide


def on_model(reference: Driver, eventide: Driver, model: str) -> tuple[Driver, Driver]:
    preload = {"LD_PRELOAD": os.environ["MODEL_LIBRARIES"]}
    return (
        Driver(reference.program, reference.environment | {"DRIVER_METHOD": "poll"}),
        Driver(eventide.program, eventide.environment | {"DRIVER_METHOD": model} | preload),
    )


def lines_agree(expected: str, actual: str) -> bool:
    """Eventide delivers bytes that libevent can leave stranded, so some counts are lower bounds."""
    label, bound, least = expected.rpartition(" at least ")
    actual_label, _, count = actual.rpartition(" at least ")
    return expected == actual or (bool(bound) and label == actual_label and int(count) >= int(least))


def first_difference(expected: str, actual: str) -> int | None:
    if expected == actual:
        return None
    pairs = zip_longest(expected.split("\n"), actual.split("\n"), fillvalue="")
    return next((number for number, pair in enumerate(pairs) if not lines_agree(*pair)), None)


def show_difference(area: str, seed: int, expected: list[str], actual: list[str], same: int, context: int) -> None:
    print(f"{area}: seed {seed} differs at line {same + 1}; make differential T={area} FIRST={seed} SEEDS=1")
    for label, lines in (
        ("", expected[max(same - context, 1) : same]),
        ("libevent", expected[same : same + LINES_AFTER]),
        ("Eventide", actual[same : same + LINES_AFTER]),
    ):
        for line in lines:
            print(f"{label:>8} | {line}")


def play(area: str, seeds: range, pair: tuple[Driver, Driver], pool: Executor) -> Iterator[tuple[int, str, str]]:
    """Each seed with its two traces, in order."""

    def play_batch(start: int) -> list[tuple[int, str, str]]:
        batch = seeds[start : start + SEEDS_PER_PROCESS]
        return list(zip(batch, pair[0].traces(area, batch), pair[1].traces(area, batch), strict=True))

    for results in pool.map(play_batch, range(0, len(seeds), SEEDS_PER_PROCESS)):
        yield from results


def compare(area: str, results: Iterator[tuple[int, str, str]], options: argparse.Namespace) -> Tally:
    tally = Tally()
    for seed, expected, actual in results:
        tally.lines += expected.count("\n")
        last_line = expected.rpartition("\n")[2]
        if (same := first_difference(expected, actual)) is not None:
            tally.failures.append(seed)
            if len(tally.failures) <= options.show:
                show_difference(area, seed, expected.split("\n"), actual.split("\n"), same, options.context)
        elif last_line.startswith("stop: "):
            tally.stops[last_line.removeprefix("stop: ")] += 1
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where Eventide is staged")
    parser.add_argument("areas", nargs="*", help="the default is all of them")
    parser.add_argument("--seeds", type=int, default=1000, help="how many, in each area")
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--show", type=int, default=3, help="how many differences to print, in each area")
    parser.add_argument("--context", type=int, default=15, help="how many lines to print before a difference")
    parser.add_argument("--driver", type=Path, help="a driver that is built already")
    parser.add_argument("--control", action="store_true", help="compare libevent with itself, to check the driver")
    parser.add_argument("--model", help="compare this back end, on its model, with libevent's poll: see ci/models")
    options = parser.parse_intermixed_args()

    seeds = range(options.first, options.first + options.seeds)
    failed = False
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        reference, eventide = drivers(options.driver or build(Path(folder)), options.prefix)
        if options.model:
            reference, eventide = on_model(reference, eventide, options.model)
        pair = (reference, reference if options.control else eventide)
        for area in options.areas or reference.run("--areas").stdout.split():
            tally = compare(area, play(area, seeds, pair, pool), options)
            print(f"{area}: {len(seeds) - len(tally.failures)} of {len(seeds)} seeds agree, over {tally.lines} lines")
            for difference, count in tally.stops.most_common():
                print(f"    {count} stopped early: {difference}")
            if tally.failures:
                print("    differing:", *tally.failures[:20])
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
