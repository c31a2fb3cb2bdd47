"""The TensorFlow that a unit of analysis is checked for."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tf_graphlint.project.versions import NEWEST, Version

# The last release that has each module, oldest first.
TELLING_IMPORTS: dict[str, Version] = {
    "tensorflow.contrib": (1, 15),
    "keras.engine": (2, 12),
    "tensorflow_addons": (2, 15),
    "tensorflow_estimator": (2, 15),
    "tensorflow.estimator": (2, 15),
}
# A project that names no version is taken to run on any from this one to the newest.
OLDEST_ASSUMED: Version = (2, 15)
_UNPINNED = "the newest, as the project pins none"


@dataclass(frozen=True, slots=True)
class Target:
    versions: tuple[Version, ...] = (NEWEST,)
    """The oldest and the newest release that the project allows, or one if they coincide."""
    reason: str = _UNPINNED
    keras: int | None = None
    """The generation of `tf.keras` and `keras`, where the settings give it."""

    @property
    def oldest(self) -> Target | None:
        """The oldest release that a fix must work on too, where the project may run on more than one."""
        if self.reason == _UNPINNED:
            return replace(self, versions=(OLDEST_ASSUMED,), reason="the oldest that it may be")
        return replace(self, versions=self.versions[:1]) if len(self.versions) > 1 else None
