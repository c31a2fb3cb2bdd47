"""The TensorFlow that a unit's code runs on: its versions, and the switches that the code has set."""

from __future__ import annotations

from dataclasses import dataclass

from tf_graphlint.analysis.site import Site
from tf_graphlint.project import Target

# Behaviour was measured on 2.15 and 2.22. Whatever works on either is taken to work on those in between.
_KERAS_3_SINCE = (2, 16)


@dataclass(frozen=True, slots=True)
class Platform:
    target: Target
    numpy_behaviour: bool = False
    functions_run_eagerly: bool = False
    legacy_keras: bool = False
    keras_on_tensorflow: bool = True
    global_seed: Site | None = None

    @property
    def versions(self) -> tuple[tuple[int, int], ...]:
        return self.target.versions

    @property
    def takes_static_value_as_int(self) -> bool:
        """Whether a tensor that is known while tracing serves as an `int`, on some version in the target."""
        return self.versions[-1] >= _KERAS_3_SINCE

    @property
    def rounds_tensors(self) -> bool:
        return self.versions[-1] >= _KERAS_3_SINCE

    def keras_generation(self, *, under_tensorflow: bool) -> int | None:
        """That of `tf.keras` or of `keras`. None where the target allows both."""
        if self.target.keras:
            return self.target.keras
        if under_tensorflow and self.legacy_keras:
            return 2
        generations = {3 if version >= _KERAS_3_SINCE else 2 for version in self.versions}
        return generations.pop() if len(generations) == 1 else None
