"""Settings, the files of a project, its imports and its target version."""

from tf_graphlint.project.project import Project
from tf_graphlint.project.settings import Settings, SettingsError
from tf_graphlint.project.target import Target
from tf_graphlint.project.workspace import Workspace

__all__ = ["Project", "Settings", "SettingsError", "Target", "Workspace"]
