from __future__ import annotations

from pathlib import Path

import pytest
from lsprotocol import types

from tests.support.editor import Editor, until
from tests.support.files import write_project
from tests.support.programs import CALLER_AND_CALLEE, FAULTY, IMPORTS

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def titles(editor: Editor, uri: str) -> dict[int, str]:
    return {row: command.title for row, command in (await editor.lenses(uri)).items() if command}


async def test_hover_shows_the_rule_or_what_is_known_of_a_name(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(write_project(tmp_path, CALLER_AND_CALLEE) / "augment.py")
    assert "**TFG101 numpy-call**" in await editor.hover(uri, "fliplr")
    for at in ("image):", "image)\n", "flip("):
        shown = await editor.hover(uri, at)
        assert "`image` is a symbolic tensor of `float32` and shape `(4, 4, 3)`" in shown
        assert f"[train.py:5](<{(tmp_path / 'train.py').as_uri()}#L5>)" in shown
    assert await editor.hover(uri, "return") == await editor.hover(uri, "numpy") == ""


async def test_hover_tells_a_read_from_an_assignment(editor: Editor, tmp_path: Path) -> None:
    program = f"{IMPORTS}x = tf.zeros([2])\nx = tf.cast(x, tf.int32)\ny = unheard_of()\n"
    uri = editor.open(write_project(tmp_path, {"a.py": program}) / "a.py")
    assert "`x` becomes an eager tensor of `int32`" in await editor.hover(uri, "x = tf.cast")
    assert "`x` is an eager tensor of `float32`" in await editor.hover(uri, "x, tf.int32")
    assert await editor.hover(uri, "y = ") == ""


async def test_names_of_files_are_not_taken_for_markup(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(write_project(tmp_path, {"<b>_[a]*.py": FAULTY}) / "<b>_[a]*.py")
    assert r"[\<b\>\_\[a\]\*.py:5]" in await editor.hover(uri, "image)")


async def test_a_lens_names_the_entry_point_and_leads_to_it(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(write_project(tmp_path, CALLER_AND_CALLEE) / "augment.py")
    [(row, command)] = (await editor.lenses(uri)).items()
    assert command is not None
    assert (row, command.title) == (3, "Dataset.map traces flip (train.py:5) · AutoGraph on · XLA off")
    await editor.client.workspace_execute_command_async(
        types.ExecuteCommandParams(command.command, command.arguments)
    )
    await until(lambda: editor.client.shown_documents)
    [shown] = editor.client.shown_documents
    assert shown.selection is not None
    assert (shown.uri, shown.selection.start.line) == ((tmp_path / "train.py").as_uri(), 4)


async def test_lenses_follow_the_callers(editor: Editor, tmp_path: Path) -> None:
    library = "def inner(x):\n    return x\n\ndef outer(x):\n    return inner(x)\n\ndef eager():\n    pass\n"
    main = f"{IMPORTS}import lib\ntf.function(lib.outer, jit_compile=True, autograph=False)(tf.zeros([]))\n"
    write_project(tmp_path, {"lib.py": library, "main.py": main})
    uri, caller = editor.open(tmp_path / "lib.py"), editor.open(tmp_path / "main.py")
    shown = await titles(editor, uri)
    assert list(shown) == [0, 3]
    assert all(title.endswith("(main.py:4) · AutoGraph off · XLA on") for title in shown.values())
    editor.change(caller, f"{main}tf.function(lib.inner)(tf.zeros([]))\n")
    assert (await titles(editor, uri))[0].endswith("1 other entry point · AutoGraph varies · XLA varies")


async def test_lenses_stay_while_a_line_is_half_typed(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(write_project(tmp_path, {"a.py": FAULTY}) / "a.py")
    [(row, title)] = (await titles(editor, uri)).items()
    editor.change(uri, f"x = (\n{FAULTY}")
    assert await titles(editor, uri) == {row + 1: title}
