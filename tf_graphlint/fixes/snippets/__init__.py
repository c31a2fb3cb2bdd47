"""The functions that fixes copy into the user's file, or into a module beside it.

The linter reads these modules as text and never imports them. A function is
copied together with the other helpers that it names, so it may use no global but
`tf` and those. It must run on Python 3.8, with or without AutoGraph.
"""
