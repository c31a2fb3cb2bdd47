"""Fixes for code that no op of TensorFlow may enter: Keras 3 tensors, and files written for any backend."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from tf_graphlint.analysis.facts import Call, Fact
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.analysis.values.queries import definite, dtype_of, leaves
from tf_graphlint.fixes.api import SiteFix
from tf_graphlint.fixes.keras3.backend_neutral import imports_only_keras
from tf_graphlint.fixes.queries import tensor_kind
from tf_graphlint.fixes.scopes.aliases import bound_in
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite, call_of, code
from tf_graphlint.knowledge import dtypes, keras_ops

_NEEDS_TENSORFLOW = re.compile(r"\{(tf|tnp|_\w+)\}")
_OP = re.compile(r"\{(tf|tnp)\}\.([\w.]+)(\(?)")
# These ops equal their namesakes in `keras.ops` only when they are called in this form.
_EQUAL_AS_WRITTEN = re.compile(
    r"\{tf\}\.(shape\(\{\d\}\)\[(-?\d+|\{\d\})\]"
    r"|where\(\{\d\}, |(argmax|argmin|cumsum)\(\{\d\}, axis=|size\()"
)
_LAYER = "{keras}.layers.Lambda"
_NARROWED = "`keras.ops` may compute in 32 bits what NumPy computed in 64"
UNSAFE_TO_LOAD = "Keras loads a saved model with a `Lambda` layer only with `safe_mode=False`"


def is_for_any_backend(fact: Fact) -> bool:
    """Whether Keras may run the code on JAX or PyTorch, where TensorFlow need not even be installed."""
    trace = fact.context.trace
    is_on_other_backend = not fact.platform.keras_on_tensorflow and trace and trace.kind != "dataset"
    if not (is_on_other_backend or imports_only_keras(fact.site.source.tree)):
        return False
    return fact.platform.keras_generation(under_tensorflow=False) != 2


def is_keras_3(value: Value) -> bool:
    tensors = (definite(leaf) for leaf in leaves(value))
    return any(isinstance(t, Tensor) and t.kind == "keras" and t.keras != 2 for t in tensors)


def fitted(fix: SiteFix | None, facts: list[Fact]) -> SiteFix | None:
    """Translates a fix to `keras.ops` or a layer where TensorFlow's ops are not allowed, or gives None."""
    if fix is None or not fix.rewrites or not facts:
        return fix
    fact = facts[0]
    is_symbolic = any(is_keras_3(operand.value) for each in facts for operand in each.operands)
    needs_ops = any(map(is_for_any_backend, facts))
    if not (is_symbolic or needs_ops):
        return fix
    if not needs_ops and any(_LAYER in text for r in fix.rewrites for text in _templates(r.code)):
        return fix
    translated = [replace(rewrite, code=_in_keras_ops(rewrite.code)) for rewrite in fix.rewrites]
    remaining = [rewrite for rewrite in translated if _needs_tensorflow(rewrite.code)]
    if not remaining:
        return _with_dtype(fix, translated, fact)
    if needs_ops or not isinstance(fact, Call) or [rewrite.site for rewrite in remaining] != [fact.site]:
        return None
    layer = as_layer(fact, next(r.code for r in fix.rewrites if r.site == fact.site and not r.wraps))
    others = [rewrite for rewrite in translated if rewrite.site != fact.site]
    if layer is None or any(rewrite.site not in _inputs(fact) for rewrite in others):
        return None
    caveats = (*fix.caveats, UNSAFE_TO_LOAD)
    return SiteFix((*others, Rewrite(fact.site, layer)), "compute it in a layer", caveats, fix.covers)


def _templates(new: Code) -> Iterator[str]:
    yield new.template
    for part in new.parts:
        if isinstance(part, Code):
            yield from _templates(part)


def _needs_tensorflow(new: Code) -> bool:
    return any(map(_NEEDS_TENSORFLOW.search, _templates(new)))


