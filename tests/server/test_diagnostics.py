from __future__ import annotations

from pathlib import Path

import pytest
from lsprotocol import types

from tests.support.command import findings, run
from tests.support.editor import Editor, until
from tests.support.files import write_files, write_project
from tests.support.programs import CALLER_AND_CALLEE, CLEAN, FAULTY, FUNCTION, IMPORTS

pytestmark = pytest.mark.asyncio(loop_scope="module")

FLIP = [("TFG101", "np.fliplr")]
IMPORTERS = {f"user{number}.py": "import tensorflow\nimport augment\n" for number in range(5)}


def notify_watched(editor: Editor, path: Path) -> None:
    event = types.FileEvent(path.as_uri(), types.FileChangeType.Changed)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))


async def test_diagnostics_equal_those_of_the_command(editor: Editor, tmp_path: Path) -> None:
    write_project(tmp_path, CALLER_AND_CALLEE, 'warn = ["numpy-call"]')
    [shown] = await editor.diagnostics(editor.open(tmp_path / "augment.py"))
    [found] = findings(tmp_path, "augment.py")
    assert (shown.code, shown.message) == (found["code"], found["message"])
    assert shown.severity == types.DiagnosticSeverity.Warning
    related = [
        (each.location.uri, each.location.range.start.line + 1, each.message)
        for each in shown.related_information or ()
    ]
    assert related[0][0].endswith("/train.py")
    assert related == [
        (Path(each["filename"]).as_uri(), each["location"]["row"], each["message"])
        for each in found["related"]
    ]


async def test_an_unsaved_buffer_counts_until_it_is_closed(editor: Editor, tmp_path: Path) -> None:
    write_project(tmp_path, {"a.py": CLEAN})
    uri = editor.open(tmp_path / "a.py")
    assert await editor.marked(uri) == []
    editor.change(uri, FAULTY)
    assert await editor.marked(uri) == FLIP
    editor.close(uri)
    await until(lambda: editor.codes(uri) == [])
    assert (tmp_path / "a.py").read_text() == CLEAN


async def test_a_document_without_a_file(editor: Editor) -> None:
    assert await editor.marked(editor.open("untitled:Untitled-1", FAULTY)) == FLIP


async def test_an_edit_refreshes_the_open_files_that_depend_on_it(editor: Editor, tmp_path: Path) -> None:
    write_project(tmp_path, CALLER_AND_CALLEE)
    callee, caller = editor.open(tmp_path / "augment.py"), editor.open(tmp_path / "train.py")
    assert await editor.marked(callee) == FLIP
    refreshes = editor.lens_refreshes
    editor.replace(caller, ".map(flip)", "")
    assert await editor.marked(callee) == []
    assert editor.lens_refreshes > refreshes
    editor.close(caller)
    assert await editor.marked(callee) == FLIP


async def test_callers_come_change_and_go_on_the_disk(editor: Editor, tmp_path: Path) -> None:
    write_project(tmp_path, {"augment.py": CALLER_AND_CALLEE["augment.py"]})
    uri, caller = editor.open(tmp_path / "augment.py"), tmp_path / "train.py"
    assert await editor.marked(uri) == []
    tracing = CALLER_AND_CALLEE["train.py"]
    for text, expected in [(tracing, FLIP), (tracing.replace(".map(flip)", ""), []), (tracing, FLIP)]:
        caller.write_text(text)
        notify_watched(editor, caller)
        assert await editor.marked(uri) == expected
    caller.unlink()
    editor.client.text_document_did_save(types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(uri)))
    assert await editor.marked(uri) == []


