"""What shows which TensorFlow a project runs on: its pins, its code, and its environment."""
