"""Watching `fit`, `evaluate` and `train_on_batch`.

Keras calls its CallbackList at every step whatever `verbose` is, so that class is patched. A callback of our own
would make Keras copy each step's logs from the GPU, and the script would see it.
"""

import inspect
from typing import Any, Iterator

from . import channel
from .patching import around, classes
from .training import Training

_INFINITE = -1


def patch_model(module: Any, training: Training) -> None:
    def call(original: Any, *args: Any, **kwargs: Any) -> Any:
        training.begin()
        training.keras_calls += 1
        try:
            return original(*args, **kwargs)
        finally:
            training.keras_calls -= 1

    def fit(original: Any, model: Any, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        channel.send("fit", running=True, infinite=_is_infinite(x))
        try:
            return call(original, model, _inspected(x, training), *args, **kwargs)
        finally:
            channel.send("fit", running=False, infinite=False)

    def train_on_batch(original: Any, model: Any, *args: Any, **kwargs: Any) -> Any:
        if training.keras_calls:  # Graph mode's `fit` calls it, and counts for itself.
            return original(model, *args, **kwargs)
        training.batch(args[0] if args else kwargs.get("x"))
        loss = call(original, model, *args, **kwargs)
        training.loss(loss)
        training.loop_step()
        return loss

    for model_class in classes(module, "Model", "TensorFlowTrainer", "Trainer"):
        around(model_class, "fit", fit)
        around(model_class, "evaluate", call)
        around(model_class, "train_on_batch", train_on_batch)


def patch_layer(module: Any, training: Training) -> None:
    def call(original: Any, *args: Any, **kwargs: Any) -> Any:
        if len(args) > 1 and hasattr(type(args[0]), "fit"):
            training.batch(args[1])
        return original(*args, **kwargs)

    for layer_class in classes(module, "Layer"):
        around(layer_class, "__call__", call)


def patch_callback_list(module: Any, training: Training) -> None:
    for list_class in classes(module, "CallbackList"):
        _Epochs(training).patch(list_class)


class _Epochs:
    def __init__(self, training: Training) -> None:
        self._training = training
        self._in_batch_end = False
        self._length_known = False
        self._cut = False
        self._last_batch = -1

    def patch(self, list_class: Any) -> None:
        around(list_class, "on_train_begin", self._train_begin)
        around(list_class, "on_epoch_begin", self._epoch_begin)
        around(list_class, "on_epoch_end", self._epoch_end)
        around(list_class, "on_train_batch_end", self._train_batch_end)
        around(list_class, "_call_batch_hook", self._batch_hook)
        around(list_class, "on_test_begin", self._test_begin)
        around(list_class, "on_test_end", self._test_end)
        around(list_class, "on_test_batch_end", self._beat)
        around(list_class, "on_predict_batch_end", self._beat)

    def _train_begin(self, original: Any, callbacks: Any, *args: Any, **kwargs: Any) -> Any:
        params = _params(callbacks)
        self._length_known = params.get("steps") is not None or params.get("samples") is not None
        self._cut = False
        return original(callbacks, *args, **kwargs)

    def _epoch_begin(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        channel.send("open_pass", open=not self._length_known)
        self._last_batch = -1
        self._training.restart_clock()
        return result

    def _epoch_end(self, original: Any, callbacks: Any, epoch: int, logs: Any = None) -> Any:
        self._length_known = True  # The data came to an end once, so it is finite.
        channel.send("open_pass", open=False)
        self._training.loss(logs)
        result = original(callbacks, epoch, logs)
        if epoch + 1 != _params(callbacks).get("epochs"):
            self._end_early_if_due(callbacks)
        return result

    def _train_batch_end(self, original: Any, callbacks: Any, batch: int, *args: Any, **kwargs: Any) -> Any:
        self._in_batch_end = True
        try:
            result = original(callbacks, batch, *args, **kwargs)
        finally:
            self._in_batch_end = False
        self._step(callbacks, batch)
        return result

    def _batch_hook(
        self, original: Any, callbacks: Any, mode: str, hook: str, batch: int, *args: Any, **kw: Any
    ) -> Any:
        """TensorFlow 2.1 and graph mode call this in place of on_train_batch_end."""
        result = original(callbacks, mode, hook, batch, *args, **kw)
        if hook == "end" and mode != "train":
            self._training.beat()
        elif hook == "end" and not self._in_batch_end:
            self._step(callbacks, batch)
        return result

    def _test_begin(self, original: Any, callbacks: Any, *args: Any, **kwargs: Any) -> Any:
        # Inside `fit` the parameters are those of training, so validation's length is never known.
        known = self._training.keras_calls < 2 and _params(callbacks).get("steps") is not None
        channel.send("open_pass", open=not known, evaluating=True)
        return original(callbacks, *args, **kwargs)

    def _test_end(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        channel.send("open_pass", open=False)
        return original(*args, **kwargs)

    def _beat(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        self._training.beat()
        return original(*args, **kwargs)

    def _step(self, callbacks: Any, batch: int) -> None:
        self._training.step(max(1, batch - self._last_batch))  # steps_per_execution runs several at once.
        self._last_batch = batch
        if self._length_known:
            self._end_early_if_due(callbacks)

    def _end_early_if_due(self, callbacks: Any) -> None:
        """As EarlyStopping does it, so that validation, checkpoints and the code after `fit` still run."""
        if self._training.budget_is_spent() and getattr(callbacks, "model", None) is not None:
            callbacks.model.stop_training = True
            if not self._cut:
                self._cut = True
                self._training.cut_fit()


def _params(callbacks: Any) -> Any:
    return getattr(callbacks, "params", None) or {}


def _is_infinite(data: Any) -> bool:
    try:
        return int(data.cardinality()) == _INFINITE
    except Exception:  # No tf.data dataset, or one from before `cardinality`.
        return False


def _inspected(data: Any, training: Training) -> Any:
    """Returns `data`, with its batches shown to `training` on their way to the model."""

    def batches() -> Iterator[Any]:
        for batch in data:
            frame = data.gi_frame
            training.batch(batch, [[frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name]])
            yield batch

    def item(original: Any, *args: Any, **kwargs: Any) -> Any:
        batch = original(*args, **kwargs)
        code = original.__code__
        training.batch(batch, [[code.co_filename, code.co_firstlineno, code.co_name]])
        return batch

    if inspect.isgenerator(data):
        return batches()
    if hasattr(data, "on_epoch_end") and inspect.isfunction(vars(type(data)).get("__getitem__")):
        around(type(data), "__getitem__", item)
    training.batch(data)
    return data
