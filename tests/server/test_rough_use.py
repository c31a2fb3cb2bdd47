from __future__ import annotations

import asyncio
import json
import re
import subprocess
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcRequestCancelled

from tests.support.command import COMMAND, run
from tests.support.editor import Editor
from tests.support.files import write_project
from tests.support.programs import CLEAN, FAULTY, FUNCTION, IMPORTS

in_shared_loop = pytest.mark.asyncio(loop_scope="module")
FLIP = [("TFG101", "np.fliplr")]


def framed(*bodies: bytes | dict[str, object]) -> bytes:
    encoded = (
        each if isinstance(each, bytes) else json.dumps({"jsonrpc": "2.0", **each}).encode()
        for each in bodies
    )
    return b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in encoded)


def send_at_once(editor: Editor, *bodies: bytes | dict[str, object]) -> None:
    assert editor.client.protocol.writer is not None
    editor.client.protocol.writer.write(framed(*bodies))


@in_shared_loop
async def test_each_half_typed_state_is_survived(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(write_project(tmp_path, {}) / "a.py", "")
    for end in range(0, len(FAULTY), 7):
        editor.change(uri, FAULTY[:end])
        await editor.actions(uri, FAULTY[:end][-3:])
        await editor.hover(uri, FAULTY[:end][-3:])
    editor.change(uri, f"{FAULTY}def (")
    assert [code for code, _ in await editor.marked(uri)] == ["TFG002"]
    editor.change(uri, FAULTY)
    assert await editor.marked(uri) == FLIP
    assert not editor.client.messages


@in_shared_loop
@pytest.mark.parametrize("junk", ["\0", "'\ud83d'", "(" * 500 + ")" * 500, "1" + " + 1" * 20_000], ids=len)
async def test_text_that_cannot_be_analysed_is_a_finding(editor: Editor, tmp_path: Path, junk: str) -> None:
    uri = editor.open(write_project(tmp_path, {}) / "a.py", f"{CLEAN}x = {junk}\n")
    assert all(str(each.code).startswith("TFG00") for each in await editor.diagnostics(uri))
    editor.change(uri, FAULTY)
    assert await editor.marked(uri) == FLIP
    assert not editor.client.messages


@in_shared_loop
async def test_a_burst_of_edits_ends_with_the_last(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(write_project(tmp_path, {}) / "a.py", CLEAN)
    texts = {editor.versions[uri]: CLEAN}
    for count in range(1, 201):
        editor.change(uri, "\n" * count + FAULTY)
        texts[editor.versions[uri]] = editor.texts[uri]
    assert await editor.marked(uri) == FLIP
    for each in (each for each in editor.published if each.uri == uri):
        lines = texts[each.version or 0].split("\n")
        assert all("fliplr" in lines[found.range.start.line] for found in each.diagnostics)


@in_shared_loop
async def test_a_request_that_an_edit_overtakes_gives_no_stale_edit(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(write_project(tmp_path, {}) / "a.py", FAULTY + FUNCTION * 60)
    asking = asyncio.ensure_future(editor.actions(uri, "import", "source.fixAll"))
    await asyncio.sleep(0)
    version = editor.versions[uri]
    editor.change(uri, FAULTY)
    try:
        [answer] = await asking
    except JsonRpcException as refusal:
        assert refusal.message == "Content Modified"
    else:
        # The server won the race, so the editor can tell by the version.
        assert answer.edit is not None
        [change] = answer.edit.document_changes or ()
        assert isinstance(change, types.TextDocumentEdit)
        assert change.text_document.version == version
    assert await editor.marked(uri) == FLIP


@in_shared_loop
async def test_a_cancelled_request_is_answered(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(write_project(tmp_path, {}) / "a.py", CLEAN)
    editor.change(uri, FAULTY)
    params = types.CodeLensParams(types.TextDocumentIdentifier(uri))
    asking = editor.client.protocol.send_request(types.TEXT_DOCUMENT_CODE_LENS, params, msg_id="lenses")
    editor.client.cancel_request(types.CancelParams("lenses"))
    with pytest.raises(JsonRpcRequestCancelled):
        await asyncio.wrap_future(asking)
    assert await editor.marked(uri) == FLIP


@in_shared_loop
async def test_malformed_messages_are_survived(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(write_project(tmp_path, {}) / "a.py", FAULTY)
    unopened = {"textDocument": {"uri": "file:///never/opened.py", "version": 2}, "contentChanges": []}
    send_at_once(
        editor,
        *(b"{not json", b"\xff\xfe", b"[]", b"{}", b"7"),
        {"method": "textDocument/didChange", "params": {"textDocument": {"uri": uri}}},
        {"method": "textDocument/didChange", "params": unopened},
        {"method": "notebookDocument/didChange", "params": None},
        {"method": "no/such/method", "params": {}},
        {"method": "$/cancelRequest", "params": {"id": 12345}},
    )
    far = types.HoverParams(types.TextDocumentIdentifier(uri), types.Position(999, 999))
    assert await editor.client.text_document_hover_async(far) is None
    assert await editor.marked(uri) == FLIP
    assert not editor.client.messages


@in_shared_loop
async def test_a_notebook_whose_text_is_lost_gets_no_fix(editor: Editor, tmp_path: Path) -> None:
    path = write_project(tmp_path, {}) / "n.ipynb"
    [cell] = editor.open_notebook(path, IMPORTS + FUNCTION)
    assert await editor.marked(cell) == FLIP
    send_at_once(
        editor,
        {"method": "notebookDocument/didChange", "params": {"notebookDocument": {"uri": path.as_uri()}}},
    )
    assert await editor.actions(cell, "fliplr") == []
    assert editor.codes(cell) == []
    assert "open it again" in editor.client.messages[0].message


@pytest.mark.parametrize(
    ("ending", "status"), [([{"id": 2, "method": "shutdown"}, {"method": "exit"}], 0), ([], 1)]
)
def test_the_process_ends_with_its_editor(ending: list[dict[str, object]], status: int) -> None:
    start: dict[str, object] = {"id": 0, "method": "initialize", "params": {"capabilities": {}}}
    malformed: dict[str, object] = {"id": 1, "method": "textDocument/hover", "params": {}}
    messages = framed(start, malformed, *ending)
    done = subprocess.run([*COMMAND, "server"], input=messages, capture_output=True, timeout=60)
    assert done.returncode == status
    noise, *bodies = re.split(rb"Content-Length: .*?\r\n\r\n", done.stdout, flags=re.DOTALL)
    assert noise == b""
    assert json.loads(bodies[1])["error"]["code"] == types.ErrorCodes.InvalidParams


def test_a_faulty_flag_ends_the_command(tmp_path: Path) -> None:
    result = run(tmp_path, "server", "--select", "TFG999")
    assert result.exit_code == 2
    assert "unknown rule" in result.stderr
