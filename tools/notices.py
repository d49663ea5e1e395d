"""Prints THIRD-PARTY-NOTICES: the licences of the crates that the library and the launcher contain."""

import json
import subprocess
from pathlib import Path

SHIPPED = ["--package", "eventide", "--package", "eventide-launcher"]
# Between them they have every crate that some platform needs.
TARGETS = ["x86_64-unknown-linux-gnu", "x86_64-pc-windows-gnu"]
PREAMBLE = """\
Eventide's library and launcher contain the following crates. Where one offers a choice of licences,
they use it under the MIT licence. They also contain parts of Rust's standard library, which is
copyright The Rust Project Contributors, under the MIT licence as given below.
"""


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked", "--quiet"], text=True)


def licence_of(folder: Path) -> str:
    files = sorted(path for path in folder.iterdir() if path.name.upper().startswith("LICENSE"))
    chosen = [path for path in files if "MIT" in path.name.upper()][:1] or files
    if not chosen:
        raise SystemExit(f"{folder} has no licence file")
    return "\n\n".join(path.read_text().strip() for path in chosen)


def main() -> None:
    targets = [f"--target={target}" for target in TARGETS]
    tree = cargo("tree", *SHIPPED, "--edges=normal,no-proc-macro", "--prefix=none", *targets)
    shipped = {tuple(line.split()[:2]) for line in tree.splitlines() if line}
    metadata = cargo("metadata", "--format-version=1", *(f"--filter-platform={target}" for target in TARGETS))
    crates_by_licence: dict[str, list[str]] = {}
    for crate in json.loads(metadata)["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in shipped:
            licence = licence_of(Path(crate["manifest_path"]).parent)
            crates_by_licence.setdefault(licence, []).append(crate["name"])
    print(PREAMBLE, end="")
    for licence, crates in crates_by_licence.items():
        print(f"\n==== {', '.join(crates)}\n\n{licence}")


if __name__ == "__main__":
    main()
