"""Keeping the checked code off the import path of the Python processes that a check starts."""

from __future__ import annotations

import os
import sys


def safe_import_variables() -> dict[str, str]:
    """Without these, a child would import the user's `signal.py` or `json.py` from the working folder."""
    entries = map(os.path.abspath, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    # Only what this process imports from too, so that `-I` and `python -m tf_graphlint` reach the child.
    kept = [entry for entry in entries if entry in sys.path and os.environ.get("PYTHONPATH")]
    return {"PYTHONSAFEPATH": "1", "PYTHONPATH": os.pathsep.join(kept)}
