"""Following the new tensors through the text, to the uses and callers that the interpreter did not see.

The interpreter follows a pending tensor only along the paths that a trace takes. Every other use has to be
known to take a tensor. An eager caller with any other use gets the result converted back, or there is no fix.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import (
    Attribute,
    Bridge,
    Call,
    Draw,
    Entered,
    Escape,
    Operation,
    ShapeRead,
    Subscript,
)
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Shape, Tensor, Value
from tf_graphlint.analysis.values.objects import Mapping, Sequence
from tf_graphlint.analysis.values.pending import SourceSite, add_ungrouped
from tf_graphlint.analysis.values.pending_uses import producers
from tf_graphlint.analysis.values.queries import (
    dtype_of,
    leaves,
    pending_of,
    python_type,
    replaced_kind,
)
from tf_graphlint.fixes.api import NoFix
from tf_graphlint.fixes.pending_values import is_real
from tf_graphlint.fixes.queries import is_filled
from tf_graphlint.fixes.safety import conversions, eager_arguments, references, tensor_takers
from tf_graphlint.fixes.safety.change import Change
from tf_graphlint.fixes.safety.tensor_takers import Flow, Held
from tf_graphlint.fixes.scopes.ingredients import computed_from
from tf_graphlint.fixes.scopes.node_parts import attr_of, decorators_of, id_of, is_store
from tf_graphlint.fixes.scopes.surroundings import (
    ancestors_of,
    call_of_callee,
    function_of,
    mentions,
    parent_of,
    user_of,
)
from tf_graphlint.fixes.text.templates import Rewrite, code
from tf_graphlint.knowledge import tensor_methods

_BINDING_DECORATORS = ("staticmethod", "classmethod")


@dataclass
class Reach:
    caveats: dict[str, None] = field(default_factory=dict)
    rewrites: list[Rewrite] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


def follow_results(change: Change) -> Reach:
    search = _Search(change)
    for function in change.functions:
        search.check_calls(function)
    for value in search.new_tensors():
        search.check_traced(value)
    for function in search.returning:
        search.check_callers(function)
    for site in change.bridged:
        for function in dict.fromkeys(change.index.returning.get(site, ())):
            search.check_callers_of_graph(function)
    for source in (source for source in change.index.sources if source.is_notebook):
        for name in sorted(search.reach.names):
            if re.search(rf"\b{name}\b", source.masked_text):
                search.reach.caveats[f"a magic or a cell that was not analysed uses `{name}`"] = None
    return search.reach


class _Search:
    def __init__(self, change: Change) -> None:
        self._change, self._index = change, change.index
        self.reach = Reach()
        sources = (*change.sites, *_outer_sources(change))
        returning = (each for site in sources for each in self._index.returning.get(site, ()))
        # An array that meets a new tensor becomes one too, and may be what the function returns.
        self.returning = dict.fromkeys([*returning, *eager_arguments.called_with_host_values(change)])
        self._checked: set[Site] = set()
        self._followed_in_trace: set[Site] = set()

    def check_calls(self, function: Site) -> None:
        """The new code suits the calls that were followed, and no others."""
        if function in self._checked:
            return
        self._checked.add(function)
        owner = parent_of(function)
        if name := references.name_of(function):
            self.reach.names.add(name)
        elif isinstance(owner, ast.ClassDef) and function in self.returning:
            self.reach.names.add(owner.name)
        if self._is_always_traced(function):
            return
        if function in self.returning and (registries := references.registries(function, self._index)):
            reason = f"{registries[0].quoted} keeps the function for callers that would get a tensor"
            raise NoFix(reason, registries[0])
        if places := list(dict.fromkeys(references.unfollowed(function, self._index))):
            subject = f"and {len(places) - 1} more like it were" if places[1:] else "was"
            self._doubt(f"{places[0].quoted} {subject} not followed, and may pass or expect host values")

    def _is_always_traced(self, function: Site) -> bool:
        node = function.node
        if node not in self._index.entries or self._index.eager_entries(node):
            return False
        wrapping = [each for each in decorators_of(node) if id_of(each) not in _BINDING_DECORATORS]
        return len(wrapping) > len(references.registries(function, self._index))

    def new_tensors(self) -> Iterator[Site]:
        """The expressions that give one while tracing, and the reads of the parameters that get one."""
        for fact in self._change.traced:
            if isinstance(fact, Call | Operation | Draw):
                is_new = bool(pending_of(fact.result)) and not isinstance(fact.result, Shape)
            elif isinstance(fact, Subscript):
                items = (Operand(leaf) for leaf in leaves(fact.container.value))
                is_new = not (
                    fact.stored or isinstance(fact.container.value, Shape) or any(map(is_real, items))
                )
            else:
                is_new = isinstance(fact, Attribute) and bool(self._index.check_results.get(fact.site))
            if isinstance(fact.site.node, ast.AugAssign) and isinstance(fact.site.node.target, ast.Name):
                yield from tensor_takers.reads_after(fact.site, fact.site.node.target.id) if is_new else ()
            elif is_new and isinstance(fact.site.node, ast.expr) and getattr(fact, "direct", True):
                yield fact.site
            elif isinstance(fact, ShapeRead):
                yield from self._sizes_from(fact.site)
        for site in self._change.sites:
            for function, name in self._index.receiving.get(site, ()):
                yield from tensor_takers.reads_of_parameter(function, name)

    def _sizes_from(self, read: Site) -> Iterator[Site]:
        """Of the names that take sizes, those that were seen to hold `None`. The others stay integers."""
        assignment = next((node for node in ancestors_of(read) if isinstance(node, ast.stmt)), None)
        if isinstance(assignment, ast.Assign):
            for name in sorted(syntax.names_assigned(assignment)):
                reads = tensor_takers.reads_after(read.at(assignment.value), name)
                found = (value for each in reads for value in self._index.values.get(each, ()))
                if any(replaced_kind(value) == "int" and not isinstance(value, Shape) for value in found):
                    yield from reads

    def check_traced(self, value: Site) -> None:
        if use := self._obstacle(value, Held.SYMBOLIC, self._followed_in_trace):
            function = function_of(use)
            if function and self._index.eager_entries(function):
                raise NoFix(f"{use.quoted} would get a tensor when it is called eagerly", use)
            if isinstance(use.node, ast.Subscript) and not self._change.fails_today:
                raise NoFix(f"{use.quoted} runs today, and a list or an array takes no tensor there", use)
            self._doubt(f"{use.quoted} was not analysed with a tensor, and may not take one")

    def check_callers(self, function: Site) -> None:
        self.check_calls(function)
        entries = self._index.entries[function.node]
        traced = [entry.result for entry in entries if entry.context.traced]
        is_always_traced = self._is_always_traced(function)
        for entry in entries:
            call = entry.site
            if not isinstance(call.node, ast.Call):
                if entry.has_caller and not entry.context.traced:
                    self._doubt(f"{call.quoted} calls the changed code, and may expect a host value")
            elif call in self._checked:
                continue
            elif is_always_traced:
                self._serve_from_graph(call, traced)
            elif not entry.context.traced:
                self._checked.add(call)
                eager = [each.result for each in entries if each.site == call and not each.context.traced]
                self._serve(call, eager, traced)
            elif self._is_direct(call) and self._is_traced(call) and pending_of(entry.result):
                self.check_traced(call)

    def check_callers_of_graph(self, function: Site) -> None:
        """Called eagerly, a bridge gives what its code gave. A `tf.function` is never called so."""
        entries = self._index.entries[function.node] if self._is_always_traced(function) else []
        for entry in entries:
            if isinstance(entry.site.node, ast.Call) and entry.site not in self._checked:
                self._serve_from_graph(entry.site, [each.result for each in entries])

    def _serve(self, call: Site, eager: list[Value], traced: list[Value]) -> None:
        """Takes what the call gave before, and what the function gives while tracing."""
        if all(isinstance(leaf, Tensor) for result in eager for leaf in leaves(result)):
            return
        before = Reach(dict(self.reach.caveats), self.reach.rewrites, set(self.reach.names))
        held = Held.TEXT if any(map(_has_new_text, traced)) else Held.NUMBERS
        is_nest = all(isinstance(result, Sequence | Mapping) and not pending_of(result) for result in traced)
        followed: set[Site] = set()
        template = conversions.back_to_host(eager, [] if self._picks_an_operand else traced)
        can_convert = bool(template) and self._is_direct(call) and not self._is_traced(call)
        use = self._obstacle(call, held, followed, depth=int(is_nest), stops_at_uncalled=can_convert)
        # The truth of an empty array is an error, and that of an empty tensor is not.
        if use is None and not all(map(python_type, eager)) and any(map(_may_be_empty, traced)):
            use = min(filter(tensor_takers.is_tested, followed), key=lambda site: site.span, default=None)
        if use is None:
            return
        if not (template and can_convert):
            raise NoFix(f"an eager caller would get a tensor, which {use.quoted} may not take", use)
        self.reach = before
        self.reach.rewrites.append(Rewrite(call, code(template, call)))

    @cached_property
    def _picks_an_operand(self) -> bool:
        """`and` and `or` give one of their operands, so a trace does not show the type that they gave."""
        sites = (site for each in self.returning for site in computed_from(each, self._change.members))
        picks = (site for site in sites if isinstance(site.node, ast.BoolOp))
        return any(isinstance(parent_of(site), ast.Assign | ast.Return) for site in picks)

    def _serve_from_graph(self, call: Site, traced: list[Value]) -> None:
        """The caller of a `tf.function` may be written for tensors, or for what its body tried to return."""
        self._checked.add(call)
        if self._is_traced(call) or not self._is_direct(call):
            return
        held = Held.TEXT if any(map(_has_new_text, traced)) else Held.NUMBERS
        uses, unvisited = set(), [call]
        while unvisited:
            if (value := unvisited.pop()) not in uses:
                uses.add(value)
                flow = self._into_function(value, held) or tensor_takers.flow_of(value, Held.NUMBERS)
                unvisited += flow.onward if flow else self._through_containers(value)
        needy = (use for use in uses if tensor_takers.needs_host_value(use, held))
        if use := min(needy, key=lambda site: site.span, default=None):
            template = conversions.back_to_host([], traced)
            is_mixed = any(
                isinstance(up := parent_of(each), ast.Attribute) and up.attr == "numpy" for each in uses
            )
            if template and not is_mixed and not any(map(_takes_replicas_apart, uses)):
                self.reach.rewrites.append(Rewrite(call, code(template, call)))
            elif _may_be_container(use):
                self._doubt(f"{user_of(use).quoted} gets a tensor from the graph, and may not take one")
            else:
                raise NoFix(f"{user_of(use).quoted} would get a tensor from the graph", user_of(use))

    def _through_containers(self, value: Site) -> list[Site]:
        """Where a result may go on, although the code there is not known to take a tensor."""
        parent, user = parent_of(value), user_of(value)
        if isinstance(parent, ast.Attribute):
            # A tensor has no such member, so it is the field of a record.
            is_field = not call_of_callee(user) and parent.attr not in tensor_methods.REAL
            return [user] * is_field
        if isinstance(parent, ast.Subscript) and parent.value is value.node:
            return [user]
        if _takes_replicas_apart(user):
            return [user]
        if isinstance(parent, ast.Call) and isinstance(method := parent.func, ast.Attribute):
            name = id_of(method.value) if method.attr in tensor_takers.FILLING else None
            return mentions(value, name) if name else []
        return tensor_takers.reads_after_update(value)

    def _obstacle(
        self, start: Site, held: Held, followed: set[Site], depth: int = 0, stops_at_uncalled: bool = False
    ) -> Site | None:
        """The first use that is not known to take a tensor. `depth` counts the containers around that.

        With `stops_at_uncalled`, the result of a function that nothing is seen to call is such a use.
        """
        unvisited = [(start, depth)]
        while unvisited:
            value, depth = unvisited.pop()
            if value in followed or value in self._index.taken_as_tensors:
                continue
            followed.add(value)
            step = tensor_takers.containers_added(value)
            # A container of strings can be taken apart, as a tensor of numbers can.
            is_opened = held is Held.TEXT and step < 0 < depth
            flow = self._into_function(value, held) or self._flow(value, Held.NUMBERS if is_opened else held)
            if flow is None:
                return user_of(value)
            unvisited += [(each, depth + step) for each in flow.onward]
            self.reach.names.update(flow.global_names)
            if flow.is_printed:
                self._doubt(f"{value.quoted} is printed as a tensor")
            function = function_of(value) if flow.is_returned else None
            if function and (home := value.at(function)) not in self.returning:
                calls = [entry.site for entry in self._index.eager_entries(function)]
                # Who reads a property or an item is not known from the text.
                is_implicit = not all(isinstance(call.node, ast.Call) for call in calls)
                if (is_implicit and held is not Held.SYMBOLIC) or (stops_at_uncalled and not calls):
                    return user_of(value)
                self.check_calls(home)
                unvisited += [(call, depth) for call in calls if isinstance(call.node, ast.Call)]
        return None

    def _flow(self, value: Site, held: Held) -> Flow | None:
        parent = parent_of(value)
        targets = syntax.targets_of(parent) if isinstance(parent, ast.Assign | ast.AnnAssign) else []
        if held is Held.SYMBOLIC:
            # While tracing, the interpreter knows which item of a container is which. It forgets what goes
            # into one from outside the trace, so the later reads of such an item are looked at too.
            is_stored = any(not isinstance(target, ast.Name) for target in targets)
            if is_stored or isinstance(parent, ast.Tuple | ast.List | ast.Dict | ast.Slice | ast.Starred):
                items = [value.at(target) for target in targets if isinstance(target, ast.Subscript)]
                return Flow(tuple(read for item in items for read in self._unseen_reads(item, value)))
        return tensor_takers.flow_of(value, held)

    def _unseen_reads(self, item: Site, stored: Site) -> Iterator[Site]:
        name, written = syntax.base_name(item.node), ast.unparse(item.node)
        for mention in mentions(item, name) if name else ():
            read = user_of(mention)
            is_same = isinstance(read.node, ast.Subscript) and not is_store(read.node)
            if is_same and read.span.start >= stored.span.end and ast.unparse(read.node) == written:
                yield from () if self._index.facts_at(read) else [read]

    def _into_function(self, value: Site, held: Held) -> Flow | None:
        """An argument of a function of the project goes on as its parameter."""
        parent = parent_of(value)
        keyword = parent.arg if isinstance(parent, ast.keyword) else None
        call = next(node for node in ancestors_of(value) if not isinstance(node, ast.keyword))
        if not isinstance(call, ast.Call) or call.func is value.node or syntax.is_spread(call):
            return None
        entries = [fact for fact in self._index.facts_at(value.at(call)) if isinstance(fact, Entered)]
        if not entries or held is Held.SYMBOLIC:
            return Flow() if entries else None
        if not self._is_direct(value.at(call)) or any(entry.context.traced for entry in entries):
            return None
        reads: list[Site] = []
        for function in dict.fromkeys(entry.function.site for entry in entries):
            assert isinstance(function.node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
            if decorators_of(function.node):
                return None
            is_method = isinstance(parent_of(function), ast.ClassDef)
            names = [each.arg for each in function.node.args.args][is_method:]
            name = keyword or next(
                (n for n, given in zip(names, call.args, strict=False) if given is value.node), ""
            )
            if name not in names:
                return None
            reads += tensor_takers.reads_of_parameter(function, name)
        return Flow(tuple(reads))

    def _is_direct(self, call: Site) -> bool:
        """Whether the call gives the function's own result, rather than a library's."""
        assert isinstance(call.node, ast.Call)
        is_library = any(isinstance(fact, Call | Bridge) for fact in self._index.facts_at(call))
        entered = (fact.function.site for fact in self._index.facts_at(call) if isinstance(fact, Entered))
        written = set().union(*(syntax.names_read(each) for each in (*call.node.args, *call.node.keywords)))
        return not is_library and not any(references.name_of(each) in written for each in entered)

    def _is_traced(self, site: Site) -> bool:
        function = function_of(site)
        return function is not None and any(e.context.traced for e in self._index.entries.get(function, ()))

    def _doubt(self, caveat: str) -> None:
        self.reach.caveats[caveat] = None


def _takes_replicas_apart(call: Site) -> bool:
    """What it takes is no tensor, and cannot be converted as one."""
    return isinstance(call.node, ast.Call) and attr_of(call.node.func) == "experimental_local_results"


def _may_be_container(use: Site) -> bool:
    """Whether a list or a dictionary of tensors can do what the code asks of the value."""
    parent = parent_of(use)
    return not isinstance(parent, ast.Attribute) or any(hasattr(kind, parent.attr) for kind in (list, dict))


def _outer_sources(change: Change) -> list[Site]:
    """What a bridge hands to the changed code comes from sites that are no part of the change."""
    sources: set[SourceSite] = set()
    for fact in change.traced:
        add_ungrouped(sources, () if isinstance(fact, Escape) else producers(fact))
    outer = (site for site in sources if isinstance(site, Site) and site not in change.members)
    return sorted(outer, key=lambda site: site.span)


def _may_be_empty(result: Value) -> bool:
    return not all(is_filled(leaf.shape) for leaf in leaves(result) if isinstance(leaf, Tensor))


def _has_new_text(value: Value) -> bool:
    items = (
        [*value.entries.values(), *filter(None, [value.rest])]
        if isinstance(value, Mapping)
        else leaves(value)
    )
    return any(
        _has_new_text(item) if isinstance(item, Mapping) else pending_of(item) and dtype_of(item) == "string"
        for item in items
    )
