"""Rewrites as rows (see `row.Row`), a module for each library. A callee's first row that fits is used."""
