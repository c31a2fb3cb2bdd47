"""The static shapes of the results of ops, by the rules that the tables in `knowledge` name."""
