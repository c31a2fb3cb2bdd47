"""What Python itself does: each module fills the tables of `core.dispatch` for one part of the language."""
