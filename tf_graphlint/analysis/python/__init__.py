"""What Python itself does: each module fills the dispatch tables of `frame` for one part of the language."""
