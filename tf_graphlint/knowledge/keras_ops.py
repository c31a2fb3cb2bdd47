"""The functions of `keras.ops` that do what an op of TensorFlow does, and how their arguments correspond."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, NamedTuple, TypeVar

from tf_graphlint.knowledge.names import table, words

T = TypeVar("T")


class Role(Enum):
    DATA = auto()
    """Required, and may be a tensor."""
    SETTING = auto()
    """Required, and has to be a Python value."""
    OPTION = auto()
    """A Python value that Keras takes by keyword."""
    LACKING = auto()
    """Keras has nothing for it."""


class Parameter(NamedTuple):
    name: str
    role: Role
    keyword: str = ""
    default: str = ""
    """TensorFlow's default as code, where that of Keras is another."""


class KerasCall(NamedTuple, Generic[T]):
    positional: list[T]
    keywords: dict[str, T]
    defaults: dict[str, str]
    settings: list[T]
    """Those of the arguments that have to be Python values."""


@dataclass(frozen=True, slots=True)
class Equal:
    name: str
    parameters: tuple[Parameter, ...]

    def call(self, positional: Sequence[T], keywords: Mapping[str, T]) -> KerasCall[T] | None:
        """The arguments of the op as Keras takes them. None if it cannot."""
        parameters = self.parameters
        if self.name == "einsum":
            parameters += tuple(Parameter(str(n), Role.DATA) for n in range(len(positional) - 1))
        given = dict(zip((parameter.name for parameter in parameters), positional, strict=False))
        if len(given) < len(positional) or not given.keys().isdisjoint(keywords):
            return None
        given |= {name: argument for name, argument in keywords.items() if name != "name"}
        new = KerasCall[T]([], {}, {}, [])
        for name, role, keyword, default in parameters:
            if name in given and role is not Role.LACKING:
                argument = given.pop(name)
                new.settings.extend([argument] * (role is not Role.DATA))
                if role is Role.OPTION:
                    new.keywords[keyword] = argument
                else:
                    new.positional.append(argument)
            elif role in (Role.DATA, Role.SETTING):
                return None
            elif default:
                new.defaults[keyword] = default
        return None if given else new


def _parameter(text: str) -> Parameter:
    """`x` is data, `shape!` a setting, `-unique` lacking, and `perm>axes` or `axis>=0` an option."""
    name, is_option, rest = text.partition(">")
    if is_option:
        keyword, _, default = rest.partition("=")
        return Parameter(name, Role.OPTION, keyword or name, default)
    role = Role.LACKING if text[0] == "-" else Role.SETTING if text[-1] == "!" else Role.DATA
    return Parameter(text.strip("-!"), role)


def _rows(signature: str, names: str, modules: Sequence[str] = ("", "math.", "nn.")) -> dict[str, Equal]:
    """`names` are TensorFlow's, each with `>` and the name in Keras where that is another."""
    parameters = tuple(map(_parameter, signature.split()))
    return {
        f"tf.{module}{name}": Equal(equal or name, parameters)
        for name, _, equal in (entry.partition(">") for entry in names.split())
        for module in modules
    }


EQUAL: dict[str, Equal] = table(
    _rows(
        "x",
        """abs ceil cos cosh erf exp expm1 floor log log1p log_sigmoid logical_not negative reciprocal round
        rsqrt sigmoid sign sin sinh sqrt square tan tanh asin>arcsin acos>arccos atan>arctan asinh>arcsinh
        acosh>arccosh atanh>arctanh is_nan>isnan is_inf>isinf is_finite>isfinite""",
    ),
    _rows("features", "relu relu6 elu selu silu swish>silu softplus softsign"),
    _rows("features alpha>negative_slope", "leaky_relu"),
    _rows("features approximate>=False", "gelu"),
    _rows("logits axis>", "softmax log_softmax"),
    _rows(
        "x y",
        """add subtract multiply divide truediv>divide pow>power floormod>mod mod floordiv>floor_divide
        maximum minimum equal not_equal greater greater_equal less less_equal logical_and logical_or
        logical_xor""",
    ),
    _rows("y x", "atan2>arctan2"),
    _rows("condition x y", "where"),
    _rows("t clip_value_min! clip_value_max!", "clip_by_value>clip"),
    _rows(
        "input_tensor axis> keepdims>",
        """reduce_sum>sum reduce_mean>mean reduce_max>max reduce_min>min reduce_prod>prod reduce_any>any
        reduce_all>all reduce_std>std reduce_variance>var reduce_logsumexp>logsumexp""",
    ),
    _rows("input axis>=0", "argmax argmin"),
    _rows("x axis>=0", "cumsum cumprod"),
    _rows("x dtype!", "cast"),
    _rows("value dtype>", "convert_to_tensor"),
    _rows("input", "stop_gradient size"),
    _rows("input dtype>", "zeros_like ones_like"),
    _rows("tensor shape!", "reshape"),
    _rows("input shape!", "broadcast_to"),
    _rows("input multiples!", "tile"),
    _rows("input repeats! axis>", "repeat"),
    _rows("input shift! axis>", "roll"),
    _rows("tensor axis>", "reverse>flip"),
    _rows("tensor paddings! -mode constant_values>", "pad"),
    _rows("input axis!", "expand_dims"),
    _rows("input axis>", "squeeze"),
    _rows("a perm>axes", "transpose"),
    _rows("values axis>", "stack concat>concatenate"),
    _rows("value num_or_size_splits! axis>", "split"),
    _rows("a b", "matmul", ("", "linalg.")),
    _rows("a b axes>", "tensordot", ("", "linalg.")),
    _rows("equation!", "einsum", ("", "linalg.")),
    _rows("input", "inv det", ("linalg.",)),
    _rows("pred true_fn false_fn", "cond"),
    _rows("images size! method>interpolation", "resize>image.resize", ("image.",)),
)
# Keras gives floats for integers here, where TensorFlow stays with integers or picks another width.
DIFFER_ON_INTEGERS = words("mean divide sum prod cumsum cumprod image.resize")
# These give int32 in Keras, and int64 in TensorFlow.
GIVE_INDICES = words("argmax argmin")

# Those of `tf.experimental.numpy`, which both copy from NumPy.
LIKE_NUMPY = words(
    """add append argmax argmin clip concatenate cumprod cumsum diag diff divide dot einsum equal floor_divide
    greater greater_equal hstack less less_equal matmul maximum mean minimum mod moveaxis multiply not_equal
    outer power prod roll stack std subtract sum swapaxes take_along_axis tensordot tile tril triu var vstack
    where"""
)
