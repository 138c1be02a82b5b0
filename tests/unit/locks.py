"""Locks that name no real file."""

from builder.model.gpu import Gpu
from builder.model.lock import CondaPackage, File, Lock, Package, Prefix


def package(name, version):
    return Package(name, version, (File(f"{name}-{version}-py3-none-any.whl", "a" * 64, 100),))


def a_lock(*, gpu=False, **fields):
    python = CondaPackage("python", "3.11.9", "h1_0_cpython", "linux-64", File("python-3.11.9.conda", "b" * 64, 100))
    stack = {
        "cuda": Prefix("12.2", wheels=(package("nvidia-cublas-cu12", "12.2.5.6"),)),
        "cudnn": Prefix("8.9", wheels=(package("nvidia-cudnn-cu12", "8.9.7.29"),)),
        "target": Gpu("GeForce RTX 3070 Ti", 86),
    }
    packages = (package("numpy", "1.26.4"), package("pandas", "2.2.0"), package("tensorflow", "2.15.1"))
    return Lock(**{"python": Prefix("3.11.9", (python,)), "packages": packages, **(stack if gpu else {}), **fields})
