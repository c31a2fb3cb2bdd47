"""A fix is safe only if every caller is known to go on working."""

from pathlib import Path

import pytest

from tests.fixes.support import found_in
from tests.support.command import findings, run
from tests.support.files import notebook, write_project
from tests.support.rewriting import fixed, load, traced

HEAD = "import json\nimport numpy as np\nimport tensorflow as tf\n"
FLIP = f"""{HEAD}
def flip(image):
    return np.fliplr(image)

def data():
    return tf.data.Dataset.from_tensors(tf.zeros([4, 4, 3])).map(flip)
"""
CALL = "flip(np.ones((2, 2, 3), 'float32'))"
USE = f"import numpy as np\n{CALL}.astype('uint8')\n"


def is_safe(folder: Path, files: dict[str, str], settings: str = "") -> bool:
    (finding,) = findings(write_project(folder, files, f"target-tensorflow = '2.22'\n{settings}"))
    return finding["fix"]["applicability"] == "safe"


A = "np.array([[1.0, 4.0], [2.0, 3.0]])"
# (the body of a function that a dataset maps, an eager caller's code that sets `got`)
EAGER_CALLERS = [
    ("return np.max(x)", f"got = json.dumps({{'max': g({A})}})"),
    ("return np.max(x)", f"got = str(g({A})), f'{{g({A})}}'"),
    ("return np.fliplr(x)", f"got = (g({A}) + np.ones(2, 'int8'))[[1, 0]].tolist()"),
    ("return np.sqrt(x)", f"got = g({A})\ngot[0] = 0\ngot *= 2\ngot = got.tolist()"),
    ("return np.sqrt(x)", f"rows = []\nrows.append(g({A}))\ngot = rows[0].tobytes()"),
    ("return np.sqrt(x)", f"def both():\n    return g({A}), 1\na, b = both()\ngot = a.tolist()"),
    ("return np.sqrt(x)", f"def show(a):\n    return a.tolist()\ngot = show(g({A}))"),
    ("return np.sqrt(x)", f"got = [step({A}).tolist() for step in [g]]"),
    ("return np.sqrt(x)", f"got = [a.tolist() for a in map(g, [{A}])]"),
    ("return np.sqrt(x), np.square(x)", f"a, b = g({A})\ngot = a.tolist(), b.tolist()"),
    ("return np.sqrt(x), 'label'", f"a, b = g({A})\ngot = a.tolist(), b.upper()"),
    ("return math.floor(x[0, 0])", f"got = json.dumps(g({A}))"),
    ("return ['cat', 'dog'][tf.argmax(x[0])]", f"got = g({A}).title()"),
    ("return np.sqrt(x)", f"batch = np.expand_dims(g({A}), 0)\nbatch -= 1\ngot = batch.tolist()"),
    ("return np.sqrt(x)", f"got = np.flip(g({A}), 0).tolist()"),
    ("return np.sqrt(x)", f"got = json.dumps(g({A}).shape)"),
    ("return np.sqrt(x)", f"got = tf.constant_initializer(g({A})).value.tolist()"),
    ("return np.sqrt(x)", f"def run():\n    global kept\n    kept = g({A})\nrun()\ngot = kept.tolist()"),
    (
        "return np.sqrt(x)",
        f"class C:\n    @property\n    def v(self):\n        return g({A})\ngot = C().v.tolist()",
    ),
    (
        "return np.sqrt(x)",
        f"class C:\n    def __getitem__(self, i):\n        return g({A})\ngot = C()[0].tolist()",
    ),
    ("return x - np.mean(x)", f"got = g({A}).tolist()"),
    ("y = x - np.mean(x)\n    return y.astype('int32')", f"got = g({A}).tolist()"),
    ("return {'k': ['a', 'b'][tf.argmax(x[0])]}", f"got = [tf.constant(r['k']).numpy() for r in [g({A})]]"),
    ("x -= np.mean(x)\n    return x", f"a = {A}\ng(a)\ngot = a.tolist()"),
    (
        "return np.linalg.inv(x)",
        "try:\n    got = g(np.zeros((2, 2)))\nexcept np.linalg.LinAlgError:\n    got = 'singular'",
    ),
]


@pytest.mark.tensorflow
@pytest.mark.parametrize(("body", "caller"), EAGER_CALLERS)
def test_an_eager_caller_gets_what_it_got_before(body: str, caller: str, tmp_path: Path) -> None:
    data = "def data():\n    return tf.data.Dataset.from_tensors(tf.eye(2)).map(g)"
    result = fixed(f"import math\n{HEAD}\ndef g(x):\n    {body}\n\n{data}\n\n{caller}\n", tmp_path)
    after = load(result.after)
    assert after.got == load(result.before).got
    assert result.is_changed
    assert len(list(after.data())) == 1


