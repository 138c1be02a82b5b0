"""Judging a recorded machine. The checks read nothing from the machine, and each that does not pass has a fix."""

from collections.abc import Iterator

from builder.catalog.combinations import Combinations
from builder.catalog.gpus import Support, suitability, untested_mix
from builder.catalog.releases import LAST_WITH_WINDOWS_GPU, nearest_release
from builder.diagnose.causes import exit_meaning, known_causes
from builder.diagnose.rules import causes_of_failed_run
from builder.doctor.machine import ActiveTensorflow, Docker, Machine, System
from builder.model.diagnosis import SCRIPT_ERROR, Check, Status
from builder.model.formats.combinations import Combination
from builder.model.framework import default_framework
from builder.model.gpu import Gpu
from builder.model.versions import numbers
from builder.model.wording import human_size
from builder.system.gpu_detection import SELECTION_HINT, VISIBLE_DEVICES

LITTLE_MEMORY = 4 * 10**9
LITTLE_MEMORY_ON_WSL2 = 8 * 10**9
LITTLE_DISK = 10 * 10**9
_SYSTEM_NAMES = {System.LINUX: "Linux", System.WSL2: "WSL2", System.WINDOWS: "Windows", System.MACOS: "macOS"}
MOST_SHADOWED_SHOWN = 3
LONGEST_DETAIL = 200
_TENSORFLOW_CHECK = "your TensorFlow"
_TRAIN_IN_LINUX = (
    "Train in Linux with `envbuild exec -- python train.py`, which brings its own TensorFlow, CUDA and cuDNN."
)


def checks_of(machine: Machine) -> list[Check]:
    return [
        *_processor(machine),
        _memory(machine),
        *_disks(machine),
        *_card(machine),
        *_engine(machine),
        *_tensorflow_checks(machine),
    ]


def _processor(machine: Machine) -> Iterator[Check]:
    platform = f"{_SYSTEM_NAMES[machine.system]} on {machine.architecture}"
    if machine.architecture not in ("x86_64", "amd64"):
        yield Check(
            "platform", Status.FAIL, f"{platform}: x86-64 would be emulated", known_causes()["cpu-emulation"].fix
        )
        return
    yield Check("platform", Status.PASS, platform)
    if machine.avx is None:
        yield Check("AVX", Status.SKIP, "this system does not say")
    elif machine.avx:
        yield Check("AVX", Status.PASS, "present")
    else:
        yield Check("AVX", Status.FAIL, "absent", known_causes()["cpu-no-avx"].fix)


def _memory(machine: Machine) -> Check:
    detail = human_size(machine.memory)
    if machine.system is System.WSL2:
        little = LITTLE_MEMORY_ON_WSL2
        fix = "Raise `memory=` under [wsl2] in %UserProfile%\\.wslconfig, then run `wsl --shutdown`."
        if machine.windows_memory:
            detail += f", WSL2's share of {human_size(machine.windows_memory)}"
        else:
            detail += " for WSL2"
    else:
        little = LITTLE_MEMORY
        fix = "Trials may be killed for lack of memory: close other programs."
    if machine.memory < little:
        return Check("memory", Status.WARN, detail, fix)
    return Check("memory", Status.PASS, detail)


def _disks(machine: Machine) -> Iterator[Check]:
    detail = f"{human_size(machine.free_disk)} free for the store"
    if machine.free_disk < LITTLE_DISK:
        fix = "One GPU environment takes about 5 GB. Run `envbuild cache prune`, or move ENVBUILD_CACHE_DIR."
        yield Check("disk", Status.WARN, detail, fix)
    else:
        yield Check("disk", Status.PASS, detail)
    for path in machine.on_windows_drive:
        fix = "Files there are many times slower to read. Keep the project and the store under your Linux home."
        yield Check("file system", Status.WARN, f"{path} is on a Windows drive", fix)


