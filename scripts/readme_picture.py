"""Draw docs/check.svg, the README's picture, from what `tf-graphlint check` really prints.

Run it from the repository's root, with the package installed: python scripts/readme_picture.py
"""

from __future__ import annotations

import io
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

PICTURE = Path(__file__).parent.parent / "docs" / "check.svg"
PROGRAM = {
    "train.py": """\
import tensorflow as tf

from augment import mirror


def load(path):
    image = tf.io.decode_png(tf.io.read_file(path), channels=3)
    return mirror(image)


images = tf.data.Dataset.list_files("cats/*.png").map(load)
""",
    "augment.py": """\
import numpy as np


def mirror(image):
    return np.fliplr(image)
""",
}
# Black, red, green, yellow, blue, magenta, cyan and white, legible on the dark background.
_COLORS = ("484f58", "ff7b72", "56d364", "e3b341", "79c0ff", "d2a8ff", "56d4dd", "e6edf3")
THEME = TerminalTheme((13, 17, 23), (230, 237, 243), [(r, g, b) for r, g, b in map(bytes.fromhex, _COLORS)])
# Rich's own template loads a font from the web.
TEMPLATE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font: {char_height}px Menlo, Consolas, "DejaVu Sans Mono", monospace }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">
{backgrounds}
<g class="{unique_id}-matrix">{matrix}</g>
</g>
</svg>
"""


def real_output() -> str:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in PROGRAM.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        command = [sys.executable, "-m", "tf_graphlint", "check", "--color", "always"]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    if done.returncode != 1:
        sys.exit(f"expected a finding, but the command printed:\n{done.stdout}{done.stderr}")
    return done.stdout


def main() -> None:
    text = Text.from_ansi(f"$ tf-graphlint check\n{real_output().rstrip()}")
    width = max(len(line) for line in text.plain.splitlines()) + 1
    console = Console(record=True, width=width, file=io.StringIO())
    console.print(text)
    svg = console.export_svg(title="", theme=THEME, code_format=TEMPLATE, unique_id="check")
    PICTURE.write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
