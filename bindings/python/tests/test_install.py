"""Each way to install, into a new environment outside the checkout, with no package index."""

import os
import shutil
import subprocess
import sys
import venv

import pytest

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]
OFFLINE = ["--no-index", "--no-cache-dir"]
PROGRAM = """
import eventide, importlib.metadata, pathlib, sys
with eventide.Base() as base:
    base.call_soon(print, "ran")
    base.run()
assert importlib.metadata.version("eventide") == eventide.__version__
assert pathlib.Path(eventide.__file__).with_name("py.typed").exists()
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libevent" in line})
"""


@pytest.fixture
def project(repository):
    return repository / "bindings/python"


@pytest.fixture
def quick_builds(repository, monkeypatch):
    """Copies of the sources compile without optimisation, and share what they can."""
    monkeypatch.setenv("CARGO_TARGET_DIR", str(repository / "target/python/cargo"))
    monkeypatch.setenv("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
    monkeypatch.setenv("CARGO_PROFILE_RELEASE_LTO", "off")


@pytest.fixture
def clone(repository, tmp_path):
    """A repository of the files as they are now, committed or not."""
    clone = tmp_path / "clone"
    shutil.copytree(repository, clone, ignore=shutil.ignore_patterns("target", ".*", "*.so"))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message=test"]):
        subprocess.run(["git", *identity, *command], cwd=clone, check=True)
    return clone


@pytest.fixture
def install(tmp_path):
    """Installs and tries the package. The one library that it loads has to be under `tmp_path`."""

    def install(*requirement):
        venv.create(tmp_path / "env", symlinks=True)
        python = tmp_path / "env/bin/python"
        subprocess.run([*PIP, "--python", python, "install", "--force-reinstall", *OFFLINE, *requirement], check=True)
        ran, library = subprocess.check_output([python, "-I", "-c", PROGRAM], cwd=tmp_path, text=True).split()
        assert ran == "ran" and library.startswith(str(tmp_path))

    return install


def test_from_the_folder(install, project):
    install(project)


def test_from_a_wheel_with_no_compiler(install, project, tmp_path, monkeypatch):
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, project], check=True)
    monkeypatch.setenv("PATH", "")
    install(next(tmp_path.glob(f"eventide-*-py3-none-linux_{os.uname().machine}.whl")))


def test_from_git(install, clone, quick_builds):
    install(f"git+{clone.as_uri()}#subdirectory=bindings/python")


def test_from_an_sdist(install, project, tmp_path, quick_builds):
    build = f"import eventide_build; print(eventide_build.build_sdist({str(tmp_path)!r}))"
    name = subprocess.check_output([sys.executable, "-c", build], cwd=project / "tools", text=True).strip()
    install(tmp_path / name)


def test_as_editable(install, clone, quick_builds):
    install("--editable", clone / "bindings/python")
