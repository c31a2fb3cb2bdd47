"""Start the server in any interpreter, showing it no more of tf-graphlint's environment than this folder."""

import importlib
import importlib.util
import os
import sys


def main() -> None:
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(folder)]
    name = "_tf_graphlint_worker"
    spec = importlib.util.spec_from_file_location(name, os.path.join(folder, "__init__.py"))
    assert spec is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    importlib.import_module(f"{name}.server").serve(sys.argv[1], fork=sys.argv[2] == "fork")


if __name__ == "__main__":
    main()