def _card(machine: Machine) -> Iterator[Check]:
    if machine.linux_driver_files:
        detail = f"{machine.linux_driver_files[0]} hides the driver in /usr/lib/wsl/lib"
        fix = "Remove the Linux driver from WSL2 (`apt remove 'nvidia-*' 'libnvidia-*'`): Windows provides it."
        yield Check("WSL2 driver", Status.FAIL, detail, fix)

    if machine.system in (System.WSL2, System.WINDOWS):
        install = "Install NVIDIA's current driver on Windows, and none inside WSL2."
    else:
        install = "Install NVIDIA's current driver."
    if machine.driver_problem:
        yield Check("GPU", Status.FAIL, machine.driver_problem, f"Reboot, in case the driver was updated. {install}")
    elif machine.system is System.MACOS:
        yield Check("GPU", Status.SKIP, "Docker has no GPU on a Mac, so trials run on the CPU")
    elif machine.hiding_selection is not None:
        detail = f"{VISIBLE_DEVICES}={machine.hiding_selection} shows no card, so trials run on the CPU"
        yield Check("GPU", Status.WARN, detail, SELECTION_HINT)
    elif not machine.gpu:
        fix = f"If there is a card: {install}"
        yield Check("GPU", Status.WARN, "no NVIDIA driver answers, so trials run on the CPU", fix)
    elif not machine.gpu.capability:
        fix = "DirectML is unverified and no longer developed. If it freezes, compare with --gpu none."
        yield Check("GPU", Status.WARN, f"{machine.gpu}, through DirectML", fix)
    else:
        yield _nvidia_card(machine.gpu, install)


def _nvidia_card(gpu: Gpu, install: str) -> Check:
    supports = [suitability(combination, gpu).support for combination in Combinations(default_framework()).all()]
    card = f"{gpu}, driver {gpu.driver or 'of unknown version'}"
    if native := supports.count(Support.NATIVE):
        return Check("GPU", Status.PASS, f"{card}; {native} of {len(supports)} combinations are native")
    if Support.PTX in supports:
        fix = "Kernels compile from PTX at first use, which is slow and may fail. `envbuild verify` tries them."
        return Check("GPU", Status.WARN, f"{card}; no released wheel has native code for it", fix)
    fix = f"{install} `envbuild combos` gives the reasons."
    return Check("GPU", Status.FAIL, f"{card}; no combination runs on it", fix)


def _engine(machine: Machine) -> Iterator[Check]:
    if machine.docker:
        yield from _docker(machine.docker)
    elif machine.system in (System.LINUX, System.WSL2):
        yield Check("Docker", Status.WARN, "none answers, so trials use the local runtime", machine.docker_problem)
    else:
        yield Check("Docker", Status.FAIL, "none answers, and trials need Linux", "Install and start Docker Desktop.")


def _docker(docker: Docker) -> Iterator[Check]:
    detail = f"engine {docker.version}, through {docker.context}"
    if docker.desktop:
        detail = f"Docker Desktop, {detail}"
    if not docker.linux:
        fix = "Switch Docker Desktop to Linux containers."
        yield Check("Docker", Status.FAIL, f"{detail}, runs Windows containers", fix)
        return
    yield Check("Docker", Status.PASS, detail)
    if docker.helper_problem:
        fix = "envbuild goes on without a login. To push, correct or remove `credsStore` in ~/.docker/config.json."
        yield Check("credential helper", Status.WARN, docker.helper_problem, fix)
    if docker.base_image_problem:
        fix = "Check the network, or set ENVBUILD_BASE_IMAGE to a Debian image that the engine has."
        yield Check("base image", Status.WARN, docker.base_image_problem, fix)
    yield _gpu_in_a_container(docker)


def _gpu_in_a_container(docker: Docker) -> Check:
    name = "GPU in a container"
    detail = docker.gpu_detail or "no NVIDIA card or no image to try it with"
    if docker.gpu_works is None:
        return Check(name, Status.SKIP, detail)
    if docker.gpu_works:
        return Check(name, Status.PASS, detail)
    return Check(name, Status.FAIL, detail, known_causes()["docker-no-gpu-runtime"].fix)