async def test_changed_settings_are_noticed_without_any_message(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(write_project(tmp_path, {"a.py": FAULTY}) / "a.py")
    assert await editor.marked(uri) == FLIP
    write_project(tmp_path, {}, 'ignore = ["TFG101"]')
    await until(lambda: editor.codes(uri) == [])


async def test_faulty_settings_are_told_of_once_and_can_be_fixed(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(write_project(tmp_path, {"a.py": FAULTY}, "selct = []") / "a.py")
    assert await editor.marked(uri) == []
    editor.change(uri, f"{FAULTY}\n")
    assert await editor.marked(uri) == []
    assert await editor.hover(uri, "fliplr") == ""
    [message] = editor.client.messages
    assert "selct" in message.message
    notify_watched(editor, write_project(tmp_path, {}) / "pyproject.toml")
    assert await editor.marked(uri) == FLIP


async def test_a_baseline_and_pins_are_followed(editor: Editor, tmp_path: Path) -> None:
    write_project(tmp_path, {"a.py": FAULTY, "b.py": CLEAN}, 'baseline = "accepted.json"')
    run(tmp_path, "check", "b.py", "--write-baseline")
    uri = editor.open(tmp_path / "a.py")
    assert await editor.marked(uri) == FLIP
    run(tmp_path, "check", "--write-baseline")
    notify_watched(editor, tmp_path / "accepted.json")
    assert await editor.marked(uri) == []
    notify_watched(editor, write_files(tmp_path, {"requirements.txt": "tensorflow==2.13.0"}))
    await editor.diagnostics(uri)
    assert "TensorFlow 2.13" in await editor.hover(uri, "image)")


async def test_any_evidence_of_the_version_is_followed(editor: Editor, tmp_path: Path) -> None:
    files = {"a.py": f"{IMPORTS}tf.abs(tf.keras.Input((3,)))\n", "b.py": "", "requirements.txt": "-r deps/a"}
    uri = editor.open(write_project(tmp_path, files) / "a.py")
    assert await editor.marked(uri) == []
    for name, text, count in [("b.py", "from keras import ops", 1), ("deps/a", "tensorflow==2.15", 0)]:
        notify_watched(editor, write_files(tmp_path, {name: text}) / name)
        assert len(await editor.marked(uri)) == count


@pytest.mark.parametrize("name", ["generated/a.py", ".venv/lib/site-packages/a.py"])
async def test_excluded_files_are_left_alone(editor: Editor, tmp_path: Path, name: str) -> None:
    write_project(tmp_path, {name: FAULTY}, 'extend-exclude = ["generated"]')
    uri = editor.open(tmp_path / name)
    assert await editor.marked(uri) == []
    assert await editor.lenses(uri) == {}


async def test_a_much_imported_file_ends_with_the_findings_of_all_units(
    editor: Editor, tmp_path: Path
) -> None:
    write_project(tmp_path, CALLER_AND_CALLEE | IMPORTERS)
    uri = editor.open(tmp_path / "augment.py")
    assert await editor.marked(uri) == FLIP
    editor.replace(uri, "def flip", "de flip")
    assert await editor.marked(uri) == []
    editor.published.clear()
    editor.replace(uri, "de flip", "\ndef flip")
    assert await editor.marked(uri) == FLIP
    # The caller that decided the finding is among the first units, so the finding does not blink.
    assert [len(each.diagnostics) for each in editor.published] == [1]


async def test_an_overruled_finding_does_not_come_back_with_each_edit(editor: Editor, tmp_path: Path) -> None:
    callee = f"{IMPORTS}\n@tf.function\ndef flip(sizes):\n    return np.prod(sizes)\n"
    write_project(tmp_path, {"augment.py": callee, "z.py": "import augment\naugment.flip(3)\n", **IMPORTERS})
    uri = editor.open(tmp_path / "augment.py")
    assert await editor.marked(uri) == []
    assert findings(tmp_path, "augment.py") == []
    editor.published.clear()
    editor.replace(uri, "@tf", "\n@tf")
    assert await editor.marked(uri) == []
    assert [len(each.diagnostics) for each in editor.published] == [0]


async def test_notebook_cells(editor: Editor, tmp_path: Path) -> None:
    write_project(tmp_path, {})
    imports, broken, function = editor.open_notebook(
        tmp_path / "n.ipynb", f"%pip install x\n{IMPORTS}", "def (", f"!echo 😀\n{FUNCTION}"
    )
    assert await editor.marked(function) == FLIP
    assert await editor.marked(imports) == []
    assert editor.codes(broken) == ["TFG002"]
    assert list(await editor.lenses(function)) == [2]
    assert "symbolic tensor" in await editor.hover(function, "image)")

    editor.replace(function, "np.fliplr(image)", "'😀', np.flipud(image)")
    assert await editor.marked(function) == [("TFG101", "np.flipud")]
    editor.replace_cell(broken, 1, "np = object()")
    assert await editor.marked(function) == []
    assert editor.codes(broken) == []
