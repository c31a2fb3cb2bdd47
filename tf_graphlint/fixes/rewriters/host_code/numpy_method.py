"""Taking the value out of a tensor, where the tensor itself will do."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Attribute, Call, Fact
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.queries import dtype_of, replaced_kind
from tf_graphlint.fixes.api import FixSite, SiteFix, SiteValues, fixes, replacing
from tf_graphlint.fixes.queries import callee_of
from tf_graphlint.fixes.scopes.node_parts import value_of
from tf_graphlint.fixes.text.templates import Code, code, dtype_code

_KEEP = "keep it a tensor"
_PROPERTIES = {"T": "transpose", "size": "size", "real": "math.real", "imag": "math.imag"}


def _subject(fix_site: FixSite[Call]) -> SiteValues | None:
    call = fix_site.fact
    subject = fix_site.values_of(call.operands[0]) if call.direct and call.operands else None
    if subject is None or subject.kind in ("sparse", "ragged", "keras"):
        return None
    return None if replaced_kind(subject.value) == "object" else subject


def _itself(fix_site: FixSite[Call], subject: SiteValues) -> Code:
    """A variable has to be read here, since it may change later. `x = x` would puzzle a reader."""
    statement = fix_site.fact.at.statement
    is_rebound = value_of(statement) is fix_site.site.node and any(
        ast.unparse(target) == ast.unparse(subject.site.node) for target in syntax.targets_of(statement)
    )
    needs_op = subject.kind == "variable" or is_rebound
    return code("{tf}.convert_to_tensor({0})" if needs_op else "{0}", subject.site)


@fixes(
    "tensor.numpy",
    "tensor.eval",
    "tensor.cpu",
    "keras.backend.eval",
    "keras.backend.get_value",
    "keras.ops.convert_to_numpy",
    exact_for="any dense tensor",
)
def _value(fix_site: FixSite[Call]) -> SiteFix | None:
    """`x.numpy()`, `x.eval()`, `K.eval(x)`, `K.get_value(x)` and `ops.convert_to_numpy(x)` become `x`.

    The code that takes the result has to work on a tensor too. A variable is read with
    `tf.convert_to_tensor`. `eval` may have a session, but no `feed_dict`.
    """
    call, subject = fix_site.fact, _subject(fix_site)
    if subject is None or len(call.operands) - ("session" in call.arguments.keywords) > 1:
        return None
    return replacing(fix_site.site, _itself(fix_site, subject), _KEEP)


@fixes("tensor.detach", exact_for="any dense tensor")
def _detached(fix_site: FixSite[Call]) -> SiteFix | None:
    """PyTorch's `x.detach()` becomes `tf.stop_gradient(x)`."""
    subject = _subject(fix_site)
    if subject is None:
        return None
    return replacing(fix_site.site, code("{tf}.stop_gradient({0})", subject.site), "use `tf.stop_gradient`")


@fixes("tf.make_ndarray", exact_for="any dense tensor")
def _through_proto(fix_site: FixSite[Call]) -> SiteFix | None:
    """`tf.make_ndarray(tf.make_tensor_proto(x))` becomes `x`, and `tf.make_ndarray(x)` likewise."""
    subject = _subject(fix_site)
    if subject is None:
        return None
    return replacing(fix_site.site, _itself(fix_site, subject), _KEEP)


@fixes("tf.make_tensor_proto", exact_for="any dense tensor")
def _proto(fix_site: FixSite[Call]) -> SiteFix | None:
    """`tf.make_tensor_proto(x)` becomes `x`, if only `tf.make_ndarray` takes the result."""
    call, subject = fix_site.fact, _subject(fix_site)
    takers = [use for use in call.uses if any(operand.value is call.result for operand in use.operands)]
    if subject is None or len(call.operands) > 1 or not takers:
        return None
    if any(callee_of(use) != "tf.make_ndarray" for use in takers):
        return None
    return replacing(fix_site.site, _itself(fix_site, subject), _KEEP)


@fixes("tensor.item", "tensor.tolist", exact_for="one number")
def _python_value(fix_site: FixSite[Call]) -> SiteFix | None:
    """`x.item()` and `x.tolist()` become `x`.

    `item` reshapes to a scalar unless `x` is known to be one, and widens a short dtype.
    `tolist` is unsafe, since the result is no longer a list.
    """
    call, subject = fix_site.fact, _subject(fix_site)
    if subject is None or len(call.operands) > 1:
        return None
    new = _itself(fix_site, subject)
    if call.method == "tolist" and subject.shape != ():
        return replacing(
            fix_site.site, new, _KEEP, f"{fix_site.site.quoted} is a tensor, and no longer a list"
        )
    if subject.shape != ():
        new = code("{tf}.reshape({0}, [])", subject.site)
    if subject.dtype and (wider := dtype_of(call.result)) and wider != subject.dtype:
        new = code("{tf}.cast({0}, {1})", new, dtype_code(wider))
    return replacing(fix_site.site, new, _KEEP)


@fixes("array-method", exact_for="any dense tensor")
def _property(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`x.T`, `x.size`, `x.real` and `x.imag` become `tf.transpose`, `tf.size`, `tf.math.real` and `imag`."""
    attribute = fix_site.fact
    owner: Site | None = attribute.receiver.site if isinstance(attribute, Attribute) else None
    if not isinstance(attribute, Attribute) or owner is None or attribute.name not in _PROPERTIES:
        return None
    op = _PROPERTIES[attribute.name]
    if op.startswith("math.") and dtype_of(attribute.receiver.value) == "bool":
        return None
    return replacing(fix_site.site, code(f"{{tf}}.{op}({{0}})", owner), f"use `tf.{op}`")
