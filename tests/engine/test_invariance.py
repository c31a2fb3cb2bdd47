"""Findings and fixes depend on what a program does: not on its spelling, its files or which were named."""

import ast
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine import refactorings, spellings
from tests.support import command
from tests.support.files import write_files
from tests.support.fixtures import MARK, all_fixtures
from tests.support.rewriting import fixed, traced
from tests.support.sampling import examples

FIXTURES = st.sampled_from(all_fixtures())
REFACTORINGS = st.lists(st.sampled_from(refactorings.ALL), min_size=1, max_size=3)


def seeded(count):
    return settings(max_examples=examples(count), derandomize=True, deadline=None, database=None)


def statements(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]


def lint(folder, version, *paths):
    return command.findings(folder, "--no-cache", "--target-tensorflow", version, *paths)


def write(trees, folder):
    texts = {name: ast.unparse(ast.fix_missing_locations(tree)) for name, tree in trees.items()}
    write_files(folder, {"pyproject.toml": "", **texts})
    return texts


def findings_by_statement(trees, version):
    """Each finding's code, with the node of the innermost statement that holds it."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        texts, found = write(trees, folder), set()
        for finding in lint(folder, version):
            file, row = Path(finding["filename"]).relative_to(folder).as_posix(), finding["location"]["row"]
            pairs = zip(statements(ast.parse(texts[file])), statements(trees[file]), strict=True)
            holders = [
                (printed.lineno, node)
                for printed, node in pairs
                if printed.lineno <= row <= printed.end_lineno
            ]
            found.add((finding["code"], max(holders, key=lambda pair: pair[0])[1] if holders else None))
    return found


@seeded(400)
@given(FIXTURES, REFACTORINGS, st.randoms(use_true_random=True))
def test_a_refactoring_keeps_the_findings(fixture, changes, chance):
    trees = {name: ast.parse(text) for name, text in fixture.files.items()}
    before = findings_by_statement(trees, fixture.versions[-1])
    assert bool(before) == bool(fixture.marked)
    for change in changes:
        change(trees, chance)
    assert findings_by_statement(trees, fixture.versions[-1]) == before, ast.unparse(trees["main.py"])


@seeded(100)
@given(FIXTURES, st.randoms(use_true_random=True))
def test_one_file_gets_the_findings_that_it_gets_in_its_project(fixture, chance):
    trees = {name: ast.parse(text) for name, text in fixture.files.items()}
    refactorings.move_helper(trees, chance)
    refactorings.move_helper(trees, chance)
    with tempfile.TemporaryDirectory() as name:
        folder, version = Path(name).resolve(), fixture.versions[-1]
        write(trees, folder)
        together = lint(folder, version)
        for file in trees:
            expected = [finding for finding in together if finding["filename"] == str(folder / file)]
            assert list(map(without_fix, lint(folder, version, file))) == list(map(without_fix, expected))


def ratings(files, version):
    """How often each rule is reported, with which severity and with which kind of fix."""
    with tempfile.TemporaryDirectory() as name:
        folder = write_files(Path(name).resolve(), {"pyproject.toml": "", **files})
        return Counter(
            (finding["code"], finding["severity"], finding["fix"] and finding["fix"]["applicability"])
            for finding in lint(folder, version)
        )


@pytest.mark.sample(newest=4, oldest=None)
@pytest.mark.parametrize("fixture", [fixture for fixture in all_fixtures() if fixture.is_repaired], ids=str)
def test_other_spellings_keep_the_findings_and_their_fixes(fixture):
    files = {name: MARK.sub("", text) for name, text in fixture.files.items()}
    before = ratings(files, fixture.versions[-1])
    assert before
    for changes in spellings.COMBINATIONS:
        respelled = {name: spellings.respelled(text, changes) for name, text in files.items()}
        assert ratings(respelled, fixture.versions[-1]) == before, respelled["main.py"]


def without_fix(finding):
    """A fix that reaches into a file that was not named is rightly held back."""
    return {key: value for key, value in finding.items() if key != "fix"}


def test_a_fix_keeps_a_type_hint_and_the_import_that_it_needs(tmp_path):
    source = traced("y: np.ndarray = np.sqrt(x)\nreturn y")
    text = fixed(source, tmp_path, "2.22").text
    assert "y: np.ndarray = tf.sqrt(x)" in text
    assert "import numpy as np" in text
