"""What library calls do to abstract values. Each module fills the tables of `frame` for one library."""
