"""Analyses one unit at a time, and merges the results of units into findings."""
