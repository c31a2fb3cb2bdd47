"""Files as people save them: the same finding, and the same form after a fix."""

import os
import re
from collections.abc import Callable
from pathlib import Path

import pytest

from tests.support.command import findings, places, run
from tests.support.files import write_project
from tests.support.programs import FAULTY
from tf_graphlint.source.limits import MAX_CODE_SIZE

FORMS: dict[str, Callable[[str], bytes]] = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "mixed": lambda text: text.replace("image):\n", "image):\r\n").replace("# first\n", "# first\r").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "Latin-1": lambda text: text.replace("# first", "# é -*- coding: latin-1 -*-").encode("latin-1"),
    "Shift-JIS": lambda text: text.replace("# first", "# coding: shift_jis 画像の表").encode("shift_jis"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "form feed": lambda text: text.replace("# first", "\f").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "non-ASCII names": lambda text: re.sub(r"(?<=\()image", "画像", text).encode(),
    "newest syntax": lambda text: text.replace("# first", 'type A[T] = t"{T["a"]}"').encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_fix_keeps_the_form(tmp_path: Path, form: str) -> None:
    text, name = f"# first\n{FAULTY}", "mes données/é 1.py"
    write_project(tmp_path, {"plain.py": text, name: FORMS[form](text)})
    assert places(tmp_path) == [f"{name}:8 TFG101", "plain.py:8 TFG101"]
    assert run(tmp_path, "check", "--fix").exit_code == 0
    assert (tmp_path / name).read_bytes() == FORMS[form]((tmp_path / "plain.py").read_text())


@pytest.mark.parametrize(
    ("name", "content", "code", "cause"),
    [
        ("a.py", "import keras\nprint 'old'\n", "TFG002", "Python 2"),
        ("a.py", "import keras\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n", "TFG002", "conflict markers"),
        ("a.py", "import keras\nx = (\n", "TFG002", "'(' was never closed"),
        ("a.py", FAULTY.encode("utf-16"), "TFG001", "UTF-16"),
        ("a.py", FAULTY.encode("utf-16-le"), "TFG001", "UTF-16"),
        ("a.py", b"import keras\n# caf\xe9\n", "TFG001", "0xE9 on line 2 is not valid UTF-8"),
        ("a.py", "# coding: klingon\n", "TFG001", "unknown encoding: klingon"),
        ("a.py", "\ufeff# coding: latin-1\n", "TFG001", "byte-order mark"),
        ("a.py", "import keras\n\0\0", "TFG001", "null bytes"),
        ("a.py", "import keras\nx = 1" + " + 1" * 20_000, "TFG004", "nested more than 500 levels"),
        ("a.ipynb", "", "TFG001", "empty"),
        ("a.ipynb", '{"cells": [', "TFG001", "not valid JSON"),
        ("a.ipynb", "[]", "TFG001", "no list of `cells`"),
        ("a.ipynb", '{"cells": [{"cell_type": "code", "source": [1]}]}', "TFG001", "cell 1 is not text"),
        ("a.ipynb", '{"cells": [{"cell_type": "Code"}]}', "TFG001", "cell 1 has no valid `cell_type`"),
        ("a.ipynb", '{"worksheets": []}', "TFG001", "format 3"),
        ("a.ipynb", "{\n<<<<<<< HEAD\n=======\n>>>>>>> other\n}", "TFG001", "conflict markers"),
        ("a.ipynb", "version https://git-lfs.github.com/spec/v1\n", "TFG001", "Git LFS"),
        ("a.ipynb", "[" * 200_000, "TFG004", "nested"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_names_the_cause_and_spares_the_rest(
    tmp_path: Path, name: str, content: str | bytes, code: str, cause: str
) -> None:
    bad, good = findings(write_project(tmp_path, {name: content, "z.py": FAULTY}), "--select", "TFG101")
    assert (bad["code"], good["code"]) == (code, "TFG101")
    assert cause in bad["message"]
    assert cause in run(tmp_path, "check").stdout


def test_a_file_past_the_size_limit_is_refused(tmp_path: Path) -> None:
    os.truncate(write_project(tmp_path, {"a.py": ""}) / "a.py", 2 * MAX_CODE_SIZE)
    assert findings(tmp_path)[0]["message"] == "the file is 16.0 MiB, over the limit of 8 MiB"


def test_a_broken_link_and_a_pipe_are_findings(tmp_path: Path) -> None:
    (tmp_path / "a.py").symlink_to("gone.py")
    os.mkfifo(tmp_path / "b.py")
    messages = [found["message"] for found in findings(tmp_path)]
    assert messages == ["the file cannot be read: it is a broken link", "the path is not a regular file"]


def test_broken_code_without_tensorflow_is_left_to_other_tools(tmp_path: Path) -> None:
    assert places(write_project(tmp_path, {"old.py": "print 'old'\n", "empty.py": ""})) == []
