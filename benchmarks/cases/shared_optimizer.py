"""From TensorFlow 2.11 on, one optimizer cannot update two models in turn."""

import numpy as np
import tensorflow as tf

rng = np.random.RandomState(0)
x = rng.rand(32, 8).astype("float32")

encoder = tf.keras.Sequential([tf.keras.Input((8,)), tf.keras.layers.Dense(3)])
decoder = tf.keras.Sequential([tf.keras.Input((3,)), tf.keras.layers.Dense(8)])
optimizer = tf.keras.optimizers.Adam(1e-2)

for step in range(5):
    with tf.GradientTape(persistent=True) as tape:
        loss = tf.reduce_mean(tf.square(decoder(encoder(x)) - x))
    for part in (encoder, decoder):
        weights = part.trainable_variables
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
    print("step", step, "loss:", float(loss))
