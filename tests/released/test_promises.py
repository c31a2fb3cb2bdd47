"""The names that a release had still exist, and what it stored still opens and means the same.

`ed90df8/` holds what that release wrote, with the settings and the program that it was given.
"""

import inspect
import json
import shutil
from pathlib import Path

import click
import pytest

from tests.support.command import findings, run
from tests.support.files import write_files
from tests.support.programs import FAULTY
from tests.verify.replaying import needs_export, replay
from tf_graphlint import verify
from tf_graphlint.checks.registry import load_checks
from tf_graphlint.cli import main

RELEASE = Path(__file__).with_name("ed90df8")
NAMES = json.loads((RELEASE / "names.json").read_text())


def fields(value, prefix=""):
    if isinstance(value, list):
        return set().union(*(fields(each, prefix) for each in value))
    if isinstance(value, dict):
        return set().union(*({prefix + key} | fields(each, f"{prefix}{key}.") for key, each in value.items()))
    return set()


@pytest.fixture
def project(tmp_path):
    stored = {
        "tf-graphlint.toml": "settings.toml",
        "baseline.json": "baseline.json",
        "train.py": "train.py.txt",
    }
    left_out = dict.fromkeys(["old/a.py", "a_draft.py", "ignored.py"], FAULTY)
    return write_files(
        tmp_path, {name: (RELEASE / kept).read_bytes() for name, kept in stored.items()} | left_out
    )


@pytest.mark.parametrize("name", NAMES["commands"])
def test_commands_keep_their_flags_and_choices(name):
    command = main.get_command(click.Context(main), name)
    types = {flag: option.type for option in command.params for flag in option.opts + option.secondary_opts}
    for flag, choices in NAMES["commands"][name].items():
        assert set(choices) <= set(getattr(types[flag], "choices", ()))


def test_rules_keep_their_codes_and_names():
    assert NAMES["rules"].items() <= {rule.code: rule.name for rule in load_checks().values()}.items()


def test_settings_and_a_baseline_mean_the_same(project):
    found = findings(project)
    listed = [(each["location"]["row"], each["code"], each["severity"]) for each in found]
    assert listed == [(18, "TFG401", "warning"), (20, "TFG101", "error"), (25, "TFG101", "error")]
    assert [each["fix"] and each["fix"]["applicability"] for each in found[::2]] == [None, "safe"]
    assert set(NAMES["finding_fields"]) <= fields(found)
    assert "3 in the baseline" in run(project, "check").stdout


def test_exit_statuses(project):
    arguments = [["--ignore", "TFG101"], [], ["missing.py"]]
    assert [run(project, "check", *each).exit_code for each in arguments] == [0, 1, 2]


@pytest.mark.tensorflow
def test_assert_equivalent_keeps_its_parameters():
    from tf_graphlint.testing import assert_equivalent

    released = NAMES["assert_equivalent"]
    assert [name for name in inspect.signature(assert_equivalent).parameters if name in released] == released


@pytest.mark.tensorflow
@needs_export
def test_verify_keeps_its_fields(tmp_path):
    write_files(
        tmp_path, {"scale.py": "import tensorflow as tf\ndef scale(x): return tf.reverse(x, [0]) * 2\n"}
    )
    result = run(tmp_path, "verify", "scale.py::scale", "--input", "float32[3]", "--output-format", "json")
    then, now = json.loads((RELEASE / "verify.json").read_text()), json.loads(result.stdout)
    assert fields(then) <= fields(now)
    assert (now["version"], now["verdict"]) == (then["version"], then["verdict"])


@pytest.mark.tensorflow
@needs_export
def test_a_bundle_still_replays(tmp_path):
    bundle = shutil.copytree(RELEASE / "bundle", tmp_path / "bundle")
    shutil.copy(Path(verify.__file__).with_name("replay.py"), bundle)
    status, record = replay(bundle)
    assert (status, record["counts"]) == (0, {"agree": 8, "only_ran": 0, "fail": 0})
