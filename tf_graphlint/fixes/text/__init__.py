"""From new code to edits of a file: templates, line breaks, imports and helpers."""
