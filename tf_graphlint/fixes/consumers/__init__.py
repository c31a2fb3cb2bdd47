"""Correct code that gets a tensor in place of a host value once a fix is applied."""
