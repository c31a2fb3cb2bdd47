"""What library calls do to abstract values. Each module fills `core.dispatch` for one library."""
