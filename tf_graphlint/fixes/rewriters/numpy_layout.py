"""NumPy's conversions and flips."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.structures import dtype_named
from tf_graphlint.fixes.code import code, dtype_code
from tf_graphlint.fixes.mend import Case, Mend, mends, replacing


@mends("np.array", "np.asarray")
def _conversion(case: Case[Call]) -> Mend | None:
    given = case.bind("object dtype")
    if given is None or given["object"].kind != "dense":
        return None
    if "dtype" not in given:
        return replacing(
            case.site, code("{tf}.convert_to_tensor({0})", given["object"].site), "use `tf.convert_to_tensor`"
        )
    dtype = dtype_named(given["dtype"].value)
    if dtype is None:
        return None
    return replacing(
        case.site, code("{tf}.cast({0}, {1})", given["object"].site, dtype_code(dtype)), "use `tf.cast`"
    )


@mends("np.fliplr", "np.flipud")
def _flip(case: Case[Call]) -> Mend | None:
    given = case.bind("m")
    if given is None or given["m"].kind not in ("dense", "nest", "guess"):
        return None
    axis, op = (1, "flip_left_right") if case.fact.callee == "np.fliplr" else (0, "flip_up_down")
    # At any other rank, the ops of `tf.image` raise or flip another axis.
    if given["m"].rank == 3:
        return replacing(
            case.site, code(f"{{tf}}.image.{op}({{0}})", given["m"].site), f"use `tf.image.{op}`"
        )
    return replacing(
        case.site, code("{tf}.reverse({0}, [{1}])", given["m"].site, str(axis)), "use `tf.reverse`"
    )
