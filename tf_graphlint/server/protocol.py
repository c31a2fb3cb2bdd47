"""pygls's server, made to answer malformed requests and to keep the protocol's stream to itself."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Callable, Generator
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified, JsonRpcException, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method

from tf_graphlint import __version__

LITERAL_ACTIONS = "text_document.code_action.code_action_literal_support"

_LOG = logging.getLogger(__name__)


class _Protocol(LanguageServerProtocol):
    on_unreadable: Callable[[dict[str, Any]], None]
    _is_initialized = False

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        result: types.InitializeResult = yield from super().lsp_initialize(params)
        self._is_initialized = True
        if not _capability(params.capabilities, LITERAL_ACTIONS):
            result.capabilities.code_action_provider = True
        return result

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if not (refusal := self._out_of_turn(method)):
            super().handle_message(message)
        elif hasattr(message, "id"):
            self._send_response(message.id, error=refusal)

    def _out_of_turn(self, method: str | None) -> types.ResponseError | None:
        if method in (None, types.EXIT):
            return None
        if self._shutdown:
            return types.ResponseError(types.ErrorCodes.InvalidRequest, "the server has been shut down")
        if self._is_initialized and method == types.INITIALIZE:
            return types.ResponseError(types.ErrorCodes.InvalidRequest, "the server is initialized already")
        if not self._is_initialized and method != types.INITIALIZE:
            return types.ResponseError(types.ErrorCodes.ServerNotInitialized, "`initialize` must come first")
        return None

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException:
            # pygls would leave the client waiting for ever.
            if "method" in data and isinstance(data.get("id"), int | str):
                error = JsonRpcInvalidParams(f"the parameters of `{data['method']}` are malformed")
                refusal = self._out_of_turn(data["method"]) or error.to_response_error()
                self._send_response(data["id"], error=refusal)
            self.on_unreadable(data)
            raise


class Connection(LanguageServer):
    """`on_unreadable` is given each message whose parameters are malformed."""

    def __init__(self, on_unreadable: Callable[[dict[str, Any]], None]) -> None:
        cells = types.NotebookDocumentFilterWithCells(cells=[types.NotebookCellLanguage("python")])
        super().__init__(
            "tf-graphlint",
            __version__,
            # With the whole text in each message, a lost one cannot corrupt what follows.
            types.TextDocumentSyncKind.Full,
            types.NotebookDocumentSyncOptions([cells], save=True),
            protocol_cls=_Protocol,
        )
        assert isinstance(self.protocol, _Protocol)
        self.protocol.on_unreadable = on_unreadable

    def take_over(self, method: str, handler: Callable[[Any], None]) -> None:
        """Handles a notification in place of pygls, which would keep a copy of its own of each document."""
        self.protocol.fm.add_builtin_feature(method, handler)

    def report_server_error(self, error: Exception, source: object) -> None:
        """To the log: the user can do nothing about a malformed message."""
        if not isinstance(error, JsonRpcContentModified):
            _LOG.error("%s", error)

    def supports(self, capability: str) -> Any:
        """The value of a dotted capability of the client, or None."""
        return _capability(self.client_capabilities, capability)

    def run_on_standard_streams(self) -> None:
        # Whatever else is printed, by this process or by a child, goes to the editor's log.
        protocol_stream = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        logging.basicConfig(level=logging.ERROR, format="%(name)s: %(message)s")
        logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_worth_logging)
        self.start_io(stdout=protocol_stream)


def _capability(value: Any, dotted_name: str) -> Any:
    for name in dotted_name.split("."):
        value = getattr(value, name, None)
    return value


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """An edit that overtakes a request is no error."""
    return not (record.exc_info and isinstance(record.exc_info[1], JsonRpcContentModified))
