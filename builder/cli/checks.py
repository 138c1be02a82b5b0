"""`envbuild verify` and `envbuild doctor`"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from builder.catalog.detect import has_directx
from builder.cli.after_answer import after_answer
from builder.cli.options import Options
from builder.cli.output import say, say_json, say_table
from builder.cli.session import Session
from builder.image.render import DEFAULT_BASE
from builder.trial import verify as verification
from builder.trial.verify import FAIL, PASS, SKIP, WARN, Check


def verify(options: Options) -> int:
    after = after_answer(options)
    session, lock = after.session, after.start().lock
    here = session.present_gpu if lock.cuda else None
    gpu = bool(here and here.capability) if lock.cuda else bool(lock.target and has_directx())
    checks = verification.verify(session.runtime(lock, gpu=gpu), lock, session.combinations, session.terminal, gpu=gpu)
    if not lock.target:
        session.terminal.note("This environment is for the CPU. Name a card with --gpu to check a CUDA stack.")
    return _report(checks, options, environment=lock.environment_json())


def doctor(options: Options) -> int:
    from builder.doctor.checks import checks_of
    from builder.doctor.examine import examine

    session = Session(options)
    with session.terminal.working("Examining this machine"):
        machine = examine(session.store.root, options.base_image or DEFAULT_BASE, session.terminal)
    return _report(checks_of(machine), options, machine=asdict(machine))


def _report(checks: Sequence[Check], options: Options, **more: object) -> int:
    counts = Counter(check.status for check in checks)
    if options.as_json:
        say_json({"ok": not counts[FAIL], "checks": [asdict(check) for check in checks], **more})
    else:
        say_table([(check.status, check.name, check.detail) for check in checks], header=False)
        for fix in dict.fromkeys(f"{check.name}: {check.fix}" for check in checks if check.fix):
            say(f"\n{fix}")
        warned = f"{counts[WARN]} with a warning, " * bool(counts[WARN])
        say(f"\n{counts[PASS]} passed, {counts[FAIL]} failed, {warned}{counts[SKIP]} could not be checked.", bold=True)
    return 1 if counts[FAIL] else 0
