"""Wrapping a method without changing how TensorFlow treats it."""

import functools
import sys
from typing import Any, Callable, List


def classes(module: Any, *names: str) -> List[Any]:
    """Returns the module's classes of these names, or all its classes if no name is given."""
    return [value for name, value in vars(module).items() if isinstance(value, type) and (name in names or not names)]


def around(owner: Any, name: str, hook: Callable[..., Any]) -> None:
    """Replaces a method with `hook(original, self, ...)`, once, and only where `owner` itself defines it."""
    original = vars(owner).get(name)
    if not callable(original) or getattr(original, "_envbuild_hooked", False):
        return

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return hook(original, *args, **kwargs)

    # AutoGraph must not rewrite the hook, and inspect must still see the original's arguments.
    vars(wrapper).pop("_tf_decorator", None)
    vars(wrapper).update(_envbuild_hooked=True, autograph_info__=None)
    setattr(owner, name, wrapper)


def around_function(module: Any, name: str, hook: Callable[..., Any]) -> None:
    """Wraps a function that `module` has imported, and also in the module that defines it, where pickle looks."""
    home = sys.modules[getattr(module, name).__module__]
    around(module, name, hook)
    setattr(home, name, getattr(module, name))
