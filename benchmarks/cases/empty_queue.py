"""The loader ends after eight batches, and the generator waits for a ninth. No version mends that."""

import queue
import threading

import numpy as np
import tensorflow as tf

ready = queue.Queue(maxsize=4)


def load():
    rng = np.random.RandomState(0)
    for _ in range(8):
        x = rng.rand(16, 8).astype("float32")
        ready.put((x, x.sum(axis=1, keepdims=True)))


def batches():
    while True:
        yield ready.get()


threading.Thread(target=load, daemon=True).start()
model = tf.keras.Sequential([tf.keras.Input((8,)), tf.keras.layers.Dense(1)])
model.compile(optimizer="adam", loss="mse")
model.fit(batches(), steps_per_epoch=5, epochs=3, verbose=2)
