"""What `envbuild bisect` leaves behind: the files, the printed answer and the change to the requirements."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from builder import host
from builder.cli import images
from builder.cli.after_answer import record_of
from builder.cli.output import say, say_json, say_table
from builder.cli.session import Session
from builder.cli.start import Start
from builder.lock.model import Lock
from builder.project.requirements_fix import RequirementsFix, requirements_fix
from builder.report.answer import Answer
from builder.report.folder import REPORTS
from builder.report.last_answer import record_no_answer
from builder.report.pages import render_reports
from builder.runtime.installer import entry_names
from builder.versions import minor


def hand_over(session: Session, start: Start, answer: Answer, *, write_requirements: bool) -> None:
    lock = answer.recommended
    if lock:
        _write_environment(session, lock)
        image = [session.images.entry(lock, session.terminal)] if answer.runtime == "docker" else []
        session.store.recommend([*entry_names(lock).values(), *image])
    else:
        record_no_answer(session.out)
    session.out.write(render_reports(answer, secrets=session.variables), replace_all=False)

    if not session.options.as_json:
        _say_answer(session, answer)
    change = None
    if lock and (session.options.save or write_requirements):
        change = _offer_fix(session, _fix_for(session, start, answer, lock), lock, write=write_requirements)
    if session.options.as_json:
        say_json(answer.as_json() | {"requirements_change": change})


def _write_environment(session: Session, lock: Lock) -> None:
    images.write(session, lock, {})
    session.out.write(record_of(session, lock).files(), replace_all=False)


def _say_answer(session: Session, answer: Answer) -> None:
    say(f"\n{answer.headline}", bold=True)
    say("\n".join(answer.explanation) + "\n")
    names = [*(images.FILES[:3] if answer.recommended else ()), *REPORTS]
    written = ("Written", f"{host.shown(session.out.path)}/{{{','.join(names)}}}")
    say_table([*answer.actions, written], header=False, indent="  ")


def _fix_for(session: Session, start: Start, answer: Answer, lock: Lock) -> RequirementsFix:
    declared, fixed = session.declared, lock.environment
    wanted = {*answer.packages_to_pin(fixed), *start.needs.inferred}
    if wanted and not (declared and declared.tensorflow_range(fixed.python) == f"=={fixed.tensorflow}"):
        wanted.add(fixed.core)  # The other pins were tried with this release alone.
    folder = session.script.parent if session.script else Path.cwd()
    fix = requirements_fix(declared, lock, wanted, new_file=host.relative(folder / "requirements.txt"))
    if minor(fixed.python) != minor(answer.origin.python):
        fix.remarks.append(f"These versions were tried on Python {minor(fixed.python)}.")
    fix.remarks += [f"It also needs {name}={value}." for name, value in fixed.variables.items()]
    if session.notebook_installs and (own := wanted & _pinned_by_notebook(session)):
        fix.remarks.append(f"The notebook installs {', '.join(sorted(own))} itself: change those cells too.")
    return fix


def _pinned_by_notebook(session: Session) -> set[str]:
    installs = session.notebook_installs
    lines = [*installs.listed, *installs.tensorflow] if installs else []
    return {line.name for line in lines if line.requirement.specifier}


def _offer_fix(session: Session, fix: RequirementsFix, lock: Lock, *, write: bool) -> dict[str, Any]:
    """Prints the change, writes it if the user asks for that, and returns its description for the JSON."""
    show = session.terminal.note if session.options.as_json else say
    if fix.files:
        show(f"\nThe same fix in your requirements:\n\n{fix.diff}")
    for remark in fix.remarks:
        show(remark)
    names = [host.shown(file.path) for file in fix.files]
    if fix.files and not write:
        reply = session.terminal.ask(f"Write this to {' and '.join(names)}? [y/N]")
        write = (reply or "").lower() in ("y", "yes")
    if fix.files and write:
        fix.write()
        show(f"Written to {' and '.join(names)}.")
        # The requirements now ask for the answer, so this change must not make it out of date.
        afterwards = Session(session.options)
        _write_environment(afterwards, replace(lock, requested=afterwards.requested))
    elif fix.files:
        show("Nothing was changed. To write it, run the same command with --write-requirements.")
    return {"files": names, "diff": fix.diff, "remarks": fix.remarks, "written": bool(fix.files) and write}
