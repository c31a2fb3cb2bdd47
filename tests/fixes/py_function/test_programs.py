"""Bridged programs give, as graphs, what they gave on arrays and strings or on eager tensors."""

import pickle
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest

from tests.fixes.py_function.programs import PROGRAMS
from tests.fixes.support import assert_same, fixed, loaded
from tests.support.running import installed_version

pytestmark = pytest.mark.tensorflow

PIPELINE = "def graph():\n    return list(tf.data.Dataset.from_tensor_slices(DATA).map(step))\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    from PIL import Image
    from scipy.io import wavfile

    made = tmp_path_factory.mktemp("data")
    for number in range(2):
        pixels = (np.arange(192).reshape(8, 8, 3) * (number + 3) % 256).astype(np.uint8)
        Image.fromarray(pixels).save(made / f"{number}.png")
        np.save(made / f"{number}.npy", pixels[0] / 7)
        np.savez(made / f"{number}.npz", x=pixels[0] / 3, y=number)
        (made / f"{number}.csv").write_text(f"a,b\n0.5,{number}\n,3\n1.5,2\n")
        wavfile.write(made / f"{number}.wav", 8000, pixels.ravel().astype(np.int16))
        (made / f"{number}.pkl").write_bytes(pickle.dumps({"points": pixels[0].tolist(), "label": number}))
    return made


def run_eagerly(module, *, on_tensors: bool) -> list:
    import tensorflow as tf

    def plain(tensor):
        value = tensor.numpy()
        return value.decode() if isinstance(value, bytes) and not value.startswith(b"\x89") else value

    rows = tf.data.Dataset.from_tensor_slices(module.DATA)
    rows = [row if on_tensors else tf.nest.map_structure(plain, row) for row in rows]
    return [module.step(*row) if isinstance(row, tuple) else module.step(row) for row in rows]


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_bridged_program_computes_the_same(name: str, folder: Path, tmp_path: Path) -> None:
    imports, data, body, is_safe = PROGRAMS[name]
    head = f"{imports}\nimport numpy as np\nimport tensorflow as tf\n\nFOLDER = {str(folder)!r}\n{data}\n"
    source = f"{head}\n{textwrap.dedent(body)}\n\n{PIPELINE}"
    result = fixed(tmp_path, source, installed_version())
    assert result.remaining == []
    assert result.text != source.lstrip("\n")
    on_tensors = ".numpy()" in body or "tf.nn.depth" in body
    meant = run_eagerly(loaded(tmp_path / "before.py", source), on_tensors=on_tensors)
    after = loaded(tmp_path / "after.py", result.text)
    assert_same(after.graph(), meant)
    assert_same(run_eagerly(after, on_tensors=on_tensors), meant)
    assert re.findall(r"  # .*", source) == re.findall(r"  # .*", result.own_text)
    assert (not result.caveats) == is_safe, result.caveats
