"""Keeps the manual's page on threads and its tests together."""

import re
from pathlib import Path

TEST_NAME = re.compile(r"^(?:TEST|DIFFERENCE|EXTENSION)\((\w+)\)", re.MULTILINE)


def test_each_statement_names_a_test_that_runs_under_thread_sanitizer(repository: Path) -> None:
    # The same choice of files as in ci/sanitize.
    sources = {path: path.read_text() for path in repository.glob("capi-tests/*/*.c")}
    threaded = [text for path, text in sources.items() if path.parent.name == "host" or "pthread_create" in text]
    tests = {name for text in threaded for name in TEST_NAME.findall(text)}
    page = (repository / "docs/threads.md").read_text()
    rows = [line.split("|")[-2] for line in page.splitlines() if line.startswith("| ") and "| Tests |" not in line]
    assert rows
    for row in rows:
        names = set(re.findall(r"`(\w+)`", row))
        assert names
        assert names <= tests
    assert set(re.findall(r"\(`(\w+)`\)", page)) <= tests
