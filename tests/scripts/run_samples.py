"""Runs one sample of old code after another in one TensorFlow. Each line of input names a file, and gets one answer."""

import contextlib
import io
import json
import logging
import os
import runpy
import sys
import traceback
import warnings

from small import tf, x, y


def batches():
    while True:
        yield x, y


def trained(*layers, optimizer="sgd", **options):
    model = tf.keras.Sequential([tf.keras.Input((4,)), *layers, tf.keras.layers.Dense(1)])
    model.compile(optimizer, "mse")
    model.fit(x, y, verbose=0, **options)
    return model


def run(path):
    """A sample leaves what it has trained in `model`."""
    try:
        model = runpy.run_path(path, {"x": x, "y": y, "batches": batches, "trained": trained})["model"]
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == path]
        files = [frame.filename for frame in frames]
        return {"error": type(error).__name__, "message": str(error), "lines": lines, "files": files}
    weights = sum(tf.TensorShape(weight.shape).num_elements() for weight in model.trainable_weights)
    return {"steps": int(model.optimizer.iterations.numpy()), "weights": weights}


for line in sys.stdin:
    sample, folder = json.loads(line)
    os.chdir(folder)
    output = io.StringIO()
    handler = logging.StreamHandler(output)
    logging.getLogger("absl").addHandler(handler)
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output), warnings.catch_warnings():
        warnings.simplefilter("always")
        answer = run(sample)
    logging.getLogger("absl").removeHandler(handler)
    print(json.dumps({**answer, "output": output.getvalue()}), flush=True)
