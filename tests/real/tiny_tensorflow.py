"""A wheel of a few lines in TensorFlow's place, for tests of what envbuild does around a framework and not in it.

It has the one class by which the probe counts the steps of a custom loop, and a `keras` whose `fit` takes one step.
"""

FILES = {
    "tensorflow/__init__.py": """
from importlib.util import find_spec
from types import SimpleNamespace
from tensorflow.python.eager.backprop import GradientTape

if find_spec("numpy"):  # As the real one does, it fails to import beside a NumPy that is broken.
    import numpy

__version__ = "2.10.1"
no_devices = SimpleNamespace(list_physical_devices=lambda _: [], get_visible_devices=lambda _: [])
config = SimpleNamespace(experimental=no_devices)
executing_eagerly = lambda: True


class Anything:
    def __getattr__(self, name):
        return self

    def __call__(self, *arguments, **options):
        return self

    def fit(self, *arguments, **options):
        GradientTape().gradient(1.0, [])


keras = Anything()
""",
    "tensorflow/python/__init__.py": "",
    "tensorflow/python/eager/__init__.py": "",
    "tensorflow/python/eager/backprop.py": "class GradientTape:\n    def gradient(self, loss, weights): return []\n",
}
REQUIRES = ["six==1.16.0"]
SMALL = """
from types import SimpleNamespace

import tensorflow as tf

x = y = [0.0]


class model:
    def __init__(self):
        self.loss = 1.0
        self.optimizer = SimpleNamespace(iterations=0)

    def fit(self, x, y, epochs=1, **_):
        for _ in range(2 * epochs):
            self.loss *= 0.9
            self.optimizer.iterations += 1
            tf.GradientTape().gradient(self.loss, [])

    def evaluate(self, x, y, **_):
        return self.loss

    def save_weights(self, path):
        open(path, "w").write(repr(self.loss))

    def load_weights(self, path):
        self.loss = float(open(path).read())
"""
"""It stands in for tests/scripts/small.py."""
