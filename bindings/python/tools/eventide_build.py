"""The build back end (PEP 517): compiles the library with cargo, and packs it with the package.

It needs no package of its own, so pip can build with no index at hand.
"""

import base64
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PROJECT = Path(__file__).resolve().parent.parent
# An sdist carries the library's sources; in the repository they are two folders up.
CORE = PROJECT / "core" if (PROJECT / "core").is_dir() else PROJECT.parent.parent
LIBRARY = "eventide/raw/libeventide-py.so"
LICENCES = ("LICENSE", "THIRD-PARTY-NOTICES")


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    return pack(Path(wheel_directory), compile_library())


def pack(directory: Path, library: bytes) -> str:
    files = {str(path.relative_to(PROJECT / "src")): path.read_bytes() for path in sources(PROJECT / "src")}
    return write_wheel(directory, files | {LIBRARY: library})


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    library = PROJECT / "src" / LIBRARY
    contents = compile_library()
    # Writing over the old file would crash the programs that have it loaded.
    library.unlink(missing_ok=True)
    library.write_bytes(contents)
    return write_wheel(Path(wheel_directory), {"eventide.pth": bytes(PROJECT / "src")})


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    root = f"eventide-{version()}"
    # The workspace's other members are tools that the library does not need.
    manifest = re.sub(r"(?m)^members = \[[^]]*]\n", "", (CORE / "Cargo.toml").read_text())
    with tarfile.open(Path(sdist_directory, f"{root}.tar.gz"), "w:gz") as archive:
        for path in sources(PROJECT / "pyproject.toml", PROJECT / "README.md", PROJECT / "src", Path(__file__)):
            archive.add(path, f"{root}/{path.resolve().relative_to(PROJECT)}")
        for path in sources(*(CORE / name for name in ("Cargo.lock", "build.rs", "src", *LICENCES))):
            archive.add(path, f"{root}/core/{path.relative_to(CORE)}")
        for name, text in {"PKG-INFO": metadata(), "core/Cargo.toml": manifest}.items():
            member = archive.gettarinfo(CORE / "Cargo.toml", f"{root}/{name}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return f"{root}.tar.gz"


def sources(*roots: Path) -> Iterator[Path]:
    for root in roots:
        paths = sorted(root.rglob("*")) if root.is_dir() else [root]
        yield from (path for path in paths if not path.is_dir() and path.suffix not in (".pyc", ".so"))


def version() -> str:
    manifest = CORE / "Cargo.toml"
    if not manifest.exists():
        sys.exit("The library's sources are missing: build in Eventide's repository, or from an sdist.")
    return str(tomllib.loads(manifest.read_text())["workspace"]["package"]["version"])


def metadata() -> str:
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    return (
        "Metadata-Version: 2.2\n"
        f"Name: {project['name']}\n"
        f"Version: {version()}\n"
        f"Summary: {project['description']}\n"
        f"License: {project['license']}\n"
        f"Requires-Python: {project['requires-python']}\n"
        "Description-Content-Type: text/markdown\n\n"
    ) + (PROJECT / "README.md").read_text()


def compile_library() -> bytes:
    if not shutil.which("cargo"):
        sys.exit("Building Eventide needs Rust, and cargo is not in PATH. Install Rust, or install a built wheel.")
    # These are the crate types that `make` asks for, so that either reuses the other's build.
    command = ["cargo", "rustc", "--lib", "--release", "--crate-type=cdylib,staticlib"]
    command += ["--message-format=json-render-diagnostics", "--"]
    # packaging/stage has the reason.
    if os.uname().machine == "aarch64":
        command.append("-Cllvm-args=-enable-shrink-wrap=false")
    cargo = subprocess.run(command, cwd=CORE, stdout=subprocess.PIPE, check=True)
    built = (Path(name) for line in cargo.stdout.splitlines() for name in json.loads(line).get("filenames", []))
    return with_private_soname(next(path for path in built if path.name == "libeventide.so").read_bytes())


def with_private_soname(library: bytes) -> bytes:
    """Under libevent's soname, our copy would be given to any later module that asks for the system's."""
    public, private = b"libevent-2.1.so.7\0", Path(LIBRARY).name.encode() + b"\0"
    if public not in library or len(public) != len(private):
        sys.exit("The library's soname cannot be replaced.")
    # The dynamic string table comes before any other text.
    return library.replace(public, private, 1)


def write_wheel(directory: Path, files: dict[str, bytes]) -> str:
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    name, info = f"eventide-{version()}-{tag}.whl", f"eventide-{version()}.dist-info"
    files = files | {
        **{f"{info}/{licence}": (CORE / licence).read_bytes() for licence in LICENCES},
        f"{info}/METADATA": metadata().encode(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: eventide\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    record = "".join(f"{path},sha256={digest(data)},{len(data)}\n" for path, data in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    with zipfile.ZipFile(directory / name, "w") as wheel:
        for path, data in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return name


def digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


if __name__ == "__main__":
    # usage: eventide_build.py LIBRARY FOLDER      packs a library that has been built already
    pack(Path(sys.argv[2]), with_private_soname(Path(sys.argv[1]).read_bytes()))
