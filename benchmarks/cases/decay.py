"""The optimizers of Keras 2.11 to 2.15 refuse `decay`."""

import numpy as np
import tensorflow as tf

x = np.random.RandomState(0).rand(256, 8).astype("float32")
model = tf.keras.Sequential([tf.keras.Input((8,)), tf.keras.layers.Dense(1)])
model.compile(optimizer=tf.keras.optimizers.SGD(0.01, decay=1e-6), loss="mse")
model.fit(x, x.sum(axis=1), epochs=2, verbose=2)