@pytest.mark.parametrize(
    "caller",
    [
        "import multiprocessing\nmultiprocessing.Pool().map(flip, [np.ones((2, 2))])",
        "STEPS = {'flip': flip}",
        f"if False:\n    {CALL}",
        f"try:\n    image = {CALL}\nexcept Exception:\n    image = None",
        "flip([[0.1, 0.2]])",
        f"print({CALL})",
        "image = np.ones((2, 2))\nview = flip(image)\nimage += 1\nnp.sum(view)",
    ],
)
def test_a_caller_that_may_see_a_difference_makes_it_unsafe(caller: str, tmp_path: Path) -> None:
    assert not is_safe(tmp_path, {"main.py": f"{FLIP}\n{caller}\n"})


def test_there_is_no_fix_where_neither_a_conversion_nor_a_bridge_serves_the_caller(tmp_path: Path) -> None:
    source = f"""{HEAD}
def g(x):
    return np.sqrt(x), 1

tf.function(g, jit_compile=True)(tf.ones(3))
g(np.ones(3))[0].tofile('x')
"""
    (finding,) = found_in(tmp_path, {"main.py": source})
    assert finding.fix is None
    assert "an eager caller would get a tensor" in finding.why_no_fix.text


@pytest.mark.parametrize(
    "files",
    [
        {"run.py": f"from lib.utils import flip\n{USE}"},
        {"run.py": f"import sys\nsys.path.append('lib')\nfrom utils import flip\n{USE}"},
        {"run.ipynb": notebook("%run lib/utils.py", USE)},
    ],
)
def test_there_is_no_fix_that_breaks_a_caller_in_another_file(files: dict[str, str], tmp_path: Path) -> None:
    (finding,) = findings(write_project(tmp_path, {"lib/utils.py": FLIP, **files}))
    assert finding["fix"] is None


def test_no_fix_hands_a_tensor_to_a_fault_that_stays(tmp_path: Path) -> None:
    body = "def g(x):\n    y = x - np.mean(x)\n    y.tofile('y')\n"
    calls = "tf.function(g, jit_compile=True)(tf.ones(3))\ng(np.ones(3))\n"
    found = found_in(tmp_path, {"main.py": HEAD + body + calls})
    assert not any(finding.fix for finding in found)
    assert "would reach" in found[0].why_no_fix.text


def test_a_caller_in_another_file_that_takes_a_tensor_leaves_the_fix(tmp_path: Path) -> None:
    caller = f"import numpy as np\nfrom utils import flip\nnp.save('x', {CALL})\n"
    assert not is_safe(tmp_path, {"utils.py": FLIP, "run.py": caller})


@pytest.mark.parametrize(
    "caller",
    [
        CALL,
        f"np.stack([{CALL} for _ in range(3)])",
        f"float({CALL}[0, 0, 0])",
        f"[n for n in range(3) if {CALL}[0, 0, 0]]",
        f"np.savez('x', image={CALL})",
        f"tf.cast({CALL}, tf.float64)",
        f"def prepare():\n    return {CALL}, 1\nimage, label = prepare()\nnp.save('x', image)",
        "np.flip(np.ones(3)).copy()",
        "tf.function(flip)(tf.zeros([4, 4, 3])).numpy()",
        "@tf.function\ndef step(x):\n    return flip(x)\nstep(tf.zeros([4, 4, 3])).numpy()",
    ],
)
def test_an_eager_use_that_takes_a_tensor_is_safe(caller: str, tmp_path: Path) -> None:
    assert is_safe(tmp_path, {"main.py": f"{FLIP}\n{caller}\n"})


@pytest.mark.parametrize(
    ("files", "settings"),
    [
        ({"run.py": f"from lib.utils import flip\n{USE}", ".gitignore": "run.py\n"}, ""),
        ({"old/run.py": f"from lib.utils import *\n{USE}"}, "extend-exclude = ['old']"),
        ({"tests/test_it.py": f"from utils import flip\n{USE}"}, ""),
        ({"a/both.py": "from utils import *\n", "b/run.py": f"from both import *\n{USE}"}, ""),
        ({"run.py": "import importlib, sys\nimportlib.import_module(sys.argv[1]).flip(1).copy()\n"}, ""),
        ({"run.ipynb": notebook("from lib.utils import *\ndata()", f"%timeit {CALL}.copy()")}, ""),
        ({"run.ipynb": notebook("from lib.utils import *\ndata()", f"x = %time {CALL}")}, ""),
    ],
)
def test_a_caller_that_was_not_analysed_is_unsafe(
    files: dict[str, str], settings: str, tmp_path: Path
) -> None:
    assert not is_safe(tmp_path, {"lib/utils.py": FLIP, **files}, settings)


