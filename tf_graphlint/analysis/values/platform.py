"""The TensorFlow that a unit's code runs on: its versions, and the switches that the code has set."""

from __future__ import annotations

from dataclasses import dataclass, field

from tf_graphlint.analysis.site import Site
from tf_graphlint.knowledge import xla
from tf_graphlint.knowledge.goals import Goal
from tf_graphlint.knowledge.releases import (
    CHAINS,
    EAGER_BY_DEFAULT,
    KERAS_3,
    KERAS_TENSORS,
    ROUND,
    STATIC_VALUE_AS_INT,
    UNCONVERTED_STEPS,
    WALRUS,
    XLA_KERNELS,
    Version,
    VersionBoundary,
)
from tf_graphlint.project import Target
from tf_graphlint.project.settings import Device


@dataclass(frozen=True, slots=True)
class Platform:
    """Ask it only once the answer matters: each question may cost an analysis for another release."""

    target: Target
    numpy_behaviour: bool = False
    has_patched_tensors: bool = False
    """Whether the project adds methods to `tf.Tensor`, so that any name may be one."""
    functions_run_eagerly: bool = False
    disables_eager: bool = False
    """Whether importing a module has turned eager execution off."""
    builds_one_graph: bool = False
    """Whether any code has done so, perhaps under a condition."""
    legacy_keras: bool = False
    keras_on_tensorflow: bool = True
    global_seed: Site | None = None
    device: Device | None = None
    """None where neither the settings nor the code show it."""
    op_determinism: bool = False
    sets_floats: bool = False
    """Whether the code changes the floats that Keras computes in, by `floatx` or by a global policy."""
    has_strategy: bool = False
    assumes_dynamic: bool = False
    """Whether the settings say that the dimensions which no caller shows are `None`."""
    goal: Goal | None = None
    """What `ready` was asked, while it traces a function to answer that."""
    consulted: set[VersionBoundary] = field(default_factory=set, compare=False)
    """Shared by all the platforms of a unit. Releases that agree on these give the same result."""

    @classmethod
    def at_start(cls, target: Target) -> Platform:
        return cls(target, legacy_keras=target.legacy_keras, keras_on_tensorflow=target.keras_on_tensorflow)

    @property
    def versions(self) -> tuple[Version, ...]:
        self.consulted.update(XLA_KERNELS)
        return self._ends

    @property
    def for_tflite(self) -> bool:
        return self.goal is not None and self.goal.converted

    @property
    def takes_static_value_as_int(self) -> bool:
        """Whether a tensor that is known while tracing serves as an `int`, on some version in the target."""
        return True in self._has(STATIC_VALUE_AS_INT)

    @property
    def rounds_tensors(self) -> bool:
        return True in self._has(ROUND)

    @property
    def converts_walrus(self) -> bool:
        return True in self._has(WALRUS[0]) and False in self._has(WALRUS[1])

    @property
    def converts_chains(self) -> bool:
        return True in self._has(CHAINS)

    @property
    def converts_steps(self) -> bool:
        return False in self._has(UNCONVERTED_STEPS)

    @property
    def has_graph_mode(self) -> bool:
        """As an exception. In TensorFlow 1 it is the rule, and NumPy takes its tensors for plain objects."""
        return True in self._has(EAGER_BY_DEFAULT)

    @property
    def has_keras_tensors(self) -> bool:
        """Old code relies on their absence so often that it has to show a later release."""
        may_be_old = (self.target.oldest_allowed or KERAS_TENSORS.since) < KERAS_TENSORS.since
        if self.disables_eager or self.builds_one_graph or may_be_old:
            return False
        return False not in self._has(KERAS_TENSORS)

    def missing_kernel(self, call: str) -> str | None:
        """The op behind this call that XLA cannot compile."""
        return xla.missing_kernel(call, self.versions if xla.depends_on_version(call) else self._ends)

    def keras_generation(self, *, under_tensorflow: bool) -> int | None:
        """That of `tf.keras` or of `keras`. None where the target allows both."""
        if self.target.keras:
            return self.target.keras
        if under_tensorflow and self.legacy_keras:
            return 2
        generations = {3 if has_changed else 2 for has_changed in self._has(KERAS_3)}
        return generations.pop() if len(generations) == 1 else None

    @property
    def _ends(self) -> tuple[Version, ...]:
        return (self.target.release,) if self.target.release else self.target.versions

    def _has(self, boundary: VersionBoundary) -> set[bool]:
        self.consulted.add(boundary)
        return {version >= boundary.since for version in self._ends}
