"""Tells bright squares from dark ones, as it would have been written in 2022."""

import numpy as np
from keras.layers import Dense, Flatten
from keras.models import Sequential
from keras.optimizers import Adam
from PIL import Image

rng = np.random.default_rng(0)
labels = rng.integers(0, 2, 256)
pictures = [Image.fromarray(rng.integers(100 * label, 100 * label + 150, (20, 20), "uint8")) for label in labels]
x = np.stack([picture.resize((8, 8), Image.ANTIALIAS) for picture in pictures]) / 255 - 0.5

model = Sequential([Flatten(), Dense(1, activation="sigmoid")])
model.compile(Adam(lr=0.02), "binary_crossentropy")
model.fit(x, labels, epochs=5, verbose=2)
