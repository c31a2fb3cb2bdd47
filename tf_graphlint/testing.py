"""The comparison of `tf-graphlint verify` as one assertion for test suites."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Literal

from tf_graphlint.verify.table import problems
from tf_graphlint.verify.worker.protocol import ASPECTS, MODES, CannotRun, Options

__all__ = ["assert_equivalent"]


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def assert_equivalent(
    function: Callable[..., Any],
    *inputs: Any,
    reference: Callable[..., Any] | None = None,
    modes: Iterable[Literal["eager", "graph", "xla"]] = ("eager", "graph", "xla"),
    dynamic: bool = False,
    gradients: bool = True,
    device: Literal["cpu", "gpu"] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    ignore: Iterable[str] = (),
) -> None:
    """Assert that `function(*inputs)` gives in each mode what `reference(*inputs)` gives eagerly.

    Args:
        function: A function, a `tf.function`, a method or a Keras layer.
        *inputs: Arrays and tensors are used as they are, a `tf.TensorSpec` stands for random values of
            several sizes, and anything else stays a Python value. They may be nested.
        reference: It gets arrays where `inputs` holds arrays, unless it computes with TensorFlow.
            The default is `function` itself.
        modes: The ways to run `function`. Each one left out saves a trace or a compilation.
        dynamic: Also trace with every dimension of the arrays and tensors unknown.
        gradients: Compare gradients wherever the reference has them.
        device: Demand a device of this kind. The default is every device that TensorFlow sees.
        rtol: The relative tolerance. The default depends on the dtype.
        atol: The absolute tolerance. If given, it applies to integers too.
        ignore: Edges to leave out, such as "nan" and "empty", and "arguments" for changes in place.

    Raises:
        AssertionError: A run differs or fails, or nothing could be compared.
    """
    __tracebackhide__ = True
    options = Options(_listed(modes), device, rtol, atol, gradients, ignored=_listed(ignore))
    if not options.modes or not set(options.modes) <= set(MODES):
        raise ValueError(f"modes must be some of {MODES}, not {options.modes}")
    if not set(options.ignored) <= set(ASPECTS):
        raise ValueError(f"ignore must be some of {ASPECTS}, not {options.ignored}")
    if device not in (None, "cpu", "gpu"):
        raise ValueError(f"device must be 'cpu', 'gpu' or None, not {device!r}")
    if not all(tolerance is None or tolerance >= 0 for tolerance in (rtol, atol)):
        raise ValueError("rtol and atol must not be negative")

    from tf_graphlint.verify.worker.live import compare_live  # This imports TensorFlow.

    try:
        report = compare_live(function, reference, inputs, dynamic, options)
    except CannotRun as error:
        raise AssertionError(f"nothing was compared: {error}") from error.__cause__
    if report.exit_code == 1:
        name = getattr(function, "__name__", type(function).__name__)
        raise AssertionError(
            "\n".join([f"`{name}` does not match the reference", *problems(report), *report.notes])
        )
    if report.exit_code:
        raise AssertionError(report.error)
