"""A correct script that cannot even import TensorFlow, because of what requirements.txt installs beside it."""

import numpy as np
import tensorflow as tf

points = np.random.default_rng(0).normal(size=(512, 2)).astype("float32")
inside_circle = (np.linalg.norm(points, axis=1) < 1).astype("float32")

model = tf.keras.Sequential([tf.keras.layers.Dense(16, "relu"), tf.keras.layers.Dense(1, "sigmoid")])
model.compile(optimizer="adam", loss="binary_crossentropy")
model.fit(points, inside_circle, epochs=3, verbose=2)
model.save_weights("circle.weights.h5")
