"""What the user can do after a bisect, as commands to paste."""

import shlex
from typing import NamedTuple

from builder.catalog.releases import LAST_WITH_WINDOWS_GPU
from builder.diagnose.rules import all_switches
from builder.model.environment import PLATFORM_AXES, Environment
from builder.model.limits import DEFAULT_MAX_TRIALS
from builder.model.variables import XLA_OFF
from builder.model.versions import numbers
from builder.report.bisect_result import BisectResult
from builder.search.reasons import BudgetEnded, NothingToLookFor
from builder.search.verdict import Kind

_AXIS_NAMES = {"python": "Python", "cuda": "CUDA", "cudnn": "cuDNN"}
_FIRST_WITH_JIT_COMPILE = (2, 5)
_FIRST_WITH_COMPILED_MODELS = (2, 8)
_FIRST_WITH_COMPILED_OPTIMIZERS = (2, 11)


class Action(NamedTuple):
    label: str
    command: str


def actions(result: BisectResult) -> list[Action]:
    """Returns the actions, the most useful first."""
    verdict = result.verdict
    found = []
    if verdict.recommended:
        if fix := _fix_in_place(result, verdict.recommended):
            found.append(Action("Fix in place", fix))
        train_now = Action("Train now", result.exec_command)
        if result.native_windows:  # There, only this has been tried.
            found.insert(0, train_now)
        else:
            found.append(train_now)
    for name, environment in verdict.switches.items():
        fix = _fix_in_place(result, environment)
        if fix and environment != verdict.recommended:
            found.append(Action(f"Or {all_switches()[name].title}", fix))
    ends_with_own_trial = verdict.kind is Kind.PASSES or isinstance(verdict.reason, NothingToLookFor)
    if ends_with_own_trial and result.trials[-1].trial.shortened:
        found.append(Action("Run it whole", _again_with(result, "--full")))
    if verdict.kind is Kind.PASSES:
        found.append(Action("If it is rare", _again_with(result, "--repeat 10")))
    if isinstance(verdict.reason, BudgetEnded):
        more_trials = max(2 * len(result.trials), DEFAULT_MAX_TRIALS)
        found.append(Action("Go on", _again_with(result, f"--max-trials {more_trials}")))
    return found


def setting_in_words(name: str, value: str, environment: Environment) -> str:
    """Says how the user gets the effect of one of the environment's variables in their own installation."""
    if name == XLA_OFF:
        return _xla_off_in_code(environment)
    return f"{name}={value}"


def _xla_off_in_code(environment: Environment) -> str:
    """Says what takes the place of envbuild's own variable in the user's installation, where no variable can."""
    tensorflow = numbers(environment.tensorflow)[:2]
    if tensorflow < _FIRST_WITH_JIT_COMPILE:
        return "experimental_compile=False in tf.function()"
    packages = environment.packages
    has_keras_2 = packages.get("keras", "").startswith("2.") or "tf-keras" in packages
    if has_keras_2 and tensorflow >= _FIRST_WITH_COMPILED_OPTIMIZERS:  # On a GPU, these compile unless told not to.
        return "jit_compile=False in compile(), tf.function() and Keras 2's optimizers"
    if tensorflow < _FIRST_WITH_COMPILED_MODELS:
        return "jit_compile=False in tf.function()"
    return "jit_compile=False in compile() and tf.function()"


def _again_with(result: BisectResult, option: str) -> str:
    """Returns the user's command with one more option, which goes before the script's own arguments."""
    ours, separator, scripts = result.command.partition(" -- ")
    return f"{ours} {option}{separator}{scripts}"


def _fix_in_place(result: BisectResult, fixed: Environment) -> str | None:
    """Returns the line that turns the user's own installation into this environment, if there is one."""
    if result.native_windows and result.gpu and numbers(fixed.tensorflow)[:2] > LAST_WITH_WINDOWS_GPU:
        return None
    commands = _commands_to_reach(result, fixed)
    changes = result.origin.changes_to(fixed)
    remarks = [f"with {_AXIS_NAMES[axis]} {changes[axis]}" for axis in PLATFORM_AXES if changes.get(axis)]
    if XLA_OFF in fixed.variables:
        remarks.append(f"with {_xla_off_in_code(fixed)}")
    if not (commands or remarks):
        return None
    if result.native_windows:
        remarks.append("untested on Windows")
    parts = [" && ".join(commands), ", ".join(remarks)]
    return "  # ".join(part for part in parts if part)


def _commands_to_reach(result: BisectResult, fixed: Environment) -> list[str]:
    origin = result.origin
    changes = origin.changes_to(fixed)
    commands = []
    pins = [f'"{name}=={changes[name]}"' for name in result.packages_to_pin(fixed)]
    if pins:
        commands.append(f"pip install {' '.join(pins)}")
    removed = [name for name in changes if name in origin.packages and not changes[name]]
    if removed and origin.tensorflow_name not in changes:  # What another TensorFlow merely lacks does no harm.
        commands.append(f"pip uninstall {' '.join(removed)}")
    for name, value in fixed.variables.items():
        if name != XLA_OFF and origin.variables.get(name) != value:
            commands.append(f"export {name}={shlex.quote(value)}")
    return commands