def test_a_wrapper_goes_on_giving_an_array_to_callers_that_are_not_seen(tmp_path: Path) -> None:
    files = {
        "utils.py": f"{FLIP}\ndef prepare(image):\n    return flip(image)\n",
        "run.py": "from utils import prepare\nprepare(1).copy()\n",
        ".gitignore": "run.py\n",
    }
    assert "return np.array(flip(image))" in text_after_fix(tmp_path, files)


def test_a_magic_in_the_same_notebook_is_a_caller(tmp_path: Path) -> None:
    assert not is_safe(tmp_path, {"main.ipynb": notebook(FLIP, f"%timeit {CALL}.copy()")})


def test_a_caller_above_a_nested_project_counts(tmp_path: Path) -> None:
    files = {".git/HEAD": "", ".gitignore": "run.py\n", "lib/pyproject.toml": "", "lib/utils.py": FLIP}
    write_project(tmp_path, {**files, "run.py": f"from lib.utils import flip\n{USE}"})
    (finding,) = findings(tmp_path, "--target-tensorflow", "2.22", "lib")
    assert finding["fix"]["applicability"] == "unsafe"


@pytest.mark.parametrize(
    "files",
    [
        {"run.py": "from lib.utils import data\ndata()\n", ".gitignore": "run.py\n"},
        {"other/utils.py": "def flip(x):\n    return x\n", "other/run.py": f"from utils import flip\n{USE}"},
        {"lib/.ipynb_checkpoints/run-checkpoint.py": f"from lib.utils import flip\n{USE}"},
        {"run.ipynb": notebook("from lib.utils import *", "%timeit data()")},
    ],
)
def test_a_file_that_cannot_call_the_function_changes_nothing(files: dict[str, str], tmp_path: Path) -> None:
    assert is_safe(tmp_path, {"lib/utils.py": FLIP, **files})


def text_after_fix(folder: Path, files: dict[str, str], name: str = "utils.py") -> str:
    run(write_project(folder, files), "check", "--fix", "--unsafe-fixes")
    text = (folder / name).read_text()
    assert "np.fliplr" not in text
    return text


@pytest.mark.parametrize(
    "files",
    [
        {"run.py": "from utils import *\n"},
        {"run.py": "from utils import (\n    data,\n    np,\n)\n"},
        {"run.py": "import utils as u\nu.np.arange(3)\n", ".gitignore": "run.py\n"},
        {"tests/test_it.py": "from unittest import mock\nimport utils\nmock.patch.object(utils, 'np')\n"},
        {"run.ipynb": notebook("%run utils.py")},
        {"utils.py": f'{FLIP}\ndef f():\n    """>>> np.pi > 3\n    True"""\n'},
        {"utils.py": f"{FLIP}\nlimit = eval(input())\n"},
        {"utils.py": f"{FLIP}\nimage = None  # type: np.ndarray\n"},
        {"utils.py": FLIP.replace("as np", "as np  # noqa: F401")},
        {
            "utils.py": FLIP.replace(
                "import numpy as np", "try:\n  import numpy as np\n  ok = 1\nexcept:\n  pass"
            )
        },
    ],
)
def test_an_import_that_anything_else_could_use_stays(files: dict[str, str], tmp_path: Path) -> None:
    assert "import numpy as np" in text_after_fix(tmp_path, {"utils.py": FLIP, **files})


@pytest.mark.parametrize("cell", ["%timeit np.arange(3)", "!echo {np.pi}", "%run -i other.py", "np.arange(3"])
def test_an_import_that_a_magic_could_use_stays(cell: str, tmp_path: Path) -> None:
    assert "import numpy as np" in text_after_fix(tmp_path, {"a.ipynb": notebook(FLIP, cell)}, "a.ipynb")


def test_an_import_that_loads_a_submodule_for_others_stays(tmp_path: Path) -> None:
    source = FLIP.replace("np.fliplr(image)", "linalg.norm(image)")
    files = {"utils.py": f"from numpy import linalg\n{source}"}
    assert "import linalg" not in text_after_fix(tmp_path, files)
    files["run.py"] = "import numpy, utils\nnumpy.linalg.inv\n"
    assert "import linalg" in text_after_fix(tmp_path, files)


