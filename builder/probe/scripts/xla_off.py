"""Turns off the XLA compilation that code asks for with jit_compile=True, for which TensorFlow has no variable.

An environment whose lock has the "XLA off" switch imports this file at start-up, as envbuild_xla_off. Keras 2, Keras 3
and their optimizers all compile through tf.function, so they need no patches of their own.
"""

import functools
import importlib.machinery
import re
import sys
from typing import Any, Callable

_ARGUMENTS = ("jit_compile", "experimental_compile")
"""The second is the name before TensorFlow 2.5."""
_MUST_COMPILE = "_XlaMustCompile"


def patch_function(module: Any) -> None:
    original = module.Function.__init__

    @functools.wraps(original)
    def without_xla(*args: Any, **kwargs: Any) -> None:
        for name in _ARGUMENTS:
            if kwargs.get(name):
                kwargs[name] = False
        original(*args, **kwargs)

    module.Function.__init__ = without_xla


def patch_loading(module: Any) -> None:
    """The functions of a SavedModel are traced already, and carry the request as an attribute."""
    original = module.load_function_def_library

    @functools.wraps(original)
    def without_xla(library: Any, *args: Any, **kwargs: Any) -> Any:
        for function in library.function:
            for part in (function, *function.node_def):
                if _MUST_COMPILE in part.attr:
                    del part.attr[_MUST_COMPILE]
        return original(library, *args, **kwargs)

    module.load_function_def_library = without_xla


_PATCHES = {
    r"tensorflow(_core)?\.python\.eager\.def_function": patch_function,
    r"tensorflow(_core)?\.python\.saved_model\.function_deserialization": patch_loading,
}


class Finder:
    """Patches TensorFlow's modules as they are imported, so that start-up does not have to import TensorFlow."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        for pattern, patch in _PATCHES.items():
            if re.fullmatch(pattern, name):
                # The other finders are not asked, since the probe's would ask this one in turn.
                spec: Any = importlib.machinery.PathFinder.find_spec(name, path, target)
                if spec is not None:
                    spec.loader.exec_module = functools.partial(_execute, spec.loader.exec_module, patch)
                return spec
        return None


def _execute(execute: Callable[[Any], None], patch: Callable[[Any], None], module: Any) -> None:
    execute(module)
    patch(module)


sys.meta_path.insert(0, Finder())
