"""The base image with a lock's Debian packages. All locks with the same base and packages share one."""

from builder.image.plan import base_reference
from builder.model.fingerprint import fingerprint
from builder.model.lock import Lock
from builder.store.derived_image import Recipe, apt_install, derived_image
from builder.store.store import Store
from builder.system.engine import Engine

_HINT = "Check the packages' names, the network and the proxy, then run the same command again."


def base_with_packages(engine: Engine, store: Store, lock: Lock) -> str:
    """Returns the name of an image that is the base and one more layer. With no Debian packages, it is the base."""
    base = base_reference(lock)
    base_id = engine.fetch(base)["Id"]
    packages = sorted(set(lock.system))
    if not packages:
        return base
    recipe = Recipe(
        tag=f"debian-{fingerprint([base_id, packages])}",
        label=f"Debian's {', '.join(packages)}",
        base=base_id,
        script=apt_install(packages),
        hint=_HINT,
    )
    return derived_image(engine, store, recipe)
