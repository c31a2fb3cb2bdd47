import os
from pathlib import Path

import pytest

from tests.support.files import notebook, write_files
from tf_graphlint.project import Project, Settings, Workspace, source_store
from tf_graphlint.project.import_scan import scan_imports
from tf_graphlint.source import SourceError, SourceFile

LAYOUT = (
    "one/main.py one/utils.py one/keras.py two/main.py two/utils.py shared.py tensorflow/example.py "
    "src/lib/__init__.py src/lib/numpy.py src/lib/deep/__init__.py src/lib/deep/leaf.py src/lib/loose/part.py"
)


@pytest.mark.parametrize(
    ("importer", "statement", "expected"),
    [
        ("one/main.py", "utils", "one/utils.py"),
        ("two/main.py", "utils", "two/utils.py"),
        ("two/main.py", "Utils", None),
        ("one/main.py", "shared", "shared.py"),
        ("one/main.py", "lib.deep", "src/lib/deep/__init__.py"),
        ("one/main.py", "lib.loose", "src/lib/loose"),
        ("one/main.py", "two.utils", "two/utils.py"),
        ("one/main.py", "lib.missing", None),
        ("one/main.py", "tensorflow", None),
        ("one/keras.py", "keras", None),
        ("src/lib/__init__.py", "numpy", None),
        ("src/lib/deep/leaf.py", ".", "src/lib/deep/__init__.py"),
        ("src/lib/deep/leaf.py", "..loose.part", "src/lib/loose/part.py"),
        ("src/lib/loose/part.py", "..numpy", "src/lib/numpy.py"),
    ],
)
def test_an_import_resolves_as_it_would_for_python(
    tmp_path: Path, importer: str, statement: str, expected: str | None
) -> None:
    project = Project(write_files(tmp_path, dict.fromkeys(LAYOUT.split(), "")))
    name = statement.lstrip(".")
    found = project.resolve_import(str(tmp_path / importer), name, len(statement) - len(name))
    assert found == (expected and str(tmp_path / expected))


def test_source_roots_replace_the_default_ones(tmp_path: Path) -> None:
    write_files(tmp_path, {"libs/a.py": "", "src/b.py": ""})
    project = Project(tmp_path, Settings(src=(str(tmp_path / "libs"),)))
    assert project.resolve_import(str(tmp_path / "main.py"), "a") == str(tmp_path / "libs/a.py")
    assert project.resolve_import(str(tmp_path / "main.py"), "b") is None


def test_every_form_of_import_is_found_in_text() -> None:
    text = """\
import a.b, c.d as e  # import no
from . import (f,  # a comment (with brackets)
    g as h)
def run(): from ..i \\
    import j; import k
importlib.import_module("m"); reimport = 1
"""
    assert [found[:3] for found in scan_imports(text)] == [
        ("m", 0, ()),
        ("a", 0, ()),
        ("a.b", 0, ()),
        ("c.d", 0, ()),
        ("", 1, ("f", "g")),
        ("i", 2, ("j",)),
        ("k", 0, ()),
    ]


def roots(project: Project, name: str) -> list[str]:
    return [
        os.path.relpath(root, project.root) for root in project.roots_reaching([str(project.root / name)])
    ]


def test_the_roots_of_a_file_are_its_importers_that_use_tensorflow(tmp_path: Path) -> None:
    files = {
        "pkg/__init__.py": "",
        "pkg/helper.py": "import numpy",
        "middle.py": "def run():\n    from pkg import helper",
        "model.py": "import keras, middle",
        "main.py": "import model",
        "demo.ipynb": notebook("import tensorflow", "import pkg.helper as helper"),
        "plain.py": "import middle",
        "other.py": "import tensorflow",
    }
    assert roots(Project(write_files(tmp_path, files)), "pkg/helper.py") == [
        "demo.ipynb",
        "main.py",
        "model.py",
    ]


def test_an_overlay_changes_the_imports(tmp_path: Path) -> None:
    project = Project(write_files(tmp_path, {"helper.py": "", "main.py": "import tensorflow"}))
    assert roots(project, "helper.py") == []
    project.overlay(SourceFile.from_text(str(tmp_path / "main.py"), "import tensorflow, helper"))
    assert roots(project, "helper.py") == ["main.py"]


@pytest.mark.parametrize(
    ("marker", "root"),
    [("a/pyproject.toml", "a"), ("a/tf-graphlint.toml", "a"), (".git/HEAD", "."), ("x", "a/b")],
)
def test_the_root_is_the_nearest_marked_folder(tmp_path: Path, marker: str, root: str) -> None:
    write_files(tmp_path, {marker: "", "a/b/pkg/__init__.py": "", "a/b/pkg/plain/module.py": ""})
    assert Workspace().project_of(str(tmp_path / "a/b/pkg/plain/module.py")).root == tmp_path / root


def test_a_file_that_changed_after_it_left_memory_is_not_read_as_the_same(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(source_store, "_BUDGET_BYTES", 0)
    workspace, first = Workspace(), str(write_files(tmp_path, {"a.py": "a", "b.py": "b"}) / "a.py")
    workspace.source(first)
    workspace.source(str(tmp_path / "b.py"))
    Path(first).write_text("changed")
    with pytest.raises(SourceError, match="changed during the run"):
        workspace.source(first)
    workspace.forget(first)
    assert workspace.source(first).text == "changed"


def test_importing_a_package_whole_takes_only_the_names_that_are_spelled(tmp_path: Path) -> None:
    files = {
        "pkg/__init__.py": "from .first import First\nfrom .second import Second",
        "pkg/first.py": "class First: ...",
        "pkg/second.py": "class Second: ...",
        "by_attribute.py": "import keras, pkg\npkg.First()",
        "by_string.py": "import keras, pkg\ngetattr(pkg, 'First')",
        "other.py": "import keras, pkg\npkg.Second()",
    }
    assert roots(Project(write_files(tmp_path, files)), "pkg/first.py") == ["by_attribute.py", "by_string.py"]
