"""Pillow's pictures that traced code reads from a file. Once fixed, each is the tensor of its pixels."""

from __future__ import annotations

from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import pending_tensor
from tf_graphlint.analysis.models.host import results
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.immutable import DynamicDim, Tensor, Value
from tf_graphlint.knowledge import host_functions

READERS = ("PIL.Image.open", "keras.utils.load_img")
METHODS = ("convert", "resize")


def read(call: Invocation, arguments: Arguments, found: list[Value]) -> Tensor:
    """A fix decodes what `Image.open` reads as RGB."""
    size = DynamicDim(call.site, from_decode=True)
    _, shape = results.describe(host_functions.described(call.name), arguments, call.site)
    if call.name == "PIL.Image.open":
        shape = (size, size, 3)
    return pending_tensor(call.at, "object", found, "uint8", shape)


def method_result(call: Invocation, picture: Tensor, name: str) -> Tensor:
    row = host_functions.described(f"{host_functions.PICTURE}().{name}")
    arguments = call.arguments.after(Operand(picture))
    element, shape = results.describe(row, arguments, call.site)
    return pending_tensor(call.at, "object", [value for value, _ in arguments], element.dtype, shape)
