"""Checking a GPU stack from inside its environment, with or without a GPU."""

import json
import re

from builder.catalog import cuda_stacks
from builder.catalog.combinations import Combinations
from builder.model.check import Check, Status
from builder.model.limits import Limits
from builder.model.lock import Lock
from builder.model.progress import Progress
from builder.model.versions import numbers
from builder.runtime.interface import Job, Runtime
from builder.runtime.output_log import OutputLog


def check_stack(
    runtime: Runtime, lock: Lock, combinations: Combinations, progress: Progress, *, gpu: bool
) -> list[Check]:
    built_for = combinations.of(lock.tensorflow_package.version).built_for
    job = Job(
        built_in="verify.py",
        arguments=[json.dumps(_expected(lock, built_for) | {"gpu_present": gpu})],
        settings={**Limits(stall_timeout=120).settings(), "needs_gpu": False, "start_factor": 1},
        gpu=gpu,
    )
    log = OutputLog(progress)
    with progress.working(f"Verifying {lock.environment}"):
        facts = runtime.run(lock, job, log)
    checks = [Check(row["name"], Status(row["status"]), row["detail"]) for row in facts["checks"]]
    if lock.cudnn:
        status = Status.PASS if numbers(lock.cudnn.version) >= numbers(built_for[1]) else Status.FAIL
        checks.append(Check("cuDNN is new enough", status, f"{lock.cudnn.version}; the wheel needs {built_for[1]}"))
    if facts.get("exit_code") != 0:
        checks.append(Check("every check ran", Status.FAIL, log.text().strip()[-400:] or "the checks stalled"))
    return checks


def _expected(lock: Lock, built_for: tuple[str, str]) -> dict[str, object]:
    versions = {re.sub(r"^nvidia-(cuda-)?|-cu\d+$", "", wheel.name): wheel.version for wheel in lock.cuda_wheels}
    versions |= {package.name: package.version for package in (lock.cudnn.conda if lock.cudnn else ())}
    names = (
        [*cuda_stacks.libraries(*built_for), *cuda_stacks.cudnn_also_loads(lock.cudnn.version)] if lock.cudnn else []
    )
    return {
        "tensorflow": lock.tensorflow_package.version,
        "target": lock.target is not None,
        "capability": lock.target and lock.target.capability,
        "cudnn": lock.cudnn and lock.cudnn.version,
        "libraries": {name: versions.get(re.sub(r"^lib|(Lt)?\.so.*", "", name), "") for name in names},
        "ptxas": versions.get("nvcc"),
    }
