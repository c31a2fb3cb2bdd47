import ast

import pytest

from tf_graphlint.verify.changes import Changes, changes_between

SOURCE = """
import a
LIMIT = 1
class Net:
    size = 2
    def __init__(self): self.n = 3
    def call(self): return 4
def build():
    if LIMIT:
        def inner(): return 5
    return lambda: 6
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("import a", "import b\ndef helper(): ...\nNEW = 0  # why", Changes([], [], False)),
        ("1", "9", Changes([], [], True)),
        ("2", "9", Changes([], [], True)),
        ("3", "9", Changes([], ["Net.__init__"], False)),
        ("    def call", "    @traced\n    def call", Changes(["Net.call"], [], False)),
        ("5", "9", Changes(["build.<locals>.inner"], [], False)),
        ("6", "9", Changes(["build"], [], False)),
    ],
)
def test_names_the_innermost_function(old, new, expected):
    assert changes_between(ast.parse(SOURCE), ast.parse(SOURCE.replace(old, new))) == expected
