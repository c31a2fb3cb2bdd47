import ast

from tf_graphlint.source import trees

EVERY_KIND_OF_FIELD = """
async def f(a, /, b=1, *c, d, e=2, **g) -> int:
    global h
    del a[::2], b.c
    match {**g, "k": [x async for x in c if x]}:
        case {"k": [1, *rest]} if not rest:
            return f"{a!r:>{d}}" < b <= (lambda: None)
"""


def test_the_nodes_are_those_of_ast_in_its_order_without_the_contexts() -> None:
    tree = ast.parse(EVERY_KIND_OF_FIELD)
    assert trees.walk(tree) == [node for node in ast.walk(tree) if not isinstance(node, ast.expr_context)]
