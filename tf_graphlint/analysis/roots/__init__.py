"""Where the interpreter starts: a module's body, and the functions that nothing is seen to call."""