def _in_keras_ops(new: Code) -> Code:
    def equal(match: re.Match[str]) -> str:
        module, name, bracket = match.groups()
        if module == "tf" and name in dtypes.ALL:
            return f'"{name}"{bracket}'
        like_numpy = name if name in keras_ops.LIKE_NUMPY else None
        found = keras_ops.EQUAL.get(f"tf.{name}") if module == "tf" else like_numpy
        return f"{{keras}}.ops.{found}{bracket}" if found else match[0]

    template = new.template.replace("{_to_float}({0})", '{keras}.ops.cast({0}, "float32")')
    template = _EQUAL_AS_WRITTEN.sub(r"{keras}.ops.\1", template).replace(", perm=", ", axes=")
    parts = (_in_keras_ops(part) if isinstance(part, Code) else part for part in new.parts)
    return Code(_OP.sub(equal, template), tuple(parts))


def _with_dtype(fix: SiteFix, rewrites: list[Rewrite], fact: Fact) -> SiteFix:
    """`keras.ops` narrows what it can to 32 bits, and the code around counts on NumPy's dtype."""
    if rewrites == list(fix.rewrites):
        return fix
    dtype = dtype_of(fact.result) if isinstance(fact, Call) and fact.gives_pending else "float32"
    replaced = [
        r for r in rewrites if r.site == fact.site and not r.code.template.startswith("{keras}.ops.cast")
    ]
    if replaced and dtype in ("int64", "uint64", "float64"):
        rewrites = [*rewrites, Rewrite(fact.site, code(f'{{keras}}.ops.cast({{0}}, "{dtype}")', fact.site))]
    is_exact = dtype in ("float32", "bool", "int32", "int64")
    caveats = fix.caveats if is_exact else (*fix.caveats, _NARROWED)
    return replace(fix, rewrites=tuple(rewrites), message=fix.message and "use `keras.ops`", caveats=caveats)


def _inputs(call: Call) -> list[Site | None]:
    return [operand.site for operand in call.operands if is_keras_3(operand.value)]


def as_layer(call: Call, new: Code) -> Code | None:
    """`new` as the function of a `Lambda` layer, which is applied to the call's Keras tensors."""
    inputs = [site for site in _inputs(call) if site]
    others = [operand for operand in call.operands if not is_keras_3(operand.value)]
    if len(inputs) < len(_inputs(call)) or not all(_is_tensors(o) for o in call.operands if o not in others):
        return None
    if any(tensor_kind(leaf) == "variable" for operand in others for leaf in leaves(operand.value)):
        return None
    # The function runs again later, when a loop has moved its variables on.
    captured = sorted({name for operand in others for name in _changing_names(operand)})
    name = next(name for name in ("t", "inputs", "tensors") if name not in captured)
    names = {site: name if len(inputs) == 1 else f"{name}[{index}]" for index, site in enumerate(inputs)}
    parameters = ", ".join([name, *(f"{each}={each}" for each in captured)])
    dtype = dtype_of(call.result)
    options = {} if dtype in (None, "float32") else {"dtype": f'"{dtype}"', "autocast": "False"}
    layer = call_of(_LAYER, code(f"lambda {parameters}: {{0}}", _renamed(new, names)), **options)
    listed = ", ".join(f"{{{position}}}" for position in range(1, len(inputs) + 1))
    return Code(f"{{0}}({listed})" if len(inputs) == 1 else f"{{0}}([{listed}])", (layer, *inputs))


def _is_tensors(operand: Operand) -> bool:
    return all(map(is_keras_3, leaves(operand.value)))


def _changing_names(operand: Operand) -> set[str]:
    if operand.site is None:
        return set()
    bound = bound_in(operand.site.source.tree)
    names = {node.id for node in ast.walk(operand.site.node) if isinstance(node, ast.Name)}
    imported = {name for name in names if any(isinstance(node, ast.alias) for node in bound.get(name, ()))}
    return {name for name in names - imported if not name.isupper()}


def _renamed(new: Code, names: dict[Site, str]) -> Code:
    def part_of(part: Part) -> Part:
        if isinstance(part, Code):
            return _renamed(part, names)
        return part if isinstance(part, str) else names.get(part, part)

    return Code(new.template, tuple(map(part_of, new.parts)))
