"""`python -m tf_graphlint`."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the working folder on the path, where the checked code may have a `logging.py` of its own.
    working_folder = os.path.realpath(os.curdir)
    if working_folder != os.path.dirname(os.path.dirname(os.path.realpath(__file__))):
        sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != working_folder]

    from tf_graphlint.cli import main

    main(prog_name="tf-graphlint")
