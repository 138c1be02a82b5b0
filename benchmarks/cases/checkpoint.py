"""Keras 3, which comes with TensorFlow 2.16, refuses this name for a checkpoint."""

import numpy as np
import tensorflow as tf

x = np.random.RandomState(0).rand(256, 8).astype("float32")
model = tf.keras.Sequential([tf.keras.Input((8,)), tf.keras.layers.Dense(1)])
model.compile(optimizer="sgd", loss="mse")
saving = tf.keras.callbacks.ModelCheckpoint("weights.ckpt", save_weights_only=True)
model.fit(x, x.sum(axis=1), epochs=2, callbacks=[saving], verbose=2)
