"""Get TensorFlow's own verdict on a watched function, for a goal of `ready`."""

from __future__ import annotations

import re
from collections.abc import Sequence

import tensorflow as tf

from ..errors import locate, summarize
from ..protocol import ASPECTS, CannotRun, Options, VerifyReport
from ..watching import Watched, watch
from .comparing import Starting, Unrepeatable, by_kind, require_quick_calls, revive_functions, run_harness
from .constructors import Constructors
from .frozen import FrozenValues
from .goals import GOALS, Goal
from .messages import Blocked, Confirmation, Question, key_of
from .pinning import pinned_randomness
from .settings import Setting
from .source import Scene, WatchedSource
from .versions import Version, Versions
from .watcher import Watcher

_OWN_WRAPPER = re.compile(r"in compilation of <function .*?>, ")


def confirm(question: Question, watcher: Watcher, versions: Versions, starting: Starting) -> Confirmation:
    """Blocked if any kind of call is. Ready if one was compared, and TensorFlow took them all."""
    if question.goal not in GOALS:
        raise CannotRun(f"`--run` has no trial for `--for {question.goal}`")
    goal, sightings = GOALS[question.goal], watcher.seen[key_of(question.path, question.name)]
    require_quick_calls(sightings, question.timeout)
    fixed = constructors = None
    if question.sources:
        revive_functions(watcher.seen, versions)
        fixed = Version(versions, question.sources)
        constructors = Constructors(Version(versions, {}), fixed, watcher.seen)
    ran, doubts = Watched(), []
    kinds = by_kind(sightings)[0]
    for calls in kinds:
        starting("calling it")
        try:
            scene = Scene(sightings.wanted, calls, versions)
            source = WatchedSource(scene, fixed, constructors)
            if source.gaps:
                raise CannotRun(source.gaps[0])
            if fixed:
                scene.note_variables_of(fixed, None)
                with source.open() as subject:
                    scene.inputs = scene.call_once(subject)
            _try(scene, source, goal, starting)
            if goal.mode and goal.traces(scene):
                _compare(scene, source, goal.mode, watcher.settings.changed, starting)
            with source.open() as subject, watch(ran):
                scene.call_once(subject)
        except Blocked as blocked:
            return Confirmation("blocked", str(blocked), blocked.location, blocked.code)
        except CannotRun as error:
            doubts.append(str(error))
    if len(doubts) == len(kinds):
        raise CannotRun(doubts[0])
    rows: dict[str, list[int]] = {}
    for code, execution in ran.executions.items():
        rows.setdefault(code.co_filename, []).extend(execution.rows)
    return Confirmation("ready", rows_run=rows)


def _try(scene: Scene, source: WatchedSource, goal: Goal, starting: Starting) -> None:
    if not scene.inputs and not scene.traced and goal.traces(scene):
        raise CannotRun(f"it fails eagerly when its call is made again: {scene.problem}")
    starting("tracing it")
    with source.open() as subject:
        try:
            goal.trial(scene, subject, scene.inputs[0] if scene.inputs else scene.arguments.draw())
        except (CannotRun, Blocked):
            raise
        except Exception as error:
            # Values that were made up may be at fault, where an op refuses them.
            made_up = scene.traced and not scene.inputs and isinstance(error, tf.errors.OpError)
            if made_up and "not compilable" not in summarize(error):
                raise CannotRun(f"it fails on values that stand for its specs: {summarize(error)}") from error
            raise Blocked(_OWN_WRAPPER.sub("", summarize(error)), locate(error)) from error


def _compare(
    scene: Scene, source: WatchedSource, mode: str, changed: Sequence[Setting], starting: Starting
) -> None:
    if not scene.inputs:
        raise CannotRun(f"it traces, but there is no eager run to compare that with: {scene.problem}")
    frozen, report = FrozenValues(scene, source), VerifyReport()
    with pinned_randomness():
        starting("looking for frozen values")
        frozen.check_draws()
        frozen.check_clocks()
        try:
            run_harness(
                scene, source, None, Options([mode], gradients=False, ignored=[*ASPECTS]), report, starting
            )
        except Unrepeatable as error:
            frozen.check_state()
            raise CannotRun(f"it traces, but {error}") from error
        except CannotRun as error:
            if "returns nothing" not in str(error):
                raise CannotRun(f"it traces, but {error}") from error
            frozen.check_effects()
        if wrong := next((cell for cell in report.cells if cell.wrong), None):
            lead = "it differs from the eager run: " if wrong.status == "differs" else ""
            raise Blocked(lead + wrong.detail, wrong.location)
        frozen.check_settings(changed)
