"""The harness that runs a function eagerly, as a graph and under XLA, and compares the results.

The modules here start and supervise a child process. What runs inside it is in `worker`.
"""
