import numpy as np
import tensorflow as tf


def mirror(image):
    return np.fliplr(image)


def augment(image):
    image = tf.cast(image, tf.float32) / 255
    return mirror(image)


@tf.function(jit_compile=True)
def center(batch):
    return batch - tf.reduce_mean(batch, axis=0)
