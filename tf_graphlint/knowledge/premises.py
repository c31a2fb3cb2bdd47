"""What the analysis may have to assume, and how far a finding that rests on it can be trusted.

docs/accuracy.md has the reason for each level, and the measurement that would move it.
"""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum

from tf_graphlint.findings import Level, PremiseKind

TRACING = "tracing"
"""Among what a unit overrules, if its program makes all functions run eagerly."""
PLAIN_TENSORS = "plain tensors"
"""Likewise, if it turns NumPy behaviour on."""

_EAGER = "if it only ever runs eagerly, suppress this"
_NO_PROGRAM = f"the project's own training does not seem to, so {_EAGER}"
_NO_CALLER = f"no caller shows that, so {_EAGER}"
_TRACED = "something traces {}, which "
_OFF = "if that never happens while tracing, suppress this"


class Basis(Enum):
    """One kind of evidence for a premise. Its text takes the name or the code that it is about."""

    LAYER = ("traced", Level.ERROR, "Keras traces {}, as it does by default", _EAGER)
    ASSUMED_LAYER = ("traced", Level.ERROR, "Keras traces {}, as `assume-traced` says", _EAGER)
    KERAS_HOOK = ("traced", Level.WARNING, "Keras traces {}", f"no caller shows that, so {_EAGER}")
    UNUSED_HOOK = ("traced", Level.UNSURE, "Keras traces {}", _NO_PROGRAM)
    UNFIT_HOOK = (
        "traced",
        Level.UNSURE,
        "something other than Keras traces {}",
        f"Keras would pass it fewer arguments, so {_EAGER}",
    )
    EAGER_USER = (
        "traced",
        Level.UNSURE,
        "some program traces it",
        f"this one makes all functions run eagerly, so {_EAGER}",
    )
    PYTHON_METRIC = ("traced", Level.UNSURE, "Keras traces {}", f"the metric has no variables, so {_EAGER}")
    CROWD = ("traced", Level.UNSURE, "{} is meant to be traced", f"it would fail in many places, so {_EAGER}")
    OWN_FIT = ("traced", Level.UNSURE, "Keras traces {}", f"the model has a `fit` of its own, so {_EAGER}")
    READS_SHAPE_AT_RUN_TIME = ("traced", Level.WARNING, _TRACED + "reads a shape at run time", _NO_CALLER)
    GRAPH_CONTROL_FLOW = (
        "traced",
        Level.WARNING,
        _TRACED + "uses a graph's control flow or assertions",
        _NO_CALLER,
    )
    NAME_SCOPE = ("traced", Level.UNSURE, _TRACED + "opens a name scope", _NO_CALLER)
    MODULE_METHOD = ("traced", Level.UNSURE, _TRACED + "belongs to a module or a layer", _NO_CALLER)
    GRAPH_FILE = ("traced", Level.UNSURE, _TRACED + "lies among functions for graphs", _NO_CALLER)
    MODULE_CALL = ("traced", Level.WARNING, _TRACED + "is what calling a module runs", _NO_CALLER)
    LOSS_SIGNATURE = ("traced", Level.WARNING, _TRACED + "has the parameters of a Keras loss", _NO_CALLER)
    TRACED_BY_TEST = ("traced", Level.WARNING, "a program traces {}, as this test does", _NO_CALLER)
    OWN_WRAPPER = ("traced", Level.WARNING, _TRACED + "has a decorator that seems to trace", _NO_CALLER)
    TRACED_CALLER = (
        "tensor",
        Level.WARNING,
        "{} gets tensors from the traced code that calls it",
        _NO_CALLER,
    )
    PLAIN_TENSORS = (
        "path",
        Level.UNSURE,
        "some program runs it without NumPy behaviour",
        "this one turns that on, and so can the module itself",
    )
    OPEN_BATCH = (
        "dynamic",
        Level.WARNING,
        "the batch size is `None` while tracing",
        "no caller shows it, and `drop_remainder=True` or an `input_signature` would",
    )
    OPEN_DIMENSIONS = (
        "dynamic",
        Level.ERROR,
        "the dimension is `None` while tracing, as `assume-dynamic` says",
        "`tf.ensure_shape` or an `input_signature` would show its size",
    )
    GUESSED_TENSOR = (
        "tensor",
        Level.WARNING,
        "{} is a tensor",
        "no caller shows it, and an annotation would",
    )
    UNSEEN_RESULT = (
        "tensor",
        Level.WARNING,
        "{} is a tensor of this graph",
        "it comes from code that was not followed, so if it is a Python value or a constant, suppress this",
    )
    GPU = (
        "device",
        Level.WARNING,
        "the model runs on a machine with a GPU, where Keras 3 compiles it with XLA",
        "set `target-device` to `gpu` or `cpu`",
    )
    CONDITION = ("path", Level.WARNING, "{}", _OFF)
    OPTION = ("path", Level.WARNING, "{}", f"that is up to whoever uses it, so {_OFF}")
    CONDITION_ON_INPUT = ("path", Level.WARNING, "{}", f"no caller shows that, so {_OFF}")
    TESTED_GUESS = ("path", Level.UNSURE, "{}", f"that tests the type of what may be no tensor, so {_OFF}")
    DECORATOR = (
        "traced",
        Level.WARNING,
        "the decorator {} lets its function be traced",
        f"the decorator could not be followed, so {_EAGER}",
    )
    CALLEE = ("path", Level.WARNING, "the call reaches {}, of the several that it may", _OFF)
    OTHER_VALUE = ("path", Level.UNSURE, "{} gets another value", "if it never does, suppress this")
    OTHER_SHAPE = ("path", Level.WARNING, "the code is traced with a static shape that {} rules out", _OFF)
    MISSING_KEY = ("path", Level.WARNING, "the key is there only when {} selects this branch", _OFF)
    UNBUILT = ("path", Level.WARNING, "nothing has built the {} before", "if something has, suppress this")
    READER = ("path", Level.WARNING, "something reads {}", "if nothing does, the statement can go")
    CLOSURE = ("path", Level.WARNING, "something calls {} while tracing", _OFF)
    STRUCTURE = ("path", Level.UNSURE, "{} is one tensor on a path that expects several", _OFF)
    CONTRADICTION = ("path", Level.UNSURE, "{} is true in one place and false in another", _OFF)

    def __init__(self, kind: PremiseKind, level: Level, text: str, remedy: str) -> None:
        self.kind, self.level, self.text, self.remedy = kind, level, text, remedy


