"""Functions that are registered now and run with the gradients: constraints, and gradients by name."""

from __future__ import annotations

from tf_graphlint.analysis.core.declared_entry_points import wrap
from tf_graphlint.analysis.core.dispatch import FUNCTIONS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import computed
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.immutable import UNKNOWN, Const, Tensor, Value
from tf_graphlint.analysis.values.objects import Mapping, Wrapper, function_in
from tf_graphlint.analysis.values.queries import leaves


def note_constraint(call: Invocation) -> None:
    """Called where a variable is made."""
    if function_in(constraint := call.arguments.get(None, "constraint")):
        call.unit.registered.constraints[call.site] = constraint or UNKNOWN


def constrain(call: Invocation) -> None:
    """An optimizer calls the constraint of each variable that it is given."""
    constraints = call.unit.registered.constraints
    if not (constraints and call.context.traced):
        return
    context = call.context.without_autograph("an optimizer does not apply it to a constraint")
    context = context.onward("the optimizer calls the variable's constraint", call.site.callee)
    for leaf in (leaf for operand in call.arguments for leaf in leaves(operand.value)):
        is_variable = isinstance(leaf, Tensor) and leaf.kind == "variable"
        if isinstance(leaf, Tensor) and is_variable and leaf.origin and leaf.origin.site in constraints:
            call.call(constraints[leaf.origin.site], Arguments.of(leaf), context.but(differentiated=False))


@FUNCTIONS.on("tf.RegisterGradient")
def _register_gradient(call: Invocation) -> Value:
    return wrap(call, "gradient", None, call.arguments, call.site)


def register(call: Invocation, wrapper: Wrapper) -> Value:
    """The decorator hands its function back."""
    name = wrapper.options.constant(0, "op_type", UNKNOWN)
    if isinstance(name, str):
        call.unit.registered.gradients[name] = call.arguments.first
    return call.arguments.first


def override(call: Invocation) -> Value:
    """`Graph.gradient_override_map`, which has an effect only on a graph."""
    names = call.arguments.first
    if call.context.traced and isinstance(names, Mapping):
        context = call.context.without_autograph("TensorFlow does not apply it to a registered gradient")
        context = context.onward("the graph takes this registered gradient", call.site.callee)
        for name, gradient in call.unit.registered.gradients.items():
            if Const(name) in names.entries.values():
                upstream = Arguments([Operand(UNKNOWN)], more=computed(call.at, [], None, None))
                call.call(gradient, upstream, context.but(differentiated=False))
    return UNKNOWN