def test_files_that_are_fixed_in_turn_all_lose_their_import(tmp_path: Path) -> None:
    source = FLIP.replace("np.fliplr(image)", "scipy.ndimage.zoom(tf.zeros([8, 8]), 2)")
    files = dict.fromkeys(("a.py", "b.py"), f"import scipy.ndimage\n{source}")
    write_project(tmp_path, files | {"run.py": "import a, b\n"})
    for name in files:
        run(tmp_path, "check", "--fix", "--unsafe-fixes", name)
        assert "import scipy" not in (tmp_path / name).read_text()
    assert "scipy.ndimage" in (tmp_path / "tf_graph_helpers.py").read_text()


def test_an_import_that_nothing_else_uses_goes(tmp_path: Path) -> None:
    files = {"utils.py": FLIP, "run.py": "import numpy as np\nfrom utils import data\n\nnp.arange(3)\n"}
    assert "numpy" not in text_after_fix(tmp_path, files)


def test_a_broken_module_among_the_imports_does_not_stop_a_fix(tmp_path: Path) -> None:
    files = {"utils.py": f"import broken\nbroken.start()\n{FLIP}", "broken.py": "def flip(:"}
    assert "tf.image.flip_left_right" in text_after_fix(tmp_path, files)


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("result", "caller", "meant"),
    [
        ("x.numpy()", "got = f(X).argmax()", 1),
        ("x.numpy()", "a = f(X)\na += 1\na[0] = 0\ngot = sum(a)", 3),
        ("x.numpy()", "got = f(X).numpy().argmax()", 1),
        ("['cat', 'dog'][tf.argmax(x)]", "got = f'a {f(X)}'", "a dog"),
    ],
)
def test_the_caller_of_a_graph_gets_what_it_is_written_for(result, caller, meant, tmp_path):
    source = (
        f"{HEAD}\nX = tf.constant([1.0, 2.0])\n@tf.function\ndef f(x):\n    return {result}\n\n{caller}\n"
    )
    assert load(fixed(source, tmp_path).after).got == meant


@pytest.mark.tensorflow
def test_the_callers_of_a_registry_get_what_they_got(tmp_path):
    registry = "STEPS = {}\ndef register(f):\n    STEPS[f.__name__] = f\n    return f\n@register\ndef flip"
    module = load(fixed(FLIP.replace("def flip", registry), tmp_path).after)
    assert module.STEPS["flip"](module.np.eye(2)).tolist() == [[0, 1], [1, 0]]
    assert len(list(module.data())) == 1


SIGNED = f"{HEAD}@tf.function(input_signature=[tf.TensorSpec([None, None])] * 2)\ndef f(x, y):\n"


@pytest.mark.parametrize(
    ("other_use", "is_fixed"),
    [
        ("if x.shape[0] != y.shape[0]:\n        x = x[:1]", False),
        ("x = {'n': x.shape[0]}", False),
        ("if x.shape[0] == 1:\n        x = x[:1]", True),
        ("assert x.shape[0] == y.shape[0]", True),
        ("x.set_shape([y.shape[0], 3])", True),
    ],
)
def test_a_size_that_silently_stays_none_rules_out_the_fix_of_another(other_use, is_fixed, tmp_path):
    source = f"{SIGNED}    {other_use}\n    return tf.zeros([y.shape[0]]), x\n"
    (finding,) = found_in(tmp_path, {"a.py": source})
    assert bool(finding.fix and finding.fix.safe) == is_fixed


@pytest.mark.parametrize(
    "user",
    [
        "data().concatenate(tf.data.Dataset.from_tensors(1))",
        "data().padded_batch(2, [], tf.constant(0))",
        "tf.function(lambda k: k, input_signature=[tf.TensorSpec([], tf.int32)])",
    ],
)
def test_a_dataset_whose_dtypes_are_spelled_out_gets_no_wider_integer(user, tmp_path):
    source = "import math\n" + FLIP.replace("np.fliplr(image)", "math.floor(image[0, 0, 0])")
    (finding,) = found_in(tmp_path, {"a.py": source + user})
    assert "int32" in finding.why_no_fix.text


