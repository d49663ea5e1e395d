"""Unmodified Debian programs do checked work on Eventide."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import perform
import pytest
from harness import INHERITED

NAMES = sorted(path.stem for path in perform.SCENARIOS.glob("[!_]*.py"))


@pytest.fixture(scope="module")
def isolation():
    """The command that gives a scenario its own network and processes; empty if the system refuses."""
    command = ["unshare", "--net", "--ipc", "--pid", "--mount-proc", "--fork", "--kill-child"]
    if os.geteuid() != 0:
        command += ["--map-current-user", "--keep-caps"]
    usable = (
        shutil.which("unshare") and subprocess.run([*command, "true"], capture_output=True, check=False).returncode == 0
    )
    return command if usable else []


@pytest.fixture(scope="module")
def public_folder():
    """Root runs the daemons as nobody, who may be unable to read the checkout."""
    with tempfile.TemporaryDirectory(prefix="eventide-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()


@pytest.fixture(scope="module")
def environment(public_folder):
    unpacked = os.environ.get("UNPACKED_ROOT", "")
    if os.geteuid() != 0 or not os.path.isdir(unpacked):
        return os.environ
    copy = str(shutil.copytree(unpacked, public_folder / "packages", symlinks=True))
    paths = [name for name in [*INHERITED, "UNPACKED_ROOT"] if name in os.environ]
    return os.environ | {name: os.environ[name].replace(unpacked, copy) for name in paths}


@pytest.mark.parametrize("route", ["search-path", "preload"])
@pytest.mark.parametrize("name", NAMES)
def test_program_works(name, route, prefix, isolation, public_folder, environment):
    root = Path(tempfile.mkdtemp(dir=public_folder))
    (root / "work").mkdir()
    shutil.copytree(prefix / "lib", root / "lib", symlinks=True)
    for folder in (root, root / "lib"):
        folder.chmod(0o755)
    command = [*isolation, sys.executable, perform.__file__, name, root, route, "isolated" if isolation else "shared"]
    done = subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False, text=True
    )
    if done.returncode == perform.SKIPPED:
        pytest.skip(done.stdout.strip())
    assert done.returncode == 0, done.stdout + done.stderr
