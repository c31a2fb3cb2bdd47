"""The modules into which `--fix` writes long helper functions."""

NAME = "tf_graph_helpers"
"""The name of each begins with this."""
