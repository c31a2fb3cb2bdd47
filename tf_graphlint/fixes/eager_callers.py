"""The callers that give a helper NumPy arrays, and get a tensor back once it is fixed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tf_graphlint.analysis.facts import Attribute, Call, Fact, Operation, Subscript
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values import promotion
from tf_graphlint.analysis.values.immutable import Array, Tensor
from tf_graphlint.analysis.values.queries import definite, leaves, python_type
from tf_graphlint.knowledge import dtypes

# These accept an eager tensor in place of an array.
_TAKE_TENSORS = ("np.", "tf.", "keras.", "builtins.", "list.", "dict.", "layer.", "model.", "tensor.assign")


def uses_by_creation_site(facts: Iterable[Fact]) -> dict[Site | None, list[Site]]:
    """For the call that made each array: the places where a tensor could not replace it."""
    found: dict[Site | None, list[Site]] = defaultdict(list)
    for fact in facts:
        if isinstance(fact, Call | Subscript | Operation | Attribute):
            values = [definite(leaf) for operand in fact.operands for leaf in leaves(operand.value)]
            creation_sites = [value.made_at for value in values if isinstance(value, Array) and value.made_at]
            for made_at in creation_sites if creation_sites and _needs_array(fact) else ():
                found[made_at].append(fact.site)
    return found


def _needs_array(fact: Fact) -> bool:
    if isinstance(fact, Call):
        # While tracing, the tensor has no value for NumPy to read.
        return not fact.callee.startswith("tf." if fact.context.traced else _TAKE_TENSORS)
    if isinstance(fact, Subscript):
        is_plain = all(python_type(index.value) for index in fact.indices)
        return bool(fact.stored) or not is_plain
    return not (isinstance(fact, Operation) and _is_alike_on_tensors(fact))


def _is_alike_on_tensors(operation: Operation) -> bool:
    """Tensors promote nothing, but take any Python number if they are floating."""
    elements = [promotion.element_of(operand) for operand in operation.operands]
    found = {element.dtype for element in elements if not element.number}
    return len(found) == 1 and found <= dtypes.FLOATS


def caveats_within(facts: list[Fact]) -> Iterator[str]:
    """The caveats of a site whose casts suit its traced callers, while other callers pass other dtypes."""
    operations = [fact for fact in facts if isinstance(fact, Operation)]
    traced = [fact for fact in operations if _has_tensor(fact)]
    for fact in operations if traced else ():
        if fact not in traced and not _is_alike_on_tensors(fact) and _types(fact) not in map(_types, traced):
            yield f"another caller computes {fact.site.quoted} on arrays that may have other dtypes"


def _has_tensor(operation: Operation) -> bool:
    return any(isinstance(definite(operand.value), Tensor) for operand in operation.operands)


def _types(operation: Operation) -> list[str]:
    return [promotion.element_of(operand).dtype or "" for operand in operation.operands]
