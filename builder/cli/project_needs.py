"""The project's needs as a lock: its files, its own package, its notebook's installs and its imports together."""

import copy
from collections.abc import Callable
from pathlib import Path

from builder.cli.session import Session
from builder.lock.model import Lock
from builder.project import imports, repository
from builder.project.choosing import Choice
from builder.project.formats.active import read_active_environment
from builder.project.needs import Needs
from builder.project.notebook_installs import put_on_top
from builder.project.pairs import Pins
from builder.project.planner import Planner
from builder.wording import some_of

MOST_NAMES_SHOWN = 8


def lock_project(
    session: Session, planner: Planner, pins: Pins, *, keeping: Lock | None, to_run: bool
) -> tuple[Lock, Needs]:
    """Locks the environment that the project describes, and says where it came from."""

    def choose(needs: Needs) -> Choice:
        return planner.choose(needs, pins, keeping=keeping, allow_impossible=to_run)

    # The active environment is what the user really runs, so nothing is added to it but a notebook's own installs.
    active = None if keeping or pins or session.options.requirements else read_active_environment()
    needs = active or _declared_needs(session, pins)
    if session.notebook_installs:
        put_on_top(needs, session.notebook_installs)
    leave_out_own_packages(session, needs)
    _say_what_was_read(session, needs, pins, with_passed_over=not active)
    choice = choose(needs) if active else choose_with_imports(session, needs, choose)
    planner.announce(choice, needs)
    return choice.lock, needs


def choose_with_imports(session: Session, needs: Needs, choose: Callable[[Needs], Choice]) -> Choice:
    """Chooses the environment for `needs` and for the imports that they omit, which are added to them."""
    program, ask = session.program, session.terminal.ask
    if not program:
        return choose(needs)
    # With no list of packages at all, and no shell command that could fetch code, nothing can provide the module.
    nothing_provides = not (needs.listed or needs.names_tensorflow or (program.notebook and program.notebook.commands))
    if nothing_provides and not needs.local_packages:
        imports.add_unknown_imports(program, needs, installed=(), ask=ask, insist=True)
        choice = choose(needs)
    else:
        choice = imports.without_unused_failures(program, needs, choose)
        installed = {*choice.lock.environment.packages, *session.own_package_names}
        if imports.add_unknown_imports(program, needs, installed, ask=ask, insist=False):
            choice = choose(needs)
    choice = imports.with_imported_packages(program, needs, choice, choose)
    for note in needs.notes:
        session.terminal.note(note)
    return choice


def leave_out_own_packages(session: Session, needs: Needs) -> None:
    if listed := needs.names & session.own_package_names:
        needs.remove(listed)
        needs.notes.append(f"{', '.join(sorted(listed))} is taken from the project's own folder, not from the index.")


def _declared_needs(session: Session, pins: Pins) -> Needs:
    problem = session.declaration.problem
    if problem and not pins.tensorflow and not (session.notebook_installs and session.notebook_installs.tensorflow):
        raise problem
    # It is a copy, since the lock records what the project declares and not what is added here.
    return copy.deepcopy(session.declared) or Needs(_origin_without_files(session, pins))


def _origin_without_files(session: Session, pins: Pins) -> str:
    if session.notebook_installs:
        return session.notebook_installs.origin
    return "your pins" if pins else "the newest known-good combination"


def _say_what_was_read(session: Session, needs: Needs, pins: Pins, *, with_passed_over: bool) -> None:
    say = session.terminal.note
    say(f"Environment: {needs.origin}.")
    if with_passed_over and (passed_over := session.declaration.passed_over(needs)):
        say(f"Passed over: {some_of(passed_over, most=MOST_NAMES_SHOWN)}.")
    if needs.left_out:
        names = some_of(sorted(set(needs.left_out)), most=MOST_NAMES_SHOWN)
        say(f"Left out, as not for Linux or not on the index by that name: {names}.")
    for note in (*needs.unread, *needs.notes):
        say(note)
    if not (pins or needs.limits_tensorflow) and (advice := repository.as_of_advice(Path.cwd())):
        say(advice)
