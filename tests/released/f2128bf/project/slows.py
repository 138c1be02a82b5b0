import time

import tqdm
from small import model, tf, x, y

pause = 0.2 if tqdm.__version__ == "4.66.1" else 0.01
slow = tf.keras.callbacks.LambdaCallback(on_batch_begin=lambda batch, logs: time.sleep(pause))
model().fit(x, y, batch_size=8, callbacks=[slow], verbose=0)
