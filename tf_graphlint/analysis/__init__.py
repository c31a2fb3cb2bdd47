"""One abstract interpreter. It runs code on what is known of its values, records facts, and knows no rule."""
