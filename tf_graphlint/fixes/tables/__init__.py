"""The rewrites that are rows of `fixes.rows`, by library. For one callee, the first row that fits is used."""
