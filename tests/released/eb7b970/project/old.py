from small import tf, x, y

model = tf.keras.Sequential([tf.keras.Input((4,)), tf.keras.layers.Dense(1)])
model.compile(optimizer=tf.keras.optimizers.SGD(lr=0.01), loss="mse")
model.fit(x, y, batch_size=8, verbose=0)
