"""Times the language server from an edit to its diagnostics, and watches its memory.

    python benchmarks/editing.py PROJECT/path/to/file.py [--edits 200] [--settle]

The edits stay in the server's buffer. In turn, they add a faulty function and fix it, so each one changes
the diagnostics. The yardstick is the time that LibCST takes to parse the file, measured between the edits.
"""

from __future__ import annotations

import argparse
import asyncio
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import libcst
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from tf_graphlint.server.publishing import DEBOUNCE_SECONDS

_MOST_PARSES = 10
_MOST_GROWTH = 1.1
_FUNCTION = """

import numpy as _np
import tensorflow as _tf


@_tf.function(input_signature=[_tf.TensorSpec([4, 4, 3])])
def _edited_{number}(image):
    return {body}
"""


class Typist:
    def __init__(self, file: Path) -> None:
        self.original = file.read_text(encoding="utf-8")
        self._uri = file.resolve().as_uri()
        self._client = LanguageClient("benchmark", "1")
        self._published: asyncio.Queue[types.PublishDiagnosticsParams] = asyncio.Queue()
        self._settled = asyncio.Event()
        self._client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda each: self._published.put_nowait(each)
        )
        self._client.feature(types.LOG_TRACE)(lambda _: self._settled.set())

    async def open(self) -> None:
        await self._client.start_io(sys.executable, "-m", "tf_graphlint", "server")
        start = types.InitializeParams(types.ClientCapabilities(), trace=types.TraceValue.Messages)
        await self._client.initialize_async(start)
        self._client.initialized(types.InitializedParams())
        item = types.TextDocumentItem(self._uri, "python", 0, self.original)
        self._client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        await self._diagnostics_of(0)

    async def edit(self, number: int) -> None:
        is_faulty = number % 2 == 1
        added = _FUNCTION.format(number=number, body="_np.fliplr(image)" if is_faulty else "image")
        # Blank lines at the top move all the code, as typing does.
        text = "\n" * (number % 3) + self.original + added
        self._settled.clear()
        target = types.VersionedTextDocumentIdentifier(number, self._uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self._client.text_document_did_change(types.DidChangeTextDocumentParams(target, [change]))
        rows = [each.range.start.line for each in (await self._diagnostics_of(number)).diagnostics]
        if (text.count("\n") - 1 in rows) != is_faulty:
            raise SystemExit(f"the diagnostics of edit {number} are wrong")

    async def settle(self) -> None:
        await self._settled.wait()

    def megabytes(self) -> float:
        assert self._client._server is not None
        command = ["ps", "-o", "rss=", "-p", str(self._client._server.pid)]
        return int(subprocess.run(command, capture_output=True, check=True).stdout) / 1024

    async def close(self) -> None:
        await self._client.shutdown_async(None)
        self._client.exit(None)
        await self._client.stop()  # type: ignore[no-untyped-call]

    async def _diagnostics_of(self, version: int) -> types.PublishDiagnosticsParams:
        while (published := await self._published.get()).version != version:
            pass
        return published


async def measure(file: Path, edits: int, *, settles: bool) -> bool:
    typist = Typist(file)
    start = time.perf_counter()
    await typist.open()
    print(f"{file.name}: {len(typist.original.splitlines())} lines")
    print(f"start to first diagnostics  {time.perf_counter() - start:.2f} s", flush=True)
    await typist.settle()
    print(f"start to final diagnostics  {time.perf_counter() - start:.2f} s", flush=True)
    first, final, parses, memory = [], [], [], []
    parsing_work = 0.0
    for number in range(1, edits + 1):
        start = time.perf_counter()
        await typist.edit(number)
        first.append(time.perf_counter() - start - DEBOUNCE_SECONDS)
        if settles or number == edits:
            await typist.settle()
            final.append(time.perf_counter() - start - DEBOUNCE_SECONDS)
        start = time.perf_counter()
        processor = time.process_time()
        libcst.parse_module(typist.original)
        parsing_work += time.process_time() - processor
        parses.append(time.perf_counter() - start)
        memory.append(typist.megabytes())
    await typist.close()

    ratio = statistics.median(first) / statistics.median(parses)
    quarter = max(edits // 4, 1)
    early, late = max(memory[:quarter]), max(memory[-quarter:])
    slow = statistics.quantiles(first, n=20)[-1]
    print(f"edit to diagnostics         {statistics.median(first):.3f} s median, {slow:.3f} s at 95%")
    print(f"edit to final diagnostics   {statistics.median(final):.3f} s median of {len(final)}")
    print(f"LibCST's parse              {statistics.median(parses):.3f} s median")
    print(f"ratio                       {ratio:.1f} (at most {_MOST_PARSES})")
    # On a busy machine this says more than the clock. It includes the server's start and the importers.
    server_work = os.times().children_user + os.times().children_system
    for_each = f"{server_work / edits:.3f} s an edit, {parsing_work / edits:.3f} s a parse"
    print(f"processor time              {for_each}")
    print(f"memory                      {early:.0f} MB in the first quarter, {late:.0f} MB in the last")
    return ratio <= _MOST_PARSES and late <= early * _MOST_GROWTH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--edits", type=int, default=200)
    parser.add_argument("--settle", action="store_true", help="wait for the file's importers after each edit")
    options = parser.parse_args()
    if options.edits < 2:
        parser.error("--edits must be 2 or more")
    sys.exit(0 if asyncio.run(measure(options.file, options.edits, settles=options.settle)) else 1)


if __name__ == "__main__":
    main()
