"""One module for each family of rewrites. Each registers what it can mend with `mend.mends`."""
