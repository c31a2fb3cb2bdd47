"""Imported once by the process that the programs are forked from. It runs no op, so it starts no thread."""

import gc
import os

os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

import tensorflow as tf

LAYERS = tf.keras.layers  # Keras loads lazily.
gc.freeze()  # Else a fork's collector walks, and so copies, the whole heap.
