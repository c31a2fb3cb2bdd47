"""The tables in which the language and the models of libraries register their handlers."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Value

if TYPE_CHECKING:
    from tf_graphlint.analysis.core.frame import Frame, Invocation

Handler = TypeVar("Handler", bound=Callable[..., Any])


class Table(dict[Any, Handler]):
    """Handlers by node type, value type or name. A second one for a key is an error."""

    def on(self, *keys: Any) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            for key in keys:
                if key in self:
                    raise ValueError(f"{key!r} has two handlers in one table")
                self[key] = handler
            return handler

        return register


EXPRESSIONS: Table[Callable[[Frame, Any], Value]]
STATEMENTS: Table[Callable[[Frame, Any], bool]]
"""A handler says whether control can reach the next statement."""
ATTRIBUTES: Table[Callable[[Frame, Any, str, Site], Value]]
CALLEES: Table[Callable[[Invocation, Any], Value]]
FUNCTIONS: Table[Callable[[Invocation], Value]]
"""Models of library functions, by canonical name."""
METHODS: Table[Callable[[Invocation, Any, str], Value]]
"""Models of methods, by the kind of their receiver."""
WRAPPERS: Table[Callable[[Invocation, Any], Value]]
"""What calling a function does once a library decorator wraps it."""
EXPRESSIONS, STATEMENTS, ATTRIBUTES, CALLEES = Table(), Table(), Table(), Table()
FUNCTIONS, METHODS, WRAPPERS = Table(), Table(), Table()
