"""TensorFlow Hub imports pkg_resources, which setuptools 82 has dropped."""

import tempfile

import numpy as np
import tensorflow as tf
import tensorflow_hub as hub


class Extractor(tf.Module):
    def __init__(self):
        self.kernel = tf.Variable(tf.random.normal((6, 12), seed=0))

    @tf.function(input_signature=[tf.TensorSpec((None, 6))])
    def __call__(self, x):
        return tf.tanh(x @ self.kernel)


folder = tempfile.mkdtemp()
tf.saved_model.save(Extractor(), folder)

x = np.random.default_rng(0).normal(size=(256, 6)).astype("float32")
y = (x[:, 0] > 0).astype("float32")
features = hub.load(folder)(x).numpy()

head = tf.keras.Sequential([tf.keras.Input((12,)), tf.keras.layers.Dense(1, "sigmoid")])
head.compile("adam", "binary_crossentropy")
head.fit(features, y, epochs=2, verbose=2)
