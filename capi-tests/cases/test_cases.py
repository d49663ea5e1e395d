"""Situations that libevent's users meet. Each file says what the right result is, and exits 0 on it.

A case is a C program, or a script that gets Eventide's prefix and keeps its sources in `src/`. Cases named
`core-` or `bev-` run on each back end, unless a comment in them says "Back ends: epoll." or the like.
The build with libevent 2.2's ABI runs the cases in `abi-2.2/`, and the default build runs all the others.
"""

import os
import re
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
CASES = sorted(path for path in [*HERE.rglob("*.c"), *HERE.rglob("*.sh")] if path.parent.name != "src")
BACK_ENDS = {"epoll": {}, "poll": {"EVENT_NOEPOLL": "1"}, "select": {"EVENT_NOEPOLL": "1", "EVENT_NOPOLL": "1"}}
# Most cases spend their time waiting.
CASES_PER_PROCESSOR = 2


def back_ends_of(case: Path) -> list[str]:
    if stated := re.search(r"Back ends: ([a-z, ]+)\.", case.read_text()):
        return stated[1].split(", ")
    return list(BACK_ENDS) if case.name.startswith(("core-", "bev-")) else ["epoll"]


def command_for(case: Path, prefix: Path, compile_c: Callable[..., Path]) -> list[str | Path]:
    if case.suffix == ".sh":
        return ["bash", case, prefix]
    packages, flags = ["libevent_pthreads"], ["-O1", "-rdynamic", f"-I{HERE}"]
    if re.search(r'"case-(tls|https)\.h"', case.read_text()):
        packages, flags = [*packages, "libevent_openssl"], [*flags, "-lssl", "-lcrypto"]
    return [compile_c(case, packages=packages, flags=flags)]


def failures_of(case: Path, command: list[str | Path], folder: Path) -> list[str]:
    failures = []
    for back_end in back_ends_of(case):
        environment = os.environ | BACK_ENDS[back_end] | {"CASES": str(HERE), "TMPDIR": str(folder)}
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, check=False, errors="replace", timeout=60
        )
        if done.returncode != 0:
            failures.append(f"on {back_end}, exit status {done.returncode}: {done.stdout}{done.stderr[-2000:]}")
    return failures


@pytest.fixture(scope="module")
def runs(
    request: pytest.FixtureRequest,
    prefix: Path,
    compile_c: Callable[..., Path],
    tmp_path_factory: pytest.TempPathFactory,
) -> Iterator[dict[Path, Future[list[str]]]]:
    """Starts the selected cases that are meant for this build, several at a time."""
    is_2_2 = "Version: 2.2" in (prefix / "lib/pkgconfig/libevent.pc").read_text()
    selected = [item.callspec.params["case"] for item in request.session.items if item.path == request.path]

    def run(case: Path, folder: Path) -> list[str]:
        return failures_of(case, command_for(case, prefix, compile_c), folder)

    with ThreadPoolExecutor(CASES_PER_PROCESSOR * (os.cpu_count() or 1)) as pool:
        yield {
            case: pool.submit(run, case, tmp_path_factory.mktemp(case.stem))
            for case in selected
            if (case.parent.name == "abi-2.2") == is_2_2
        }


@pytest.mark.parametrize("case", CASES, ids=lambda case: str(case.relative_to(HERE).with_suffix("")))
def test_case_gets_the_right_result(case: Path, runs: dict[Path, Future[list[str]]]) -> None:
    if case not in runs:
        pytest.skip("it is for the build with the other ABI")
    if failures := runs[case].result():
        pytest.fail("\n".join(failures), pytrace=False)
