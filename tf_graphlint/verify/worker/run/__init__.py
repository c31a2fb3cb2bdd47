"""`--run`: the part that lives in the process of the user's command.

`watcher` and `stopping` run beside the command, and import neither TensorFlow nor the harness. The other
modules are loaded by `trials`, once the command has stopped for good.
"""
