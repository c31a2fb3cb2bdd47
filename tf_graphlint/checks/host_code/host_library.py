"""TFG104: a library that computes in Python is given a symbolic tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.queries import dtype_of
from tf_graphlint.checks.operands import described, kind_of
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import host_libraries
from tf_graphlint.knowledge.names import words

RULE = declare("TFG104", "host-library", "A library that computes in Python is given a symbolic tensor")

# Besides the libraries that work on text, these take a path or a document.
_TAKE_TEXT = words("cv2.imread PIL.Image.open json.loads pandas.read_csv skimage.io.imread")


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    is_host = host_libraries.reads_arguments(call.callee) and call.gives_pending
    tensor = call.first_tensor(call.arguments) if is_host and not _only_stores(call) else None
    if tensor is None:
        return None
    return Problem(
        f"{call.quoted} cannot read {described(tensor)}",
        "use TensorFlow ops, or run this part in `tf.numpy_function`",
        "TypeError" if call.callee.startswith("math.") else SOME_ERROR,
        "needs the tensor's value, so tracing raises an error",
        culprit=tensor,
        site=call.site.callee,
    )


def _only_stores(call: Call) -> bool:
    """A table can hold any object in its cells, and `json` can be told what to make of one."""
    if call.callee in ("pandas.Series", "pandas.DataFrame"):
        return call.tensor(call.arguments.operand(0, "data")) is None
    return call.callee.startswith("json.dump") and not {"default", "cls"}.isdisjoint(call.arguments.keywords)


@checks_calls(RULE, "copy.deepcopy")
def check_deep_copy(call: Call) -> Problem | None:
    tensor = call.first_tensor(call.arguments.positional[:1])
    if tensor is None or kind_of(tensor) != "dense":
        return None
    return Problem(
        f"{call.quoted} cannot copy {described(tensor)}",
        "a tensor never changes, so use it as it is, or `tf.identity` of it",
        SOME_ERROR,
        culprit=tensor,
        site=call.site.callee,
    )


@checks(RULE, Call)
def check_callback(call: Call) -> Problem | None:
    library = host_libraries.library_named(call.callee) if call.context.bridge == "tf.py_function" else None
    if library is None or not (library.takes_text or call.callee in _TAKE_TEXT):
        return None
    strings = (o for o in call.arguments.positional if kind_of(o) and dtype_of(o.value) == "string")
    passed = next(strings, None)
    if passed is None or call.gives_pending:
        return None
    consequence = "the callback raises an error when the graph runs"
    # On 2.22 these take the tensor's buffer for the text, and that holds an address.
    if call.callee.startswith(("tf.io.gfile.", "tf.compat.as_bytes")):
        consequence = "the callback reads the wrong bytes, or raises an error"
    return Problem(
        f"{call.quoted} cannot read {passed.quoted}, an eager string tensor",
        "turn it into a `str` with `.numpy().decode()`",
        consequence=consequence,
        culprit=passed,
        site=call.site.callee,
    )
