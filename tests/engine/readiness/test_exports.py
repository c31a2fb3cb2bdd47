"""The verdicts for `export` and `tflite`. TensorFlow tests the labels, by saving and converting."""

import json
import re
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support import snippets
from tests.support.claims import VERSIONS, error_of
from tests.support.command import run
from tests.support.files import write_project
from tests.support.pages import Page
from tests.support.readiness import PREAMBLE, cases_in
from tests.support.running import installed_version
from tf_graphlint.checks.registry import all_rules

GOALS = ("export", "tflite")
LABEL = re.compile(r"(.+): (\S+)(?: ([-?]|TFG\d+))?(?: on (.+))?")


class Model(NamedTuple):
    name: str
    text: str
    labels: dict[str, str]
    versions: tuple[str, ...]

    def __str__(self):
        return self.name

    @property
    def file(self):
        return re.sub(r"\W+", "_", self.name) + ".py"


def _model(case):
    name, export, tflite, version = LABEL.fullmatch(case.name).groups()
    made = "build()" if "def build" in case.text else "Net()"
    text = f"{PREAMBLE}{case.text}model = {made}\nmodel(x)\n"
    return Model(
        name, text, {"export": export, "tflite": tflite or export}, (version,) if version else VERSIONS
    )


MODELS = [_model(case) for case in cases_in(Path(__file__).with_name("exports.txt"))]


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    folder = write_project(tmp_path_factory.mktemp("models"), {each.file: each.text for each in MODELS})
    found = {}
    for goal, version in ((goal, version) for goal in GOALS for version in VERSIONS):
        options = ["--for", goal, "--target-tensorflow", version, "--output-format", "json", "-j1"]
        for verdict in json.loads(run(folder, "ready", *options).stdout):
            if verdict["function"] in ("Net.call", "build"):
                found[goal, version, Path(verdict["filename"]).name] = verdict
    return found


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("model", MODELS, ids=str)
def test_the_verdict_names_the_blocker(verdicts, model, goal):
    for version in model.versions:
        verdict = verdicts[goal, version, model.file]
        codes = " ".join(sorted({each["code"] for each in verdict["findings"]}))
        said = {"ready": "-", "unknown": "?"}.get(verdict["status"], codes)
        assert said == model.labels[goal], (version, verdict["findings"], verdict["not_followed"])


def _first_that_fails(model, folder):
    import tensorflow as tf

    (path := folder / model.file).write_text(model.text)
    names = {"__name__": "case"}
    exec(compile(model.text, path, "exec"), names)
    net, saved = names["model"], str(folder / "saved")
    served = tf.function(lambda x: net(x, training=False))
    try:
        signature = served.get_concrete_function(tf.TensorSpec([None, 3]))
        tf.saved_model.save(net, saved, signatures=signature)
    except Exception:
        return "export"
    if b"PyFunc" in (folder / "saved" / "saved_model.pb").read_bytes():
        return "export"
    try:
        tf.lite.TFLiteConverter.from_saved_model(saved).convert()
    except Exception:
        return "tflite"
    return None


@pytest.mark.tensorflow
@pytest.mark.sample(newest=8, oldest=8)
@pytest.mark.parametrize("model", MODELS, ids=str)
def test_the_label_is_right(model, tmp_path):
    if installed_version() not in model.versions:
        pytest.skip("it is labelled for the other version")
    assert _first_that_fails(model, tmp_path) == next((g for g in GOALS if model.labels[g] != "-"), None)


SAVES = {
    "model.export('out')": {"2.15": [], "2.22": []},
    "tf.saved_model.save(model, 'out')": {"2.15": ["TFG507"], "2.22": ["TFG507"]},
    "model.save('out')": {"2.15": ["TFG507"], "2.22": []},
    "model.save('out.keras')": {"2.15": [], "2.22": []},
    "model.gain = GAIN\ntf.saved_model.save(model, 'out')": {"2.15": [], "2.22": []},
}


@pytest.mark.parametrize("saving", SAVES)
def test_check_reports_what_the_way_of_saving_refuses(saving, tmp_path):
    [model] = (each for each in MODELS if each.name == "a variable of the module")
    write_project(tmp_path, {"main.py": f"{model.text}{saving}\n"})
    for version, codes in SAVES[saving].items():
        found = run(tmp_path, "check", "--target-tensorflow", version, "--output-format", "json").stdout
        assert [each["code"] for each in json.loads(found)] == codes, version


