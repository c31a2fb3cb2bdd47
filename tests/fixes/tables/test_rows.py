"""Every row, by fixing random programs that it applies to and comparing them with the library it replaces.

`TF_GRAPHLINT_ROW_EXAMPLES=20` makes the run longer.
"""

import os
import random
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from tests.fixes.tables import calls
from tests.support.rewriting import Fixed, fixed, load
from tests.support.running import installed_version
from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.fixes.rewriters.host_code.from_tables import ROWS
from tf_graphlint.fixes.tables import matching
from tf_graphlint.fixes.tables.row import Row

EXAMPLES = int(os.environ.get("TF_GRAPHLINT_ROW_EXAMPLES", "1"))
TRIES = 150
# Python's numbers have no width, and that of the others depends on the version, or is never unsigned.
OWN_WIDTH = ("math.", "np.size", "keras.", "np.linspace", "np.cumsum", "np.cumprod")
# It promotes by value, and transforms in 128 bits.
IS_NUMPY_1 = np.__version__.startswith("1.")


class Example(NamedTuple):
    program: calls.Program
    fix: Fixed
    pending_tensor: Value
    expected: object


@pytest.fixture(scope="module")
def picture(tmp_path_factory) -> str:
    from PIL import Image

    path = tmp_path_factory.mktemp("pictures") / "noise.jpg"
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (24, 16, 3), np.uint8)).save(path)
    return str(path)


def on_host(value: np.ndarray) -> object:
    if value.dtype != object:
        return value if value.ndim else value[()]
    return value.item().decode() if value.item().endswith(b".jpg") else value.item()


def examples_of(row: Row, seed: str, folder: Path, picture: str, monkeypatch) -> Iterator[Example]:
    """The random programs that the library takes, and that this row fixes."""
    used: dict[int, Value] = {}
    fix_by = matching.fix_by

    def watched(tried, fix_site):
        if site_fix := fix_by(tried, fix_site):
            used[id(tried)] = fix_site.fact.result
        return site_fix

    monkeypatch.setattr(matching, "fix_by", watched)
    random_source = random.Random(seed)
    # Keras 3 takes a tensor in `to_categorical`.
    target = "2.15" if row.callee.endswith("to_categorical") else installed_version()
    for attempt in range(TRIES + 3 * EXAMPLES):
        program = calls.draw(random_source, row.callee, picture)
        namespace: dict = {}
        exec(program.source.replace("@tf.function", "# "), namespace)
        try:
            with warnings.catch_warnings(action="ignore"):
                expected = namespace["f"](*map(on_host, program.inputs))
        except Exception:
            continue
        used.clear()
        (folder / str(attempt)).mkdir()
        fix = fixed(program.source, folder / str(attempt), target)
        # A dtype that is unknown is taken to have a kernel, with a caveat unless it is boolean or complex.
        is_unseen = "input_signature" not in program.source and any(
            value.dtype.name in row.unsupported_dtypes for value in program.inputs
        )
        if id(row) in used and not is_unseen:
            yield Example(program, fix, used[id(row)], expected)


def comparable(example: Example, got, row: Row):
    """What the library gave, in the width of the fix where docs/rewrites.md allows another."""
    import tensorflow as tf

    expected = example.expected
    has_narrow_input = any(value.dtype.itemsize < 4 for value in example.program.inputs)
    has_own_width = IS_NUMPY_1 or row.callee.startswith(OWN_WIDTH)

    def convert(want, have):
        want, dtype = np.asarray(want), np.dtype(have.dtype.as_numpy_dtype)
        kinds = {want.dtype.kind, dtype.kind}
        is_allowed = has_own_width if kinds != {"f"} else has_own_width or has_narrow_input
        is_rounded = row.callee in ("np.floor", "np.ceil", "np.trunc")
        return (
            want.astype(dtype)
            if is_rounded or (is_allowed and (len(kinds) == 1 or kinds == {"i", "u"}))
            else want
        )

    if isinstance(got, list | tuple):
        return type(got)(map(convert, expected, got))
    return convert(expected, tf.convert_to_tensor(got))


def check(example: Example, row: Row) -> None:
    import tensorflow as tf

    from tf_graphlint.testing import assert_equivalent

    assert not example.fix.remaining
    function = load(example.fix.after).f
    inputs = [tf.constant(value) for value in example.program.inputs]
    got = function.python_function(*inputs)
    expected = comparable(example, got, row)
    is_half = any(
        np.asarray(v).dtype == np.float16
        for v in (*example.program.inputs, *tf.nest.flatten(example.expected))
    )
    is_coarse = any("level" in caveat for caveat in example.fix.caveats)
    is_float = np.asarray(tf.nest.flatten(expected)[0]).dtype.kind in "fc"
    assert_equivalent(
        function.python_function,
        *inputs,
        reference=lambda *_: expected,
        modes=("graph", "xla") if row.xla else ("graph",),
        gradients=False,
        rtol=2e-2 if is_half else 1e-4,
        atol=2 if is_coarse else 0 if not is_float else 2e-2 if is_half else 1e-4,
    )
    believed = example.pending_tensor
    if isinstance(believed, Tensor):
        assert believed.dtype in (None, got.dtype.name)
        assert got.dtype.is_floating or got.dtype.is_complex or not believed.floating
        if isinstance(believed.shape, tuple):
            assert got.shape.is_compatible_with([d if isinstance(d, int) else None for d in believed.shape])


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("callee", "position"),
    [(callee, position) for callee in sorted(ROWS) for position in range(len(ROWS[callee]))],
)
@pytest.mark.sample(newest=12, oldest=16)
def test_a_row_computes_what_the_library_does(callee, position, tmp_path, picture, monkeypatch):
    if callee.startswith("tfa."):
        pytest.importorskip("tensorflow_addons")
    row, count = ROWS[callee][position], 0
    for example in examples_of(row, f"{callee} {position}", tmp_path, picture, monkeypatch):
        print(example.program.source.partition("@")[2], example.fix.text.rpartition("@")[2])
        print([(value.dtype.name, value.shape) for value in example.program.inputs])
        try:
            check(example, row)
        except AssertionError as error:
            # A difference is reported first. Agreement on a constant shows nothing, so draw again.
            if "was constant on every input" not in str(error):
                raise
            continue
        count += 1
        if count == EXAMPLES:
            break
    if not count and callee.startswith("np.") and callee.removeprefix("np.") in ("float_", "bool", "reshape"):
        pytest.skip("this NumPy lacks the name or the keyword")
    assert count, "no program took this row"
