"""Checking a GPU stack from inside its environment, with or without a GPU."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from builder.catalog import cuda_stacks
from builder.catalog.combinations import Combinations
from builder.model.diagnosis import Check, Status
from builder.model.lock import Lock, Prefix
from builder.model.options import Limits
from builder.model.versions import numbers
from builder.runtime.interface import Job, JobRunner, watch_settings
from builder.runtime.output import OutputLog
from builder.system import progress

_LIMITS = Limits(stall_timeout=120)
_QUOTED_CHARACTERS = 400
_AROUND_WHEEL_COMPONENT = re.compile(r"^nvidia-(cuda-)?|-cu\d+$")
"""Without these parts, nvidia-cublas-cu12 is cublas."""
_AROUND_LIBRARY_COMPONENT = re.compile(r"^lib|(Lt)?\.so.*")
"""Without these parts, libcublas.so.12 and libcublasLt.so.12 are cublas too."""


@dataclass(frozen=True, kw_only=True)
class _Expected:
    """What the probe's verify.py should find. It reads each field by its name."""

    tensorflow: str
    target: bool
    """Whether the lock was made for a GPU."""
    capability: int | None
    cudnn: str | None
    libraries: dict[str, str]
    """The locked version of each library that must load, by its file name, or "" where the lock does not say."""
    ptxas: str | None
    gpu_present: bool


def check_stack(
    runtime: JobRunner, lock: Lock, combinations: Combinations, *, gpu: bool, variables: Mapping[str, str] = {}
) -> list[Check]:
    """Runs the checks in the lock's environment. `gpu` says whether this machine has a GPU to run kernels on."""
    built_for_cuda, built_for_cudnn = combinations.of(lock.framework_package.version).built_for
    expected = _expected(lock, built_for_cuda, built_for_cudnn, gpu=gpu)
    job = Job(
        built_in="verify.py",
        arguments=[json.dumps(asdict(expected))],
        settings=watch_settings(_LIMITS, needs_gpu=False),  # An unlisted GPU fails one check, and the rest still run.
        variables=variables,
        gpu=gpu,
    )
    log = OutputLog()
    with progress.working(f"Verifying {lock.environment}"):
        facts = runtime.run(lock, job, log)

    checks = list(facts.checks)
    if lock.cudnn:
        checks.append(_cudnn_is_new_enough(lock.cudnn, built_for_cudnn))
    if facts.exit_code != 0:
        last_output = log.text().strip()[-_QUOTED_CHARACTERS:]
        checks.append(Check("every check ran", Status.FAIL, last_output or "the checks stalled"))
    return checks


def _cudnn_is_new_enough(cudnn: Prefix, needed: str) -> Check:
    status = Status.PASS if numbers(cudnn.version) >= numbers(needed) else Status.FAIL
    return Check("cuDNN is new enough", status, f"{cudnn.version}; the wheel needs {needed}")


def _expected(lock: Lock, built_for_cuda: str, built_for_cudnn: str, *, gpu: bool) -> _Expected:
    """Returns what the checks should find. The CUDA and cuDNN that the wheel was built for decide what it loads."""
    versions = _component_versions(lock)
    libraries = {}
    if lock.cudnn:
        loaded_by_tensorflow = cuda_stacks.libraries(built_for_cuda, built_for_cudnn)
        loaded_by_cudnn = cuda_stacks.cudnn_also_loads(lock.cudnn.version)
        for library in [*loaded_by_tensorflow, *loaded_by_cudnn]:
            component = _AROUND_LIBRARY_COMPONENT.sub("", library)
            libraries[library] = versions.get(component, "")
    return _Expected(
        tensorflow=lock.framework_package.version,
        target=lock.target is not None,
        capability=lock.target.capability if lock.target else None,
        cudnn=lock.cudnn.version if lock.cudnn else None,
        libraries=libraries,
        ptxas=versions.get("nvcc"),
        gpu_present=gpu,
    )


def _component_versions(lock: Lock) -> dict[str, str]:
    """Returns the locked version of each component of the stack, such as cublas, nvcc and cudnn."""
    versions = {_AROUND_WHEEL_COMPONENT.sub("", wheel.name): wheel.version for wheel in lock.cuda_wheels}
    if lock.cudnn:
        versions |= {package.name: package.version for package in lock.cudnn.conda}
    return versions
