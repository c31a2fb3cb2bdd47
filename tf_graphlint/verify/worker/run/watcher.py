"""See the command's calls of the wanted functions, through Python's profile function.

That leaves the command's code as it is, however it is loaded, and does not get in the way of coverage.py.
"""

from __future__ import annotations

import functools
import inspect
import os
import sys
import threading
import time
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from types import CodeType, FrameType, ModuleType
from typing import Any

from .calls import Call, call_in, closure_of
from .messages import ENOUGH_CALLS, Wanted
from .settings import Settings

_CONVERTED = "tf__"
_MAKES_BRIDGE = "_internal_py_func"
_MOST_KINDS = 4
_MOST_GROUPS_OF_A_KIND = 2
_MOST_CALLS_IN_A_GROUP = 2
_MOST_CONSTRUCTED = 256
_MOST_BYTES = 2**30
_MOST_LOOKS = 500
"""Later calls of a function are not looked at, so that one in an inner loop does not slow the command."""


@dataclass
class Sightings:
    """What was seen of one function."""

    wanted: Wanted
    groups: list[list[Call]] = field(default_factory=list)
    """The calls in a group differ only in their tensors."""
    looks: int = 0
    eager_calls: int = 0
    seconds: float | None = None
    """Of its quickest call. None if none has ended."""


class Watcher:
    def __init__(self, wanted: Sequence[Wanted], tell: Callable[..., None]) -> None:
        self.seen: dict[str, Sightings] = {}
        self.settings = Settings()
        self.on_event: Callable[[FrameType], None] | None = None
        """Once set, it hears of every call and return in every watched thread, and nothing is recorded."""
        self._tell = tell
        self._wanted: dict[tuple[str, str, int], list[Wanted]] = {}
        for each in wanted:
            place = os.path.basename(each.path), each.name.rpartition(".")[2], each.row
            self._wanted.setdefault(place, []).append(each)
        names = {name for _, name, _ in self._wanted}
        self._names = {*names, *(_CONVERTED + name for name in names), _MAKES_BRIDGE}
        self._noticed: Container[str] = self._names
        self._known: dict[tuple[str, str, int], Wanted | None] = {}
        self._entered: dict[int, tuple[Sightings, float]] = {}
        self._bytes = 0
        self._watches_bridges = False

    @property
    def misses_any(self) -> bool:
        return any(each.key not in self.seen for alike in self._wanted.values() for each in alike)

    def start(self) -> None:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _UnwatchedImports())
        threading.setprofile(self.profile)
        sys.setprofile(self.profile)

    def profile(self, frame: FrameType, event: str, _: Any) -> None:
        if frame.f_code.co_name in self._noticed:
            if self.on_event:
                self.on_event(frame)
            else:
                self.notice(frame, event)

    def divert(self, on_event: Callable[[FrameType], None]) -> None:
        self.on_event, self._noticed = on_event, _Everything()
        threading.setprofile(None)

    def notice(self, frame: FrameType, event: str, _: Any = None) -> None:
        if frame.f_code.co_name not in self._names:
            return
        if event == "call":
            self._enter(frame)
        elif event == "return" and (entered := self._entered.pop(id(frame), None)):
            sightings, start = entered
            if sightings.seconds is None:
                self._tell(returned=sightings.wanted.key)
            sightings.seconds = min(time.monotonic() - start, sightings.seconds or float("inf"))

    def _enter(self, frame: FrameType) -> None:
        code, function = frame.f_code, None
        if code.co_name == _MAKES_BRIDGE:
            self._watch_bridges(frame.f_globals["FuncRegistry"])
            return
        if code.co_name.startswith(_CONVERTED) and frame.f_back:
            # AutoGraph's `converted_call` has the original.
            function = frame.f_back.f_locals.get("target_entity")
            function = getattr(function, "__func__", function)
            code = getattr(function, "__code__", code)
        if wanted := self._identify(code):
            try:
                self._record(wanted, frame, code, function)
            except Exception as error:  # An odd argument must not make the command fail.
                self._tell(trouble=f"its arguments could not be recorded: {error!r}", of=wanted.key)

    def _record(self, wanted: Wanted, frame: FrameType, code: CodeType, function: Any) -> None:
        sightings = self.seen.get(wanted.key) or self.seen.setdefault(wanted.key, Sightings(wanted))
        sightings.looks += 1
        if sightings.looks > _MOST_LOOKS:
            return
        call = call_in(frame, code, function)
        if wanted.is_constructor:
            sightings.groups += [[call]][: _MOST_CONSTRUCTED - len(sightings.groups)]
            return
        self.settings.note(call)
        is_new = self._keep(sightings, call)
        sightings.eager_calls += not call.traced
        if is_new or (not call.traced and sightings.eager_calls <= ENOUGH_CALLS):
            self._tell(seen=wanted.key, calls=sightings.eager_calls)
        self._entered[id(frame)] = sightings, time.monotonic()

    def _keep(self, sightings: Sightings, call: Call) -> bool:
        """Returns whether it is unlike the calls before it."""
        if sightings.groups and self._bytes > _MOST_BYTES:
            return False
        kinds = [group[0].kind for group in sightings.groups]
        alike = [group for group, kind in zip(sightings.groups, kinds) if kind == call.kind]
        if group := next((group for group in alike if call.differs_only_in_data(group[0])), None):
            if sum(other.traced == call.traced for other in group) < _MOST_CALLS_IN_A_GROUP:
                call.function = call.function or group[0].function
                group.append(call)
                self._bytes += call.size
            return False
        if len(alike) >= _MOST_GROUPS_OF_A_KIND or (not alike and len(set(kinds)) >= _MOST_KINDS):
            return False
        if call.code.co_flags & inspect.CO_NESTED:
            call.function = call.function or closure_of(call)
        sightings.groups.append([call])
        self._bytes += call.size
        return not alike

    def _identify(self, code: CodeType) -> Wanted | None:
        place = code.co_filename, code.co_name, code.co_firstlineno
        if place not in self._known:
            alike = self._wanted.get((os.path.basename(place[0]), *place[1:]), [])
            path = os.path.realpath(code.co_filename)
            self._known[place] = next((each for each in alike if os.path.realpath(each.path) == path), None)
            if alike and not self._known[place]:
                self._tell(copy=path, of=alike[0].key)
        return self._known[place]

    def _watch_bridges(self, registry: Any) -> None:
        """The function of a `py_function` runs in a thread of TensorFlow's, which has no profile function."""
        if self._watches_bridges:
            return
        self._watches_bridges = True
        run = registry.__call__

        @functools.wraps(run)
        def run_watched(*args: Any) -> Any:
            if not self.on_event and sys.getprofile() is None:
                sys.setprofile(self.profile)
            return run(*args)

        registry.__call__ = run_watched


class _UnwatchedImports:
    """A profile function doubles the time that TensorFlow takes to load."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in ("tensorflow", "keras", "tf_keras") else None
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_unwatched(module: ModuleType) -> None:
                profile = sys.getprofile()
                sys.setprofile(None)
                try:
                    load(module)
                finally:
                    sys.setprofile(profile)

            spec.loader.exec_module = load_unwatched  # type: ignore[method-assign]
        return spec


class _Everything:
    def __contains__(self, _: object) -> bool:
        return True
