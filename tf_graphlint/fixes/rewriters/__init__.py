"""One module for each family of rewrites, in a folder for each theme of `checks`.

Each registers its rewriters with `api.fixes`. Of those for one key, the first that gives a fix wins.
"""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache

from tf_graphlint.fixes.api import REWRITERS, Rewriter

# The order in which modules that share a key are tried. Within a module, it is that of the text.
_PRECEDENCE = (
    "rank_tests",
    *("assertions", "builtin_numbers", "conditions", "enable_autograph", "formatting", "indexing"),
    *("iteration", "if_to_cond", "lookups", "dynamic_sizes", "strings"),
    *("loop_state", "loop_forms", "image_files", "channels", "from_tables"),
)


@cache
def load_rewriters() -> None:
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        importlib.import_module(module.name)
    for key, rewriters in REWRITERS.items():
        modules = set(map(_module_of, rewriters))
        if len(modules) > 1:
            if unranked := modules.difference(_PRECEDENCE):
                raise RuntimeError(
                    f"several modules rewrite `{key}`, so _PRECEDENCE must list {sorted(unranked)}"
                )
            rewriters.sort(key=lambda rewriter: _PRECEDENCE.index(_module_of(rewriter)))


def _module_of(rewriter: Rewriter) -> str:
    return rewriter.__module__.rpartition(".")[2]
