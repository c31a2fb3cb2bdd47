"""`tf-graphlint clean`: remove cached results."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

import click

from tf_graphlint.cli.output import say
from tf_graphlint.project.discovery import DEFAULT_EXCLUDES
from tf_graphlint.project.find_root import marked_root
from tf_graphlint.report.text import relative_path


@click.command(short_help="Remove cached results.")
@click.option(
    "--cache-dir",
    type=click.Path(file_okay=False, resolve_path=True),
    help="Remove the cache in this folder.",
)
def clean(cache_dir: str | None) -> None:
    """Remove the cache of the current project, and those of the projects under the current folder."""
    from tf_graphlint.cache.folder import DEFAULT_NAME, remove

    folders = [cache_dir] if cache_dir else [os.path.join(place, DEFAULT_NAME) for place in _places()]
    lines = [f"Removed the cache in {relative_path(folder)}." for folder in folders if remove(folder)]
    say(sys.stderr, ([line] for line in lines or ["There is no cache to remove."]))


def _places() -> Iterator[str]:
    if root := marked_root(os.getcwd()):
        yield root
    for folder, subfolders, _ in os.walk(os.getcwd()):
        subfolders[:] = sorted(set(subfolders) - DEFAULT_EXCLUDES - {".git"})
        yield folder
