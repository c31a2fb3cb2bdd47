"""Choosing the span of a bridge for a group, and refusing where a bridge would be wrong."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import islice

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import (
    Attribute,
    Call,
    Condition,
    Draw,
    Entered,
    Escape,
    Fact,
    Subscript,
)
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.context import MUTED, Context, LinkKind
from tf_graphlint.analysis.values.immutable import Array, Tensor, Value
from tf_graphlint.analysis.values.queries import (
    definite,
    leaves,
    pending_of,
    python_type,
)
from tf_graphlint.checks.results import CheckResult
from tf_graphlint.fixes import devices
from tf_graphlint.fixes.api import SiteFix, combined
from tf_graphlint.fixes.fact_index import FactIndex
from tf_graphlint.fixes.py_function import numbers
from tf_graphlint.fixes.py_function.classify import Roles, fetched_from
from tf_graphlint.fixes.py_function.emit import rewrites_for
from tf_graphlint.fixes.py_function.inputs import inputs_of
from tf_graphlint.fixes.py_function.results import Declared, declare, results_of
from tf_graphlint.fixes.py_function.shape_needs import ShapeNeeds
from tf_graphlint.fixes.py_function.spans import HostSpan, SpanFinder, mutated
from tf_graphlint.fixes.queries import callee_of, is_filled, tensor_kind
from tf_graphlint.fixes.safety import aliases
from tf_graphlint.fixes.safety.numbers import casts_behind
from tf_graphlint.fixes.safety.order import HANDLED, mixed_reads
from tf_graphlint.fixes.safety.uses import as_options
from tf_graphlint.fixes.scopes import def_use
from tf_graphlint.fixes.scopes.node_parts import id_of
from tf_graphlint.fixes.scopes.surroundings import ancestors_of, function_of, only_value, parent_of
from tf_graphlint.fixes.text.add_imports import Unrenderable
from tf_graphlint.fixes.text.templates import Rewrite, code, dtype_code
from tf_graphlint.knowledge import dtypes, random_and_clocks

_MESSAGE = "run this part in Python, through `tf.py_function`"
_MOST_SPANS = 60
_SILENT_RULES = ("frozen-random", "tensor-as-text")
_HOST_RULES = (
    *("numpy-call", "eager-method", "array-method", "host-library", "keras-array-utility"),
    *("python-cast", "tensor-as-key", *_SILENT_RULES),
)

SiteFixes = dict[Site, SiteFix | None]


def _has_no_host_result(fact: Fact) -> bool:
    """What fails on an eager tensor too fails inside a bridge, and a proto cannot come out of one."""
    if not isinstance(fact, Call):
        return False
    tensor = fact.first_tensor(fact.operands)
    if fact.callee == "tensor.numpy":
        return tensor is not None and tensor_kind(tensor.value) == "sparse"
    if fact.callee == "tf.make_tensor_proto":
        return not any(callee_of(use) == "tf.make_ndarray" for use in fact.uses)
    return fact.callee in ("json.dump", "json.dumps") and tensor is not None and not pending_of(tensor.value)


def _may_draw(fact: Fact) -> bool:
    return bool(random_and_clocks.MAY_DRAW.search(callee_of(fact))) or isinstance(fact, Draw)


def _plots(fact: Fact) -> bool:
    return callee_of(fact).startswith("matplotlib.pyplot.")


def _is_negative_power(node: ast.AST) -> bool:
    """`n ** -1` is taken for an integer, and is a float in Python."""
    return (
        isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow) and isinstance(node.right, ast.UnaryOp)
    )


class BridgePlanner:
    def __init__(self, fact_index: FactIndex) -> None:
        self._fact_index = fact_index
        self._roles = Roles(fact_index)
        self.needs = ShapeNeeds(fact_index)

    def fix(self, site_fixes: SiteFixes) -> SiteFix | None:
        """One fix for a whole group, given the native fixes that its sites have.

        It covers the sites that go on computing host values.
        """
        faults = [
            v for site in site_fixes for v in self._fact_index.check_results.get(site, ()) if v.reported
        ]
        sites = (v.fact.site for v in faults if v.rule.name in _HOST_RULES or self._is_eager_op(v.fact.site))
        sources = list(dict.fromkeys(sites))
        if not sources or not all(fault.fact.context.traced for fault in faults):
            return None
        if any(_has_no_host_result(fault.fact) for fault in faults):
            return None
        covered = {site for fix in site_fixes.values() if fix for site in fix.covers}
        stuck = [s for s, fix in site_fixes.items() if fix is None and s not in covered and self._is_host(s)]
        best: tuple[tuple[int, int], SiteFix] | None = None
        for span in islice(self._spans(stuck or sources, sources), _MOST_SPANS):
            if (found := self._around(span, site_fixes)) and (best is None or found[0] < best[0]):
                best = found
                if best[0] == (0, 0):
                    break
        return best[1] if best else None

    def _is_eager_op(self, site: Site) -> bool:
        return self._roles.needs_eager_run(site) and not self._roles.is_op(site)

    def _is_host(self, site: Site) -> bool:
        facts = [fact for fact in self._traced(site) if not isinstance(fact, Entered | Escape)]
        is_taken_over = self._roles.is_op(site) or self._roles.tensor_beside(site)
        return bool(facts) and not is_taken_over

    def _traced(self, site: Site) -> list[Fact]:
        return [fact for fact in self._fact_index.facts.get(site, ()) if fact.context.traced]

    def _stack(self, fact: Fact) -> Iterator[Site]:
        """Its own site, and then each call of the project's code that leads to it."""
        yield fact.site
        link = fact.context.chain
        while link and link.kind is LinkKind.CALL:
            call = parent_of(link.site)
            if not isinstance(call, ast.Call):
                return
            yield link.site.at(call)
            link = link.previous

    def _seen_from(self, function: ast.AST, site: Site) -> Site | None:
        stacks = (each for fact in self._traced(site) for each in self._stack(fact))
        return next((each for each in stacks if function_of(each) is function), None)

    def _spans(self, needed: list[Site], sources: list[Site]) -> Iterator[HostSpan]:
        for place in (each for fact in self._traced(needed[0])[:1] for each in self._stack(fact)):
            function = function_of(place)
            if function is None:
                return
            here = [self._seen_from(function, site) for site in needed]
            faults: set[ast.AST] = {s.node for site in sources if (s := self._seen_from(function, site))}
            if None not in here:
                yield from SpanFinder(
                    self._roles, place.at(function), list(filter(None, here)), faults
                ).spans()

    def _is_within(self, span: HostSpan, site: Site) -> bool:
        facts = self._traced(site)
        return site.node in span.nodes or (
            bool(facts) and all(any(s.node in span.nodes for s in self._stack(fact)) for fact in facts)
        )

    def _faults_in(self, span: HostSpan, inside: list[Site]) -> list[CheckResult]:
        """All faults in the span. Those of other groups count, since their code moves to the callback too."""
        written = [span.home.at(node) for node in span.nodes if isinstance(node, ast.expr | ast.stmt)]
        called = [function.site for site in written if (function := self._roles.function_called(site))]
        written += [f.at(n) for f in called for n in ast.walk(f.node) if isinstance(n, ast.expr | ast.stmt)]
        return [
            v
            for site in dict.fromkeys([*inside, *written])
            for v in self._fact_index.check_results.get(site, ())
        ]

    def _around(self, span: HostSpan, site_fixes: SiteFixes) -> tuple[tuple[int, int], SiteFix] | None:
        """The fix that bridges a span, after its cost: how many caveats and other rewrites it needs."""
        inside = [site for site in site_fixes if self._is_within(span, site)]
        facts = [fact for site in inside for fact in self._traced(site)]
        if any(_refuses_bridges(fact.context) for fact in (*facts, *self._roles.entries(span.home))):
            return None
        # An earlier fix's bridge converts its own inputs, and would get them converted twice.
        if any(id_of(node) == "_run_in_python" for node in span.nodes):
            return None
        faults = self._faults_in(span, inside)
        inputs = inputs_of(self._roles, span, faults)
        results = results_of(self._roles, span, inputs) if inputs and facts else None
        if inputs is None or results is None:
            return None
        later = [fact for site in site_fixes if site not in inside for fact in self._traced(site)]
        reads_sizes = any(isinstance(fact, Attribute) and fact.name == "shape" for fact in later)
        declared = declare(span, results, needs_sizes=reads_sizes or bool(self.needs.after(facts, "sizes")))
        if declared is None or not self._is_allowed(span, facts, declared):
            return None
        taken_over = {each.site for each in declared.exits}
        remaining = {site: fix for site, fix in site_fixes.items() if site not in {*inside, *taken_over}}
        covered = {site for fix in remaining.values() if fix for site in fix.covers}
        native = combined(SiteFix(), *(fix for site, fix in remaining.items() if site not in covered))
        if native is None or any(rewrite.site.node in span.nodes for rewrite in native.rewrites):
            return None
        if any(kept.site.node in ast.walk(statement) for kept in native.rewrites for statement in span.kept):
            return None
        tests = [fact.site for fact in facts if isinstance(fact, Condition) and fact.site.node in span.parts]
        if tests and not all(fact.context.converted for fact in facts):
            return None
        if any(any(mixed_reads(test, self._fact_index)) for test in tests):
            return None
        several, guards = len(results) != 1, _guarded_fetches(span)
        try:
            rewrites = guards or rewrites_for(span, inputs, declared.outputs, several=several)
        except Unrenderable:
            return None
        rewrites += [each.rewrite for each in declared.exits if each.rewrite]
        caveats = (*declared.caveats, *native.caveats, *self._caveats(span, facts, faults, declared))
        # The span may enclose statements of other groups too.
        nodes = sorted((n for n in span.nodes if isinstance(n, ast.expr | ast.stmt)), key=def_use.start_of)
        enclosed = [fact for node in nodes for fact in self._traced(span.home.at(node))]
        moved = list(dict.fromkeys([*facts, *enclosed]))
        caveats += tuple(numbers.doubts(span, moved, declared, inputs.passed.values()))
        caveats += tuple(aliases.of_copies(moved, inputs.passed, _handed(span), self._fact_index))
        caveats += tuple(
            f"AutoGraph makes {cast.site.quoted} a tensor of 32 bits, which enters the callback as NumPy's"
            for site in inputs.passed.values()
            for cast in casts_behind(site, self._fact_index)
        )
        caveats += tuple(self._of_tensor_statements(span)) if inputs.fetch else ()
        if any(fault.rule.name in _SILENT_RULES for fault in faults):
            # This code runs as it is, so an op that refuses the tensor would break it.
            caveats += tuple(each for fact in later for each in as_options(fact, dtypes.IN_NUMPY))
        elsewhere = sum(not _is_plain_fetch(rewrite.site) for rewrite in native.rewrites)
        # An object that tracing makes for the span is better made in the callback, once for each run.
        elsewhere += sum(
            not any(isinstance(v, Tensor) for v in self._roles.values(s)) for s in inputs.passed.values()
        )
        message = "fetch the value only when the code runs eagerly" if guards else _MESSAGE
        fix = SiteFix((*rewrites, *native.rewrites), message, caveats, frozenset({*inside, *taken_over}))
        return (len(caveats), elsewhere), fix

    def _of_tensor_statements(self, span: HostSpan) -> Iterator[str]:
        """Statements on tensors that lie among the host code move with it, and then get arrays."""
        for statement in span.statements:
            nodes = list(ast.walk(statement.value)) if isinstance(statement, ast.Assign) else []
            names = [span.home.at(node) for node in nodes if isinstance(node, ast.Name)]
            if names and ast.Call not in map(type, nodes) and all(map(self._roles.is_real, names)):
                yield f"{span.home.at(statement).quoted} gives an array in the callback, and no tensor"

    def _is_allowed(self, span: HostSpan, facts: list[Fact], declared: Declared) -> bool:
        entries = self._roles.entries(span.home)
        gives_integer = any(each.dtype == dtype_code("int64") for each in declared.outputs)
        if (gives_integer or not declared.has_floats) and any(map(_is_negative_power, span.nodes)):
            return False
        if self._splits_a_figure(span, facts):
            return False
        if declared.reads_input and any(map(python_type, self._eager_non_arrays(span))):
            return False
        for context in (fact.context for fact in (*facts, *entries)):
            if (context.differentiated and declared.has_floats) or (
                _is_keras(context) and declared.lacks_rank
            ):
                return False
        # A library's own arithmetic is likely to be differentiated by callers that are not seen.
        is_numpy = all(fact.callee.startswith("np.") for fact in facts if isinstance(fact, Call | Draw))
        if is_numpy and declared.has_floats and any(map(self._has_no_caller, facts)):
            return False
        values = (leaf for fact in facts for operand in fact.operands for leaf in leaves(operand.value))
        if any(tensor_kind(value) == "keras" for value in values):
            return False
        if not declared.lacks_rank:
            return True
        return not (
            self.needs.after(facts, "rank") or def_use.reads_shape_after(span.function, span.roots[-1])
        )

    def _splits_a_figure(self, span: HostSpan, facts: list[Fact]) -> bool:
        """Pyplot draws on its current figure, and calls outside the bridge would run only while tracing."""
        traces = [fact.context.trace for fact in facts if _plots(fact)]
        everything = self._fact_index.unit.log.facts if traces else ()
        others = (fact for fact in everything if _plots(fact) and fact.context.trace in traces)
        return not all(any(site.node in span.nodes for site in self._stack(fact)) for fact in others)

    def _eager_non_arrays(self, span: HostSpan) -> Iterator[Value]:
        """What eager callers pass in place of a tensor, unless it is known to have a dtype and a shape."""
        traced = [entry.parameters for entry in self._roles.entries(span.home)]
        for entry in self._fact_index.eager_entries(span.function):
            for name, value in entry.parameters.items():
                is_for_tensor = any(isinstance(each.get(name), Tensor) for each in traced)
                if is_for_tensor and not isinstance(definite(value), Tensor | Array):
                    yield definite(value)

    def _has_no_caller(self, fact: Fact) -> bool:
        *_, outermost = self._stack(fact)
        function = function_of(outermost)
        return function is not None and fact.context.assumption in ("", outermost.at(function).key)

    def _caveats(
        self, span: HostSpan, facts: list[Fact], faults: list[CheckResult], declared: Declared
    ) -> Iterator[str]:
        traces = [(fact, fact.context.trace.kind) for fact in facts if fact.context.trace]
        yield from devices.without_xla(facts)
        is_parallel = any(fact.context.trace and fact.context.trace.parallel for fact in facts)
        if is_parallel and any(map(_may_draw, (*facts, *(fault.fact for fault in faults)))):
            yield "parallel calls draw from one generator in any order, so a seed no longer fixes results"
        if any(map(_plots, facts)):
            yield "Matplotlib now draws on a thread of TensorFlow, where it cannot open a window"
        is_tried = any(isinstance(node, ast.Try) for node in ancestors_of(span.home.at(span.roots[0])))
        if is_tried or any(
            each.context.caught - {MUTED} for each in (*facts, *self._roles.entries(span.home))
        ):
            yield HANDLED
        if any(kind == "function" and self._has_no_caller(fact) for fact, kind in traces):
            yield "no caller was seen, and one that compiles, saves or differentiates the bridge would fail"
        for fact in (fact for fact in facts if isinstance(fact, Subscript) and fact.stored):
            made = only_value(fact.container.site) if fact.container.site else None
            is_view = made and isinstance(made.node, ast.Subscript | ast.Attribute)
            if made and is_view and syntax.base_name(made.node) not in span.changed:
                yield f"{made.quoted} is a copy, and no longer changed in place as a view"
        has_rows = any(each.shape and each.shape.parts for each in declared.outputs)
        for node in (node for node in span.nodes if has_rows and isinstance(node, ast.comprehension)):
            rows = span.home.at(node.iter)
            if any(isinstance(v, Tensor) and not is_filled(v.shape, [0]) for v in self._roles.values(rows)):
                yield f"if {rows.quoted} is empty, the result may lack the shape that is declared"
        if declared.reads_input and list(self._eager_non_arrays(span)):
            yield "eager callers are taken to pass arrays, whose dtype and shape are now read"
        if any(map(self._is_eager_op, {fact.site for fact in facts})):
            yield "the op now runs eagerly in Python, and its result has no gradient and fewer static sizes"
        if declared.lacks_rank and any(fault.rule.name in _SILENT_RULES for fault in faults):
            yield "the result loses its static shape"


