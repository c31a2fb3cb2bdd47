"""`--assume-traced`: public functions that apply ops to their parameters are taken to be traced."""

from __future__ import annotations

from functools import partial

from tf_graphlint.analysis.core import parameter_guesses
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.models.tensorflow import tracing
from tf_graphlint.analysis.python import scopes
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.immutable import DynamicDim, Origin, Tensor, Value
from tf_graphlint.analysis.values.objects import Function, Module, function_in
from tf_graphlint.analysis.values.partial_shapes import batch_of


def _tensor_parameters(unit: Unit, function: Function) -> list[str]:
    return parameter_guesses.given_to_ops(function, partial(scopes.library_name, unit, function.scope))


def applies_to(unit: Unit, function: Function) -> bool:
    is_public = not function.name.startswith("_") or function.name == "__call__"
    return is_public and isinstance(function.scope, Module) and bool(_tensor_parameters(unit, function))


def trace(call: Invocation, callee: Value) -> None:
    function = function_in(callee)
    if function is None:
        return
    origin = Origin(f"a parameter that `{function.name}` applies TensorFlow ops to", function.site)
    tensor = Operand(Tensor(shape=batch_of(DynamicDim(function.site)), origin=origin))
    arguments = Arguments(
        keywords=dict.fromkeys(_tensor_parameters(call.unit, function), tensor), more_keywords=True
    )
    context = tracing.begin(
        call, "function", f"`--assume-traced` takes `{function.name}` to be traced", function.site
    )
    if context.trace:
        context.trace.batch = DynamicDim(function.site)
    call.unit.log.lose_track(call.call(callee, arguments, context.with_autograph()))
