"""From TensorFlow 2.11 on, `lr` is ignored, and the default rate diverges."""

import numpy as np
import tensorflow as tf

rng = np.random.RandomState(0)
tf.random.set_seed(0)
area = rng.uniform(30, 200, size=(256, 1)).astype("float32")
price = 3 * area + 20

model = tf.keras.Sequential([tf.keras.Input((1,)), tf.keras.layers.Dense(1)])
model.compile(optimizer=tf.keras.optimizers.SGD(lr=1e-5), loss="mse")
model.fit(area, price, epochs=5, verbose=2)
