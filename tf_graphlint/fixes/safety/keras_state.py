"""What Keras keeps beside the tensors, in Python: losses, masks, new weights and the code of a `Lambda`."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, Condition, Entered, Fact
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import NONE
from tf_graphlint.analysis.values.objects import Class, Instance
from tf_graphlint.checks.operands import receiver_of
from tf_graphlint.fixes.api import NoFix
from tf_graphlint.fixes.safety.change import Change, names_in
from tf_graphlint.fixes.scopes.aliases import aliases_in
from tf_graphlint.fixes.scopes.surroundings import function_of, parent_of
from tf_graphlint.knowledge import keras_api

_MAKE_INNER_GRAPHS = {"tf.cond", "tf.map_fn", "tf.switch_case", "_map_rows", "_pick_function"}
_SAVES_H5 = re.compile(r"(?<!weights)\.(?:h5|hdf5)['\"]")


def _inner_graphs(change: Change) -> Iterator[tuple[Site, bool]]:
    """The code that the fix moves into a graph of its own, and whether that is a `tf.function`."""
    for rewrite in change.rewrites:
        is_function = (
            isinstance(rewrite.site.node, ast.FunctionDef) and "{tf}.function" in rewrite.code.template
        )
        if is_function or not _MAKE_INNER_GRAPHS.isdisjoint(names_in(rewrite.code)):
            yield rewrite.site, is_function
    for fact in change.traced:
        is_head = isinstance(fact, Condition) or (isinstance(fact, Call) and fact.callee == "builtins.range")
        if is_head and isinstance(block := parent_of(fact.site), ast.If | ast.For | ast.While | ast.IfExp):
            yield fact.site.at(block), False


def _facts_within(change: Change, site: Site) -> Iterator[Fact]:
    """Those of its calls, and of all that they call."""
    blocks = [site]
    for block in blocks:
        for call in (node for node in ast.walk(block.node) if isinstance(node, ast.Call)):
            facts = change.index.facts_at(block.at(call))
            blocks += {fact.function.site for fact in facts if isinstance(fact, Entered)}.difference(blocks)
            yield from facts


def _layer_of(fact: Fact) -> Instance | None:
    if isinstance(fact, Call) and fact.callee in ("layer.__call__", "model.__call__"):
        return receiver_of(fact)
    return None


def _adds_loss(fact: Fact) -> bool:
    if isinstance(fact, Call) and fact.method in ("add_loss", "add_metric"):
        return True
    options = layer.made_with if (layer := _layer_of(fact)) else None
    regularizer = options.keywords.get("activity_regularizer") if options else None
    return regularizer is not None and regularizer.value != NONE


def _may_make_weights(layer: Instance | None) -> bool:
    """Keras 3 builds a model on placeholders first, and a `tf.function` keeps no link to what that makes."""
    if layer is None or layer.keras == 2:
        return False
    has_weights = layer.role == "model" or layer.library_class in keras_api.LAYERS_WITH_WEIGHTS
    return has_weights or isinstance(layer.type, Class)


def check(change: Change) -> None:
    """Raises `NoFix` where a tensor, a mask or a weight would be caught in an inner graph."""
    for site, is_function in _inner_graphs(change):
        is_call = is_function and isinstance(site.node, ast.FunctionDef) and site.node.name == "call"
        _check_masks(change, site)
        for fact in _facts_within(change, site):
            if _adds_loss(fact):
                raise NoFix(
                    f"the loss that {fact.site.callee.quoted} adds cannot leave an inner graph", fact.site
                )
            if is_call and _may_make_weights(_layer_of(fact)):
                reason = (
                    f"under `@tf.function`, the weights of {fact.site.callee.quoted} may get no gradients"
                )
                raise NoFix(reason, fact.site)


def _check_masks(change: Change, block: Site) -> None:
    """A mask goes from one layer to the next as an attribute of the tensor."""
    home = block.node if isinstance(block.node, ast.FunctionDef) else function_of(block) or block.node
    for fact in _facts_within(change, block.at(home)) if change.index.unit.keras.makes_masks else ():
        if _layer_of(fact):
            raise NoFix(f"a mask for {fact.site.callee.quoted} would be lost in an inner graph", fact.site)


def _mentions(change: Change, pattern: re.Pattern[str]) -> bool:
    return any(pattern.search(source.text) for source in change.index.sources)


def _is_saved_as_code(change: Change, function: Site) -> bool:
    """Whether it is the function of a `Lambda` layer of Keras 3, which is loaded without its globals."""
    entries = change.index.entries.get(function.node, ())
    links = (entry.context.chain for entry in entries if entry.context.chain)
    is_of_layer = any(link.site.text.endswith("Lambda") for link in links)
    return is_of_layer and change.index.unit.platform.keras_generation(under_tensorflow=True) != 2


def doubts(change: Change) -> Iterator[str]:
    if change.index.unit.keras.makes_masks and any(_inner_graphs(change)):
        yield "a Keras mask does not pass through a branch, a loop or a `tf.function`"
    for difference in _of_saving(change):
        if loaded := change.index.loaded_model:
            raise NoFix(f"the program loads a model, and {difference}", loaded)
        yield difference


def _of_saving(change: Change) -> Iterator[str]:
    templates = "".join(rewrite.code.template for rewrite in change.rewrites)
    builds_model = any(not fact.context.traced and isinstance(fact, Call) for fact in change.facts)
    if "{keras}.ops." in templates and builds_model and _mentions(change, _SAVES_H5):
        yield "a model with `keras.ops` between its layers loads from `.keras`, and not from `.h5`"
    for function in change.functions if change.new_names else ():
        imports = {alias.name for alias in aliases_in(function.source.tree).values()}
        if imports.isdisjoint(syntax.names_read(function.node)) and _is_saved_as_code(change, function):
            yield "a saved `Lambda` layer no longer loads, as it does not see the module's imports"
