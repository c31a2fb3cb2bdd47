"""The TensorFlow that a unit of analysis is checked for."""

from __future__ import annotations

from dataclasses import dataclass

from tf_graphlint.project.versions import NEWEST, Version

# The last release that has each module, oldest first.
TELLING_IMPORTS: dict[str, Version] = {
    "tensorflow.contrib": (1, 15),
    "keras.engine": (2, 12),
    "tensorflow_addons": (2, 15),
    "tensorflow_estimator": (2, 15),
    "tensorflow.estimator": (2, 15),
}


@dataclass(frozen=True, slots=True)
class Target:
    versions: tuple[Version, ...] = (NEWEST,)
    """The oldest and the newest release that the project allows, or one if they coincide."""
    reason: str = "the newest, as the project pins none"
    keras: int | None = None
    """The generation of `tf.keras` and `keras`, where the settings give it."""
