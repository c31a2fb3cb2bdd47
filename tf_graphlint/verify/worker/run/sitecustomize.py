"""A copy of this lies first on the command's `PYTHONPATH`, so each Python that it starts runs it."""

import importlib.machinery
import importlib.util
import json
import os
import sys


def main() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    # The environment may have a module of this name too.
    if hidden := importlib.machinery.PathFinder.find_spec("sitecustomize"):
        assert hidden.loader
        sys.modules["sitecustomize"] = importlib.util.module_from_spec(hidden)
        hidden.loader.exec_module(sys.modules["sitecustomize"])
    folder = os.path.dirname(here)
    with open(os.path.join(folder, "plan.json"), encoding="utf-8") as file:
        plan = json.load(file)
    name = "_tf_graphlint_worker"
    spec = importlib.util.spec_from_file_location(name, plan["worker"])
    assert spec is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    importlib.import_module(f"{name}.run.serving").start(folder, plan["wanted"])


if __name__ == "sitecustomize":
    main()
