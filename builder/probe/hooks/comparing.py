"""What only a run needs that is to be compared closely with another: its seeds moved, and more of its training read."""

import contextlib
import random
import sys
import weakref
from typing import Any, List

from .. import channel
from .patching import around

MOST_COUNTS = 50
"""The weights are counted this often at the start of a run, and then no more."""


class Comparing:
    def __init__(self, seed_shift: int) -> None:
        self._seed_shift = seed_shift
        self._counts = 0
        self._counted_models: Any = weakref.WeakSet()
        self._traced_losses: Any = weakref.WeakKeyDictionary()
        self.shift_seeds_of(random)

    def shift_seeds_of(self, module: Any) -> None:
        """A script that sets its seeds trains the same way each time, which would hide how much runs differ."""

        def set_seed(original: Any, *args: Any, **kwargs: Any) -> Any:
            if args and isinstance(args[0], int):
                args = (args[0] + self._seed_shift, *args[1:])
            return original(*args, **kwargs)

        if self._seed_shift:
            for name in ("seed", "set_seed", "set_random_seed"):
                around(module, name, set_seed)

    def count_weights_of(self, model: Any) -> None:
        if model not in self._counted_models:
            self._counted_models.add(model)
            with contextlib.suppress(AttributeError):  # No surprise in Keras's internals may fail the script.
                self.count_weights(_trained_weights(model))

    def count_weights(self, weights: Any) -> None:
        """Reports how many numbers the variables among these hold."""
        if self._counts >= MOST_COUNTS:
            return
        self._counts += 1
        tf = sys.modules["tensorflow"]
        variables = {id(each): each for each in tf.nest.flatten(weights) if hasattr(each, "trainable")}
        sizes = [tf.TensorShape(variable.shape).num_elements() or 0 for variable in variables.values()]
        channel.send("weights", count=sum(sizes))

    def keep_traced_loss(self, function: Any, loss: Any) -> None:
        """Has a tf.function that is being traced store its loss in a variable of ours, since many return none."""
        tf = sys.modules["tensorflow"]
        outer_graph = getattr(tf.compat.v1.get_default_graph(), "outer_graph", None)
        is_nested = outer_graph is None or outer_graph.building_function
        if is_nested or tf.distribute.has_strategy() or not tf.is_tensor(loss):
            return
        if function not in self._traced_losses:
            with tf.init_scope():
                self._traced_losses[function] = tf.Variable(0.0, trainable=False)
        self._traced_losses[function].assign(tf.reduce_sum(tf.cast(loss, tf.float32)))

    def loss_of(self, function: Any, result: Any) -> Any:
        """Returns the loss of the call that has just given this result."""
        return self._traced_losses.get(function, result)


def _trained_weights(model: Any) -> List[Any]:
    """Keras 2 trains what was trainable when the model was compiled, whatever has been frozen since."""
    weights = list(getattr(model, "_collected_trainable_weights", None) or model.trainable_weights)
    is_keras_2 = hasattr(model, "_set_trainable_state")
    if is_keras_2:
        for layer, was_trainable in list(getattr(model, "_compiled_trainable_state", {}).items()):
            if was_trainable and not layer.trainable:
                weights += layer._trainable_weights
    return weights
