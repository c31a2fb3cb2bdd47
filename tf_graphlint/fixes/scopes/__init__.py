"""Questions about the code around a site: its parents, its names, and where they are bound and read."""
