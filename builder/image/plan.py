"""The plan of a lock's image: its layers and its settings. Both the assembled image and the Dockerfile follow it."""

from dataclasses import dataclass

from builder.model.lock import Lock, Package, Prefix
from builder.model.versions import minor
from builder.store.entry_names import Role, prefixes_of, xla_off_files
from builder.store.installer import path_variables, site_packages

DEFAULT_BASE = "debian:bookworm-slim"
PYTHON_FOLDER = "/opt/python"
LOCK_PATH = "/opt/envbuild/envbuild.lock"
WORK_FOLDER = "/work"
COMMAND = ("python",)
EPOCH = 315619200
"""The date of every file, 2 January 1980. A wheel can hold no earlier year."""

USER_NAME = "trainer"
USER_ID = 1000
USER = f"{USER_ID}:{USER_ID}"
HOME_FOLDER = f"/home/{USER_NAME}"
ACCOUNT_LINES = {
    "/etc/passwd": f"{USER_NAME}:*:{USER}::{HOME_FOLDER}:/bin/sh",
    "/etc/group": f"{USER_NAME}:*:{USER_ID}:",
}
"""The line to add to each of these files to make the user. `useradd` would write down the day."""

_LARGE_PACKAGE_BYTES = 5 * 10**6
_DRIVER_ON_GKE = "/usr/local/nvidia/lib64"
"""Where Google Kubernetes Engine mounts the driver, without telling the loader of it."""
_LABEL_PREFIX = "org.opencontainers.image."


@dataclass(frozen=True)
class PrefixLayer:
    """Python, the CUDA toolkit or cuDNN, in a folder of its own."""

    role: Role
    prefix: Prefix

    @property
    def name(self) -> str:
        return self.role.value

    @property
    def folder(self) -> str:
        return f"/opt/{self.name}"


@dataclass(frozen=True)
class PackageLayer:
    """Some of the lock's Python packages."""

    name: str
    packages: tuple[Package, ...]
    folder: str = PYTHON_FOLDER


@dataclass(frozen=True, kw_only=True)
class ImagePlan:
    """The layers and the settings of an image.

    Layers go from what changes least to what changes most, so that images share their large ones. On the base lie the
    prefixes, the packages, the Debian packages, the lock and the user, and last the project's code.
    """

    prefixes: list[PrefixLayer]
    packages: list[PackageLayer]
    debian_packages: tuple[str, ...]
    site_packages: str
    start_up_files: dict[str, str]
    """The text of each file that is added to site-packages, by its name."""
    search_path: str
    """The folders that go before those of the base's PATH."""
    stack_variables: dict[str, str]
    lock_variables: dict[str, str]
    """The lock's own variables. They are set last, and so replace any other value."""
    labels: dict[str, str]


def plan_image(lock: Lock) -> ImagePlan:
    prefixes = prefixes_of(lock)
    # Python comes last, since the Dockerfile goes on in its stage to install the packages.
    roles = [role for role in (Role.CUDA, Role.CUDNN, Role.PYTHON) if role in prefixes]
    variables = _stack_variables(lock)
    search_path = variables.pop("PATH")
    return ImagePlan(
        prefixes=[PrefixLayer(role, prefixes[role]) for role in roles],
        packages=_package_layers(lock),
        debian_packages=lock.system,
        site_packages=f"{PYTHON_FOLDER}/{site_packages(lock)}",
        start_up_files=xla_off_files(lock),
        search_path=search_path,
        stack_variables=variables,
        lock_variables=dict(lock.variables),
        labels=_labels(lock),
    )


def base_reference(lock: Lock) -> str:
    image = lock.base_image or DEFAULT_BASE
    return f"{image}@{lock.base_digest}" if lock.base_digest and "@" not in image else image


def readable_tag(lock: Lock) -> str:
    """Returns a tag that names the framework, the device and Python, each with its version."""
    if lock.cuda:
        device = f"cuda{lock.cuda.version}"
    elif lock.uses_directml:
        device = "directml"
    else:
        device = "cpu"
    tag = f"{lock.framework.tag}{lock.framework_package.version}-{device}-py{minor(lock.python.version)}"
    return tag.replace("+", "_")


def _package_layers(lock: Lock) -> list[PackageLayer]:
    """Groups the packages into layers, the large below the small, so a change to a small one spares the large."""
    names = (lock.framework.name, "companions", "packages", "smallpackages", "gitpackages")
    layers: dict[str, list[Package]] = {name: [] for name in names}
    for package in lock.packages:
        if not package.files:
            layers["gitpackages"].append(package)
        elif package == lock.framework_package:
            layers[lock.framework.name].append(package)
        elif package.name in lock.framework.companions:
            layers["companions"].append(package)
        elif package.size >= _LARGE_PACKAGE_BYTES:
            layers["packages"].append(package)
        else:
            layers["smallpackages"].append(package)
    if not layers["packages"]:  # With no large ones, the small ones need no name of their own.
        layers["packages"] = layers.pop("smallpackages")
    return [PackageLayer(name, tuple(packages)) for name, packages in layers.items() if packages]


def _stack_variables(lock: Lock) -> dict[str, str]:
    variables = {"LANG": "C.UTF-8"}
    if lock.cuda:
        variables |= path_variables(PYTHON_FOLDER, "/opt/cuda", "/opt/cudnn")
        variables["LD_LIBRARY_PATH"] += f":{_DRIVER_ON_GKE}"
        variables["NVIDIA_DRIVER_CAPABILITIES"] = "compute,utility"
    else:
        variables |= path_variables(PYTHON_FOLDER, None, None)
    return variables


def _labels(lock: Lock) -> dict[str, str]:
    labels = {
        "title": f"{lock.framework} environment",
        "description": str(lock.environment),
        "version": readable_tag(lock),
        "base.name": lock.base_image or DEFAULT_BASE,
    }
    if lock.base_digest:
        labels["base.digest"] = lock.base_digest
    return {_LABEL_PREFIX + name: value for name, value in labels.items()}
