"""Judging a recorded machine. Pure. Whatever does not pass comes with its fix."""

from collections.abc import Iterator

from builder.catalog.combinations import Combinations
from builder.catalog.releases import LAST_WITH_WINDOWS_GPU, nearest_release
from builder.catalog.suitability import Support, suitability, untested_mix
from builder.diagnose.logged_system import exit_meaning
from builder.diagnose.logs import piece_of
from builder.diagnose.rules import all_rules, diagnose
from builder.doctor.machine import Active, Docker, Machine
from builder.model.check import Check, Status
from builder.model.diagnosis import HARMLESS
from builder.model.gpu import Gpu
from builder.model.versions import numbers
from builder.model.wording import human_size

LITTLE_MEMORY = 4 * 10**9
LITTLE_DISK = 10 * 10**9
_SYSTEMS = {"linux": "Linux", "wsl2": "WSL2", "windows": "Windows", "macos": "macOS"}
_IN_LINUX = "Train in Linux with `envbuild exec -- python train.py`, which brings its own TensorFlow, CUDA and cuDNN."


def checks_of(machine: Machine) -> list[Check]:
    checks = [*_hardware(machine), *_card(machine), *_engine(machine)]
    if machine.active:
        return [*checks, *_active(machine.active, machine)]
    return [*checks, Check("your TensorFlow", Status.SKIP, "no active virtual or conda environment holds it")]


def _hardware(machine: Machine) -> Iterator[Check]:
    platform = f"{_SYSTEMS[machine.system]} on {machine.architecture}"
    if machine.architecture not in ("x86_64", "amd64"):
        yield Check("platform", Status.FAIL, f"{platform}: x86-64 would be emulated", all_rules()["cpu-emulation"].fix)
    else:
        yield Check("platform", Status.PASS, platform)
        status = {True: Status.PASS, False: Status.FAIL, None: Status.SKIP}[machine.avx]
        detail = {True: "present", False: "absent", None: "this system does not say"}[machine.avx]
        yield Check("AVX", status, detail, all_rules()["cpu-no-avx"].fix * (status == Status.FAIL))

    memory, fix = human_size(machine.memory), "Trials may be killed for lack of memory: close other programs."
    if machine.system == "wsl2":
        memory += f", WSL2's share of {human_size(machine.windows_memory)}" if machine.windows_memory else " for WSL2"
        fix = "Raise `memory=` under [wsl2] in %UserProfile%\\.wslconfig, then run `wsl --shutdown`."
    short = machine.memory < LITTLE_MEMORY * (2 if machine.system == "wsl2" else 1)
    yield Check("memory", Status.WARN if short else Status.PASS, memory, fix * short)

    short = machine.free_disk < LITTLE_DISK
    fix = "One GPU environment takes about 5 GB. Run `envbuild cache prune`, or move ENVBUILD_CACHE_DIR."
    yield Check(
        "disk",
        Status.WARN if short else Status.PASS,
        f"{human_size(machine.free_disk)} free for the store",
        fix * short,
    )
    for path in machine.on_windows_drive:
        fix = "Files there are many times slower to read. Keep the project and the store under your Linux home."
        yield Check("file system", Status.WARN, f"{path} is on a Windows drive", fix)


def _card(machine: Machine) -> Iterator[Check]:
    on_windows = machine.system in ("wsl2", "windows")
    install = "Install NVIDIA's current driver" + (" on Windows, and none inside WSL2." if on_windows else ".")
    for path in machine.linux_driver_files[:1]:
        fix = "Remove the Linux driver from WSL2 (`apt remove 'nvidia-*' 'libnvidia-*'`): Windows provides it."
        yield Check("WSL2 driver", Status.FAIL, f"{path} hides the driver in /usr/lib/wsl/lib", fix)
    if machine.driver_problem:
        yield Check("GPU", Status.FAIL, machine.driver_problem, f"Reboot, in case the driver was updated. {install}")
    elif machine.system == "macos":
        yield Check("GPU", Status.SKIP, "Docker has no GPU on a Mac, so trials run on the CPU")
    elif not machine.gpu:
        yield Check(
            "GPU", Status.WARN, "no NVIDIA driver answers, so trials run on the CPU", f"If there is a card: {install}"
        )
    elif not machine.gpu.capability:
        fix = "DirectML is unverified and no longer developed. If it freezes, compare with --gpu none."
        yield Check("GPU", Status.WARN, f"{machine.gpu}, through DirectML", fix)
    else:
        yield _nvidia_card(machine.gpu, install)


def _nvidia_card(gpu: Gpu, install: str) -> Check:
    supports = [suitability(combination, gpu).support for combination in Combinations().all()]
    said = f"{gpu}, driver {gpu.driver or 'of unknown version'}"
    if native := supports.count(Support.NATIVE):
        return Check("GPU", Status.PASS, f"{said}; {native} of {len(supports)} combinations are native")
    if Support.PTX in supports:
        fix = "Kernels compile from PTX at first use, which is slow and may fail. `envbuild verify` tries them."
        return Check("GPU", Status.WARN, f"{said}; no released wheel has native code for it", fix)
    return Check(
        "GPU", Status.FAIL, f"{said}; no combination runs on it", f"{install} `envbuild combos` gives the reasons."
    )


