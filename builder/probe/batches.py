"""Looking at the batches on their way into `fit`, for one that is empty."""

import inspect
import sys
from typing import Any, Iterator

from . import channel
from .patching import around
from .training import Training

_INFINITE = -1
_NEVER_EMPTY = ("BatchDataset", "PaddedBatchDataset", "ParallelBatchDataset")
_KEEPS_ELEMENTS = (
    "CacheDataset",
    "FilterDataset",
    "OptionsDataset",
    "PrefetchDataset",
    "RepeatDataset",
    "ShardDataset",
    "ShuffleDataset",
    "SkipDataset",
    "SnapshotDataset",
    "TakeDataset",
)


def is_infinite(data: Any) -> bool:
    try:
        return int(data.cardinality()) == _INFINITE
    except Exception:  # No tf.data dataset, or one from before `cardinality`.
        return False


def inspected(data: Any, training: Training) -> Any:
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

    tf = sys.modules["tensorflow"]
    if inspect.isgenerator(data):
        return batches()
    if isinstance(data, tf.data.Dataset) and tf.executing_eagerly():
        return _inspected_dataset(data, training)
    if hasattr(data, "on_epoch_end") and inspect.isfunction(vars(type(data)).get("__getitem__")):
        around(type(data), "__getitem__", item)
    training.batch(data)
    return data


def _inspected_dataset(dataset: Any, training: Training) -> Any:
    """Adds a last stage to the pipeline, which enters Python only for an empty batch."""
    tf = sys.modules["tensorflow"]
    if not _may_be_empty(dataset):
        return dataset
    stack = channel.stack()
    steps_before = training.steps

    def report(position: Any, shape: Any) -> bool:
        steps_ahead = max(0, steps_before + int(position) - training.steps)
        training.empty_batch([int(size) for size in shape], stack, steps_ahead)
        return True

    def look(position: Any, batch: Any) -> Any:
        shape = tf.shape(tf.nest.flatten(batch)[0])
        looked = tf.cond(
            tf.equal(shape[0], 0),
            lambda: tf.numpy_function(report, [position, shape], tf.bool),
            lambda: tf.constant(True),
        )
        with tf.control_dependencies([looked]):
            return batch

    vars(look).update(autograph_info__=None)
    return dataset.enumerate().map(look)


def _may_be_empty(dataset: Any) -> bool:
    """Most pipelines end in `batch`, which makes no empty one. They are left exactly as they are."""
    tf = sys.modules["tensorflow"]
    first = tf.nest.flatten(dataset.element_spec)[0]
    if not isinstance(first, tf.TensorSpec) or first.shape.rank in (0, 1):
        return False
    if first.shape.rank and first.shape.as_list()[0]:
        return False
    while type(dataset).__name__.lstrip("_") in _KEEPS_ELEMENTS:
        dataset = getattr(dataset, "_input_dataset", None)
    return type(dataset).__name__.lstrip("_") not in _NEVER_EMPTY
