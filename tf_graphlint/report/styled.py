"""Lines of styled text, drawn with rich only where there is colour to show."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from tf_graphlint.findings import Note, Span
from tf_graphlint.report.text import printable

Piece = str | tuple[str, str]
"""Text, or text and the name of its style in rich."""
Line = list[Piece]

GUTTER = "bold blue"
SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow"}
_LABEL_STYLES = SEVERITY_STYLES | {
    "note": "bold",
    "help": "bold cyan",
    "premise": "bold yellow",
    "unsafe": "bold yellow",
    "review": "bold yellow",
}


def draw(lines: Iterable[Line], *, color: bool) -> str:
    rows = [[(piece, "") if isinstance(piece, str) else piece for piece in line] for line in lines]
    if not color:
        return "".join(printable("".join(text for text, _ in row)).rstrip() + "\n" for row in rows)
    from rich.color import ColorSystem
    from rich.style import Style

    def paint(text: str, style: str) -> str:
        return Style.parse(style).render(printable(text), color_system=ColorSystem.STANDARD)

    return "".join("".join(paint(text, style) for text, style in row) + "\n" for row in rows)


def with_code_styled(prose: str, style: str = "") -> Line:
    """What stands in backticks is the user's own code, so it stands out."""
    parts = prose.split("`")
    if len(parts) % 2 == 0:
        return [(prose, style)]
    return [
        (f"`{part}`", f"{style} cyan") if index % 2 else (part, style) for index, part in enumerate(parts)
    ]


def labelled(label: str, prose: str) -> Line:
    return [(label, _LABEL_STYLES[label]), ": ", *with_code_styled(prose)]


def chain_lines(chain: Sequence[Note], locate: Callable[[Span], str], indent: int) -> Iterator[Line]:
    """Each step after its place, in two columns."""
    places = [locate(step.span) if step.span else "" for step in chain]
    width = max(map(display_width, places), default=0)
    for place, step in zip(places, chain, strict=True):
        padding = " " * (width - display_width(place) + 2 if width else 0)
        yield [" " * indent, (place, "dim"), padding, *with_code_styled(step.text)]


def display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
