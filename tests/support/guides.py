"""Following a guide as its reader would, block by block, in an empty folder.

| Block | What is done with it |
|---|---|
| Any whose first line is `# NAME.EXT` | It is written to that file |
| A `diff` whose first line is ` # NAME.EXT` | It is applied to that file |
| `console` | Each `$ tf-graphlint`, `$ python` or `$ cat` is run, and prints the lines below it in order |

Output that a guide leaves out is allowed, and `...` in a line stands for any text.
"""

from __future__ import annotations

import os
import re
import runpy
import shlex
import sys
import tempfile
import traceback
from pathlib import Path

from tests.support.command import run
from tests.support.files import write_files
from tests.support.running import PROCESSES

GUIDES = sorted((Path(__file__).parents[2] / "docs" / "guides").glob("*.md"))
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_FILE_NAME = re.compile(r" ?# ([\w/-]+\.\w+)\n")
_LIMIT_S = 300


def follow(guide: Path, folder: Path) -> int:
    """Returns how many commands it ran."""
    commands = 0
    for language, block in _BLOCK.findall(guide.read_text(encoding="utf-8")):
        named = _FILE_NAME.match(block)
        if language == "console":
            for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                command, *shown = entry.splitlines()
                _expect(command, shown, _output(shlex.split(command), folder, shown))
                commands += 1
        elif named and language == "diff":
            _apply(block[named.end() :], folder / named[1])
        elif named:
            write_files(folder, {named[1]: block})
    return commands


def _apply(diff: str, file: Path) -> None:
    text = file.read_text(encoding="utf-8")
    for hunk in re.split(r"^@@.*\n", diff, flags=re.MULTILINE):
        old, new = (
            "".join(f"{line[1:]}\n" for line in hunk.splitlines() if not line.startswith(other))
            for other in "+-"
        )
        assert text.count(old) == 1, f"{file.name} does not have this once:\n{old}\nIt is:\n{text}"
        text = text.replace(old, new)
    file.write_text(text, encoding="utf-8")


def _output(words: list[str], folder: Path, shown: list[str]) -> str:
    match words:
        case ["tf-graphlint", *arguments]:
            path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
            result = run(folder, *arguments, PATH=path)
            assert result.exit_code in (0, 1), result.output
            return result.output
        case ["cat", name]:
            return (folder / name).read_text(encoding="utf-8")
        case ["python", *arguments]:
            status, output = _python(arguments, folder)
            assert bool(status) == any(re.match(r"[\w.]*Error\b", line) for line in shown), output
            return output
    raise AssertionError(f"a guide's test cannot run `{shlex.join(words)}`")


def _python(arguments: list[str], folder: Path) -> tuple[int | None, str]:
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "output")
        child = PROCESSES.Process(target=_in_child, args=(arguments, folder, log))
        child.start()
        child.join(_LIMIT_S)
        child.kill()
        child.join()
        return child.exitcode, log.read_text(encoding="utf-8")


def _in_child(arguments: list[str], folder: Path, log: Path) -> None:
    descriptor = os.open(log, os.O_WRONLY | os.O_CREAT)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    sys.argv, sys.dont_write_bytecode = arguments, True
    try:
        runpy.run_path(arguments[0], run_name="__main__")
    except Exception:
        traceback.print_exc()
        sys.exit(1)


def _expect(command: str, shown: list[str], output: str) -> None:
    remaining = (line.rstrip() for line in output.splitlines())
    for line in shown:
        pattern = ".*".join(map(re.escape, line.rstrip().split("...")))
        is_printed = line.strip() in ("", "...") or any(re.fullmatch(pattern, each) for each in remaining)
        assert is_printed, f"`{command}` does not print, in its place:\n{line}\nIt prints:\n{output}"
