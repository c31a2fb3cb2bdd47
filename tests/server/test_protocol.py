"""What LSP 3.17 asks of a server, seen by a client that speaks the bare protocol."""

import json
import subprocess

import pytest

from tests.support.command import COMMAND
from tests.support.files import write_project
from tests.support.programs import FAULTY

LITERALS = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}}
EVERYWHERE = {"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}}


class Client:
    def __init__(self, server, uri):
        self.server, self.uri, self.received = server, uri, []

    def send(self, method, params=None, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def ask(self, method, params=None):
        self.send(method, params, id="asked")
        while True:
            headers = dict(line.split(b":", 1) for line in iter(self.server.stdout.readline, b"\r\n"))
            self.received.append(json.loads(self.server.stdout.read(int(headers[b"Content-Length"]))))
            if self.received[-1].get("id") == "asked":
                return self.received[-1]

    def start(self, capabilities):
        answer = self.ask("initialize", {"processId": None, "rootUri": None, "capabilities": capabilities})
        item = {"uri": self.uri, "languageId": "python", "version": 1, "text": FAULTY}
        self.send("textDocument/didOpen", {"textDocument": item})
        return answer

    def actions(self):
        params = {"textDocument": {"uri": self.uri}, "range": EVERYWHERE, "context": {"diagnostics": []}}
        return self.ask("textDocument/codeAction", params)


@pytest.fixture
def client(tmp_path):
    uri = (write_project(tmp_path, {}) / "a.py").as_uri()
    with subprocess.Popen([*COMMAND, "server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        try:
            yield Client(server, uri)
        finally:
            server.kill()


def test_a_request_out_of_turn_is_refused_and_no_capability_is_presumed(client):
    assert client.actions()["error"]["code"] == -32002
    client.start({"textDocument": {"codeAction": LITERALS | {"resolveSupport": {"properties": ["edit"]}}}})
    actions = client.actions()["result"]
    assert any(action["kind"].startswith("source.fixAll") for action in actions)
    assert all("edit" in action and not {"data", "isPreferred"} & action.keys() for action in actions)
    assert client.start({})["error"]["code"] == -32600
    assert client.ask("shutdown")["result"] is None
    assert client.actions()["error"]["code"] == -32600
    client.send("exit")
    assert client.server.wait() == 0


def test_a_client_without_literal_actions_gets_commands(client):
    answer = client.start({"workspace": {"applyEdit": True}})
    assert answer["result"]["capabilities"]["codeActionProvider"] is True
    fix = client.actions()["result"][0]
    assert fix.keys() == {"title", "command", "arguments"}
    del fix["title"]
    client.ask("workspace/executeCommand", fix)
    [asked] = [each for each in client.received if each.get("method") == "workspace/applyEdit"]
    assert any("tf." in edit["newText"] for edit in asked["params"]["edit"]["changes"][client.uri])

    changed = {"textDocument": {"uri": client.uri, "version": 2}, "contentChanges": [{"text": f"\n{FAULTY}"}]}
    client.send("textDocument/didChange", changed)
    assert client.ask("workspace/executeCommand", fix)["error"]["code"] == -32801
