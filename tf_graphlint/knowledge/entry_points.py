"""Library calls that run a function of the project: in which graph, and on what.

A name with `()` in it is a method of what the first part makes. Entry points whose result the analysis
needs exactly, such as `tf.cond` and `Dataset.map`, have models of their own.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from tf_graphlint.knowledge.names import table, words


class Argument(NamedTuple):
    position: int | None
    keyword: str
    of_constructor: bool = False


class Passed(Enum):
    """What a callback gets as one of its arguments."""

    OBJECT = auto()
    """Nothing that is known to be a tensor."""
    TENSOR = auto()
    NEST = auto()
    SAME = auto()
    """An argument of the call, as tensors."""
    SLICE = auto()
    """One slice of that."""
    PARTS = auto()
    """Each item of that if it is a list, and else all of it."""


class Parameter(NamedTuple):
    passed: Passed
    source: Argument | None = None


class Graph(Enum):
    CALLERS = auto()
    """The callback is traced only if its caller is."""
    OWN = auto()


class Result(Enum):
    UNKNOWN = auto()
    TENSORS = auto()
    """One tensor or several."""


@dataclass(frozen=True, slots=True)
class EntryPoint:
    callbacks: tuple[Argument, ...]
    """Each is a function, or a list of them."""
    parameters: tuple[Parameter, ...] = ()
    graph: Graph = Graph.CALLERS
    converted: bool | None = False
    """Whether AutoGraph reaches the callback. None where that varies."""
    result: Result = Result.UNKNOWN
    method: str | None = None
    """What is called, where the argument is an object and no function."""
    hands_on: bool = False
    """Whether the callback also gets the call's further arguments."""
    differentiated: bool = False


def _at(position: int | None, keyword: str) -> tuple[Argument, ...]:
    return (Argument(position, keyword),)


def _held(position: int, keyword: str) -> tuple[Argument, ...]:
    return (Argument(position, keyword, of_constructor=True),)


def _from(passed: Passed, position: int, keyword: str) -> Parameter:
    return Parameter(passed, Argument(position, keyword))


def _rows(names: str, prefix: str, row: EntryPoint, suffix: str = "") -> dict[str, EntryPoint]:
    return {name + suffix: row for name in sorted(words(names, prefix))}


_OBJECT, _TENSOR, _NEST = (Parameter(passed) for passed in (Passed.OBJECT, Passed.TENSOR, Passed.NEST))
_SAME, _SLICE, _PARTS = Passed.SAME, Passed.SLICE, Passed.PARTS
_TENSORS = Result.TENSORS
_TFP = "tensorflow_probability."
_ON_VALUES = EntryPoint(_at(0, "op"), (_from(Passed.TENSOR, 1, "values"),), hands_on=True)
_STATE = _from(_PARTS, 0, "current_state")

OPTIMIZERS_OF_TENSORFLOW_1 = frozenset(
    f"tf.train.{name}Optimizer"
    for name in words("Adadelta Adagrad Adam Ftrl GradientDescent Momentum ProximalAdagrad RMSProp")
)
MINIMIZE = EntryPoint(_at(0, "loss"), differentiated=True)

ENTRY_POINTS: dict[str, EntryPoint] = table(
    {
        "tf.__internal__.smart_cond.smart_cond": EntryPoint((*_at(1, "true_fn"), *_at(2, "false_fn"))),
        "tf.CriticalSection().execute": EntryPoint(_at(0, "fn")),
        "tf.sparse.map_values": _ON_VALUES,
        "tf.ragged.map_flat_values": _ON_VALUES,
        "tf.xla.experimental.compile": EntryPoint(
            _at(0, "computation"), (_from(_PARTS, 1, "inputs"),), Graph.OWN
        ),
        "keras.ops.map": EntryPoint(_at(0, "f"), (_from(_SLICE, 1, "xs"),), result=_TENSORS),
        "keras.ops.vectorized_map": EntryPoint(
            _at(0, "function"), (_from(_SLICE, 1, "elements"),), Graph.OWN, result=_TENSORS
        ),
        "keras.ops.scan": EntryPoint(
            _at(0, "f"), (_from(_SAME, 1, "init"), _from(_SLICE, 2, "xs")), result=_TENSORS
        ),
        "keras.ops.associative_scan": EntryPoint(_at(0, "f"), (_NEST, _NEST), result=_TENSORS),
        "keras.ops.fori_loop": EntryPoint(
            _at(2, "body_fun"), (_from(_SAME, 0, "lower"), _from(_SAME, 3, "init_val")), result=_TENSORS
        ),
        "keras.backend.map_fn": EntryPoint(
            _at(0, "fn"), (_from(_SLICE, 1, "elems"),), converted=True, result=_TENSORS
        ),
        "keras.backend.rnn": EntryPoint(_at(0, "step_function"), (_NEST, _OBJECT)),
        "sonnet.Sequential().__call__": EntryPoint(
            _held(0, "layers"), (_NEST,), converted=None, hands_on=True
        ),
        "sonnet.BatchApply().__call__": EntryPoint(
            _held(0, "module"), (_NEST,), converted=None, hands_on=True
        ),
        f"{_TFP}math.value_and_gradient": EntryPoint(_at(0, "f"), (_from(_PARTS, 1, "xs"),), hands_on=True),
        f"{_TFP}math.minimize": EntryPoint(_at(0, "loss_fn"), graph=Graph.OWN),
        f"{_TFP}math.ode.DormandPrince().solve": EntryPoint(
            _at(0, "ode_fn"), (_TENSOR, _NEST), hands_on=True
        ),
        f"{_TFP}mcmc.sample_chain": EntryPoint(
            _at(3, "kernel"), (_from(_SAME, 1, "current_state"), _OBJECT), method="one_step"
        ),
        f"{_TFP}optimizer.nelder_mead_minimize": EntryPoint(
            _at(0, "objective_function"), (_TENSOR,), converted=None
        ),
    },
    _rows("foldl foldr", "keras.backend.", EntryPoint(_at(0, "fn"), (_NEST, _NEST), result=_TENSORS)),
    {
        f"{optimizer}().{method}": MINIMIZE
        for optimizer in OPTIMIZERS_OF_TENSORFLOW_1
        for method in ("minimize", "compute_gradients")
    },
    _rows(
        "bfgs_minimize lbfgs_minimize",
        f"{_TFP}optimizer.",
        EntryPoint(_at(0, "value_and_gradients_function"), (_TENSOR,)),
    ),
    _rows(
        "HamiltonianMonteCarlo MetropolisAdjustedLangevinAlgorithm NoUTurnSampler RandomWalkMetropolis "
        "SliceSampler",
        f"{_TFP}mcmc.",
        EntryPoint(_held(0, "target_log_prob_fn"), (_STATE,)),
        "().one_step",
    ),
    _rows(
        "DualAveragingStepSizeAdaptation SimpleStepSizeAdaptation TransformedTransitionKernel",
        f"{_TFP}mcmc.",
        EntryPoint(_held(0, "inner_kernel"), (_from(_SAME, 0, "current_state"), _OBJECT), method="one_step"),
        "().one_step",
    ),
)

# What these make keeps its arguments, to call them later.
HOLDERS = frozenset(name.partition("()")[0] for name in ENTRY_POINTS if "()" in name) | {
    "tf.data.experimental.Reducer"
}

ESTIMATORS = words("tf.estimator.Estimator tf.estimator.tpu.TPUEstimator")
