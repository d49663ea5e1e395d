"""Fixtures for the Python tests, which drive C programs with outside tools."""

import os
import shlex
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent

Compiler = Callable[..., Path]


@pytest.fixture(scope="session")
def repository() -> Path:
    return REPOSITORY


@pytest.fixture(scope="session")
def prefix() -> Path:
    """Where Eventide is staged."""
    path = Path(os.environ.get("EVENTIDE_PREFIX", REPOSITORY / "target/stage/2.1-dev")).resolve()
    assert (path / "lib/pkgconfig/libevent.pc").exists(), f"no library in {path}: run these tests by make check"
    return path


def compiler(folders: pytest.TempPathFactory, flags_for: Callable[[Sequence[str]], list[str]]) -> Compiler:
    def build(*sources: str | Path, packages: Sequence[str] = ("libevent",), flags: Sequence[str] = ()) -> Path:
        program = folders.mktemp("build") / Path(sources[0]).stem
        command = [os.environ.get("CC", "cc"), "-g", "-Wall", "-Wextra", "-Werror", "-pthread", "-o", str(program)]
        subprocess.run([*command, *sources, *flags_for(packages), *flags], cwd=REPOSITORY, check=True)
        return program

    return build


@pytest.fixture(scope="session")
def compile_c(prefix: Path, tmp_path_factory: pytest.TempPathFactory) -> Compiler:
    """`compile_c(*sources, packages=["libevent"], flags=[])` returns a program that runs on Eventide.

    Relative paths start at the root of the repository. `flags` go last, so they may name libraries.
    """

    def flags_for(packages: Sequence[str]) -> list[str]:
        if not packages:
            return []
        search_path = f"{prefix}/lib/pkgconfig:{os.environ.get('PKG_CONFIG_PATH', '')}"
        environment = {**os.environ, "PKG_CONFIG_PATH": search_path}
        flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", *packages], env=environment, text=True)
        # Unlike a RUNPATH, an RPATH holds even when LD_LIBRARY_PATH leads to the reference.
        return [*shlex.split(flags), "-Wl,--disable-new-dtags"]

    return compiler(tmp_path_factory, flags_for)


@pytest.fixture(scope="session")
def compile_c_on_reference(tmp_path_factory: pytest.TempPathFactory) -> Compiler:
    """The same, with libevent's headers and libraries."""
    return compiler(tmp_path_factory, lambda packages: [f"-l{name.removeprefix('lib')}" for name in packages])
