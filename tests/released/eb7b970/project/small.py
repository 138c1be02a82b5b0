"""A model and data that every TensorFlow from 2.1 on accepts."""

import numpy as np
import tensorflow as tf

x = np.random.RandomState(0).rand(64, 4).astype("float32")
y = x.sum(axis=1, keepdims=True)


def model():
    built = tf.keras.Sequential([tf.keras.Input((4,)), tf.keras.layers.Dense(1)])
    built.compile(optimizer="sgd", loss="mse")
    return built
