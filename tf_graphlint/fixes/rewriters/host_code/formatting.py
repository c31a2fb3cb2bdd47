"""Text that is made of tensors: f-strings, `%`, `format` and `str`, and `print`."""

from __future__ import annotations

import ast
import re
import string
from typing import NamedTuple

from tf_graphlint.analysis.facts import Call, Fact, Formatting
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Tensor
from tf_graphlint.analysis.values.queries import definite, replaced_kind
from tf_graphlint.fixes import api, devices
from tf_graphlint.fixes.api import FixSite, SiteFix, fixes, replacing, unfaulted
from tf_graphlint.fixes.rewriters.host_code.re2 import is_text, quoted
from tf_graphlint.fixes.rewriters.host_code.strings import text_fix
from tf_graphlint.fixes.scopes.node_parts import elements_or_self, literal_of
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite, call_of, code, joined
from tf_graphlint.knowledge import dtypes

_PERCENT_FIELD = re.compile(r"%(0?\d*(?:\.\d+)?[sdifeE%])")
_NUMBER_FORMAT = re.compile(r"(?P<fill>0?)(?P<width>\d*)(?:d|(?:\.(?P<precision>\d+))?(?P<style>[fe]))")


class Field(NamedTuple):
    value: Site
    format: str
    is_percent: bool = False


def pieces_of(site: Site) -> list[str | Field] | None:
    """The literal text and the fields of a formatted string, in order."""
    match site.node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.JoinedStr(values=values):
            found = [_f_string_piece(site, value) for value in values]
            return None if None in found else [piece for piece in found if piece is not None]
        case ast.BinOp(left=ast.Constant(value=str(template)), op=ast.Mod(), right=right):
            return _percent_pieces(template, [site.at(node) for node in elements_or_self(right)])
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(template)), attr="format")) as call:
            return _format_pieces(site, template, call)
        case ast.Call(func=ast.Name(id="str"), args=[value], keywords=[]):
            return [Field(site.at(value), "")]
    return None


def _f_string_piece(site: Site, node: ast.expr) -> str | Field | None:
    if not isinstance(node, ast.FormattedValue):
        return str(literal_of(node))
    parts = node.format_spec.values if isinstance(node.format_spec, ast.JoinedStr) else []
    if node.conversion not in (-1, ord("s")) or not all(isinstance(part, ast.Constant) for part in parts):
        return None
    value = site.at(node.value)
    try:
        # Before Python 3.12, the positions inside an f-string may be off.
        is_placed = ast.dump(ast.parse(value.text, mode="eval").body) == ast.dump(node.value)
    except (SyntaxError, IndexError):
        return None
    return (
        Field(value, "".join(str(literal_of(part)) for part in parts))
        if is_placed and site.holds(value)
        else None
    )


def _percent_pieces(template: str, values: list[Site]) -> list[str | Field] | None:
    pieces: list[str | Field] = []
    for position, part in enumerate(_PERCENT_FIELD.split(template)):
        if position % 2 == 0 and "%" in part:
            return None
        if position % 2 == 0 or part == "%":
            pieces.append(part)
        elif values:
            pieces.append(
                Field(values.pop(0), "" if part == "s" else part.replace("i", "d"), is_percent=True)
            )
        else:
            return None
    return None if values else pieces


def _format_pieces(site: Site, template: str, call: ast.Call) -> list[str | Field] | None:
    given = {str(n): node for n, node in enumerate(call.args)} | {str(k.arg): k.value for k in call.keywords}
    pieces: list[str | Field] = []
    try:
        parsed = list(string.Formatter().parse(template))
    except ValueError:
        return None
    for literal, name, style, conversion in parsed:
        pieces.append(literal)
        if name is None:
            continue
        node = given.get(name or str(sum(isinstance(piece, Field) for piece in pieces)))
        if node is None or isinstance(node, ast.Starred) or conversion or "{" in (style or ""):
            return None
        pieces.append(Field(site.at(node), style or ""))
    return pieces


def _tensor_as_text(field: Field, tensor: Tensor) -> tuple[Part, tuple[str, ...]] | None:
    value, dtype = field.value, tensor.dtype
    if not field.format:
        caveats = (
            [] if tensor.pending else [f"the text holds the value of {value.quoted}, not its description"]
        )
        if replaced_kind(tensor) == "bytes":
            caveats.append(f"{value.quoted} is written without `b'...'`")
        if is_text(tensor):
            return value, tuple(caveats)
        if dtype not in dtypes.INTEGERS or tensor.rank != 0:
            caveats.append(f"{value.quoted} is written as TensorFlow writes it")
        is_plain = tensor.rank == 0 and dtype in dtypes.INTEGERS
        return code(
            "{tf}.strings.as_string({0})" if is_plain else '{tf}.strings.format("{{}}", {0})', value
        ), (*caveats,)
    number = _NUMBER_FORMAT.fullmatch(field.format)
    if number is None or tensor.rank or dtype == "string":
        return None
    wanted = ("float32", "float64") if number["style"] else ("int32", "int64")
    cast: Part = value if dtype in wanted else code(f"{{tf}}.cast({{0}}, {{tf}}.{wanted[1]})", value)
    written = call_of(
        "{tf}.strings.as_string",
        cast,
        precision=number["precision"],
        scientific="True" if number["style"] == "e" else None,
        width=number["width"] or None,
        fill='"0"' if number["fill"] else None,
    )
    if number["style"] and dtype not in dtypes.WHOLE:
        padding = ("NaN and infinity are padded with spaces, where Python uses zeros",)
        return written, ("NaN may be written as `-nan`", *(padding if number["fill"] else ()))
    is_cut = not number["style"] and dtype not in dtypes.INTEGERS - {"uint64"} | {"bool"}
    return written, (f"{value.quoted} is taken to hold an integer that fits 64 bits",) * is_cut


