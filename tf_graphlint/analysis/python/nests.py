"""Telling one tensor from a nest of them, where it matters: a list has a length and can be unpacked."""

from __future__ import annotations

import ast
from functools import partial

from tf_graphlint.analysis.core import parameter_guesses
from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.python import scopes
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Tensor


def settled(frame: Frame, operand: Operand) -> Operand:
    value, site = operand
    if not isinstance(value, Tensor) or value.single or value.pending or not value.symbolic:
        return operand
    if frame.function is None or site is None or not isinstance(site.node, ast.Name):
        return operand
    resolve = partial(scopes.library_name, frame.unit, frame.scope)
    is_single = parameter_guesses.is_single_tensor(frame.function, site.node, resolve)
    return Operand(value.but(kind="dense"), site) if is_single else operand
