"""What `explain` and the editor's hover say about a line."""
