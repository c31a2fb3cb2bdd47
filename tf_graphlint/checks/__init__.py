"""One small module per rule: facts in, problems out. No tree walking and no I/O."""
