"""The module that holds the long helpers of an import root, so that the fixed files stay short.

A fix's edits hold its helpers inline. `--fix` and `--diff` move them out once all fixes are applied.
"""
