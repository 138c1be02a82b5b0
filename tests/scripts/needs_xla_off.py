"""Asks for XLA in each way that there is, around an op that XLA cannot compile."""

from small import tf, x, y


def through_text(values):
    return values + 0 * tf.strings.to_number(tf.strings.as_string(tf.stop_gradient(values)))


class ThroughText(tf.keras.layers.Layer):
    def call(self, values):
        return through_text(values)


model = tf.keras.Sequential([tf.keras.Input((4,)), ThroughText(), tf.keras.layers.Dense(1)])
model.compile(optimizer="sgd", loss="mse", jit_compile=True)
model.fit(x, y, verbose=0)
model.predict(x, verbose=0)

tf.function(through_text, jit_compile=True)(x)
print("trained without XLA")
