"""The labelled programs under `fixtures/`. Their format is in `fixtures/README.md`."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tests.support.files import write_files

FIXTURES = Path(__file__).parents[2] / "fixtures"
MARK = re.compile(r"[ \t]*# <-- pitfall.*$", re.MULTILINE)


@dataclass(frozen=True)
class Fixture:
    """One file, or a folder whose entry point is `main.py`."""

    path: Path

    def __str__(self) -> str:
        return f"{self.path.parent.name}/{self.path.stem}"

    @cached_property
    def files(self) -> dict[str, str]:
        if self.path.is_file():
            return {"main.py": self.path.read_text()}
        return {p.relative_to(self.path).as_posix(): p.read_text() for p in sorted(self.path.rglob("*.py"))}

    @cached_property
    def entries(self) -> list[tuple[str, str]]:
        """The docstring's keys and values. Only `verify` comes more than once."""
        docstring = ast.get_docstring(ast.parse(self.files["main.py"])) or ""
        return re.findall(r"^([a-z-]+): *(.+)$", docstring, re.MULTILINE)

    @property
    def header(self) -> dict[str, str]:
        return dict(self.entries)

    @property
    def is_repaired(self) -> bool:
        """Whether tf-graphlint is expected to fix all of it."""
        return self.header.get("fix", "none") != "none" and "unfixed" not in self.header

    @property
    def versions(self) -> list[str]:
        """Those on which the label holds."""
        return self.header.get("tensorflow", "2.15 2.22").split()

    @property
    def marked(self) -> set[tuple[str, int]]:
        """The faulty statements, each by its file and first line."""
        return {
            (name, statement_start(text, row))
            for name, text in self.files.items()
            for row, line in enumerate(text.splitlines(), 1)
            if MARK.search(line)
        }

    def write(self, folder: Path) -> Path:
        """A project with the program, without the marks. Returns the folder."""
        unmarked = {name: MARK.sub("", text) for name, text in self.files.items()}
        return write_files(folder, {"pyproject.toml": "", **unmarked})


def all_fixtures() -> list[Fixture]:
    paths = (
        path for group in sorted(FIXTURES.iterdir()) if group.is_dir() for path in sorted(group.iterdir())
    )
    return [Fixture(path) for path in paths if path.suffix == ".py" or (path / "main.py").exists()]


def statement_start(text: str, row: int) -> int:
    """The first line of the innermost statement that holds a line. Decorators count as their `def`."""
    return max(
        node.lineno
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.stmt)
        and min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        <= row
        <= node.end_lineno
    )
