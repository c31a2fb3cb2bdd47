import tensorflow as tf
from augment import augment

images = tf.zeros([1000, 32, 32, 3], tf.uint8)
dataset = tf.data.Dataset.from_tensor_slices(images).map(augment).batch(64)
