"""Reading and resizing image files: how TensorFlow's ops differ, and when a bridge is the better fix.

`tests/fixes/rewriters/test_image_files.py` measures each difference that is named here.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, Fact
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import External
from tf_graphlint.analysis.values.queries import dtype_of, is_picture
from tf_graphlint.fixes.api import NoFix
from tf_graphlint.fixes.scopes import def_use, surroundings
from tf_graphlint.source import SourceFile

READERS = ("cv2.imread", "PIL.Image.open", "keras.utils.load_img")
OPENCV_FORMATS = (
    "only JPEG and PNG are decoded (CMYK not as grey), a missing or damaged file raises, "
    "and a photo is not turned by its EXIF orientation"
)
PILLOW_FORMATS = "only JPEG and 8-bit PNG are decoded"
RESIZED = "a resized pixel may differ by 1 level of 255"
ROUNDED = f"{RESIZED}, which in a mask of classes is another class"
# Pillow clips an overshoot between its two passes, and picks their order by the sizes.
RESIZED_BICUBIC = (
    "a resized pixel may differ by 2 levels of 255, "
    "and at a sharp edge by about 30 if the height shrinks by more pixels than the width"
)
_OTHER_FORMATS = (".tif", ".tiff", ".bmp", ".webp", ".pbm", ".pgm", ".ppm", ".exr", ".jp2")


def reads_image(facts: Iterable[Fact]) -> bool:
    return any(isinstance(fact, Call) and fact.callee in READERS and fact.context.traced for fact in facts)


def reads_array(facts: Iterable[Fact]) -> bool:
    return any(isinstance(fact, Call) and fact.callee == "np.load" for fact in facts)


def reads_file(facts: Sequence[Fact]) -> bool:
    return reads_image(facts) or reads_array(facts)


def is_approximate(facts: Sequence[Fact]) -> bool:
    """Whether the ops for a site give nearly what a bridge gives exactly."""
    return reads_file(facts) or any(
        any(is_picture(value) for value, _ in fact.operands) or _rounds_otherwise(fact) for fact in facts
    )


def _rounds_otherwise(fact: Fact) -> bool:
    if not (isinstance(fact, Call) and fact.callee == "cv2.resize" and dtype_of(fact.result) == "uint8"):
        return False
    return fact.arguments.get(5, "interpolation") != External("cv2.INTER_NEAREST")


def check_formats(facts: Sequence[Fact], sources: Iterable[SourceFile]) -> None:
    """Raises `NoFix` where the program names or expects files that the op would fail on."""
    for source in sources if reads_image(facts) else ():
        if named := _other_format_in(source.tree):
            site = facts[0].site._replace(source=source, node=named)
            raise NoFix(f"the program names {site.quoted}, and `tf.io` decodes only JPEG and PNG", site)
    for fact in facts if reads_image(facts) else ():
        if test := _tolerating_test(fact.site):
            raise NoFix(f"the code goes on without an image after {test.quoted}, and `tf.io` raises", test)


def _tolerating_test(read: Site) -> Site | None:
    """`cv2.imread` gives None for a file that it cannot read. An op does as well only if that is an error."""
    name = surroundings.assigned_name(read)
    if name is None or not surroundings.function_of(read):
        return None
    statement = surroundings.statement_of(read)
    for use in def_use.later_reads(name, statement, def_use.end_of(statement.node)):
        match surroundings.parent_of(use):
            case ast.Compare(ops=[ast.Is() | ast.IsNot() as op], comparators=[ast.Constant(None)]) as test:
                if not _raises(surroundings.statement_of(use).node, on_true=isinstance(op, ast.Is)):
                    return read.at(test)
    return None


def _raises(guard: ast.AST, *, on_true: bool) -> bool:
    if isinstance(guard, ast.If):
        return any(isinstance(each, ast.Raise) for each in (guard.body if on_true else guard.orelse))
    return isinstance(guard, ast.Assert)


@syntax.cache_on_node
def _other_format_in(tree: ast.Module) -> ast.Constant | None:
    texts = (
        node for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    return next((node for node in texts if str(node.value).lower().endswith(_OTHER_FORMATS)), None)
