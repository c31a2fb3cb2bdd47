"""What part an expression plays: a real tensor, TensorFlow's own code, or host code."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import rerun
from tf_graphlint.analysis.core.frame import Names
from tf_graphlint.analysis.facts import Call, Entered
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.analysis.values.objects import Function, Sequence
from tf_graphlint.analysis.values.queries import python_type
from tf_graphlint.fixes.fact_index import FactIndex
from tf_graphlint.fixes.scopes.aliases import bound_in
from tf_graphlint.fixes.scopes.node_parts import attr_of, id_of
from tf_graphlint.fixes.scopes.surroundings import function_of
from tf_graphlint.knowledge import host_libraries, keras_api, tensor_methods

_OF_TENSORFLOW = ("tf.", "tfa.", "keras.", "layer.", "model.", "dataset.", "table.", "tensor_array.")
_OF_TENSORS = ("assign", "assign_add", "assign_sub", "set_shape", "get_shape", "to_tensor", "row_lengths")


class Roles:
    def __init__(self, fact_index: FactIndex) -> None:
        self.fact_index = fact_index
        self._names: dict[Site, dict[ast.AST, list[tuple[Entered, Names]]]] = {}

    def values(self, site: Site) -> list[Value]:
        """The expression's value in every traced context. Empty if it was not seen."""
        if seen := self.fact_index.values.get(site):
            return seen
        function = function_of(site)
        if not (function and isinstance(site.node, ast.Name)):
            return []
        name = site.node.id
        if [type(node) for node in bound_in(function).get(name, ())] != [ast.arg]:
            return []
        return [entry.parameters[name] for entry in self.entries(site.at(function))]

    def entries(self, function: Site) -> list[Entered]:
        """The traced calls of a function."""
        facts = self.fact_index.facts.get(function, ())
        return [
            f for f in facts if isinstance(f, Entered) and f.context.traced and f.function.site == function
        ]

    def names_before(self, function: Site) -> dict[ast.AST, list[tuple[Entered, Names]]]:
        if function not in self._names:
            self._names[function] = rerun.names_before(self.fact_index.unit, self.entries(function))
        return self._names[function]

    def is_real(self, site: Site) -> bool:
        values = self.values(site)
        return bool(values) and all(isinstance(value, Tensor) and not value.pending for value in values)

    def may_be_python(self, site: Site) -> bool:
        """Whether it is a Python number, string or list for some eager caller, and so has no dtype."""
        function, name = function_of(site), id_of(site.node)
        entries = self.fact_index.facts.get(site.at(function), ()) if function else ()
        given = (entry.parameters.get(name) for entry in entries if isinstance(entry, Entered))
        return site in self.fact_index.python_operands or any(
            value and (python_type(value) or isinstance(value, Sequence)) for value in given
        )

    def call_at(self, site: Site) -> Call | None:
        facts = self.fact_index.facts.get(site, ())
        return next((f for f in facts if isinstance(f, Call) and f.direct and f.context.traced), None)

    def function_called(self, site: Site) -> Function | None:
        """The one function of the project that a call enters."""
        facts = self.fact_index.facts.get(site, ())
        found = {fact.function.node: fact.function for fact in facts if isinstance(fact, Entered)}
        return next(iter(found.values())) if len(found) == 1 and not self.call_at(site) else None

    def is_op(self, site: Site) -> bool:
        """Whether it is a call of TensorFlow or Keras that takes tensors."""
        if not isinstance(site.node, ast.Call):
            return False
        call = self.call_at(site)
        if attr_of(site.node.func) in _OF_TENSORS or (call and call.callee == "tf.constant"):
            return True
        if self.needs_eager_run(site):
            return False
        if call is None or call.callee in keras_api.ARRAY_UTILITIES or call.callee.endswith(".predict"):
            return False
        return call.callee.startswith(_OF_TENSORFLOW) and not (
            host_libraries.reads_arguments(call.callee) or call.gives_pending
        )

    def needs_eager_run(self, site: Site) -> bool:
        """Whether it is an op that gives one tensor, and takes a tensor for an option only eagerly."""
        faults = (result for result in self.fact_index.check_results.get(site, ()) if result.reported)
        return any(result.rule.name == "python-argument" for result in faults) and all(
            isinstance(value, Tensor) and value.kind == "dense" and not value.pending
            for value in self.values(site)
        )

    def enters_project(self, site: Site) -> bool:
        return any(isinstance(fact, Entered) for fact in self.fact_index.facts.get(site, ()))

    def tensor_beside(self, site: Site) -> Site | None:
        """The real tensor among the operands of arithmetic or a comparison, which makes that an op."""
        node = site.node
        if isinstance(node, ast.BinOp):
            operands = [node.left, node.right]
        elif isinstance(node, ast.Compare) and not isinstance(node.ops[0], ast.In | ast.NotIn):
            operands = [node.left, *node.comparators]
        else:
            operands = [node.target, node.value] if isinstance(node, ast.AugAssign) else []
        return next(
            (site.at(o) for o in operands if self.is_real(site.at(o)) or self.is_op(site.at(o))), None
        )


def fetched_from(node: ast.AST) -> ast.expr | None:
    """The `x` of `x.numpy()`."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.value if node.func.attr in tensor_methods.FETCHING else None
    return None
