"""Reading and resizing image files: how TensorFlow's ops differ, and when a bridge is the better fix.

`tests/fixes/rewriters/test_image_files.py` measures each difference that is named here.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Sequence

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, Fact
from tf_graphlint.analysis.values.immutable import External
from tf_graphlint.analysis.values.queries import dtype_of, is_picture
from tf_graphlint.fixes.api import NoFix
from tf_graphlint.source import SourceFile

READERS = ("cv2.imread", "PIL.Image.open", "keras.utils.load_img")
OPENCV_FORMATS = "only JPEG and PNG are decoded, and a photo is not turned by its EXIF orientation"
PILLOW_FORMATS = "only JPEG and 8-bit PNG are decoded"
RESIZED = "a resized pixel may differ by 1 level of 255"
# Pillow clips an overshoot between its two passes, and picks their order by the sizes.
RESIZED_BICUBIC = (
    "a resized pixel may differ by 2 levels of 255, "
    "and at a sharp edge by about 30 if the height shrinks by more pixels than the width"
)
GREY = "a grey pixel may differ by 1 level of 255"
NEIGHBOUR = "a position that is exactly halfway may take the neighbouring pixel"
_OTHER_FORMAT = re.compile(r".*(\.(?:tiff?|bmp|webp|p[bgp]m|exr|jp2))", re.IGNORECASE)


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
    """Raises `NoFix` where the program names files that the op would fail on."""
    for source in sources if reads_image(facts) else ():
        if named := _other_format_in(source.tree):
            site = facts[0].site._replace(source=source, node=named)
            raise NoFix(f"the program names {site.quoted}, and `tf.io` decodes only JPEG and PNG", site)


@syntax.cache_on_node
def _other_format_in(tree: ast.Module) -> ast.Constant | None:
    texts = (
        node for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    return next((node for node in texts if _OTHER_FORMAT.fullmatch(str(node.value))), None)
