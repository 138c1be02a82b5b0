"""The validation data never ends, and nothing says how many steps it has. No version mends that."""

import numpy as np
import tensorflow as tf

x = np.random.RandomState(0).rand(64, 8).astype("float32")
y = x.sum(axis=1, keepdims=True)


def batches():
    while True:
        yield x, y


model = tf.keras.Sequential([tf.keras.Input((8,)), tf.keras.layers.Dense(1)])
model.compile(optimizer="adam", loss="mse")
model.fit(x, y, validation_data=batches(), epochs=2, verbose=2)
