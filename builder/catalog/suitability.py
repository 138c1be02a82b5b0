"""Whether a card and its driver can run a TensorFlow wheel on a CUDA stack."""

from dataclasses import dataclass
from enum import Enum

from builder.catalog import cuda_stacks
from builder.catalog.combinations import Combination, Combinations
from builder.model.gpu import Gpu
from builder.model.versions import major, minor, numbers


class Support(str, Enum):
    NATIVE = "native"
    PTX = "ptx"
    IMPOSSIBLE = "impossible"


@dataclass(frozen=True)
class Suitability:
    support: Support
    reason: str = ""


def suitability(combination: Combination, gpu: Gpu) -> Suitability:
    if gpu.capability is None:
        return Suitability(Support.IMPOSSIBLE, "CUDA runs on NVIDIA cards only")
    if obstacle := _stack_obstacle(combination, gpu.capability) or _driver_obstacle(combination.cuda, gpu):
        return Suitability(Support.IMPOSSIBLE, obstacle)
    if not combination.native:
        return Suitability(Support.PTX, "this wheel's architectures are not known, so it is unproven")
    # Code for X.y runs on X.z where z >= y, and never across majors.
    usable = [sm for sm in combination.native if sm // 10 == gpu.capability // 10 and sm <= gpu.capability]
    if usable:
        partial = usable == [combination.partly]
        return Suitability(Support.NATIVE, "most kernels compile from PTX at first use" if partial else "")
    if combination.ptx and combination.ptx <= gpu.capability:
        return Suitability(Support.PTX, f"no sm_{gpu.capability} code: compiled at first use, slow and unproven")
    return Suitability(Support.IMPOSSIBLE, f"the wheel has no code for sm_{gpu.capability}")


def untested_mix(tensorflow: str, built_for: tuple[str, str], cuda: str | None, cudnn: str | None) -> str | None:
    known_good = Combinations().of(tensorflow)
    tested = [built_for, (known_good.cuda, known_good.cudnn)]
    if any(minor(cuda or a) == a and minor(cudnn or b) == b for a, b in tested):
        return None
    used = " and ".join(f"{name} {version}" for name, version in (("CUDA", cuda), ("cuDNN", cudnn)) if version)
    fatal = " Another major version cannot load at all." if major(cuda or built_for[0]) != major(built_for[0]) else ""
    return (
        f"{used} is an untested mix for TensorFlow {tensorflow}, "
        f"which was built for CUDA {built_for[0]} and cuDNN {built_for[1]}.{fatal}"
    )


def _stack_obstacle(combination: Combination, capability: int) -> str | None:
    oldest, newest = cuda_stacks.architecture_range(combination.cuda)
    if newest and capability > newest:
        return f"CUDA {major(combination.cuda)} predates sm_{capability}"
    if capability < oldest:
        return f"CUDA {major(combination.cuda)} dropped sm_{capability}"
    if capability < cuda_stacks.cudnn_oldest_architecture(combination.cudnn):
        return f"cuDNN {combination.cudnn} has no code for sm_{capability}"
    return None


def _driver_obstacle(cuda: str, gpu: Gpu) -> str | None:
    lowest = cuda_stacks.lowest_driver(cuda, windows=gpu.windows_driver)
    if gpu.driver:
        # "525" names a whole branch, so only as many parts are compared as were given.
        given = numbers(gpu.driver)
        too_old = given < numbers(lowest)[: len(given)]
    else:
        too_old = gpu.driver_cuda is not None and numbers(gpu.driver_cuda)[0] < numbers(cuda)[0]
    return f"CUDA {cuda} needs driver {lowest} or later" if too_old else None
