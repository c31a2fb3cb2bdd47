"""Starting a server takes a second or two, so the tests of a module share one."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import pytest
import pytest_asyncio
import pytest_lsp

from tests.support.command import COMMAND
from tests.support.editor import GIVE_UP_SECONDS, Editor, new_client

_CONFIG = pytest_lsp.ClientServerConfig([*COMMAND, "server"], client_factory=new_client)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_editor(request: pytest.FixtureRequest) -> AsyncIterator[Editor]:
    client: Any = await _CONFIG.start()
    editor = Editor(client)
    await editor.start(*getattr(request, "param", ("visual-studio-code", "utf-16")))
    yield editor
    async with asyncio.timeout(GIVE_UP_SECONDS):
        await client.shutdown_session()
        await client.stop()


@pytest_asyncio.fixture(loop_scope="module")
async def editor(shared_editor: Editor) -> AsyncIterator[Editor]:
    yield shared_editor
    await shared_editor.reset()
