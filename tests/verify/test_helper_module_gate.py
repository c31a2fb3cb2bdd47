"""`check --fix --verify` with a helper that goes into a module."""

import pytest

from tests.support.command import run
from tf_graphlint.fixes.text import helper_source

FUNCTION = "@tf.function(input_signature=[tf.TensorSpec([5], tf.int32)])\ndef {}(x): return np.median(x)\n"


@pytest.mark.tensorflow
@pytest.mark.usefixtures("shared_runner")
def test_only_a_verified_fix_gets_a_module(write, tmp_path, monkeypatch):
    def verified():
        return run(tmp_path, "check", "--fix", "--verify", "--no-cache").stderr

    path = write("lib/a.py", FUNCTION.format("first"))
    module = path.with_name("tf_graph_helpers_lib.py")
    with monkeypatch.context() as patch:
        source_of = helper_source.source_of
        patch.setattr(helper_source, "source_of", lambda *args: source_of(*args).replace("0.5", "0.9"))
        assert "it was refuted in `first`" in verified()
    assert not module.exists()
    run(tmp_path, "check", "--fix")
    path.write_text(path.read_text() + "import numpy as np\n" + FUNCTION.format("second"))
    assert "Verified 1 function." in verified()
    assert "np.median" not in path.read_text()
    assert "def _median_of(" in module.read_text()
