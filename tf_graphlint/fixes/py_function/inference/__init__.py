"""The dtype and shape of what a bridge returns, worked out by evaluating its span a second time."""
