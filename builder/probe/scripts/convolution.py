"""Runs in the user's own interpreter, for `doctor`.

With no arguments it runs a convolution. With `cudart LIBRARY` or `cudnn LIBRARY` it prints that library's version.
"""

import ctypes
import sys


def _version(kind: str, path: str) -> str:
    library = ctypes.CDLL(path)
    number = ctypes.c_int()
    if kind == "cudart":
        library.cudaRuntimeGetVersion(ctypes.byref(number))
        return "%d.%d" % (number.value // 1000, number.value % 1000 // 10) if number.value else ""
    parts = []
    for part in range(2):
        library.cudnnGetProperty(part, ctypes.byref(number))
        parts.append(str(number.value))
    return ".".join(parts)


def _convolve() -> None:
    """Runs a convolution forward and backward. A matmul would prove less, since it never touches cuDNN."""
    import tensorflow as tf

    print("convolving on", "GPU" if tf.config.experimental.list_physical_devices("GPU") else "CPU", flush=True)
    layer = tf.keras.layers.Conv2D(4, 3)
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(layer(tf.ones((2, 16, 16, 3))))
    tape.gradient(loss, layer.trainable_variables)[0].numpy()


if __name__ == "__main__":
    if sys.argv[1:]:
        print(_version(*sys.argv[1:]))
    else:
        _convolve()
