"""TFG501: XLA has no kernel for an op in a compiled function."""

from __future__ import annotations

from dataclasses import replace

from tf_graphlint.analysis.facts import Bridge, Call, Fact
from tf_graphlint.analysis.values.immutable import NONE, TRUE, Const, External
from tf_graphlint.analysis.values.queries import has_static_value
from tf_graphlint.checks.operands import receiver_of
from tf_graphlint.checks.problem import Problem, checks, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import addons, keras_api, xla
from tf_graphlint.knowledge.names import last_part

RULE = declare("TFG501", "xla-unsupported", "XLA has no kernel for an op in a compiled function")

# XLA folds the others away when their inputs are constants.
_NEVER_FOLDED = ("tf.print", "tf.timestamp", "tf.random.gamma", "tf.random.poisson")
_METHODS = {"table.lookup": "LookupTableFindV2", "tensor.to_tensor": "RaggedTensorToTensor"}


def _problem(fact: Fact, name: str, op: str) -> Problem:
    by_default = fact.context.compiled_on_gpu
    return Problem(
        f"XLA cannot compile {name}, which uses the op `{op}`",
        "pass `jit_compile=False` to `compile`, since Keras 3 uses XLA by default on a GPU"
        if by_default
        else "move it out of the compiled function, or drop `jit_compile=True`",
        "InvalidArgumentError",
        "compiling raises `InvalidArgumentError`",
        site=fact.site.callee,
        needs_xla=True,
        by_version=by_default,
    )


def _spellings(call: Call) -> list[str]:
    """The table has rows for functions, and for some only with a certain argument."""
    constants = {
        name: o.value.value for name, o in call.arguments.keywords.items() if isinstance(o.value, Const)
    }
    if call.callee == "tf.image.resize":
        method = call.arguments.get(2, "method")
        named = method.name.rpartition(".")[2].lower() if isinstance(method, External) else ""
        fallback = "bilinear" if method is None else "nearest"
        constants["method"] = named or (method.value if isinstance(method, Const) else fallback)
        if constants["method"].startswith("nearest"):
            return []
    return [call.callee, *(f"{call.callee}({name}={value!r})" for name, value in constants.items())]


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    if not call.context.may_be_compiled or call.callee in ("tf.py_function", "tf.numpy_function"):
        return None
    tensor = call.first_tensor(call.operands)
    if call.callee not in _NEVER_FOLDED and (tensor is None or has_static_value(tensor.value)):
        return None
    if call.callee in xla.SAMPLED and call.arguments.get(xla.SAMPLED[call.callee], "sampled_values") not in (
        None,
        NONE,
    ):
        return None
    ops = (call.platform.missing_kernel(spelling) for spelling in _spellings(call))
    op = (_METHODS | addons.WITHOUT_XLA).get(call.callee) or next(filter(None, ops), None)
    return _problem(call, call.quoted, op) if op else None


@checks(RULE, Bridge)
def check_bridge(bridge: Bridge) -> Problem | None:
    op = bridge.platform.missing_kernel(bridge.api) if bridge.context.may_be_compiled else None
    return _problem(bridge, f"`{bridge.api}`", op) if op else None


@checks_calls(RULE, "layer.__call__")
def check_layer(call: Call) -> Problem | None:
    trace = call.context.trace
    layer = receiver_of(call)
    if layer is None or not (call.context.compiled and trace):
        return None
    # A Keras 3 model with such a layer runs without XLA, whatever `compile` was told.
    if trace.kind == "keras" and layer.keras != 2:
        return None
    name = layer.library_class
    op = keras_api.WITHOUT_XLA_KERNEL.get(name)
    if op is None or (name in keras_api.RANDOM_LAYERS and not _is_training(call)):
        return None
    problem = _problem(call, f"`{last_part(name)}`", op)
    return problem if call.direct else replace(problem, site=layer.site.callee)


def _is_training(call: Call) -> bool:
    """Left out, `training` is that of an enclosing layer, and true where there is none."""
    context, given = call.context, call.arguments.get(1, "training")
    if given is not None:
        return given == TRUE
    is_fit = context.trace is not None and context.trace.kind == "keras" and context.differentiated
    return is_fit or (call.direct and context.chain is not None and context.chain.previous is None)
