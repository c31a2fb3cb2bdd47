from __future__ import annotations

from pathlib import Path

import pytest
from pygls.exceptions import JsonRpcException

from tests.support.command import run
from tests.support.editor import Editor
from tests.support.files import write_project
from tests.support.programs import CALLER_AND_CALLEE, FAULTY, FROZEN_RANDOM, FUNCTION, IMPORTS

pytestmark = pytest.mark.asyncio(loop_scope="module")

MIXED = (
    f"import random\n{FAULTY}\n\n{FUNCTION.replace('flip(', 'turn(').replace('lr', 'ud')}\n\n"
    + (FROZEN_RANDOM.partition("\n\n\n")[2])
)
"""Two safe fixes and an unsafe one."""


def fixed_by_the_command(folder: Path, name: str, *flags: str) -> str:
    text = (folder / name).read_bytes()
    return run(folder, "check", "--fix", *flags, "--stdin-filename", name, stdin=text).stdout_bytes.decode()


async def test_a_fix_adds_and_drops_imports_as_the_command_does(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(write_project(tmp_path, CALLER_AND_CALLEE) / "augment.py")
    fix, _ = await editor.actions(uri, "fliplr", "quickfix")
    assert fix.is_preferred
    editor.apply(fix)
    assert editor.texts[uri] == fixed_by_the_command(tmp_path, "augment.py")
    assert "import tensorflow" in editor.texts[uri]
    assert "numpy" not in editor.texts[uri]
    assert await editor.marked(uri) == []


async def test_an_unsafe_fix_says_how(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(write_project(tmp_path, {"a.py": FROZEN_RANDOM}) / "a.py")
    fix, _ = await editor.actions(uri, "randint")
    assert "(unsafe: " in fix.title
    assert not fix.is_preferred
    editor.apply(fix)
    assert editor.texts[uri] == fixed_by_the_command(tmp_path, "a.py", "--unsafe-fixes")


async def test_a_fix_reaches_into_a_file_that_is_not_open(editor: Editor, tmp_path: Path) -> None:
    helper = f"{IMPORTS}\n\ndef turn(array):\n    return np.flipud(array)\n"
    program = FAULTY.replace("np.fliplr(image)", "turn(np.fliplr(image))")
    write_project(tmp_path, {"a.py": f"from helper import turn\n{program}", "helper.py": helper})
    uri = editor.open(tmp_path / "a.py")
    editor.apply((await editor.actions(uri, "fliplr", "quickfix"))[0])
    assert len(editor.texts) == 2
    run(tmp_path, "check", "--fix", "--unsafe-fixes")
    assert editor.texts == {each.as_uri(): each.read_text() for each in tmp_path.glob("*.py")}


async def test_fix_all_applies_the_safe_fixes_and_changes_nothing_itself(
    editor: Editor, tmp_path: Path
) -> None:
    uri = editor.open(write_project(tmp_path, {"a.py": MIXED}) / "a.py")
    before = await editor.marked(uri)
    assert len(before) == 3
    [fix_all] = await editor.actions(uri, "import", "source.fixAll")
    assert await editor.actions(uri, "import", "source.fixAll.tf-graphlint") == [fix_all]
    assert await editor.actions(uri, "import", "source.organizeImports") == []
    assert (tmp_path / "a.py").read_text() == MIXED
    editor.apply(fix_all)
    assert editor.texts[uri] == fixed_by_the_command(tmp_path, "a.py")
    assert await editor.marked(uri) == before[2:]


@pytest.mark.parametrize(("unsafe", "title"), [("false", "all safe fixes"), ("true", "unsafe ones too")])
async def test_fix_all_says_if_it_is_safe(editor: Editor, tmp_path: Path, unsafe: str, title: str) -> None:
    uri = editor.open(write_project(tmp_path, {"a.py": MIXED}, f"unsafe-fixes = {unsafe}") / "a.py")
    [fix_all] = await editor.actions(uri, "import", "source.fixAll")
    assert title in fix_all.title


async def test_a_deferred_fix_is_refused_once_the_text_has_changed(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(write_project(tmp_path, {"a.py": FAULTY}) / "a.py")
    [deferred] = await editor.actions(uri, "import")
    assert deferred.edit is None
    editor.apply(await editor.client.code_action_resolve_async(deferred))
    assert editor.texts[uri] == fixed_by_the_command(tmp_path, "a.py")
    with pytest.raises(JsonRpcException, match="Content Modified"):
        await editor.client.code_action_resolve_async(deferred)


async def test_a_fix_rests_on_the_callers_as_they_are_now(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(write_project(tmp_path, CALLER_AND_CALLEE) / "augment.py")
    assert await editor.marked(uri)
    (tmp_path / "train.py").write_text("import augment\n")
    assert await editor.actions(uri, "fliplr", "quickfix") == []


async def test_suppress_and_remove_the_suppression(editor: Editor, tmp_path: Path) -> None:
    settings = 'unfixable = ["TFG101"]\nextend-select = ["TFG003"]'
    uri = editor.open(write_project(tmp_path, {"a.py": FAULTY}, settings) / "a.py")
    [suppress] = await editor.actions(uri, "return")
    assert suppress.title == "Suppress TFG101 on this line"
    editor.apply(suppress)
    assert editor.texts[uri].endswith("(image)  # tf-graphlint: ignore[TFG101]\n")
    assert await editor.marked(uri) == []
    assert "numpy-call" in await editor.hover(uri, "TFG101")
    editor.replace(uri, "np.fliplr(image)", "image")
    editor.apply((await editor.actions(uri, "TFG101", "quickfix"))[0])
    assert editor.texts[uri].endswith("return image\n")


async def test_fixes_in_a_notebook_span_cells(editor: Editor, tmp_path: Path) -> None:
    write_project(tmp_path, {})
    imports, function = editor.open_notebook(tmp_path / "n.ipynb", f"!ls\n{IMPORTS}", FUNCTION.rstrip())
    assert await editor.actions(function, "fliplr", "source.fixAll") == []
    [fix_all] = await editor.actions(imports, "ls", "notebook.source.fixAll")
    assert (await editor.actions(function, "fliplr", "quickfix"))[0].edit == fix_all.edit
    editor.apply(fix_all)
    assert editor.texts[imports].startswith("!ls\n")
    assert "fliplr" not in editor.texts[function]
    assert await editor.marked(function) == await editor.marked(imports) == []
