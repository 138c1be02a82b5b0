"""Before TensorFlow 2.4.2, a race crashes a snapshot's iterator, though not in every run."""

import numpy as np
import tensorflow as tf

rng = np.random.RandomState(0)
x = rng.rand(160, 8).astype("float32")
y = x.sum(axis=1, keepdims=True)


def pipeline(features, labels, folder):
    data = tf.data.Dataset.from_tensor_slices((features, labels))
    data = data.apply(tf.data.experimental.snapshot(folder))
    return data.shuffle(32).batch(32).repeat().prefetch(1)


model = tf.keras.Sequential([tf.keras.Input((8,)), tf.keras.layers.Dense(1)])
model.compile(optimizer="adam", loss="mse")
model.fit(
    pipeline(x[:128], y[:128], "cache/train"),
    steps_per_epoch=4,
    validation_data=pipeline(x[128:], y[128:], "cache/valid"),
    validation_steps=3,
    epochs=30,
    verbose=2,
)