def test_an_integer_that_a_dataset_gets_in_another_width_is_disclosed(tmp_path):
    source = "import math\n" + FLIP.replace("np.fliplr(image)", "math.floor(image[0, 0, 0])")
    (finding,) = found_in(tmp_path, {"a.py": source})
    assert any("returned as int64" in caveat for caveat in finding.fix.caveats)


def test_a_loss_that_an_optimizer_minimizes_is_differentiated(tmp_path):
    source = f"""{HEAD}
w = tf.Variable([1.0, 2.0])
optimizer = tf.keras.optimizers.SGD(0.1)
@tf.function
def step():
    optimizer.minimize(lambda: tf.reduce_sum(w * np.abs(w)), [w])
"""
    (finding,) = found_in(tmp_path, {"a.py": source}, "2.15")
    assert any("gradient now flows" in caveat for caveat in finding.fix.caveats)


@pytest.mark.tensorflow
def test_a_metric_is_weighted_by_the_size_of_each_batch(tmp_path):
    body = "    mean.update_state(x[0, 0], sample_weight=x.shape[0])\n"
    calls = "mean = tf.keras.metrics.Mean()\nf([[1.0]] * 3, [[0.0]])\nf([[5.0]], [[0.0]])\n"
    result = fixed(SIGNED + body + calls, tmp_path)
    assert [float(load(text).mean.result()) for text in (result.before, result.after)] == [3.0, 2.0]


def test_a_result_that_cannot_be_converted_back_may_go_to_a_function_without_callers(tmp_path):
    source = (
        FLIP.replace("np.fliplr(image)", "{'image': np.fliplr(image)}")
        + f"\ndef show():\n    return {CALL}\n"
    )
    assert "tf.image.flip_left_right" in text_after_fix(tmp_path, {"utils.py": source})


STEM = """import os, pathlib
import tensorflow as tf

def stem(path):
    return os.path.basename(path)

def data():
    return tf.data.Dataset.from_tensors("a/b.jpg").map(lambda path: stem(path.numpy().decode()))

"""


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    "source",
    [
        f"{STEM}got = stem(pathlib.Path('x/z.png'))",
        FLIP.replace("np.fliplr", "np.abs") + "got = np.sum(flip(np.arange(4, dtype='uint8')))",
    ],
)
def test_an_eager_caller_may_pass_what_no_op_takes(source, tmp_path):
    result = fixed(source, tmp_path)
    after = load(result.after)
    assert after.got == load(result.before).got
    assert len(list(after.data())) == 1


def test_what_an_eager_caller_passes_for_a_string_may_be_a_path(tmp_path):
    (finding,) = found_in(tmp_path, {"a.py": f"{STEM}stem(pathlib.Path('x') / 'z.png')"})
    assert any("pathlib.Path" in caveat for caveat in finding.fix.caveats)


def test_an_eager_callers_booleans_do_not_become_tensors_that_get_arithmetic(tmp_path):
    source = FLIP.replace("np.fliplr(image)", "[row * 2 for row in image]").replace("3])", "3], tf.bool)")
    (finding,) = found_in(tmp_path, {"a.py": f"{source}flip(np.ones((2, 2), bool))"})
    assert "works on an eager caller's arrays" in finding.why_no_fix.text


@pytest.mark.tensorflow
def test_the_caller_of_a_graph_gets_an_array_from_its_bridge(tmp_path):
    function = "@tf.function\ndef f(x):\n    return cv2.bilateralFilter(x.numpy(), 3, 20, 20)\n"
    source = f"import cv2\n{HEAD}{function}got = f(tf.ones((4, 4, 3))).tolist()"
    assert load(fixed(source, tmp_path).after).got[0][0] == pytest.approx([1, 1, 1])


@pytest.mark.parametrize(
    ("result", "caller"),
    [
        (
            "strategy.run(lambda x: x.numpy(), (x,))",
            "[r.tolist() for r in strategy.experimental_local_results(f(X))]",
        ),
        (
            "Step(tf.argmax(x).numpy(), x.numpy())",
            "steps = collections.deque()\nsteps.append(f(X))\n[s.q.tolist() for s in steps]",
        ),
    ],
    ids=["replicas", "record"],
)
def test_no_fix_hands_a_tensor_from_a_graph_to_code_that_needs_an_array(result, caller, tmp_path):
    setup = "strategy = tf.distribute.MirroredStrategy()\nX = tf.ones(3)\n"
    setup += "Step = collections.namedtuple('Step', 'a q')"
    source = f"import collections\n{HEAD}{setup}\n@tf.function\ndef f(x):\n    return {result}\n{caller}\n"
    found = found_in(tmp_path, {"a.py": source})
    assert found
    assert not any(finding.fix for finding in found)


