"""Fixes for code that no op of TensorFlow may enter: Keras 3 tensors, and files written for any backend."""

from __future__ import annotations

import string
from dataclasses import replace

from tf_graphlint.analysis.facts import Call, Fact
from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.analysis.values.queries import definite, dtype_of, leaves
from tf_graphlint.fixes.api import NoFix, SiteFix
from tf_graphlint.fixes.keras3.own_layer import as_layer
from tf_graphlint.fixes.scopes.backend_neutral import imports_only_keras, ops_in_use
from tf_graphlint.fixes.text.templates import Code, Rewrite, code

_NARROWED = "`keras.ops` may compute in 32 bits what NumPy computed in 64"


def is_for_any_backend(fact: Fact) -> bool:
    """Whether Keras may run the code on JAX or PyTorch, where TensorFlow need not even be installed."""
    trace = fact.context.trace
    is_on_other_backend = not fact.platform.keras_on_tensorflow and trace and trace.kind != "dataset"
    if not (is_on_other_backend or imports_only_keras(fact.site.source.tree)):
        return False
    is_for_keras_3 = ops_in_use(fact.site.source.tree) is not None
    return is_for_keras_3 or fact.platform.keras_generation(under_tensorflow=False) != 2


def is_keras_3(value: Value) -> bool:
    tensors = (definite(leaf) for leaf in leaves(value))
    return any(isinstance(t, Tensor) and t.kind == "keras" and t.keras != 2 for t in tensors)


def fitted(fix: SiteFix | None, facts: list[Fact]) -> SiteFix | None:
    """Translates a fix to `keras.ops` or a layer where TensorFlow's ops are not allowed, or gives None."""
    if fix is None or not fix.rewrites or not facts:
        return fix
    fact = next((each for each in facts if each.context.traced), facts[0])
    is_symbolic = any(is_keras_3(operand.value) for each in facts for operand in each.operands)
    needs_ops = any(map(is_for_any_backend, facts))
    if not (is_symbolic or needs_ops):
        return fix
    from tf_graphlint.fixes.keras3.ops_template import in_keras_ops

    translated = [
        replace(rewrite, code=in_keras_ops(rewrite.code)) if _needs_tensorflow(rewrite.code) else rewrite
        for rewrite in fix.rewrites
    ]
    remaining = [rewrite for rewrite in translated if _needs_tensorflow(rewrite.code)]
    if needs_ops and (remaining or any(rewrite.definition for rewrite in translated)):
        raise NoFix("Keras may run this code without TensorFlow, and `keras.ops` has no equal of the fix")
    if not remaining:
        return _with_dtype(fix, translated, fact)
    own = [rewrite for rewrite in fix.rewrites if rewrite.site == fact.site]
    if not isinstance(fact, Call) or [rewrite.site for rewrite in remaining] != [fact.site] or own[0].wraps:
        raise NoFix("no op of TensorFlow may take a Keras tensor, and `keras.ops` has no equal of the fix")
    layer = as_layer(fact, own[0].code)
    others = [rewrite for rewrite in translated if rewrite.site != fact.site]
    if any(rewrite.site not in layer.rewrites[0].code.parts for rewrite in others):
        return None
    caveats = (*fix.caveats, *layer.caveats)
    return replace(fix, rewrites=(*others, *layer.rewrites), message=layer.message, caveats=caveats)


def _needs_tensorflow(new: Code) -> bool:
    fields = (field or "" for _, field, _, _ in string.Formatter().parse(new.template))
    return any(field in ("tf", "tnp") or field.startswith("_") for field in fields) or any(
        _needs_tensorflow(part) for part in new.parts if isinstance(part, Code)
    )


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
