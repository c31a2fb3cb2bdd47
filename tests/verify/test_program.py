"""Loading runs what a function needs, and nothing else. `START` fails wherever it is run."""

import ast
import sys
import textwrap
from pathlib import Path

import pytest

from tests.support.files import write_files
from tf_graphlint.verify import worker
from tf_graphlint.verify.worker.program import Program
from tf_graphlint.verify.worker.protocol import FileFunction

SCRIPTS = {
    "unrelated statements": """
        import not_installed
        SCALE = 42
        def f(): return SCALE
        history = START
        print(START)
    """,
    "a local name that the script also has": """
        def f():
            x = 42
            return [x for batch in [0]][0]
        for batch in START: x = START
    """,
    "set-up calls, and no others": """
        table = {}
        table["a"] = 40
        table.update(b=2)
        def f(): return sum(table.values())
        table.fit(START)
    """,
    "a counter that the training loop advances": """
        step = 42
        seen = []
        def f(): return step + len(seen)
        while START:
            step += 1
            seen.append(f())
    """,
    "a table that a loop fills": """
        def f(): return sum(table)
        table = []
        n = 0
        while True:
            n += 1
            print(START)
            if n > 2: break
            table.append(21)
    """,
    "a name that is bound again later": """
        data = [40, 2]
        TOTAL = sum(data)
        data = START
        def f(): return TOTAL
    """,
    "a fallback for a missing library": """
        try:
            import not_installed
            VALUE = 0
        except ImportError as error:
            VALUE = 42
        def f(): return VALUE
    """,
    "arguments parsed under the main guard": """
        import argparse
        SCALE = 2
        def f(): return arguments.size * SCALE
        if __name__ == "__main__":
            parser = argparse.ArgumentParser()
            parser.add_argument("--size", default=21)
            arguments = parser.parse_args([])
            SCALE = START
    """,
    "a registry of decorated functions": """
        HANDLERS = {}
        def register(function): HANDLERS[function.__name__] = function
        @register
        def answer(): return 42
        def f(): return HANDLERS["answer"]()
    """,
    "postponed annotations and a dataclass": """
        from __future__ import annotations
        import dataclasses
        size = 42
        @dataclasses.dataclass
        class Config:
            size: int = size
        def f(x: Undefined = None): return Config().size
    """,
    "a method of an imported module that only looks like set-up": """
        import operator
        operator.add(START, 1)
        def f(): return operator.mul(6, 7)
    """,
}


def call_f(folder: Path, name: str = "main.py", module: str = "main", **sources: str) -> object:
    with Program(FileFunction(str(folder / name), "f", module, [str(folder)], sources)).active() as program:
        script = program.open_target()
        script.provide(["f"])
        return script.namespace["f"]()


@pytest.mark.parametrize("script", SCRIPTS.values(), ids=SCRIPTS)
def test_runs_only_what_is_needed(tmp_path, script):
    write_files(tmp_path, {"main.py": textwrap.dedent(script)})
    assert call_f(tmp_path) == 42


def test_imported_scripts_are_cut_down_too(tmp_path):
    files = {
        "pack/__init__.py": "from .shapes import *\nSTART",
        "pack/shapes.py": "A = 30\nB = 2\nunused = START",
        "pack/main.py": "from . import *\nimport train\n"
        "def f():\n from spaces import c\n return A + B + train.g() + c.C",
        "train.py": "def g(): return 6\nSTART",
        "spaces/c.py": "C = 4\nSTART",
    }
    write_files(tmp_path, files)
    assert call_f(tmp_path, "pack/main.py", "pack.main") == 42
    assert not list(tmp_path.rglob("__pycache__"))


def test_versions_of_a_module_do_not_meet(tmp_path):
    write_files(tmp_path, {"main.py": "from helper import f", "helper.py": "def f(): return 'disk'"})
    search_path = list(sys.path)
    assert call_f(tmp_path, **{str(tmp_path / "helper.py"): "def f(): return 'fixed'"}) == "fixed"
    assert call_f(tmp_path) == "disk"
    assert "helper" not in sys.modules
    assert sys.path == search_path


def test_the_worker_needs_only_python_39_numpy_and_tensorflow():
    for path in Path(worker.__file__).parent.glob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(), feature_version=(3, 9))))
        imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
        imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
        assert {name.partition(".")[0] for name in imported} - sys.stdlib_module_names <= {
            "numpy",
            "tensorflow",
        }
