"""The rows of the host functions, held against the libraries themselves."""

import ast
import importlib
import inspect
import re
import warnings
from functools import reduce

import numpy as np
import pytest

from tests.knowledge.host_calls import CALLS
from tf_graphlint.analysis.facts import Snapshot
from tf_graphlint.analysis.run import analyse
from tf_graphlint.analysis.values.immutable import UNKNOWN, Array, External, Host, Union
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.knowledge.host_functions import FUNCTIONS
from tf_graphlint.project import Workspace
from tf_graphlint.project.settings import Settings

DTYPES = ("uint8", "int32", "float32", "float64")
SHAPES = {"x": (16, 20), "y": (16, 20), "v": (32,), "rgb": (16, 20, 3), "lone": (16, 20, 1)}
# These libraries are not among the development requirements.
ABSENT = ("librosa.", "soundfile.", "nibabel.", "nltk.")
# Releases differ in what they call a parameter of these.
RENAMED = ("np.array", "np.empty_like", "np.reshape", "np.complex128", "keras.utils.to_categorical")
MODULES = {"np": "numpy", "tfa": "tensorflow_addons"}
# The rows follow NumPy 2. NumPy 1 promotes a scalar by its value, and transforms in 128 bits.
IS_NUMPY_1 = np.__version__.startswith("1.")


def cases(names):
    needs_tensorflow = ("keras.", "tfa.")
    return [
        pytest.param(n, marks=[pytest.mark.tensorflow] * n.startswith(needs_tensorflow))
        for n in names
        if not n.startswith(ABSENT)
    ]


def imported(name):
    """The import statement that a name needs, and the object. A member of a result has no object."""
    root, *path = name.partition("(")[0].split(".")
    if root == "keras":
        statement, module = "from tensorflow import keras", importlib.import_module("tensorflow").keras
    else:
        load = pytest.importorskip if root == "tfa" else importlib.import_module
        module = load(MODULES.get(root, root))
        statement = f"import {module.__name__} as {root}"
        if root in ("PIL", "sklearn", "urllib") and len(path) > 1:
            statement = f"import {importlib.import_module('.'.join([root, *path[:-1]])).__name__}"
    found = reduce(lambda owner, part: getattr(owner, part, None), path, module)
    if found is None and root in ("np", "keras", "sklearn") and "(" not in name:
        pytest.skip("this release lacks the name")
    return statement, None if "(" in name else found


def real_parameters(name, function):
    if name.startswith("cv2."):
        written = re.findall(r"\w+", function.__doc__.partition("->")[0])[1:]
        return [inspect.Parameter(each, inspect.Parameter.POSITIONAL_OR_KEYWORD) for each in written]
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:
        pytest.skip("it has no signature")


@pytest.mark.parametrize("name", cases(n for n, row in FUNCTIONS.items() if row.signature and "(" not in n))
@pytest.mark.sample(newest=12, oldest=30)
def test_a_signature_is_that_of_the_library(name):
    row, real = FUNCTIONS[name], real_parameters(name, imported(name)[1])
    leading = [each for each in real if each.kind <= each.VAR_POSITIONAL]
    for ours, theirs in zip(row.positional, leading, strict=False):
        if theirs.kind == theirs.VAR_POSITIONAL:
            break
        assert ours == theirs.name or theirs.kind == theirs.POSITIONAL_ONLY or name in RENAMED
    defaults = {each.name: each.default for each in real if each.default is not each.empty}
    spelled = {key: ast.literal_eval(text) for key, text in row.defaults.items() if text}
    assert spelled.items() <= defaults.items()


@pytest.fixture(scope="module")
def constants(tmp_path_factory):
    from PIL import Image

    folder = tmp_path_factory.mktemp("files")
    Image.fromarray(np.ones((6, 8, 3), np.uint8)).save(folder / "a.png")
    (folder / "a.txt").write_text("1.5 2\n3.5 4\n5 6\n")
    paths = {"PICTURE": "a.png", "NUMBERS": "a.txt"}
    lines = [f"{name} = {str(folder / file)!r}" for name, file in paths.items()]
    return "\n".join([*lines, "RAW = b'A' * 16", "IDS = np.array([0, 1, 1, 0])"])


