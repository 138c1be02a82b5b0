"""Watching loops that users write themselves, eager or inside tf.function."""

import sys
import time
import weakref
from typing import Any, List

from . import channel, errors
from .guards import untraced
from .patching import around, classes
from .training import Training

_calling: List[Any] = []
"""The outermost tf.function that is running."""
_trains: Any = weakref.WeakSet()
"""The functions that took a gradient while they were traced. Each call of one is a step."""


def patch_tape(module: Any, training: Training) -> None:
    def gradient(original: Any, tape: Any, *args: Any, **kwargs: Any) -> Any:
        gradients = original(tape, *args, **kwargs)
        if training.keras_calls:
            return gradients
        loss = args[0] if args else kwargs.get("target")
        if training.comparing:
            training.comparing.count_weights(args[1] if len(args) > 1 else kwargs.get("sources"))
        if not sys.modules["tensorflow"].executing_eagerly():
            _trains.update(_calling)
            if _calling and training.comparing:
                training.comparing.keep_traced_loss(_calling[0], loss)
            if not _calling:  # It is traced for a concrete function or a graph, whose calls we do not see.
                channel.send("uncounted")
        elif not getattr(tape, "_envbuild_counted", False):  # A persistent tape is asked several times in a step.
            tape._envbuild_counted = True
            training.begin()
            training.loss(loss, now=False)
            training.loop_step(type(tape), loss)
        return gradients

    for tape_class in classes(module, "GradientTape"):
        around(tape_class, "gradient", untraced(gradient))


def patch_function(module: Any, training: Training) -> None:
    def call(original: Any, *args: Any, **kwargs: Any) -> Any:
        function = args[0]
        if training.keras_calls or _calling:
            return original(*args, **kwargs)
        if function in _trains:
            training.batch(args[1:])
        _calling.append(function)
        training.in_function_since = time.monotonic()
        try:
            result = original(*args, **kwargs)
        except Exception as error:
            if function in _trains:
                errors.report_leaving_training(error)
            raise
        finally:
            training.in_function_since = None
            _calling.remove(function)
        if function in _trains:
            training.begin()
            loss = training.comparing.loss_of(function, result) if training.comparing else result
            training.loss(loss, now=False)
            training.loop_step(function, loss)
        else:
            training.beat()
        return result

    for function_class in classes(module, "Function"):
        around(function_class, "__call__", untraced(call))


def patch_optimizers(module: Any, training: Training) -> None:
    def apply_gradients(original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if _calling and all(optimizer is not known for known in training.optimizers):
            training.optimizers[:] = [*training.optimizers[-3:], optimizer]
        return original(optimizer, *args, **kwargs)

    for optimizer_class in classes(module):
        around(optimizer_class, "apply_gradients", untraced(apply_gradients))


def patch_session(module: Any, training: Training) -> None:
    announced = False

    def run(original: Any, *args: Any, **kwargs: Any) -> Any:
        nonlocal announced
        if not (announced or training.keras_calls):
            announced = True
            channel.send("uncounted")
        training.beat()
        return original(*args, **kwargs)

    for session_class in classes(module, "BaseSession"):
        around(session_class, "run", untraced(run))
