import re

import pytest

from tf_graphlint.verify.specs import parse_spec, parse_specs, split_target
from tf_graphlint.verify.worker.protocol import CannotRun, InputSpec


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("float32[12,16,3]", InputSpec("random", "float32", None, [12, 16, 3])),
        ("image=uint8[ ?, None, -1, n ]", InputSpec("random", "uint8", "image", ["?", "?", "?", "n"])),
        ("bool[]", InputSpec("random", "bool")),
        ("int8[3,]:-128..127", InputSpec("random", "int8", None, [3], [-128, 127])),
        ("float64[]:-0.5..1e3", InputSpec("random", "float64", None, [], [-0.5, 1000])),
        ("text:a=b:c.npy", InputSpec("text", "a=b:c.npy")),
        ("name=text:", InputSpec("text", "", "name")),
        ("python:dict(a=1)", InputSpec("python", "dict(a=1)")),
    ],
)
def test_reads(text, expected):
    assert parse_spec(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("float[3]", "`float` is not a dtype"),
        ("float32[3,,4]", "is not a dimension"),
        ("float32[2.5]", "`2.5` in `float32[2.5]` is not a dimension"),
        ("float32(3)", "is not an input"),
        ("uint8[3]:0..256", "does not fit uint8"),
        ("int32[3]:5..1", "is empty"),
        ("int32[3]:0.5..1", "is not a range of int32"),
        ("float32[3]:0..inf", "does not fit float32"),
        ("bool[3]:0..1", "takes no range"),
        ("missing.npy", "`missing.npy` is not a file"),
        ("python:1 +", "is not a Python expression"),
    ],
)
def test_names_what_is_wrong(text, cause):
    with pytest.raises(CannotRun, match=re.escape(cause)):
        parse_spec(text)


def test_a_bare_file_could_mean_its_bytes_or_its_name(write):
    write("cat.png", "")
    with pytest.raises(
        CannotRun, match=re.escape("`file:cat.png` for the bytes of that file, or `text:cat.png`")
    ):
        parse_spec("cat.png")


def test_a_file_name_may_hold_an_equals_sign(write):
    path = write("seed=1.npy", "")
    assert parse_spec("seed=1.npy") == InputSpec("npy", str(path))


def test_a_parameter_takes_one_input():
    with pytest.raises(CannotRun, match="`x` has more than one input"):
        parse_specs(["x=bool[]", "x=int32[]"])


def test_targets(write):
    path = str(write("a.py", ""))
    assert split_target("a.py::Net::call") == (path, "Net.call")
    assert split_target("a.py::outer.<locals>.inner") == (path, "outer.inner")
    assert split_target("a.py::lambda x: x[::-1]") == (path, "lambda x: x[::-1]")
    assert split_target("a.py", default="f") == (path, "f")
    with pytest.raises(CannotRun, match=re.escape("as in `a.py::FUNCTION`")):
        split_target("a.py")
