"""Functions that fail on Keras tensors whatever is rewritten. Their cure is a layer around the whole."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from tf_graphlint.checks.results import CheckResult
from tf_graphlint.fixes.api import NoFix
from tf_graphlint.fixes.queries import callee_of
from tf_graphlint.fixes.scopes.surroundings import function_of

_RULE = "op-on-keras-tensor"


class UnfinishedModels:
    def __init__(self, results: Iterable[CheckResult], has_fix: Callable[[CheckResult], object]) -> None:
        self._results = [result for result in results if result.rule.name == _RULE and result.reported]
        self._has_fix = has_fix

    def check(self, result: CheckResult) -> None:
        """Raises `NoFix` if each way to this op leads through a function that would still fail."""
        if result.rule.name != _RULE:
            return
        ways = [self._obstacle(each) for each in self._results if each.fact.site == result.fact.site]
        if ways and all(ways) and (first := ways[0]):
            raise NoFix(f"the model would still fail to build: {first.problem.message}", first.site)

    def _obstacle(self, result: CheckResult) -> CheckResult | None:
        chain = result.fact.context.chain
        sites = (result.fact.site, *(link.site for link in (chain.from_start() if chain else ())))
        return next(filter(None, (self._unfixed.get(function_of(site)) for site in sites)), None)

    @cached_property
    def _unfixed(self) -> dict[ast.AST | None, CheckResult]:
        by_function = defaultdict(list)
        for result in self._results:
            if function := function_of(result.fact.site):
                by_function[function].append(result)
        found: dict[ast.AST | None, CheckResult] = {}
        for function, results in by_function.items():
            shapes = [result for result in results if callee_of(result.fact) == "tf.shape"]
            unfixed = [result for result in results if result not in shapes and not self._has_fix(result)]
            # An op that takes a size gets its fix once that size is static.
            if unfixed and not any(map(self._has_fix, shapes)):
                found[function] = unfixed[0]
        return found