@pytest.mark.parametrize("name", ["_", "_2", "Out[2]"])
def test_a_notebook_keeps_the_last_value_of_a_cell(name, tmp_path):
    files = {"a.ipynb": notebook(FLIP, CALL, f"{name}.tolist()")}
    assert f"np.array({CALL})" in text_after_fix(tmp_path, files, "a.ipynb")


def test_a_registry_is_told_by_what_the_decorator_is_and_not_by_its_name(tmp_path):
    registry = (
        "STEPS = []\ndef keep(f):\n    STEPS.append(f)\n    return f\nregister = keep\n@register\ndef flip"
    )
    assert "_run_in_python" in fixed(FLIP.replace("def flip", registry), tmp_path, "2.22").text


def test_callers_that_were_not_followed_share_one_caveat(tmp_path):
    (finding,) = found_in(tmp_path, {"a.py": f"{FLIP}if False:\n    flip(1)\n    flip(2)\n    flip(3)\n"})
    assert len(finding.fix.caveats) == 1
    assert "2 more" in finding.fix.caveats[0]


@pytest.mark.parametrize(("later", "stays_safe"), [("pass", True), ("x = x, e['x'].shape[0]", False)])
def test_a_later_read_of_an_entry_that_holds_the_new_tensor_is_a_use(later, stays_safe, tmp_path):
    function = f"e = {{}}\ndef f(x):\n    e['x'] = np.abs(x)\n    {later}\n    return x\n"
    data = "tf.data.Dataset.from_tensor_slices(tf.ones([3, 2])).batch(2).map(f)"
    assert is_safe(tmp_path, {"a.py": HEAD + function + data}) == stays_safe


@pytest.mark.parametrize(
    ("setup", "body", "is_fixed"),
    [
        ("def total(v, reduce=np.sum):\n    return reduce(v)", "return total(x)", False),
        ("def total(v, xp=np):\n    return xp.sum(v)", "return total(x)", False),
        ("def noise(draw=np.random.normal):\n    return draw()", "return x + noise()", False),
        ("WAYS = {'all': np.sum}", "return WAYS['all'](x)", False),
        ("class Options:\n    reduce = np.sum", "return Options.reduce(x)", False),
        ("total = np.sum", "return total(x)", True),
        ("xp = np", "return xp.sum(x)", True),
        ("def total(v):\n    from numpy import sum as add\n    return add(v)", "return total(x)", True),
    ],
)
def test_a_function_that_a_variable_holds_is_not_written_into_the_call(setup, body, is_fixed, tmp_path):
    result = fixed(traced(body, f"PI = np.pi\n{setup}"), tmp_path, "2.22")
    assert (result.is_changed, not result.remaining) == (is_fixed, is_fixed)


def test_a_variable_that_is_made_for_the_callers_stays_one(tmp_path):
    result = fixed(traced("w = tf.Variable(tf.random.normal([2]))\nreturn w"), tmp_path, "2.22")
    assert result.remaining
    assert not result.is_changed


def test_a_bridge_is_passed_an_optional_parameter(tmp_path):
    source = """
        @tf.function
        def f(v, extra=None):
            unseen(v, message=f"{v.numpy()}" + (f"{extra.numpy()}" if extra is not None else ""))
        f(tf.ones([2]))
        """
    assert "[v, extra]" in fixed(source, tmp_path, "2.22").text


def test_a_number_that_only_one_path_would_make_a_tensor_stays_a_number(tmp_path):
    body = """
        count = int(os.getenv("N"))
        if count == 0:
            if random.random() < 0.1:
                count = 1
        return x * unseen(count)
        """
    assert "if random.random() < 0.1:" in fixed(traced(body), tmp_path, "2.22").text


KERAS_ONLY = """import keras
import numpy as np
from keras import ops
class Total(keras.layers.Layer):
    def build(self, shape):
        self.total = self.add_weight(shape=())
    def call(self, x):
        {}
        return x
"""


def test_no_branch_for_any_backend_changes_a_variable(tmp_path):
    source = KERAS_ONLY.format("if ops.sum(x) > 0:\n            self.total.assign_add(1.0)")
    assert not fixed(source, tmp_path, "2.22").is_changed


def test_new_code_uses_the_name_that_the_file_has_for_the_ops_of_keras(tmp_path):
    text = fixed(KERAS_ONLY.format("x = np.abs(x)"), tmp_path, "2.22").text
    assert "x = ops.abs(x)" in text
