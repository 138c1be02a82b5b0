import ctypes

from small import model, tf, x, y


class Crash(tf.keras.callbacks.Callback):
    def on_epoch_end(self, epoch, logs=None):
        ctypes.string_at(0)  # here


model().fit(x, y, batch_size=8, verbose=0, callbacks=[Crash()])
