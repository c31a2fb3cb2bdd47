"""The functions in the tables, and the methods of arrays that do the same."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.fixes.api import FixSite, SiteFix, fixes, unfaulted
from tf_graphlint.fixes.tables import (
    images,
    numpy_algebra,
    numpy_elementwise,
    numpy_layout,
    numpy_reductions,
    python_numbers,
)
from tf_graphlint.fixes.tables.index import rows_by_callee
from tf_graphlint.fixes.tables.matching import first_fix
from tf_graphlint.knowledge import tensor_methods

TABLES = {
    "NumPy: conversions and single elements": numpy_elementwise.ROWS,
    "NumPy: reductions, sorting and searching": numpy_reductions.ROWS,
    "NumPy: making and rearranging arrays": numpy_layout.ROWS,
    "NumPy: products, linear algebra and Fourier transforms": numpy_algebra.ROWS,
    "`math` and `scipy.special`": python_numbers.ROWS,
    "Images and labels": images.ROWS,
}
ROWS = rows_by_callee(row for table in TABLES.values() for row in table)

FUNCTION_OF = {name: f"np.{name}" for name in tensor_methods.OF_ARRAYS if f"np.{name}" in ROWS}
FUNCTION_OF["flatten"] = "np.ravel"


# Keras 3 takes a tensor in `to_categorical`, and gives another dtype for it than for an array.
@fixes(*ROWS, unfaulted("keras.utils.to_categorical"), exact_for="what the row declares")
def _function(fix_site: FixSite[Call]) -> SiteFix | None:
    """A function of the tables becomes the code of its first row that fits."""
    return first_fix(ROWS[fix_site.fact.callee], fix_site)


@fixes(*(f"tensor.{name}" for name in FUNCTION_OF), exact_for="what the row declares")
def _method(fix_site: FixSite[Call]) -> SiteFix | None:
    """A method of arrays, such as `x.mean(axis=0)`, becomes what `np.mean(x, axis=0)` becomes.

    `x.flatten()` is `np.ravel(x)`, and `x.reshape(2, -1)` and `x.transpose(1, 0)` may spread their sizes.
    """
    return first_fix(ROWS[FUNCTION_OF[fix_site.fact.method]], fix_site)
