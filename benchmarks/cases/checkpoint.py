"""Keras 3 refuses this name for a checkpoint until 3.8."""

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
keep_best = tf.keras.callbacks.ModelCheckpoint("best.h5", save_best_only=True)
model.fit(x, y, validation_split=0.25, epochs=2, callbacks=[keep_best], verbose=2)
