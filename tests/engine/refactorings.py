"""Changes to a program that keep what it does. Each takes the trees by file name, and a seeded generator."""

import ast
import builtins
import random

Trees = dict[str, ast.Module]

_LIBRARIES = {"tensorflow": "tf", "numpy": "np"}


def _nodes(trees: Trees, kind) -> list:
    return [node for tree in trees.values() for node in ast.walk(tree) if isinstance(node, kind)]


def rename_variables(trees: Trees, chance: random.Random) -> None:
    """Not the names that are also keywords, attributes, imports or definitions, as others refer to those."""
    bound = {node.arg for node in _nodes(trees, ast.arg)}
    bound |= {node.id for node in _nodes(trees, ast.Name) if isinstance(node.ctx, ast.Store)}
    fixed = {node.arg for node in _nodes(trees, ast.keyword)} | {*dir(builtins), "training", "mask"}
    fixed |= {node.attr for node in _nodes(trees, ast.Attribute)}
    fixed |= {node.asname or node.name for node in _nodes(trees, ast.alias)}
    fixed |= {node.name for node in _nodes(trees, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler)}
    fixed |= {name for node in _nodes(trees, ast.Global | ast.Nonlocal) for name in node.names}
    renamed = {name: f"v{chance.getrandbits(40):x}" for name in sorted(bound - fixed)}
    for node in _nodes(trees, ast.Name):
        node.id = renamed.get(node.id, node.id)
    for node in _nodes(trees, ast.arg):
        node.arg = renamed.get(node.arg, node.arg)


class _Respelling(ast.NodeTransformer):
    """Spells each `tf.a.b` in one of the ways that Python allows, and gathers the imports that needs."""

    def __init__(self, aliases: dict[str, str], chance: random.Random) -> None:
        self._aliases, self._chance = aliases, chance
        self.imports: set[str] = set()

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        first, *rest = ast.unparse(node).split(".")
        if (
            first not in self._aliases
            or not all(map(str.isidentifier, rest))
            or isinstance(node.ctx, ast.Store)
        ):
            return self.generic_visit(node)
        module = self._aliases[first]
        if module == "tensorflow" and rest[0] != "compat" and self._chance.random() < 0.3:
            module = "tensorflow.compat.v2"
        # Only lower-case parts are modules, which `from` can take a name of.
        modules = next((n for n, part in enumerate(rest) if not part.islower()), len(rest) - 1)
        taken = self._chance.randint(0, min(modules + 1, 2))
        name = f"n{self._chance.getrandbits(40):x}"
        if taken:
            self.imports.add(
                f"from {'.'.join([module, *rest[: taken - 1]])} import {rest[taken - 1]} as {name}"
            )
        else:
            self.imports.add(f"import {module} as {name}")
        return ast.parse(".".join([name, *rest[taken:]]), mode="eval").body


def change_import_style(trees: Trees, chance: random.Random) -> None:
    for tree in trees.values():
        imports = [
            alias for statement in tree.body if isinstance(statement, ast.Import) for alias in statement.names
        ]
        aliases = {alias.asname or alias.name: alias.name for alias in imports if alias.name in _LIBRARIES}
        respelling = _Respelling(aliases, chance)
        respelling.visit(tree)
        tree.body[:0] = ast.parse("\n".join(sorted(respelling.imports))).body


def move_helper(trees: Trees, chance: random.Random) -> None:
    """Moves one function that needs nothing of its module but the imports."""
    main = trees["main.py"]
    imports = [statement for statement in main.body if isinstance(statement, ast.Import | ast.ImportFrom)]
    others = [statement for statement in main.body if statement not in imports]
    own = {getattr(statement, "name", None) for statement in others}
    assignments = (statement for statement in others if not hasattr(statement, "name"))
    own |= {
        n.id
        for s in assignments
        for n in ast.walk(s)
        if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    }
    movable = [
        function
        for function in others
        if isinstance(function, ast.FunctionDef)
        and function.name not in ("graph", "eager")
        and own.isdisjoint(node.id for node in ast.walk(function) if isinstance(node, ast.Name))
    ]
    if movable:
        function = chance.choice(movable)
        name = f"moved_{len(trees)}"
        main.body[main.body.index(function)] = ast.parse(f"from {name} import {function.name}").body[0]
        trees[f"{name}.py"] = ast.Module([*imports, function], [])


ALL = (rename_variables, change_import_style, move_helper)
