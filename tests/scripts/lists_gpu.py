"""Trains on the CPU once TensorFlow has listed a GPU: the mock driver runs no kernel."""

import tensorflow as tf

print("listed:", len(tf.config.list_physical_devices("GPU")))
tf.config.set_visible_devices([], "GPU")
__import__("passes")
