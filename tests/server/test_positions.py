from __future__ import annotations

import re
from pathlib import Path

import pytest

from tests.support.editor import Editor
from tests.support.files import write_project

CLIENTS = [("visual-studio-code", "utf-16"), ("neovim", "utf-8"), ("", "utf-32")]
"""The last one declares only that it takes code actions."""

pytestmark = [
    pytest.mark.asyncio(loop_scope="module"),
    pytest.mark.parametrize("shared_editor", CLIENTS, indirect=True, ids=[units for _, units in CLIENTS]),
]

PROGRAM = """\
import numpy as np; import tensorflow as tf
# A form feed \f and a line separator \u2028 end no line.
@tf.function(input_signature=[tf.TensorSpec([4, 4, 3], tf.float32)])
def flip(画像):
    名前 = "é😀𝒳"; return np.fliplr(画像)  # 😀"""  # noqa: RUF001


@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
async def test_wide_characters_and_line_ends(
    editor: Editor, tmp_path: Path, mark: str, line_end: str
) -> None:
    uri = editor.open(write_project(tmp_path, {}) / "a.py", mark + PROGRAM.replace("\n", line_end))
    assert await editor.marked(uri) == [("TFG101", "np.fliplr")]
    editor.replace(uri, "fliplr", "flipud")
    assert await editor.marked(uri) == [("TFG101", "np.flipud")]
    assert "`画像` is a symbolic tensor" in await editor.hover(uri, "画像)  #")

    editor.apply((await editor.actions(uri, "flipud"))[0])
    fixed = editor.texts[uri]
    assert await editor.marked(uri) == []
    assert fixed.startswith(f"{mark}import ")
    assert '"é😀𝒳"; return tf.' in fixed  # noqa: RUF001
    assert fixed.endswith(")  # 😀")
    assert re.findall("\r\n|\r|\n", fixed) == [line_end] * PROGRAM.count("\n")