def _tensorflow_checks(machine: Machine) -> Iterator[Check]:
    """Yields the checks of the TensorFlow in the user's active environment."""
    active = machine.active
    if not active:
        yield Check(_TENSORFLOW_CHECK, Status.SKIP, "no active virtual or conda environment holds it")
        return
    release = nearest_release(default_framework(), active.tensorflow).version
    combination = Combinations(default_framework()).of(release)
    installed = f"{active.tensorflow} in {active.prefix}"

    if not (machine.gpu and machine.gpu.capability):
        yield Check(_TENSORFLOW_CHECK, Status.PASS, installed)
        yield _convolution(active, wants_gpu=False)
        return
    if machine.system is System.WINDOWS and numbers(release)[:2] > LAST_WITH_WINDOWS_GPU:
        yield Check(
            _TENSORFLOW_CHECK, Status.FAIL, f"{installed} has no GPU support on native Windows", _TRAIN_IN_LINUX
        )
        yield _convolution(active, wants_gpu=False)
        return

    fit = suitability(combination, machine.gpu)
    if fit.support is Support.IMPOSSIBLE:
        yield Check(
            _TENSORFLOW_CHECK, Status.FAIL, f"{installed}: {fit.reason}", "Take one that `envbuild combos` allows."
        )
    else:
        yield Check(_TENSORFLOW_CHECK, Status.PASS, installed)
    yield from _libraries(active, release, combination)
    yield _convolution(active, wants_gpu=True)


def _libraries(active: ActiveTensorflow, release: str, combination: Combination) -> Iterator[Check]:
    cuda, cudnn = combination.built_for
    tested = f"CUDA {cuda} and cuDNN {cudnn}"
    if mix := untested_mix(default_framework(), release, combination.built_for, active.cuda, active.cudnn):
        yield Check("CUDA and cuDNN", Status.WARN, mix, f"{_TRAIN_IN_LINUX} Or install {tested}, and no other.")
    elif active.cuda and active.cudnn:
        yield Check("CUDA and cuDNN", Status.PASS, f"{active.cuda} and {active.cudnn}")

    missing = [name for name, paths in active.libraries.items() if not paths]
    shadowed = [paths for paths in active.libraries.values() if len(paths) > 1]
    if missing:
        fix = f"{_TRAIN_IN_LINUX} Or put these on the search path; this TensorFlow needs {tested}."
        yield Check("libraries", Status.FAIL, f"not on the search path: {', '.join(missing)}", fix)
    for paths in shadowed[:MOST_SHADOWED_SHOWN]:
        fix = "Take every CUDA and cuDNN folder but one off the search path: parts of two versions abort together."
        yield Check("libraries", Status.WARN, f"{paths[0]} hides a different {paths[1]}", fix)
    if not (missing or shadowed):
        yield Check("libraries", Status.PASS, f"all {len(active.libraries)} are on the search path, once each")


def _convolution(active: ActiveTensorflow, *, wants_gpu: bool) -> Check:
    if active.exit_code is None:
        return Check("Conv2D", Status.FAIL, "it hung", _TRAIN_IN_LINUX)
    if active.exit_code != 0:
        detail = exit_meaning(str(active.exit_code)) or _last_line(active.output)
        return Check("Conv2D", Status.FAIL, detail, _fix_for(f"{active.output}\nexit code {active.exit_code}"))
    if wants_gpu and active.device != "GPU":
        return Check("Conv2D", Status.FAIL, "TensorFlow lists no GPU, and ran it on the CPU", _TRAIN_IN_LINUX)
    return Check("Conv2D", Status.PASS, f"ran forward and backward on the {active.device}")


def _last_line(output: str) -> str:
    lines = output.strip().splitlines()
    return lines[-1][:LONGEST_DETAIL] if lines else "no output"


def _fix_for(log: str) -> str:
    for cause in causes_of_failed_run(log):
        if cause.id != SCRIPT_ERROR:  # The script is envbuild's own.
            return f"{cause.summary} {cause.fix}"
    return _TRAIN_IN_LINUX
