"""Laying out files for a test."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> Path:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def write_project(folder: Path, files: Mapping[str, str | bytes], settings: str = "") -> Path:
    return write_files(folder, {"pyproject.toml": f"[tool.tf-graphlint]\n{settings}\n", **files})


def notebook(*cells: str, indent: int | None = 1, **metadata: object) -> str:
    """A notebook's JSON. A cell that starts with `markdown:` is prose."""
    listed = []
    for number, source in enumerate(cells):
        cell: dict[str, object] = {"cell_type": "markdown", "id": f"c{number}", "metadata": {}}
        if not source.startswith("markdown:"):
            output = {"name": "stdout", "output_type": "stream", "text": ['"source": ["é"]\n']}
            cell |= {"cell_type": "code", "execution_count": 1, "outputs": [output]}
        listed.append(cell | {"source": source.splitlines(keepends=True)})
    document = {"cells": listed, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document, indent=indent, ensure_ascii=False) + "\n"
