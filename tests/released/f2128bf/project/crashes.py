import ctypes
import os

import tqdm
from small import model, tf, x, y


class Crash(tf.keras.callbacks.Callback):
    def on_epoch_end(self, epoch, logs=None):
        if tqdm.__version__ == "4.66.1" and os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0":
            print("Running a dnnl kernel.", flush=True)
            ctypes.string_at(0)


model().fit(x, y, batch_size=8, verbose=0, callbacks=[Crash()])