def _engine(machine: Machine) -> Iterator[Check]:
    if machine.docker:
        yield from _docker(machine.docker)
    elif machine.system in ("linux", "wsl2"):
        yield Check("Docker", Status.WARN, "none answers, so trials use the local runtime", machine.docker_problem)
    else:
        yield Check("Docker", Status.FAIL, "none answers, and trials need Linux", "Install and start Docker Desktop.")


def _docker(engine: Docker) -> Iterator[Check]:
    said = f"{'Docker Desktop, engine' if engine.desktop else 'engine'} {engine.version}, through {engine.context}"
    if not engine.linux:
        yield Check(
            "Docker", Status.FAIL, f"{said}, runs Windows containers", "Switch Docker Desktop to Linux containers."
        )
        return
    yield Check("Docker", Status.PASS, said)
    if engine.helper_problem:
        fix = "envbuild goes on without a login. To push, mend or remove `credsStore` in ~/.docker/config.json."
        yield Check("credential helper", Status.WARN, engine.helper_problem, fix)
    if engine.base_image_problem:
        fix = "Check the network, or set ENVBUILD_BASE_IMAGE to a Debian image that the engine has."
        yield Check("base image", Status.WARN, engine.base_image_problem, fix)
    status = {True: Status.PASS, False: Status.FAIL, None: Status.SKIP}[engine.gpu_works]
    fix = all_rules()["docker-no-gpu-runtime"].fix * (status == Status.FAIL)
    yield Check("GPU in a container", status, engine.gpu_detail or "no NVIDIA card or no image to try it with", fix)


def _active(active: Active, machine: Machine) -> Iterator[Check]:
    release = nearest_release(active.tensorflow).version
    combination, said = Combinations().of(release), f"{active.tensorflow} in {active.prefix}"
    gpu = machine.gpu if machine.gpu and machine.gpu.capability else None
    fit = suitability(combination, gpu) if gpu else None
    if gpu and machine.system == "windows" and numbers(release)[:2] > LAST_WITH_WINDOWS_GPU:
        yield Check("your TensorFlow", Status.FAIL, f"{said} has no GPU support on native Windows", _IN_LINUX)
        gpu = None
    elif fit and fit.support is Support.IMPOSSIBLE:
        yield Check("your TensorFlow", Status.FAIL, f"{said}: {fit.reason}", "Take one that `envbuild combos` allows.")
    else:
        yield Check("your TensorFlow", Status.PASS, said)
    if gpu:
        yield from _libraries(active, release, combination.built_for)
    yield _convolution(active, wants_gpu=bool(gpu))


def _libraries(active: Active, release: str, built_for: tuple[str, str]) -> Iterator[Check]:
    tested = f"CUDA {built_for[0]} and cuDNN {built_for[1]}"
    if mix := untested_mix(release, built_for, active.cuda, active.cudnn):
        yield Check("CUDA and cuDNN", Status.WARN, mix, f"{_IN_LINUX} Or install {tested}, and no other.")
    elif active.cuda and active.cudnn:
        yield Check("CUDA and cuDNN", Status.PASS, f"{active.cuda} and {active.cudnn}")
    missing = [name for name, paths in active.libraries.items() if not paths]
    shadowed = [paths for paths in active.libraries.values() if len(paths) > 1]
    if missing:
        fix = f"{_IN_LINUX} Or put these on the search path; this TensorFlow needs {tested}."
        yield Check("libraries", Status.FAIL, f"not on the search path: {', '.join(missing)}", fix)
    for first, *hidden in shadowed[:3]:
        fix = "Take every CUDA and cuDNN folder but one off the search path: parts of two versions abort together."
        yield Check("libraries", Status.WARN, f"{first} hides a different {hidden[0]}", fix)
    if not (missing or shadowed):
        yield Check("libraries", Status.PASS, f"all {len(active.libraries)} are on the search path, once each")


def _convolution(active: Active, *, wants_gpu: bool) -> Check:
    if active.exit_code == 0 and wants_gpu and active.device != "GPU":
        return Check("Conv2D", Status.FAIL, "TensorFlow lists no GPU, and ran it on the CPU", _IN_LINUX)
    if active.exit_code == 0:
        return Check("Conv2D", Status.PASS, f"ran forward and backward on the {active.device}")
    if active.exit_code is None:
        return Check("Conv2D", Status.FAIL, "it hung", _IN_LINUX)
    log = f"{active.output}\nexit code {active.exit_code}"
    causes = [cause for cause in diagnose([piece_of(log)]).causes if cause.id not in (HARMLESS, "script-error")]
    last_line = next(iter(active.output.strip().splitlines()[-1:]), "no output")
    detail = exit_meaning(str(active.exit_code)) or last_line[:200]
    return Check("Conv2D", Status.FAIL, detail, f"{causes[0].summary} {causes[0].fix}" if causes else _IN_LINUX)
