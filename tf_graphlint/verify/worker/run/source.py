"""A function of the stopped command, as the harness takes it: in one version, and always from one state."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any, Callable

from ..binding import positional_names
from ..errors import describe
from ..inputs import Form
from ..protocol import CannotRun
from ..state import collect_variables, repeatable
from ..subject import Subject
from .arguments import function_of, is_layers_call, slots_for, split, with_decorators
from .builders import Builder, builds_models
from .calls import Call, is_array, is_data, is_keras_tensor
from .constructors import Constructors
from .messages import Wanted
from .snapshots import Holders
from .versions import Version, Versions, owner_of


@dataclasses.dataclass
class WatchedSubject(Subject):
    """`function` also holds the objects among the arguments, where the harness looks for Python state."""

    callee: Any = None

    def traced(self, mode: str, signature: Sequence[Any] | None, around: Any = None) -> Any:
        return Subject(self.callee, self.arguments).traced(mode, signature, around)


class Scene:
    """A group of watched calls, with the objects that they reach. Making one calls the function."""

    def __init__(
        self,
        wanted: Wanted,
        calls: Sequence[Call],
        versions: Versions,
        values: bool = True,
        fixed: Version | None = None,
    ) -> None:
        """`fixed` is the version to compare with its original, if there is one."""
        self.wanted, self.versions = wanted, versions
        self.traced = any(call.traced for call in calls)
        self._heap = versions.heap
        self._function = function_of(calls[0], self._heap.functions)
        self.receiver = next(iter(calls[0].arguments.values())) if wanted.is_method else None
        self.is_layer = wanted.is_method and is_layers_call(self._function, self.receiver)
        # Keras 3 takes only tensors by position.
        parts = [split(call, self._function, 2 if self.is_layer else None) for call in calls]
        given = [((args[wanted.is_method :], kwargs), c.traced) for (args, kwargs), c in zip(parts, calls)]
        self.arguments = slots_for(given, positional_names(self._function)[wanted.is_method :], values)
        data = [leaf for leaf in calls[0].leaves if is_data(leaf)]
        self.got_arrays = bool(data) and not self.traced and all(map(is_array, data))
        self.got_keras_tensors = any(map(is_keras_tensor, data))
        self.variables: dict[int, Any] = {}
        """Those that its calls use."""
        self.inputs: tuple[list[Any], Form] | None = None
        """Tensors on which it runs eagerly."""
        self.problem = ""
        """Why there are none."""
        self.builds_models, self._fixed = False, fixed
        if fixed and not data:
            self.builds_models = builds_models(lambda: self.subject(None).call([], "tensors"))
        self._settle()

    def subject(self, version: Version | None, name: str | None = None) -> WatchedSubject:
        """`name` is another function of the file, to call in its place."""
        function = version.counterpart(self._function) if version else self._function
        if name and name != self.wanted.name:
            owner, last = owner_of(function.__globals__, name), name.rpartition(".")[2]
            callee = owner.get(last) if isinstance(owner, dict) else getattr(self.receiver, last, None)
            if callee is None:
                raise CannotRun(f"the command has no `{name}` to compare it with")
        elif self.is_layer:
            callee = self.receiver
        else:
            callee = with_decorators(function, self.wanted.name, self._heap.tf_functions)
            callee = callee.__get__(self.receiver, type(self.receiver)) if self.wanted.is_method else callee
        if self.builds_models and callee:
            callee = Builder(callee, takes_ops=version is not self._fixed)
        objects = [each for each in self.arguments.constants if hasattr(each, "__dict__")]
        whole = functools.partial(_call, callee, objects) if objects else callee
        return WatchedSubject(whole, self.arguments, list(self.variables.values()), callee)

    @contextlib.contextmanager
    def opened(self, version: Version | None) -> Iterator[None]:
        """The other version may be in the middle of a run, and goes on afterwards."""
        resume = self.holders.snapshot()
        outer = self.versions.switch_to(None)
        try:
            self._start()
            self.versions.switch_to(version)
            yield
        finally:
            self.versions.switch_to(outer)
            resume()

    def note_variables_of(self, version: Version, name: str | None) -> None:
        """Another version may use more of them."""
        used: dict[int, Any] = {}
        known = set(map(id, self._heap.variables))
        with self.opened(version), self._heap.watching_variables(used):
            self.call_once(self.subject(version, name))
        self.variables.update({key: variable for key, variable in used.items() if key in known})

    def _settle(self) -> None:
        """Layers and optimizers make variables in the first call, in which the command may die."""
        before = [(variable, variable.read_value()) for variable in self._heap.variables]
        subject = self.subject(None)
        try:
            with self._heap.watching_variables({}), repeatable(0):
                self.inputs = self.call_once(subject)
            if self.inputs:
                # The second call shows the variables that last.
                known = set(map(id, self._heap.variables))
                with self._heap.watching_variables(self.variables), repeatable(0):
                    self.call_once(subject)
                self.variables = {key: v for key, v in self.variables.items() if key in known}
        finally:
            for variable, value in before:
                variable.assign(value)
        self.holders = Holders([subject.callee, self._function, self.receiver, *self.arguments.constants])
        self.holders.add(self.variables.values())
        self._start = self.holders.snapshot()

    def call_once(self, subject: Subject) -> tuple[list[Any], Form] | None:
        forms: list[Form] = ["arrays", "tensors"] if self.got_arrays else ["tensors", "arrays", "bytes"]
        for form in forms:
            for tensors in self.arguments.attempts(0):
                try:
                    subject.call(tensors, form)
                except Exception as error:
                    self.problem = self.problem or describe(error)
                else:
                    return tensors, form
        return None


class WatchedSource:
    loads_anew = True

    def __init__(
        self,
        scene: Scene,
        version: Version | None = None,
        constructors: Constructors | None = None,
        name: str | None = None,
    ) -> None:
        self._scene, self._version, self._constructors, self._name = scene, version, constructors, name
        self.gaps = list(version.gaps) if version else []
        if constructors:
            self.gaps += constructors.gaps_in(scene.wanted.path, scene.wanted.name)

    @contextlib.contextmanager
    def open(
        self, warm_up: Callable[[Subject], object] = lambda _: None, seed: int = 0
    ) -> Iterator[WatchedSubject]:
        scene = self._scene
        with scene.opened(self._version):
            with repeatable(seed):
                if self._version and self._constructors:
                    live = scene.holders.of_type(object)
                    self._constructors.apply(self._version, scene.versions.heap.functions, live)
            subject = scene.subject(self._version, self._name)
            with collect_variables(subject.variables):
                warm_up(subject)
            yield subject


def _call(callee: Any, _objects: Any, /, *args: Any, **kwargs: Any) -> Any:
    return callee(*args, **kwargs)
