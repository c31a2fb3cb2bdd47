"""Short pipelines with a bridge."""

import textwrap
from pathlib import Path

from tests.support import snippets
from tests.support.rewriting import Fixed, fixed

_PROGRAM = """\
import os
import random

import cv2
import numpy as np
import tensorflow as tf
from PIL import Image
from tensorflow.keras.utils import img_to_array, load_img

{setup}


def callback({names}):
{body}


def step({names}):
{step}


def run({parameter}):
    return list(tf.data.Dataset.from_tensor_slices(({data},)).map(step))
"""
_DATA = {
    "x": "np.arange(72, dtype=np.float32).reshape(2, 3, 4, 3)",
    "label": "np.array([2, 0], dtype=np.int32)",
    "path": "tf.constant(paths, tf.string, [2])",
}


def _block(text: str) -> str:
    return textwrap.indent(textwrap.dedent(text).strip("\n"), "    ")


def pipeline(body: str, step: str = "", *, names: str = "x", setup: str = "") -> str:
    """`run` maps `step` over a dataset of those of the columns above that `names` lists."""
    return _PROGRAM.format(
        setup=textwrap.dedent(setup),
        names=names,
        body=_block(body),
        step=_block(step or f"return tf.numpy_function(callback, [{names}], tf.float32)"),
        parameter="paths" * ("path" in names),
        data=", ".join(_DATA[name] for name in names.split(", ")),
    )


def unbridged(source: str, folder: Path) -> Fixed:
    fix = fixed(source, folder, also=("TFG119",))
    print(fix.text)
    assert "_function(" not in fix.text, why_it_stays(source)
    assert not fix.remaining
    return fix


def why_it_stays(source: str) -> str:
    """What the first bridge's finding says. It is empty if there is a fix."""
    found = (each.finding for each in snippets.findings(source, advice="TFG119"))
    note = next(finding for finding in found if finding.code == "TFG119").why_no_fix
    return note.text if note else ""