def _handed(span: HostSpan) -> Iterator[Site]:
    """The names that a call for its effect may change in place."""
    for statement in (s for s in syntax.own_statements(list(span.statements)) if isinstance(s, ast.Expr)):
        changed = mutated(statement)
        names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
        yield from (span.home.at(name) for name in names if name.id in changed)


def _is_keras(context: Context) -> bool:
    return context.trace is not None and context.trace.kind in ("keras", "construction")


def _refuses_bridges(context: Context) -> bool:
    """Code that Keras differentiates is part of a model, and a model with a bridge cannot be saved."""
    return context.compiled or context.exported or (context.differentiated and _is_keras(context))


def _guarded_fetches(span: HostSpan) -> list[Rewrite]:
    """A bridge around nothing but `x.numpy()` would hand back the tensor that it was given."""
    rewrites = []
    for part in span.parts:
        match part:
            case ast.Call(ast.Attribute(ast.Name() as owner, "numpy")):
                guard = code("{0}.numpy() if {tf}.executing_eagerly() else {0}", span.home.at(owner))
                rewrites.append(Rewrite(span.home.at(part), guard))
    return rewrites if len(rewrites) == len(span.parts) else []


def _is_plain_fetch(site: Site) -> bool:
    """Dropping `.numpy()` costs nothing, unless it leaves an assignment of a name to itself."""
    receiver, parent = fetched_from(site.node), parent_of(site)
    targets = syntax.targets_of(parent) if isinstance(parent, ast.stmt) else []
    return receiver is not None and id_of(receiver) not in filter(None, map(id_of, targets))