def test_training_code_gets_no_verdict_for_an_export(tmp_path):
    step = (
        "def step(x):\n    with tf.GradientTape():\n        return float(tf.reduce_sum(model(x)).numpy())\n"
    )
    write_project(tmp_path, {"main.py": MODELS[0].text + step}, 'target-tensorflow = "2.22"')
    result = run(tmp_path, "ready", "--for", "export", "--output-format", "json")
    assert [each["function"] for each in json.loads(result.stdout)] == ["Net.call"]
    assert result.exit_code == 0


@pytest.mark.parametrize(("op", "status"), [("tf.roll(x, 1, 1)", "blocked"), ("tf.abs(x)", "ready")])
def test_a_block_of_a_functional_model_answers_for_its_layers(op, status, tmp_path):
    text = (
        "class Own(layers.Layer):\n    def call(self, x, training=False):\n"
        f"        return tf.math.erfc(x) if training else {op}\n"
        "def block(x):\n    return Own()(x)\nblock(keras.Input((3,)))\n"
    )
    write_project(tmp_path, {"main.py": PREAMBLE + text}, 'target-tensorflow = "2.22"')
    verdicts = json.loads(run(tmp_path, "ready", "--for", "tflite", "--output-format", "json").stdout)
    assert {each["function"]: each["status"] for each in verdicts} == {"Own.call": status, "block": status}


@pytest.mark.parametrize(("ids", "status"), [("ids", "unknown"), ("tf.cast(ids, tf.int32)", "ready")])
@pytest.mark.parametrize("is_run", [False, pytest.param(True, marks=pytest.mark.tensorflow)])
def test_keras_3_saves_a_model_on_floats(ids, status, is_run, tmp_path):
    text = (
        f"{PREAMBLE}class Net(keras.Model):\n    def call(self, ids):\n        return tf.one_hot({ids}, 3)\n"
        "model = Net()\nmodel(tf.constant([1]))\n"
    )
    if is_run:
        error = error_of(f"{text}tf.saved_model.save(model, {str(tmp_path / 'out')!r})", tmp_path)
        assert (error is None) == (status == "ready" or installed_version() == "2.15")
    else:
        write_project(tmp_path, {"main.py": text}, 'target-tensorflow = "2.22"')
        [verdict] = json.loads(run(tmp_path, "ready", "--for", "export", "--output-format", "json").stdout)
        assert verdict["status"] == status


def test_the_page_of_the_tflite_rule_shows_a_blocked_model_and_a_ready_one(tmp_path):
    page = Page(all_rules()["TFG509"])
    write_project(tmp_path, {"faulty.py": page.faulty, "fixed.py": page.fixed}, 'target-tensorflow = "2.22"')
    verdicts = json.loads(run(tmp_path, "ready", "--for", "tflite", "--output-format", "json").stdout)
    assert {Path(each["filename"]).stem: each["status"] for each in verdicts} == {
        "faulty": "blocked",
        "fixed": "ready",
    }


@pytest.mark.tensorflow
def test_the_builtin_forms_compute_the_same_and_convert(tmp_path):
    import numpy as np

    text = (
        "class Net(keras.Model):\n    def call(self, x):\n"
        "        return tf.roll(tf.tan(x), shift=[-7, 1], axis=[-1, 0])\nmodel = Net()\nout = model(x)\n"
    )
    write_project(tmp_path, {"main.py": PREAMBLE + text}, f'target-tensorflow = "{installed_version()}"')
    assert run(tmp_path, "ready", "--for", "tflite", "--fix").exit_code == 0
    fixed = (tmp_path / "main.py").read_text()
    results = [{}, {}]
    for source, names in zip((PREAMBLE + text, fixed), results, strict=True):
        exec(source, names)
    np.testing.assert_allclose(results[0]["out"], results[1]["out"], rtol=1e-5)
    assert _first_that_fails(Model("fixed", fixed, {}, ()), tmp_path) is None


