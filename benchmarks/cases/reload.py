"""Keras 3.0 cannot load an .h5 file that it has just saved, if the loss was given as 'mse'."""

import numpy as np
from tensorflow import keras

rng = np.random.default_rng(0)
rows = rng.normal(size=(256, 12)).astype("float32")

coder = keras.Sequential([keras.Input((12,)), keras.layers.Dense(5, activation="tanh"), keras.layers.Dense(12)])
coder.compile(optimizer=keras.optimizers.Adam(0.02), loss="mse")
coder.fit(rows, rows, epochs=5, verbose=2)
coder.save("coder.h5")

restored = keras.models.load_model("coder.h5")
print("error after reloading:", restored.evaluate(rows, rows, verbose=0))
