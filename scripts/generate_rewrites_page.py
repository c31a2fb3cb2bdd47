"""Writes docs/rewrites.md from the tables of rewrites and from the rewriters' docstrings."""

from __future__ import annotations

import inspect
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tf_graphlint.fixes.mend import REWRITERS, Rewriter
from tf_graphlint.fixes.planner import load_rewriters
from tf_graphlint.fixes.rewriters.table_rows import TABLES
from tf_graphlint.fixes.row_readings import DESCRIPTIONS
from tf_graphlint.fixes.rows import Row
from tf_graphlint.knowledge import keras_ops

PAGE = Path(__file__).resolve().parents[1] / "docs" / "rewrites.md"

INTRODUCTION = """\
# Rewrites

<!-- Written by scripts/generate_rewrites_page.py. -->

This page lists what `--fix` can write. A fix is safe when the eager program's results stay the same up to
rounding. Any other fix says what may differ, and needs `--unsafe-fixes`. Where nothing below fits, the host
code goes behind a Python bridge, or the finding has no fix.

Names that start with `_` are helpers, which a fix copies into your file once. `tnp` is
`tensorflow.experimental.numpy`.

## What holds for every fix

- The code that takes a rewritten value is mended with it, or nothing is changed. Host values adopt the dtype
  of a tensor that they meet and tensors do not, so a fix adds casts. Between two rewritten values it keeps
  NumPy's promotion, with `tnp` or `_to_float` where the dtypes are not known.
- A tensor of unknown dtype is taken to hold numbers, not booleans or text, where arithmetic is done on it.
- Where NumPy picks float16 or float32 for small integers, or mixes an array with a NumPy scalar of another
  width, a fix may compute in another width of floats.
- The predictions that Keras passes to a loss or a metric are taken to be floats.
- A Python number becomes a tensor of 32 bits, unless it comes from one of 64. Integers that meet a Python
  `float` are computed in float64.
- A fix is unsafe if a gradient now flows where NumPy had cut it, or if a caller that passes arrays goes on to
  use the result in a way that needs an array.
- Keras 3 tensors get `keras.ops`, or else a `Lambda` layer. Files that import `keras` and not TensorFlow, and
  Keras on another backend, get `keras.ops` or no fix.
"""
ABOUT_TABLES = """\
## Tables

For one function, the first row that fits is used. A call with a parameter that the row does not name has no
rewrite. Parameters in brackets are passed on if they are given. After a colon is how an argument is read;
without one it has to be a Python value.
"""


def _shown(template: str) -> str:
    template = re.sub(r"\{(\w+):kw(?: (\w+))?\}", lambda match: f"[, {match[2] or match[1]}]", template)
    return re.sub(r"\{(\w+)(?::atom)?\}", r"\1", template)


def _choice(value: object) -> str:
    return f"`{value}`"


def _conditions(row: Row) -> Iterator[str]:
    yield from (when.text for when in row.when)
    yield from (f"`{name}` is {', '.join(map(_choice, values))}" for name, values in row.choices.items())
    if row.at_run_time and row.at_run_time != row.template:
        yield f"for unknown dtypes `{_shown(row.at_run_time)}`"
    if row.lacks:
        yield f"not for {', '.join(sorted(row.lacks))}"
    if not row.xla:
        yield "not under XLA"
    if row.inexact:
        yield f"integers only where no bridge can run, and then **unsafe**: {row.inexact}"
    if row.caveat:
        yield f"**unsafe**: {row.caveat}"


def _line(row: Row) -> str:
    parameters = (
        name if reading in ("python", "any") else f"{name}:{reading}"
        for name, reading, _ in row.parameters
        if reading != "refused"
    )
    cells = (
        f"`{row.callee}({', '.join(parameters)})`",
        f"`{_shown(row.template)}`",
        "; ".join(_conditions(row)),
    )
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _rewriters() -> Iterator[str]:
    by_module: dict[str, dict[Rewriter, None]] = defaultdict(dict)
    for rewriter in (rewriter for rewriters in REWRITERS.values() for rewriter in rewriters):
        by_module[rewriter.__module__][rewriter] = None
    for name, rewriters in sorted(by_module.items()):
        title = (inspect.getdoc(sys.modules[name]) or name).partition("\n")[0].rstrip(".")
        yield f"### {title}\n"
        for rewriter in sorted(rewriters, key=lambda function: inspect.getsourcelines(function)[1]):
            if (text := inspect.getdoc(rewriter)) is None:
                raise SystemExit(f"{name}.{rewriter.__name__} needs a docstring: see `mends`")
            yield f"- {' '.join(text.split())}"
        yield ""


def page() -> str:
    load_rewriters()
    lines = [
        INTRODUCTION,
        "## Rewrites by kind\n",
        *_rewriters(),
        ABOUT_TABLES,
        "| Reading | Meaning |",
        "|---|---|",
    ]
    lines += [
        f"| `{name}` | {text} |" for name, text in DESCRIPTIONS.items() if name not in ("python", "any")
    ]
    for title, rows in TABLES.items():
        lines += [f"\n### {title}\n", "| Call | Becomes | Conditions |", "|---|---|---|", *map(_line, rows)]
    equals = ", ".join(f"`{name}`" for name in sorted(set(keras_ops.EQUAL.values()) | keras_ops.LIKE_NUMPY))
    return "\n".join([*lines, "\n### Functions of `keras.ops` that fixes use\n", f"{equals}.", ""])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
