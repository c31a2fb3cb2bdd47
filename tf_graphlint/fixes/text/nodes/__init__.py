"""Rewriting code as LibCST nodes. It is loaded for the first fix, as LibCST takes long to import."""
