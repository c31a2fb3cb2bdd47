"""A fix is safe only if every caller is known to go on working."""

from pathlib import Path

import pytest

from tests.support.command import findings, run
from tests.support.files import notebook, write_project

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


@pytest.mark.parametrize(
    "caller",
    [
        f"json.dumps({{'image': {CALL}}})",
        f"str({CALL})",
        f"[n for n in range(3) if {CALL}[0, 0, 0]]",
        f"np.abs(np.ones((2, 2, 3)), out={CALL})",
        f'f"{{{CALL}}}"',
        f"{CALL} + np.ones(3)",
        f"{CALL}[[0, 1]]",
        f"image = {CALL}\nimage[0] = 0",
        f"image = {CALL}\nimage *= 2",
        f"images = []\nimages.append({CALL})\nimages[0].tofile('x')",
        f"for row in {CALL}:\n    row.sort()",
        f"def prepare():\n    return {CALL}, 1\nimage, label = prepare()\nimage.copy()",
        f"prepare = lambda: {CALL}\nprepare().copy()",
        f"np.random.shuffle({CALL})",
        f"tf.add(tf.ones(3, tf.float64), {CALL})",
        f"try:\n    {CALL}\nexcept ValueError:\n    pass",
        "import multiprocessing\nmultiprocessing.Pool().map(flip, [np.ones((2, 2))])",
        "steps = [flip]\nfor step in steps:\n    step(np.ones((2, 2))).copy()",
        f"class Holder:\n    def __init__(self):\n        self.image = {CALL}",
    ],
)
def test_an_eager_use_that_may_not_take_a_tensor_is_unsafe(caller: str, tmp_path: Path) -> None:
    assert not is_safe(tmp_path, {"main.py": f"{FLIP}\n{caller}\n"})


@pytest.mark.parametrize(
    "caller",
    [
        CALL,
        f"np.stack([{CALL} for _ in range(3)])",
        f"float({CALL}[0, 0, 0])",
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
        ({"run.py": f"import sys\nsys.path.append('lib')\nfrom utils import flip\n{USE}"}, ""),
        ({"tests/test_it.py": f"from utils import flip\n{USE}"}, ""),
        ({"a/both.py": "from utils import *\n", "b/run.py": f"from both import *\n{USE}"}, ""),
        ({"run.py": "import importlib, sys\nimportlib.import_module(sys.argv[1]).flip(1).copy()\n"}, ""),
        ({"run.ipynb": notebook("%run lib/utils.py", USE)}, ""),
        ({"run.ipynb": notebook("from lib.utils import *\ndata()", f"%timeit {CALL}.copy()")}, ""),
        ({"run.ipynb": notebook("from lib.utils import *\ndata()", f"x = %time {CALL}")}, ""),
    ],
)
def test_a_caller_that_was_not_analysed_is_unsafe(
    files: dict[str, str], settings: str, tmp_path: Path
) -> None:
    assert not is_safe(tmp_path, {"lib/utils.py": FLIP, **files}, settings)


def test_a_caller_of_a_wrapper_counts_too(tmp_path: Path) -> None:
    files = {
        "utils.py": f"{FLIP}\ndef prepare(image):\n    return flip(image)\n",
        "run.py": "from utils import prepare\nprepare(1).copy()\n",
        ".gitignore": "run.py\n",
    }
    assert not is_safe(tmp_path, files)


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


def test_an_import_that_nothing_else_uses_goes(tmp_path: Path) -> None:
    files = {"utils.py": FLIP, "run.py": "import numpy as np\nfrom utils import data\n\nnp.arange(3)\n"}
    assert "numpy" not in text_after_fix(tmp_path, files)
