"""What `ready` says of each function: from the facts of its traces to one answer over all units."""
