"""What a notebook installs, and which variables it sets, before it imports TensorFlow."""

from __future__ import annotations

import re

from tf_graphlint.project.evidence.pins import allowed_by_pins
from tf_graphlint.project.evidence.requirements import Pin, from_commands, from_conda
from tf_graphlint.project.versions import Releases

_COMMAND = re.compile(r"^[ \t]*(?:[!%].*|(?:pip3?|conda|mamba|uv)[ \t].*)", re.MULTILINE)
_COLAB = re.compile(r"%tensorflow_version[ \t]+1\b")
_VARIABLE = re.compile(r"""^[ \t]*%(?:set_)?env[ \t]+(\w+)(?:[ \t]*=[ \t]*|[ \t]+)(\S+)""", re.MULTILINE)


def installed_by(text: str) -> Releases:
    """A later command replaces what an earlier one installed."""
    pins: list[Pin] = []
    for command in _COMMAND.findall(text.replace("\\\n", " ")):
        asked = from_conda("tensorflow=1.15") if _COLAB.search(command) else from_commands(command)
        fresh = [pin for pin in asked if pin.is_telling]
        pins = [pin for pin in pins if all(pin.library is not other.library for other in fresh)] + fresh
    return allowed_by_pins(pins).releases


def variables_set_by(text: str) -> dict[str, str]:
    return dict(_VARIABLE.findall(text)) if "env" in text else {}
