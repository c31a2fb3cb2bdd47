"""On a range of versions, errors and fixes hold for all of it, and the rest is one notice."""

import pytest

from tests.support.command import findings, places, run
from tests.support.files import write_files, write_project
from tests.support.programs import FAULTY
from tf_graphlint.engine import release_runs

ON_KERAS_TENSOR = """import tensorflow as tf

inputs = tf.keras.Input((3,))
model = tf.keras.Model(inputs, tf.abs(inputs))
"""
KERAS_3_NOTICE = "1 place would fail on Keras 3; set `target-tensorflow` to see it"


def traced(expression):
    return (
        "import math\nimport numpy as np\nimport tensorflow as tf\n\n\n"
        f"@tf.function\ndef f(x):\n    return {expression}\n\n\nf(tf.ones([2, 4]))\n"
    )


def in_layer(body, imports="import tensorflow as tf\nfrom tensorflow import keras"):
    return (
        f"import numpy as np\n{imports}\nclass L(keras.layers.Layer):\n    def call(self, x):\n{body}\n"
        "keras.Sequential([keras.Input((4,)), L()]).predict(np.ones((8, 4)))\n"
    )


def fixes(folder, source, *flags):
    found = findings(write_project(folder, {"main.py": source}), *flags)
    return [each["fix"] and each["fix"]["applicability"] for each in found]


def test_a_fault_on_a_part_of_the_range_is_one_notice_and_is_left_alone(tmp_path):
    write_project(tmp_path, {"main.py": ON_KERAS_TENSOR, "other.py": ON_KERAS_TENSOR})
    for flags in ((), (), ("--fix", "--unsafe-fixes"), ("--output-format", "json"), ("--diff",)):
        result = run(tmp_path, "check", *flags)
        assert result.exit_code == 0
        assert result.stderr.count("2 places would fail on Keras 3; set `target-tensorflow` to see them") == 1
        assert "would fail" not in result.stdout
    assert (tmp_path / "main.py").read_text() == ON_KERAS_TENSOR
    assert run(tmp_path, "check", "--quiet").stderr == ""


def test_the_notice_counts_only_what_would_be_shown(tmp_path):
    write_project(tmp_path, {"main.py": ON_KERAS_TENSOR})
    [code] = [found["code"] for found in findings(tmp_path, "--target-tensorflow", "2.22")]
    assert KERAS_3_NOTICE in run(tmp_path, "check").stderr
    assert run(tmp_path, "check", "--ignore", code).stderr == ""
    run(tmp_path, "check", "--target-tensorflow", "2.22", "--write-baseline", "--baseline", "known.json")
    assert run(tmp_path, "check", "--baseline", "known.json").stderr == ""
    write_files(tmp_path, {"main.py": f"{ON_KERAS_TENSOR.rstrip()}  # noqa: {code}\n"})
    result = run(tmp_path, "check", "--select", "ALL")
    assert (result.exit_code, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("source", "releases"),
    [
        (traced("round(x)"), "TensorFlow 2.15 to 2.21"),
        (traced("x / math.sqrt(tf.shape(x)[1])"), "TensorFlow 2.15 to 2.21"),
        (traced("tf.keras.utils.to_categorical(x, 3)"), "Keras 2"),
        (in_layer("        return x[:, : int(tf.shape(x)[1])]"), "TensorFlow 2.16 to 2.21"),
    ],
)
def test_a_range_is_more_than_its_newest_release_or_its_ends(source, releases, tmp_path):
    result = run(write_project(tmp_path, {"main.py": source}), "check")
    assert result.exit_code == 0
    assert f"1 place would fail on {releases};" in result.stderr
    assert places(tmp_path, "--target-tensorflow", "2.22") == []
    assert len(places(tmp_path, "--target-tensorflow", "2.15" if "Keras" in releases else "2.21")) == 1


@pytest.mark.parametrize("pin", ["tensorflow==2.22.0", "tensorflow>=2.16", "keras>=3"])
def test_a_pin_makes_it_an_error_also_after_a_cached_run(pin, tmp_path):
    assert fixes(tmp_path, ON_KERAS_TENSOR) == []
    write_files(tmp_path, {"requirements.txt": pin})
    assert fixes(tmp_path, ON_KERAS_TENSOR) == ["safe"]


def test_a_cached_run_sees_new_evidence_in_a_file_that_is_not_named(tmp_path):
    write_project(tmp_path, {"main.py": ON_KERAS_TENSOR, "other.py": "import keras"})
    assert places(tmp_path, "main.py") == []
    write_files(tmp_path, {"other.py": "from keras import ops"})
    assert len(places(tmp_path, "main.py")) == 1


def test_the_run_says_when_an_environment_decided_or_pins_contradict(tmp_path):
    metadata = ".venv/lib/python3.11/site-packages/tensorflow-2.20.0.dist-info/METADATA"
    result = run(write_project(tmp_path, {"main.py": ON_KERAS_TENSOR, metadata: ""}), "check")
    assert result.exit_code == 1
    assert "checked for TensorFlow 2.20, as installed in `.venv`" in result.stderr
    write_files(
        tmp_path, {"requirements.txt": "tensorflow==2.12", "Dockerfile": "FROM tensorflow/tensorflow:2.17.0"}
    )
    result = run(tmp_path, "check")
    assert result.exit_code == 0
    assert "the pins in Dockerfile and requirements.txt contradict each other" in result.stderr
    assert "TensorFlow 2.12 to 2.17" in result.stderr


def test_a_fix_that_every_version_needs_is_safe(tmp_path):
    assert fixes(tmp_path, FAULTY) == ["safe"]


def test_there_is_no_fix_where_each_version_needs_its_own(tmp_path):
    assert fixes(tmp_path, "import numpy as np\n" + ON_KERAS_TENSOR.replace("tf.abs", "np.abs")) == [None]


def test_the_fix_of_one_version_is_taken_if_it_works_on_the_others(tmp_path):
    source = in_layer("        return np.abs(x)", imports="import keras")
    [found] = findings(write_project(tmp_path, {"main.py": source}))
    written = "".join(edit["content"] for edit in found["fix"]["edits"])
    assert "tf.abs" in written
    assert found["fix"]["applicability"] == "unsafe"


def test_a_fix_uses_nothing_that_the_target_lacks(tmp_path):
    source = traced("np.moveaxis(x, 0, 1)")
    assert (
        "experimental.numpy"
        in run(write_project(tmp_path, {"main.py": source}), "check", "--diff", "--unsafe-fixes").stdout
    )
    assert fixes(tmp_path, source, "--target-tensorflow", "2.4") != [None]
    assert fixes(tmp_path, source, "--target-tensorflow", "2.3") == [None]
    assert fixes(tmp_path, source, "--target-tensorflow", ">=2.3") == [None]


@pytest.mark.parametrize(
    ("source", "releases"),
    [
        (in_layer("        return x * math.sqrt(2)", "import math\nimport keras"), {(2, 22)}),
        (traced("np.abs(x)"), {(2, 22)}),
        (ON_KERAS_TENSOR, {(2, 22), (2, 15)}),
    ],
)
def test_a_unit_is_analysed_again_only_where_the_version_matters(source, releases, tmp_path, monkeypatch):
    analysed, analyse = set(), release_runs.analyse

    def noting(*arguments, target, **options):
        analysed.add(target.release)
        return analyse(*arguments, target=target, **options)

    monkeypatch.setattr(release_runs, "analyse", noting)
    run(write_project(tmp_path, {"main.py": source}), "check")
    assert analysed == releases
