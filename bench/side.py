"""One side of a comparison, and how its programs are built and run."""

import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "src"
CC = os.environ.get("CC", "cc")
RUN_LIMIT_S = 30


class Failure(Exception):
    """A build or a run that gave no valid result."""


@dataclass(frozen=True)
class Side:
    """One column of the table: a program, and the libevent it must load if any."""

    name: str
    program: Path
    libdir: Path | None = None

    def call(self, *args: str) -> list[tuple[str, str]]:
        """Run the program; return its output lines, each split at the first space."""
        env = {k: v for k, v in os.environ.items() if k not in ("LD_PRELOAD", "LD_LIBRARY_PATH")}
        if self.libdir:
            env["LD_LIBRARY_PATH"] = str(self.libdir)
        try:
            done = subprocess.run(
                [self.program, *args],
                env=env,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=RUN_LIMIT_S,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise Failure(f"{self.name}: no result within {RUN_LIMIT_S} s") from None
        if done.returncode:
            raise Failure(f"{self.name}: exit status {done.returncode}: {' | '.join(done.stderr.splitlines())}")
        return [(key, value) for key, _, value in (line.partition(" ") for line in done.stdout.splitlines())]

    def measure(self, workload: str, seed: int) -> float:
        lines = self.call(workload, str(seed))
        self.check_libraries(value for key, value in lines if key == "library")
        return float(dict(lines)["cost"])

    def check_libraries(self, files: Iterable[str]) -> None:
        """Fail unless a process took its libevent `files` from this side's folder."""
        loaded = set(map(Path, files))
        if self.libdir and {path.parent for path in loaded} != {self.libdir}:
            raise Failure(f"{self.name}: expected libraries from {self.libdir}, got {sorted(map(str, loaded))}")


def compile_c(program: Path, *arguments: str | Path) -> Path:
    done = subprocess.run([CC, "-o", program, *arguments], capture_output=True, check=False, text=True)
    if done.returncode:
        raise Failure(f"cannot build the {program.name} program:\n{done.stderr}")
    return program
