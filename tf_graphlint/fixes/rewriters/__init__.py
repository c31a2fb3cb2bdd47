"""One module for each family of rewrites. Each registers what it can mend with `mend.mends`.

Where several rewriters share a key, the first that gives a mend wins. They are tried in the order of import,
which is that of the alphabet unless one module imports another.
"""
