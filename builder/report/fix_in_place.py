"""The shell line that turns the user's own installation into an environment that has passed a trial."""

from builder.catalog.releases import LAST_WITH_WINDOWS_GPU
from builder.model.environment import Environment
from builder.model.variables import XLA_OFF
from builder.model.versions import minor, numbers
from builder.report.bisect_result import BisectResult
from builder.report.shells import Shell

MOST_PINS = 8
"""The most packages that the line names. If more change, it takes all but the important ones from a file."""
_STACK_NAMES = {"cuda": "CUDA", "cudnn": "cuDNN"}
_FIRST_WITH_JIT_COMPILE = (2, 5)
_FIRST_WITH_COMPILED_MODELS = (2, 8)
_FIRST_WITH_COMPILED_OPTIMIZERS = (2, 11)


def fix_in_place(result: BisectResult, fixed: Environment, shell: Shell) -> str | None:
    """Returns the line for this environment, or None if there is nothing to do or no way to do it."""
    if result.native_windows and result.gpu and numbers(fixed.framework_version)[:2] > LAST_WITH_WINDOWS_GPU:
        return None
    origin = result.origin
    if minor(fixed.python) != minor(origin.python):
        commands = [*_new_virtual_environment(result, minor(fixed.python)), _install_everything(result, fixed, shell)]
    else:
        commands = [*_uninstall(result, fixed), *_install(result, fixed, shell)]
    for name, value in fixed.variables.items():
        if name != XLA_OFF and origin.variables.get(name) != value:
            commands.append(shell.setting(name, value))

    changes = origin.changes_to(fixed)
    remarks = [f"with {title} {changes[axis]}" for axis, title in _STACK_NAMES.items() if changes.get(axis)]
    if XLA_OFF in fixed.variables:
        remarks.append(f"with {_xla_off_in_code(fixed)}")
    line = shell.in_sequence(commands)
    comment = ", ".join(remarks)
    if line and comment:
        return shell.with_comment(line, comment)
    return line or comment or None


def setting_in_words(name: str, value: str, environment: Environment) -> str:
    """Returns how the user gets the effect of one of the environment's variables in their own installation."""
    if name == XLA_OFF:
        return _xla_off_in_code(environment)
    return f"{name}={value}"


def _new_virtual_environment(result: BisectResult, python: str) -> list[str]:
    folder = f".venv-{python}"
    if result.native_windows:
        return [f"py -{python} -m venv {folder}", f".\\{folder}\\Scripts\\activate"]
    return [f"python{python} -m venv {folder}", f". {folder}/bin/activate"]


def _install(result: BisectResult, fixed: Environment, shell: Shell) -> list[str]:
    if _needs_other_cuda_wheels(result, fixed):
        return [_install_everything(result, fixed, shell)]
    changed = result.changed_packages(fixed)
    if not changed:
        return []
    # With open requirements, the user may have today's versions in place of those that were tried.
    may_differ = result.today not in (None, result.origin) and not result.verdict.fix_suits_today
    if fixed == result.verdict.recommended and (may_differ or len(changed) > MOST_PINS):
        return [_install_everything(result, fixed, shell)]
    return [" ".join(["pip install", *_pins(result, fixed, changed, shell)])]


def _needs_other_cuda_wheels(result: BisectResult, fixed: Environment) -> bool:
    lock = result.recommended
    if not (lock and lock.cuda_wheels and fixed == result.verdict.recommended):
        return False
    return (fixed.cuda, fixed.cudnn) != (result.origin.cuda, result.origin.cudnn)


def _install_everything(result: BisectResult, fixed: Environment, shell: Shell) -> str:
    """Returns the pip command that installs every package from the pins file."""
    words = ["pip install", *_pins(result, fixed, result.packages_to_pin(fixed)[:MOST_PINS], shell)]
    # The file is complete, and a freeze may break declared requirements. Only Windows needs further packages.
    if not result.native_windows:
        words.append("--no-deps")
    return " ".join([*words, "-r", shell.word(result.pins_file)])


def _pins(result: BisectResult, fixed: Environment, names: list[str], shell: Shell) -> list[str]:
    pins = {name: f'"{name}=={fixed.packages[name]}"' for name in names}
    for package in result.recommended.packages if result.recommended else ():
        if package.source and package.name in pins:
            pins[package.name] = shell.word(package.pin)
    return list(pins.values())


def _uninstall(result: BisectResult, fixed: Environment) -> list[str]:
    """Returns the command that removes the packages which the fixed environment lacks, if there are any."""
    removed = [name for name in result.origin.packages if name not in fixed.packages]
    if fixed.framework_version != result.origin.framework_version:
        # A package that the other TensorFlow merely does not need may serve the user's other tools, so it stays.
        in_the_way = {"keras", *fixed.framework.tied.keys(), *(culprit.package for culprit in result.verdict.culprits)}
        removed = [name for name in removed if name in in_the_way]
    return [f"pip uninstall -y {' '.join(removed)}"] if removed else []


def _xla_off_in_code(environment: Environment) -> str:
    """Returns the change to the code that turns XLA off, since no variable can do that outside envbuild."""
    tensorflow = numbers(environment.framework_version)[:2]
    if tensorflow < _FIRST_WITH_JIT_COMPILE:
        return "experimental_compile=False in tf.function()"
    packages = environment.packages
    has_keras_2 = packages.get("keras", "").startswith("2.") or "tf-keras" in packages
    if has_keras_2 and tensorflow >= _FIRST_WITH_COMPILED_OPTIMIZERS:  # On a GPU, these compile unless told not to.
        return "jit_compile=False in compile(), tf.function() and Keras 2's optimizers"
    if tensorflow < _FIRST_WITH_COMPILED_MODELS:
        return "jit_compile=False in tf.function()"
    return "jit_compile=False in compile() and tf.function()"