def assert_covers(belief, real, text):
    """All that the interpreter believes of a result is true."""
    if isinstance(belief, Union):
        assert type(real).__name__ in {member.type for member in belief.members}, text
    elif isinstance(belief, External) and belief.holds:
        assert_covers(belief.holds, np.asarray(real) if hasattr(real, "mode") else real, text)
    elif isinstance(belief, Host):
        assert isinstance(
            real, {"int": (int, np.integer), "float": (float, np.floating)}.get(belief.type, ())
        ) or (type(real).__name__ == belief.type), text
    elif isinstance(belief, Sequence):
        items = belief.items or [belief.element] * len(real)
        for item, part in zip(items, real, strict=True):
            assert_covers(item, part, text)
    elif isinstance(belief, Array):
        assert not isinstance(real, tuple | list), text
        real = np.asarray(real)
        assert belief.dtype in (None, real.dtype.name) or is_excused(belief.dtype, real.dtype, text), text
        if belief.shape is not None:
            assert len(belief.shape) == real.ndim, text
            assert all(size in (None, got) for size, got in zip(belief.shape, real.shape, strict=True)), text
    else:
        assert belief is UNKNOWN or isinstance(belief, External), text


def is_excused(believed, real, text):
    # TensorFlow has no running sum of uint64, so the row gives the dtype that the rewrite has.
    is_running = text.startswith(("np.cumsum", "np.cumprod")) and real == np.uint64
    # Likewise these rewrites compute in 64 bits, where NumPy takes 16 for bytes.
    is_wider = text.startswith(("np.angle", "np.arctan2", "np.hypot")) and real == np.float16
    return is_running or is_wider or (IS_NUMPY_1 and np.dtype(believed).kind == real.kind in "fc")


def has_result(row):
    return row.kind != "object" or row.dtype or row.usual or row.parts


@pytest.mark.parametrize(
    "name",
    cases(n for n, row in FUNCTIONS.items() if has_result(row) and not n.startswith("tfa.")),
)
@pytest.mark.sample(newest=12, oldest=30)
def test_a_result_is_what_the_library_gives(name, constants, tmp_path):
    head = f"import numpy as np, PIL.Image, PIL.ImageFilter\n{imported(name)[0]}\n{constants}\n"
    method = name.rpartition(".")[2]
    calls = [re.sub(r"\bM\b", method, call.replace("F(", f"{name}(")) for call in CALLS.get(name, ["F(x)"])]
    blocks, results = [], {}
    for dtype in DTYPES:
        # Each call has inputs of its own, since some functions draw into them.
        inputs = {k: f"(np.arange({np.prod(v)}) * 5 % 7 + 1).reshape({v})" for k, v in SHAPES.items()}
        inputs["s"] = "(np.eye(3) * 9 + 1).reshape(3, 3)"
        for call in calls:
            used = (
                f"{k} = {v}.astype('{dtype}')\n" for k, v in inputs.items() if re.search(rf"\b{k}\b", call)
            )
            target, namespace = f"result_{len(blocks)}", {}
            block = f"{''.join(used)}{target} = {call}\n"
            try:
                with warnings.catch_warnings(action="ignore"):
                    exec(head + block, namespace)
            except Exception as error:
                refusal = error
                continue
            blocks.append(block)
            results[target] = (namespace[target], f"{call} on {dtype}")
    assert blocks, refusal
    path = tmp_path / "main.py"
    path.write_text(head + "".join(blocks))
    project = Workspace(Settings()).project_of(str(path))
    facts = analyse(project, str(path), watched=project.source(str(path)).identity).log.facts
    snapshots = (fact.names for fact in facts if isinstance(fact, Snapshot))
    beliefs = {getattr(node, "id", ""): value for names in snapshots for node, value in names.items()}
    for target, (real, text) in results.items():
        assert beliefs[target] is not UNKNOWN, text
        assert_covers(beliefs[target], real, text)