@pytest.mark.tensorflow
@pytest.mark.sample(newest=2, oldest=None)
@pytest.mark.parametrize(
    ("op", "code"),
    [("tf.math.zeta(tf.abs(x) + 2, 1.0)", "TFG509"), ("tf.math.polyval([1.0, 2.0], x)", None)],
)
def test_a_real_conversion_settles_what_the_table_lacks(op, code, tmp_path):
    text = f"class Net(keras.Model):\n    def call(self, x):\n        return {op}\nNet()(x)\n"
    write_project(tmp_path, {"main.py": PREAMBLE + text}, f'target-tensorflow = "{installed_version()}"')
    command = shlex.join([sys.executable, "main.py"])
    result = run(tmp_path, "ready", "--for", "tflite", "--run", command, "--output-format", "json")
    [verdict] = json.loads(result.stdout)
    assert verdict["confirmed"], verdict
    assert [(each["code"], each["location"]["row"]) for each in verdict["findings"]] == [(code, 8)] * bool(
        code
    )


@pytest.mark.tensorflow
@pytest.mark.sample(newest=2, oldest=None)
def test_the_model_that_a_function_builds_is_really_converted(tmp_path):
    models = {each.name: each for each in MODELS}
    good, bad = (
        models[name].text for name in ("a functional model", "a recurrent layer of a functional model")
    )
    files = {"good.py": good, "bad.py": bad, "main.py": "import good, bad\n"}
    write_project(tmp_path, files, f'target-tensorflow = "{installed_version()}"')
    command = shlex.join([sys.executable, "main.py"])
    result = run(tmp_path, "ready", "--for", "tflite", "--run", command, "--output-format", "json")
    found = {
        Path(each["filename"]).stem: (each["status"], each["confirmed"]) for each in json.loads(result.stdout)
    }
    assert found == {"good": ("ready", True), "bad": ("blocked", True)}


@pytest.mark.parametrize(("kept", "codes"), [("", ["TFG507"]), ("model.words = words", [])])
def test_keras_2_saves_the_signatures_that_it_is_given(kept, codes):
    source = f"""
        words = keras.layers.StringLookup(vocabulary=["a"])
        model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
        {kept}
        @tf.function(input_signature=[tf.TensorSpec([None, 1], tf.string)])
        def serve(text):
            return model(tf.cast(words(text), tf.float32))
        model.save(os.getenv("OUT"), signatures={{"serving_default": serve}})
        """
    assert [each.finding.code for each in snippets.findings(source, target="2.15")] == codes


@pytest.mark.parametrize(("size", "rows"), [("x.shape[0]", [8, 9]), ("2", [])])
def test_a_size_that_is_none_leaves_its_dimension_open(size, rows, tmp_path):
    text = (
        f"class Net(keras.Model):\n    def call(self, x):\n        x = tf.reshape(x, ({size}, 3, 1))\n"
        "        return tf.reshape(x, (x.shape[0], 3))\nNet()(x)\n"
    )
    write_project(tmp_path, {"main.py": PREAMBLE + text}, 'target-tensorflow = "2.22"')
    [verdict] = json.loads(run(tmp_path, "ready", "--for", "export", "--output-format", "json").stdout)
    assert [each["location"]["row"] for each in verdict["findings"]] == rows


@pytest.mark.tensorflow
@pytest.mark.sample(newest=2, oldest=None)
def test_an_error_without_a_line_confirms_the_finding_of_its_rule(tmp_path):
    text = "class Net(keras.Model):\n    def call(self, x):\n        return x, None\nNet()(x)\n"
    write_project(tmp_path, {"main.py": PREAMBLE + text}, f'target-tensorflow = "{installed_version()}"')
    command = shlex.join([sys.executable, "main.py"])
    result = run(tmp_path, "ready", "--for", "export", "--run", command, "--output-format", "json")
    [verdict] = json.loads(result.stdout)
    assert verdict["confirmed"], verdict
    assert [(each["code"], each["location"]["row"]) for each in verdict["findings"]] == [("TFG508", 8)]


@pytest.mark.parametrize(
    ("version", "test", "status"),
    [("2.22", "training", "ready"), ("2.22", "not training", "blocked"), ("2.15", "training", "blocked")],
)
def test_a_fault_of_training_blocks_only_an_export_that_traces_it(version, test, status, tmp_path):
    text = (
        "class Noise(layers.Layer):\n    def call(self, x, training=None):\n"
        f"        if {test}:\n            return x * x.numpy()\n        return x\n"
    )
    write_project(tmp_path, {"main.py": PREAMBLE + text}, f'target-tensorflow = "{version}"')
    [verdict] = json.loads(run(tmp_path, "ready", "--for", "export", "--output-format", "json").stdout)
    assert verdict["status"] == status
