"""The interpreter's state and dispatch tables, which the language and the models of libraries share."""
