"""What `ready` can be asked. A new goal is a row here, with checks that read `Platform.goal`."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Goal:
    name: str
    """The value of `--for`."""
    title: str
    """Completes "ready for ..."."""
    why: str
    """Starts each finding's chain. It takes the function's name."""
    compiled: bool = False
    exported: bool = False
    converted: bool = False
    """To TFLite."""
    open_batch: bool = False
    """Whether the first dimension of each tensor argument is `None`."""
    keras: int | None = None
    """The generation to move to. Each function then runs as it does today, and not under `tf.function`."""
    rules: frozenset[str] = frozenset()
    """The codes of the rules that block it, though they are off by default."""
    harmless: frozenset[str] = frozenset()
    """Those of the rules that do not block it."""
    scope: str = ""
    """What a verdict leaves out, which every report says."""

    @property
    def covers_builders(self) -> bool:
        """Whether a function that builds a functional model gets a verdict."""
        return self.exported or self.keras is not None


# Nobody expects a saved model to print from Python.
_PRINT = frozenset({"TFG405"})

GOALS = {
    goal.name: goal
    for goal in (
        Goal("function", "`tf.function`", "`tf.function` would trace {}"),
        Goal("xla", "XLA", "`tf.function(jit_compile=True)` would compile {}", compiled=True),
        Goal(
            "keras3",
            "Keras 3",
            "Keras 3 would trace {}",
            open_batch=True,
            keras=3,
            scope="This covers symbolic tensors and tracing, and not APIs that Keras 3 renamed or removed.",
        ),
        Goal("export", "export", "an export would trace {}", exported=True, open_batch=True, harmless=_PRINT),
        Goal(
            "tflite",
            "TFLite",
            "the converter would trace {}",
            exported=True,
            converted=True,
            open_batch=True,
            rules=frozenset({"TFG509"}),
            harmless=_PRINT,
            scope="This covers the export and the builtin ops, and not quantization or delegates.",
        ),
    )
}
