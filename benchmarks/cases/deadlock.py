"""Before TensorFlow 2.6, a tf.function inside a generator deadlocks if there is one inter-op thread."""

import numpy as np
import tensorflow as tf

# One thread, so that runs are repeatable.
tf.config.threading.set_inter_op_parallelism_threads(1)
tf.config.threading.set_intra_op_parallelism_threads(1)


@tf.function
def standardize(x):
    return (x - tf.reduce_mean(x)) / tf.math.reduce_std(x)


def batches():
    rng = np.random.RandomState(0)
    for _ in range(10):
        x = rng.rand(16, 8).astype("float32")
        yield standardize(x), x.sum(axis=1, keepdims=True)


data = tf.data.Dataset.from_generator(batches, (tf.float32, tf.float32), ((16, 8), (16, 1)))
model = tf.keras.Sequential([tf.keras.Input((8,)), tf.keras.layers.Dense(1)])
model.compile(optimizer="sgd", loss="mse")
model.fit(data, epochs=2, verbose=2)
