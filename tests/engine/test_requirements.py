"""What a function requires of a caller that traces it."""

from tests.support.files import write_project
from tf_graphlint.engine.requirements import requirements_of
from tf_graphlint.project import Workspace

SOURCE = """\
import numpy as np
import tensorflow as tf

def _peak(x):
    return tf.abs(x) / np.max(x)

def flatten(x):
    return tf.reshape(_peak(x), [x.shape[0], -1])

def apply(x, model):
    return model(tf.abs(x))

def ready(x):
    return tf.abs(x)

def name():
    return "no tensors"

tf.function(_peak)(tf.ones(3))
"""


def test_each_function_has_its_own_faults_premises_and_gaps(tmp_path):
    path = str(write_project(tmp_path, {"a.py": SOURCE}) / "a.py")
    found = {
        each.name: (
            [(fault.code, [premise.kind for premise in fault.premises]) for fault in each.faults],
            [(note.text, SOURCE[note.span.start : note.span.end]) for note in each.not_followed],
        )
        for each in requirements_of(Workspace().project_of(path), path)
    }
    assert found == {
        "_peak": ([("TFG101", [])], []),
        "flatten": ([("TFG101", []), ("TFG203", ["dynamic"])], []),
        "apply": ([], [("it is not known what is called", "model(tf.abs(x))")]),
        "ready": ([], []),
    }
