"""Start the server in any interpreter, showing it no more of tf-graphlint's environment than this folder."""

import importlib
import importlib.util
import os
import sys


def main() -> None:
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(folder)]
    _restore_python_path(sys.argv[3])
    name = "_tf_graphlint_worker"
    spec = importlib.util.spec_from_file_location(name, os.path.join(folder, "__init__.py"))
    assert spec is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    importlib.import_module(f"{name}.server").serve(sys.argv[1], fork=sys.argv[2] == "fork")


def _restore_python_path(value: str) -> None:
    """Its folders come after the standard library, since one may be a project with its own `logging.py`."""
    if value:
        os.environ["PYTHONPATH"] = value
        installed = (
            i for i, entry in enumerate(sys.path) if entry.endswith(("site-packages", "dist-packages"))
        )
        position = next(installed, len(sys.path))
        sys.path[position:position] = map(os.path.abspath, value.split(os.pathsep))


if __name__ == "__main__":
    main()