GUESSES_AT_TRACING = (
    Basis.LAYER,
    Basis.READS_SHAPE_AT_RUN_TIME,
    Basis.GRAPH_CONTROL_FLOW,
    Basis.MODULE_CALL,
    Basis.LOSS_SIGNATURE,
    Basis.OWN_WRAPPER,
    Basis.UNUSED_HOOK,
)
# One caller would settle all of these, so together they count as one premise.
_ABOUT_THE_CALLER = (
    Basis.LAYER,
    Basis.ASSUMED_LAYER,
    Basis.KERAS_HOOK,
    Basis.READS_SHAPE_AT_RUN_TIME,
    Basis.GRAPH_CONTROL_FLOW,
    Basis.NAME_SCOPE,
    Basis.MODULE_METHOD,
    Basis.OWN_WRAPPER,
    Basis.GRAPH_FILE,
    Basis.MODULE_CALL,
    Basis.LOSS_SIGNATURE,
    Basis.TRACED_BY_TEST,
    Basis.TRACED_CALLER,
    Basis.OPEN_BATCH,
    Basis.GUESSED_TENSOR,
    Basis.UNSEEN_RESULT,
    Basis.CONDITION_ON_INPUT,
)


def level_of(bases: Iterable[Basis]) -> Level:
    """Premises of different kinds add up. Several of one kind count as the weakest of them."""
    present, levels = set(bases), dict[str, Level]()
    # Whoever calls a library's layer also sets its options, so they add nothing unless the path does.
    paths = {basis for basis in present if basis.kind == "path" and basis not in _ABOUT_THE_CALLER}
    is_layer = not present.isdisjoint((Basis.LAYER, Basis.ASSUMED_LAYER, Basis.KERAS_HOOK, Basis.MODULE_CALL))
    # A condition before a call that may reach several functions is usually what picks one.
    if Basis.CALLEE in paths and len(paths) > 1:
        return Level.UNSURE
    # Unlike reading a shape at run time, control flow says nothing of an open batch.
    if {Basis.GRAPH_CONTROL_FLOW, Basis.OPEN_BATCH} <= present:
        return Level.UNSURE
    # Where a caller is seen, a condition on its input is one more condition of the path.
    of_caller = present.intersection(_ABOUT_THE_CALLER)
    of_caller = set() if of_caller == {Basis.CONDITION_ON_INPUT} else of_caller
    for basis in present:
        is_for_caller = basis in of_caller or (is_layer and paths == {basis} == {Basis.OPTION})
        kind = "caller" if is_for_caller else basis.kind
        levels[kind] = max(basis.level, levels.get(kind, Level.ERROR))
    # That Keras traces a layer adds nothing to another doubt, but alone it is too often untrue for an error.
    least = Level.WARNING if Basis.LAYER in present else Level.ERROR
    return Level(min(max(sum(levels.values()), least), Level.UNSURE))
