"""Where code may run. XLA and a GPU check less than the kernels of a CPU do."""

from __future__ import annotations

from collections.abc import Iterable

from tf_graphlint.analysis.facts import Fact
from tf_graphlint.project.settings import Device

NEEDS_NO_XLA = "on a GPU, Keras 3 then needs `jit_compile=False`"


def may_be_compiled(facts: Iterable[Fact]) -> bool:
    """Keras 3 compiles with XLA wherever there is a GPU."""
    return any(
        fact.context.compiled
        or (
            _trace_kind(fact) in ("keras", "construction")
            and fact.platform.device is not Device.CPU
            and fact.platform.keras_generation(under_tensorflow=True) != 2
        )
        for fact in facts
    )


def may_be_on_gpu(facts: Iterable[Fact]) -> bool:
    """Only the functions of a dataset are sure to stay on the CPU, unless that is the target device."""
    return any(
        fact.context.compiled
        or (fact.platform.device is not Device.CPU and _trace_kind(fact) not in (None, "dataset"))
        for fact in facts
    )


def without_xla(facts: Iterable[Fact]) -> tuple[str, ...]:
    """The caveat of an op that XLA cannot compile."""
    return (NEEDS_NO_XLA,) * may_be_compiled(facts)


def _trace_kind(fact: Fact) -> str | None:
    return fact.context.trace.kind if fact.context.trace else None
