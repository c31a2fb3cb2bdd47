"""The questions of `fixes.questions`, asked of the code around a fix. Each has the module of its name.

A module goes through what the fix touches, and gives a caveat for all that it does not know to be harmless.
Where a caller that is seen would break, it raises `NoFix` instead.
"""
