"""What TensorFlow, Keras, NumPy and others do, as tables keyed by canonical name (see `names`)."""
