"""TensorFlow 2.10 allows NumPy 2, and was compiled for NumPy 1."""

import numpy as np
import tensorflow as tf

rng = np.random.RandomState(0)
x = rng.rand(128, 8).astype("float32")
y = (x.sum(axis=1, keepdims=True) > 4).astype("float32")

model = tf.keras.Sequential(
    [
        tf.keras.Input((8,)),
        tf.keras.layers.Dense(16, activation="relu"),
        tf.keras.layers.Dense(1, activation="sigmoid"),
    ]
)
model.compile(optimizer="adam", loss="binary_crossentropy")
model.fit(x, y, epochs=2, verbose=2)
