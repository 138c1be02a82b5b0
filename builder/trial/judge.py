"""From the supervisor's facts and the log to a Trial. Pure."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from packaging.utils import canonicalize_name

from builder.catalog.packages import package_of
from builder.diagnose.logs import piece_of
from builder.diagnose.rules import all_rules, diagnose, known_cause
from builder.model.diagnosis import HARMLESS, Cause
from builder.model.environment import Environment
from builder.model.redaction import plain
from builder.model.trial import Outcome, ScriptFault, Trial
from builder.system import resources
from builder.trial import frames
from builder.trial.frames import Locate

Facts = Mapping[str, Any]

_NO_VERSION_HELPS = {"NameError", "UnboundLocalError", "FileNotFoundError", "IsADirectoryError", "NotADirectoryError"}
_SYNTAX = {"SyntaxError", "IndentationError", "TabError"}
_ERROR_LINE = re.compile(r"^\s*(?:[\w.]+\.)?(\w*(?:Error|Exception)): +(\S.*)$", re.MULTILINE)
_WRAPPING = re.compile(
    r"in (user|converted) code|Exception encountered when calling|Graph execution error|Detected at node|^\s|^Node:"
    r"|^Traceback|root error\(s\) found"
)
_NAMED_PACKAGE = re.compile(r"No module named '([\w.]+)'|(\w+) is not installed|pip install ([\w-]+)|import (PIL)")
_SWITCH_SIGNS = {"onednn-off": r"(?i)_mkl|dnnl|onednn (?!custom)", "xla-off": r"(?i)xla_?(compile|launch|run)|tf2xla"}


def judge(facts: Facts, log: str, *, locate: Locate, environment: Environment) -> Trial:
    trial = replace(
        _outcome(facts, log, locate),
        steps=facts["steps"],
        shortened="cut" in facts or facts.get("stop", {}).get("why") == "budget",
        seconds=round(facts["seconds"], 2),
        step_seconds=tuple(facts["step_seconds"]),
        import_seconds=facts.get("imported", {}).get("seconds"),
        first_step_seconds=facts.get("first_step_seconds"),
        peak_memory=facts["peak_memory"],
        device=("GPU" if facts["devices"]["visible"] else "CPU") if "devices" in facts else None,
    )
    if not trial.passed:
        trial = _diagnosed(trial, log, environment)
    return _with_empty_batch(trial, facts["empty_batch"], locate) if "empty_batch" in facts else trial


def _outcome(facts: Facts, log: str, locate: Locate) -> Trial:
    code = facts.get("exit_code", 0)
    threads = frames.dumped_threads(facts["dump"])
    threads = threads or [frames.Thread(stack) for stack in facts.get("snapshot", {}).get("stacks", ())]
    if facts.get("stop", {}).get("why") == "no-gpu":
        return Trial(outcome=Outcome.NO_GPU, message="a GPU was asked for, and TensorFlow lists none")
    if "stall" in facts or "timed_out" in facts:
        return _stall(facts, threads, locate)
    if code < 0:
        return _crash(-code, facts, threads, locate)
    if code and "exception" in facts:
        return _exception(facts["exception"]["chain"], locate)
    if code:
        last = next((line.strip() for line in plain(log).splitlines()[::-1] if line.strip()), "no output")
        location = frames.innermost(frames.quoted_frames(log[-20000:]), locate)
        message = f"exit code {code}: {last[:200]}"
        return Trial(outcome=Outcome.EXCEPTION, error="SystemExit", message=message, location=location)
    if not (loss := facts.get("loss", {"finite": True}))["finite"]:
        message = f"the loss was {loss['value']} from step {loss['step']} on"
        return Trial(outcome=Outcome.NAN, message=message, location=frames.innermost(loss["stack"], locate))
    return Trial(outcome=Outcome.PASS)


def _stall(facts: Facts, threads: list[frames.Thread], locate: Locate) -> Trial:
    location, feeding = frames.awaited(threads, locate)
    where = f"after step {facts['steps']}" if facts["steps"] else "before the first step"
    trial = Trial(outcome=Outcome.STALL, location=location, stacks=frames.formatted(threads))
    if "stall" not in facts:
        return replace(trial, outcome=Outcome.TIMEOUT, message=f"still running at the time limit, {where}")
    kind, seconds = facts["stall"]["kind"], facts["stall"]["seconds"]
    if kind == "endless":
        message = f"a pass over data of unknown length had not ended after {seconds:.0f} s: likely endless, not proven"
        fault = ScriptFault.CERTAIN if facts.get("infinite_data") else ScriptFault.LIKELY
        evidence = (
            "the dataset repeats for ever, and `fit` has no steps_per_epoch"
            if fault is ScriptFault.CERTAIN
            else message
        )
        causes = (known_cause("data-pipeline-hang", evidence),)
        return replace(trial, error=kind, message=evidence, causes=causes, script_fault=fault)
    message = f"{kind} with no progress for {seconds:.0f} s, {where}"
    causes_ = (
        (known_cause("data-pipeline-hang", f"the thread that feeds training is at {location}"),) if feeding else ()
    )
    return replace(trial, error=kind, message=message, causes=causes_)


def _crash(signal: int, facts: Facts, threads: list[frames.Thread], locate: Locate) -> Trial:
    by_relevance = [*(thread for thread in threads if thread.current), *reversed(threads)]
    location = next(filter(None, (frames.innermost(thread.stack, locate) for thread in by_relevance)), None)
    meaning = resources.table("causes")["signals"].get(str(signal), f"signal {signal}")
    trial = Trial(
        outcome=Outcome.CRASH,
        error=meaning.split(",")[0],
        message=meaning,
        location=location,
        stacks=frames.formatted(threads),
    )
    if trial.error == "SIGKILL" and facts["killed_for_memory"]:
        message = "killed by the kernel for lack of memory"
        return replace(
            trial, outcome=Outcome.OOM, message=message, causes=(known_cause("host-out-of-memory", message),)
        )
    return trial


def _exception(chain: list[dict[str, Any]], locate: Locate) -> Trial:
    """The last exception is often a wrapper, so the telling one is looked for down the chain and inside the message."""
    recursion = next((link for link in chain if link["type"] == "RecursionError"), None)
    link = recursion or [link for link in chain if link["declared"]][-1]
    error, text = _telling(link["type"], plain(link["message"]))
    stack = [*chain[0]["stack"], *(link["stack"] if link is not chain[0] else ())]
    with_quoted = [*stack, *frames.quoted_frames(link["message"])]
    location = (frames.most_repeated if recursion else frames.innermost)(with_quoted, locate)
    own = [n for n, (file, line, _) in enumerate(stack) if locate(file, line)]
    below = stack[own[-1] + 1 :] if own else stack
    fault = None
    if error in _SYNTAX and not below:
        fault = ScriptFault.LIKELY  # A newer Python may accept it.
    elif error in _NO_VERSION_HELPS:
        fault = (
            ScriptFault.LIKELY
            if any(re.search(r"site-packages/(tensorflow|keras)", f) for f, _, _ in below)
            else ScriptFault.CERTAIN
        )
    libraries = (found[1] for file, _, _ in below[::-1] if (found := re.search(r"site-packages/(\w+)", file)))
    out_of_memory = error in ("ResourceExhaustedError", "MemoryError", "_ArrayMemoryError")
    return Trial(
        outcome=Outcome.OOM if out_of_memory else Outcome.EXCEPTION,
        error=error,
        message=f"{error}: {text}"[:300] if text else error,
        location=location,
        in_import=any(function == "<module>" for _, _, function in below),
        suspects=("python",) if error in _SYNTAX else tuple(filter(None, map(package_of, libraries)))[:1],
        script_fault=fault,
        stacks=frames.formatted([frames.Thread(stack)]),
    )


def _telling(error: str, message: str) -> tuple[str, str]:
    inner = [found for found in _ERROR_LINE.findall(message) if not _WRAPPING.search(found[1])]
    if inner:
        return inner[-1][0], inner[-1][1]
    lines = [line for line in message.strip().splitlines() if line.strip()]
    return error, next((line for line in lines if not _WRAPPING.search(line)), lines[-1].strip() if lines else "")


def _diagnosed(trial: Trial, log: str, environment: Environment) -> Trial:
    found = [cause for cause in diagnose([piece_of(log)]).causes if _applies(cause, trial, environment)]
    causes = tuple({cause.id: cause for cause in (*trial.causes, *found)}.values())
    rules = [all_rules()[cause.id] for cause in causes]
    named = [name for groups in _NAMED_PACKAGE.findall(trial.message) for name in groups if name]
    absent = [package_of(name) or package_of(canonicalize_name(name)) for name in named]
    suspects = [*(axis for row in rules for axis in row.suspects), *filter(None, absent), *trial.suspects]
    switches = [name for row in rules for name in row.switches]
    switches += [name for name, sign in _SWITCH_SIGNS.items() if re.search(sign, log)]
    if trial.in_import and causes and rules[0].suspects:
        trial = replace(trial, message=causes[0].evidence[0])  # What an import raises last is mostly an after-effect.
    missing_own = trial.error == "ModuleNotFoundError" and not trial.in_import and "." not in "".join(named)
    if (missing_own and not any(absent)) or (trial.error == "SystemExit" and "usage:" in log):
        trial = replace(trial, script_fault=ScriptFault.CERTAIN)
    return replace(trial, causes=causes, suspects=tuple(dict.fromkeys(suspects)), switches=tuple(switches))


def _applies(cause: Cause, trial: Trial, environment: Environment) -> bool:
    """A trial knows more than a bare log: an environment with no CUDA complains about CUDA, and that is no cause."""
    if cause.id in ("cuda-library-missing", "pip-cuda-libs-not-found", "driver-missing", "gpu-out-of-memory"):
        return environment.cuda is not None
    if cause.id == "keras3-api":
        return environment.packages.get("keras", "").startswith("3")
    return cause.id != HARMLESS and not (cause.id == "script-error" and (trial.in_import or not trial.error))


def _with_empty_batch(trial: Trial, finding: Facts, locate: Locate) -> Trial:
    """It is the fault only where nothing else went wrong, or where the failure came in that very step."""
    location = frames.innermost(finding["stack"], locate)
    shape = tuple(finding["shape"])
    cause = known_cause("empty-or-bad-input", f"a batch of shape {shape} reached the model at {location or 'fit'}")
    others = tuple(other for other in trial.causes if other.id not in (cause.id, "script-error"))
    if trial.outcome in (Outcome.PASS, Outcome.NAN) or trial.steps == finding["step"]:
        return replace(trial, causes=(cause, *others), location=location, script_fault=ScriptFault.CERTAIN)
    return replace(trial, causes=(*others, cause))
