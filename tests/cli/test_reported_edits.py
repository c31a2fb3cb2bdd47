"""A program that applies the edits of JSON or SARIF gets the bytes that `--fix` gives."""

import json
import re

import pytest

from tests.support.command import run
from tests.support.files import write_project
from tests.support.programs import FAULTY, FUNCTION

OWN_NAMES = FUNCTION.replace("tf.", "")
PROGRAMS = {
    "an import goes": FAULTY,
    "it goes with its last use": FAULTY + FUNCTION.replace("flip(", "other("),
    "it is still used": f"{FAULTY}print(np.pi)\n",
    "one comes where one goes": f"import numpy as np\nfrom tensorflow import *\n{OWN_NAMES}".replace(
        "*", "TensorSpec, float32, function"
    ),
    "its paragraph goes": f'"""Flips."""\n\nimport numpy as np  \n\nimport tensorflow as tf\n{FUNCTION}',
    "one name goes, and a helper comes": FAULTY.replace("import numpy as np\n", "")
    .replace("as tf\n", "as tf\nfrom scipy import ndimage, signal\n")
    .replace("np.fliplr(image)", "ndimage.median_filter(image, 3)"),
    "a helper comes where the import goes": FAULTY.replace("import numpy as np\n", "")
    .replace("as tf\n\n\n", "as tf\n\nimport numpy as np\n")
    .replace("fliplr", "median"),
    "it is local": FAULTY.replace("import numpy as np\n", "").replace(
        "    return", "    import numpy as np  # flips\n    return"
    ),
}


def json_edits(report):
    for edit in report[0]["fix"]["edits"] if report else ():
        yield *(tuple(edit[end].values()) for end in ("location", "end_location")), edit["content"]


def sarif_edits(report):
    for result in report["runs"][0]["results"][:1]:
        for each in result["fixes"][0]["artifactChanges"][0]["replacements"]:
            region = tuple(each["deletedRegion"].values())
            yield region[:2], region[2:], each["insertedContent"]["text"]


def applied(text, edits):
    starts = [0, *(found.end() for found in re.finditer("\r\n|\r|\n", text))]
    for (row, column), (end_row, end_column), content in sorted(edits, key=lambda edit: edit[:2])[::-1]:
        text = text[: starts[row - 1] + column - 1] + content + text[starts[end_row - 1] + end_column - 1 :]
    return text


@pytest.mark.parametrize(
    ("output", "edits_of", "line_end"),
    [("json", json_edits, "\n"), ("json", json_edits, "\r"), ("sarif", sarif_edits, "\r\n")],
)
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_edits_give_what_fix_gives(name, output, edits_of, line_end, tmp_path):
    folder = write_project(tmp_path, {})
    original = text = PROGRAMS[name].replace("\n", line_end)

    def check(text, *flags):
        flags = ("--stdin-filename", "a.py", "--unsafe-fixes", "--no-cache", *flags)
        return run(folder, "check", *flags, stdin=text.encode()).stdout_bytes.decode()

    while edits := list(edits_of(json.loads(check(text, "--output-format", output)))):
        text = applied(text, edits)
    assert text != original
    assert text == check(original, "--fix")
