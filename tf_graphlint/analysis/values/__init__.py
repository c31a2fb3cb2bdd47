"""What the analysis knows of a value, and of the circumstances in which code runs."""
