"""The parts of Keras and TensorFlow that are made for eager code, and what a graph has in their place."""

from __future__ import annotations

import ast
import copy

from tf_graphlint.analysis.facts import Call, Iteration
from tf_graphlint.analysis.values.immutable import Array, Tensor
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import dtype_named, leaves, tensor_kind
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, SiteFix, combined, fixes, replacing
from tf_graphlint.fixes.consumers import dispatch
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import attr_of
from tf_graphlint.fixes.text.templates import call_of, code


@fixes("model.predict", "model.predict_on_batch")
def _predict(fix_site: FixSite[Call]) -> SiteFix | None:
    """`model.predict(x)` becomes `model(x, training=False)`. Unsafe: it runs one batch, and gives tensors."""
    given, model = fix_site.bind("x batch_size verbose"), fix_site.values_of(fix_site.fact.receiver)
    if (
        not (given and model)
        or "x" not in given
        or not isinstance(given["x"].value, Tensor | Array | Sequence)
    ):
        return None
    new = code("{0:atom}({1}, training=False)", model.site, given["x"].site)
    if model.site.text == "super()":
        return None
    if any(isinstance(use, Iteration) and use.construct == "unpacking" for use in fix_site.fact.uses):
        # Whether those are the outputs of the model, or the rows of one output, is not known.
        return None
    caveat = "the model takes all of its input as one batch, and is taken to give float32 tensors"
    return replacing(fix_site.site, new, "call the model", caveat)


@fixes("model.get_weights", "layer.get_weights")
def _get_weights(fix_site: FixSite[Call]) -> SiteFix | None:
    """`get_weights()` reads each of `weights`. Unsafe: the values are tensors rather than arrays."""
    owner = fix_site.values_of(fix_site.fact.receiver)
    if owner is None or fix_site.bind("") is None or owner.site.text == "super()":
        return None
    new = code("{tf}.identity_n({0:atom}.weights)", owner.site)
    fix = replacing(fix_site.site, new, "read the variables", "the weights are tensors rather than arrays")
    # Keras 2 lets `set_weights` be traced, but not with symbolic values.
    setters = [
        call
        for node in ast.walk(surroundings.scope_of(fix_site.site))
        if isinstance(node, ast.Call) and attr_of(node.func) == "set_weights"
        for call in api.seen(fix_site, fix_site.site.at(node), Call)[:1]
    ]
    return combined(fix, *(_set_weights(FixSite([call], fix_site.facts_at)) for call in setters))


@fixes("model.set_weights", "layer.set_weights", exact_for="values of the same shapes")
def _set_weights(fix_site: FixSite[Call]) -> SiteFix | None:
    """`set_weights(values)` becomes a loop that assigns each of `weights`."""
    given, owner, parent = (
        fix_site.bind("weights"),
        fix_site.values_of(fix_site.fact.receiver),
        surroundings.parent_of(fix_site.site),
    )
    if not (given and owner and isinstance(parent, ast.Expr)) or owner.site.text == "super()":
        return None
    statement = fix_site.site.at(parent)
    variable, value = (
        surroundings.fresh_name(statement, "variable"),
        surroundings.fresh_name(statement, "value"),
    )
    template = "for {0}, {1} in zip({2:atom}.weights, {3}):\n    {0}.assign({1})"
    new = code(template, variable, value, owner.site, given["weights"].site)
    return replacing(statement, new, "assign the variables")


@fixes("keras.backend.constant", exact_for="code that is not differentiated")
def _backend_constant_of_tensor(fix_site: FixSite[Call]) -> SiteFix | None:
    """Keras's `constant` of a tensor becomes `tf.cast`, to `floatx()` unless it has a dtype."""
    given = fix_site.bind("value dtype")
    if not (given and "value" in given and isinstance(given["value"].value, Tensor)):
        return None
    dtype = given["dtype"].site if "dtype" in given else code("{tf}.keras.backend.floatx()")
    caveats = ["a gradient may now flow through it"] * any(f.context.differentiated for f in fix_site.facts)
    return replacing(
        fix_site.site, call_of("{tf}.cast", given["value"].site, dtype), "use `tf.cast`", *caveats
    )


@fixes("tf.constant", exact_for="code that is not differentiated")
def _constant_of_tensor(fix_site: FixSite[Call]) -> SiteFix | None:
    """`tf.constant` of tensors becomes `tf.convert_to_tensor`, or `tf.cast` if it has a dtype.

    Around an op it is dropped. Not with a `shape`, or for tensors of several dtypes. Unsafe where a
    gradient now flows through it.
    """
    given = fix_site.bind("value dtype")
    if not given or "value" not in given:
        return None
    tensors = [leaf for leaf in leaves(given["value"].value) if isinstance(leaf, Tensor)]
    if len({tensor.dtype for tensor in tensors} - {None}) > 1 or any(t.kind == "keras" for t in tensors):
        return None
    is_float = any("int" not in (tensor.dtype or "") for tensor in tensors)
    caveats = ["a gradient may now flow through it"] * (
        is_float and any(f.context.differentiated for f in fix_site.facts)
    )
    if "dtype" in given and dtype_named(given["dtype"].value) != "string":
        new = call_of("{tf}.cast", given["value"].site, given["dtype"].site)
        return replacing(fix_site.site, new, "use `tf.cast`", *caveats)
    made = api.seen(fix_site, given["value"].site, Call)
    if len(given) == 1 and made and given["value"].kind == "dense" and made[0].callee.startswith("tf."):
        return replacing(fix_site.site, code("{0}", given["value"].site), "use the tensor as it is", *caveats)
    conversion = copy.copy(fix_site.fact)
    conversion.callee = "tf.convert_to_tensor"
    renamed = replacing(
        fix_site.site.callee, code("{tf}.convert_to_tensor"), "use `tf.convert_to_tensor`", *caveats
    )
    return combined(renamed, dispatch.adapt(conversion))


@fixes("copy.deepcopy", exact_for="a dense tensor, or a list or tuple of them")
def _deep_copy(fix_site: FixSite[Call]) -> SiteFix | None:
    """`copy.deepcopy(x)` becomes `tf.identity(x)`, for each tensor of a list or tuple."""
    given = fix_site.bind("x")
    if not given or "x" not in given:
        return None
    values = given["x"].values
    if any(tensor_kind(leaf) != "dense" for value in values for leaf in leaves(value)):
        return None
    is_single = all(isinstance(value, Tensor) for value in values)
    template = "{tf}.identity({0})" if is_single else "{tf}.nest.map_structure({tf}.identity, {0})"
    return replacing(fix_site.site, code(template, given["x"].site), "use `tf.identity`")