@fixes(
    "tensor-as-text",
    "python-cast",
    unfaulted("Formatting"),
    unfaulted("builtins.str"),
    exact_for="text and integers",
)
def _formatted(fix_site: FixSite[Fact]) -> SiteFix | None:
    """A formatted string becomes `tf.strings.join` of `tf.strings.as_string` of its tensors.

    The formats are `d`, `f` and `e`, with a width, zero fill and precision. Unsafe where a tensor has no
    format, since its text then differs, for floats, whose NaN may get a sign, and for `d` of what may not
    be an integer.
    """
    facts = api.seen(fix_site, fix_site.site, Formatting)
    pieces = pieces_of(fix_site.site) if facts else None
    if pieces is None:
        return None
    parts: list[Part] = []
    caveats: list[str] = []
    for piece in filter(None, pieces):
        if isinstance(piece, str):
            parts.append(quoted(piece))
            continue
        values = [definite(fact.subject.value) for fact in facts if fact.subject.site == piece.value]
        tensors = [value for value in values if isinstance(value, Tensor)]
        found = {_tensor_as_text(piece, tensor) for tensor in tensors} or {(_host_as_text(piece), ())}
        text = found.pop()
        if found or text is None or len(tensors) < len(values):
            return None
        parts.append(text[0])
        caveats += text[1]
    new = joined(parts, around="{tf}.strings.join([{}])" if len(parts) > 1 else "{}")
    return text_fix(fix_site, new, *caveats)


def _host_as_text(field: Field) -> Code:
    if not field.format:
        return code("str({0})", field.value)
    if field.is_percent and field.format.endswith(("s", "d")):
        # Unlike `format`, `%` converts its value first, and pads text on the left.
        return code("{0} % ({1},)", quoted(f"%{field.format}"), field.value)
    return code("format({0}, {1})", field.value, quoted(field.format))


def _printed_items(fix_site: FixSite[Call], text: Site) -> list[Part] | None:
    """The pieces of a formatted string, unless a tensor in it has a format or is text."""
    facts = api.seen(fix_site, text, Formatting)
    items: list[Part] = []
    for piece in filter(None, (pieces_of(text) if facts else None) or ()):
        if isinstance(piece, str):
            items.append(quoted(piece))
            continue
        values = [definite(fact.subject.value) for fact in facts if fact.subject.site == piece.value]
        if not all(isinstance(value, Tensor) and not (piece.format or is_text(value)) for value in values):
            return None
        items.append(piece.value if values else _host_as_text(piece))
    return items


@fixes("print-while-tracing")
def _print(fix_site: FixSite[Call]) -> SiteFix | None:
    """`print` becomes `tf.print`, except under XLA. It takes the pieces of a formatted string one by one.

    Unsafe: it writes to standard error, and shortens long tensors.
    """
    node = fix_site.site.node
    if not isinstance(node, ast.Call) or api.is_compiled(fix_site):
        return None
    keywords = {keyword.arg: fix_site.site.at(keyword.value) for keyword in node.keywords}
    stream = keywords.pop("file", None)
    is_console = stream is None or stream.text in ("sys.stdout", "sys.stderr")
    if not is_console or not keywords.keys() <= {"sep", "end", "flush"}:
        return None
    if any(replaced_kind(operand.value) == "object" for operand in fix_site.fact.arguments):
        return None
    caveat = "`tf.print` shortens long tensors" + ", and writes to standard error" * (stream is None)
    caveats = (caveat, *devices.without_xla(fix_site.facts))
    text = fix_site.site.at(node.args[0]) if len(node.args) == 1 else None
    if text and (items := _printed_items(fix_site, text)):
        new = call_of(
            "{tf}.print",
            *items,
            sep='""' if items[1:] else None,
            end=keywords.get("end"),
            output_stream=stream,
        )
        return SiteFix((Rewrite(fix_site.site, new),), "use `tf.print`", caveats, frozenset({text}))
    if stream is None and "flush" not in keywords:
        return SiteFix((Rewrite(fix_site.site.callee, code("{tf}.print")),), "use `tf.print`", caveats)
    options = {"sep": keywords.get("sep"), "end": keywords.get("end"), "output_stream": stream}
    return replacing(
        fix_site.site,
        call_of("{tf}.print", *map(fix_site.site.at, node.args), **options),
        "use `tf.print`",
        *caveats,
    )
