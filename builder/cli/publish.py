"""`envbuild publish`"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from builder import host
from builder.cli.after_answer import AfterAnswer, after_answer
from builder.cli.images import code_files
from builder.cli.options import Options
from builder.cli.output import say_json, say_table
from builder.cli.session import Session
from builder.cli.start import pins_of, project_lock
from builder.errors import EnvbuildError, InputError
from builder.image.registry import Registry
from builder.image.render import readable_tag
from builder.image.sbom import sbom
from builder.lock.model import Lock
from builder.project.matrix import Cell, read_matrix
from builder.project.program import SHORT_FITS, Program
from builder.trial.runner import Limits, run_trial
from builder.trial.verify import FAIL, verify

_REPOSITORY = re.compile(r"([\w.-]+(:\d+)?/)?[a-z0-9]+([._/-]+[a-z0-9]+)*")
_TAG = re.compile(r"\w[\w.-]{0,80}", re.ASCII)
_GATE_HINT = "Nothing was pushed. `envbuild bisect` finds what trains."


@dataclass
class _Image:
    session: Session
    script: Program | None
    """The user's own, if it is part of the gate."""
    lock: Lock | None = None
    tags: list[str] = field(default_factory=list)
    """The readable one, then the immutable one."""
    status: str = "planned"
    digest: str | None = None
    sbom: str | None = None
    error: EnvbuildError | None = None

    @contextmanager
    def failing_alone(self) -> Iterator[None]:
        try:
            yield
        except EnvbuildError as error:
            self.status, self.error = "failed", error
            self.session.terminal.note(f"Error: {error.message}\n{error.hint}".strip())


def publish(
    options: Options,
    repository: str,
    *,
    matrix: Path | None,
    tag: str | None,
    dry_run: bool,
    with_code: bool,
    script: str | None,
) -> int:
    """`script` must train in an image before that is pushed. The words on the command line are then its arguments."""
    if script and options.module:
        raise InputError("--script and -m each name what to run.", "Give one of them.")
    if script and options.words[:1] != (script,):
        options = replace(options, words=(script, *options.words))
    if not _REPOSITORY.fullmatch(repository):
        raise InputError(f"{repository} is no repository name.", "Write it in lower case, and give a tag with --tag.")
    if tag and not _TAG.fullmatch(tag):
        raise InputError(f"{tag!r} is no tag.", "Use letters, digits, dots, dashes and underscores, 80 at most.")
    images = []
    for after in _cells(options, matrix):
        image = _Image(after.session, after.session.runnable_program() if script else None)
        images.append(image)
        image.session.out.claim(())
        with image.failing_alone() if matrix else nullcontext():
            image.lock = after.start().lock
    _name(images, tag)
    for image in () if dry_run else images:
        with image.failing_alone():
            _publish(image, repository, code_files(image.session, with_code))
    if options.as_json:
        say_json({"images": [_described(image, repository) for image in images]})
    else:
        say_table([("image", "for", "status", "digest"), *(_row(image, repository) for image in images)])
    return max(image.error.exit_code if image.error else 0 for image in images)


def _cells(options: Options, matrix: Path | None) -> list[AfterAnswer]:
    """Returns what each image starts from."""
    detected = options.gpu.lower() == "auto"
    if matrix and (options.tf or options.lock or options.locked or not detected):
        raise InputError("--matrix names the versions and the GPUs.", "Drop --tf, --gpu, --lock and --locked.")
    if matrix:
        return [after_answer(_options_of(cell, options)) for cell in read_matrix(matrix)]
    after = after_answer(options)
    if after.answer or options.lock or options.locked:
        return [after]
    if project_lock(after.session) and not (pins_of(options) or options.requirements):
        return [AfterAnswer(Session(replace(options, locked=True)))]  # What the team committed, or nothing.
    if detected:
        raise InputError(
            "`publish` never detects its target: a runner with no GPU would publish a CPU image.",
            "Give --gpu (a card, or none), a lock or a --matrix.",
        )
    return [after]


def _options_of(cell: Cell, options: Options) -> Options:
    python = cell.python or options.python
    return replace(options, tf=cell.tensorflow, gpu=cell.gpu, python=python, cuda=cell.cuda, cudnn=cell.cudnn)


def _name(images: list[_Image], tag: str | None) -> None:
    alike = Counter(readable_tag(image.lock) for image in images if image.lock)
    for image in images:
        if lock := image.lock:
            own = readable_tag(lock)
            if alike[own] > 1 and lock.target and lock.cudnn:
                own += f"-cudnn{lock.cudnn.version}-sm{lock.target.capability}"
            image.tags = [f"{tag}-{own}" if tag and len(images) > 1 else tag or own]


def _publish(image: _Image, repository: str, code: dict[str, Path]) -> None:
    if not image.lock:
        return
    session, terminal = image.session, image.session.terminal
    lock = session.images.with_base_digest(image.lock, terminal)
    registry = Registry(session.images.engine, repository, terminal)
    readable, immutable = image.tags[0], f"inputs-{session.images.identity(lock, terminal, code)}"
    image.tags.append(immutable)
    status = "unchanged"
    if not (digest := registry.digest(immutable)):
        built = session.images.build(lock, terminal, code)
        _check(session, lock, built)
        _check_script(image, lock, built)
        # The readable tag moves only once the immutable one stands.
        status, digest = "published", registry.push(built, immutable)
        registry.push(built, readable)
    else:
        pushed = f"{repository}@{digest}"
        _check_script(image, lock, pushed)  # The script may have changed, although the image has not.
        if registry.digest(readable) != digest:
            session.images.engine.fetch(pushed, terminal)
            status, digest = "retagged", registry.push(pushed, readable)
    name = f"sbom/{readable}.cdx.json"
    session.out.write({name: sbom(lock, repository=repository, digest=digest)}, replace_all=False)
    image.status, image.digest, image.sbom = status, digest, host.shown(session.out.path / name)


def _check(session: Session, lock: Lock, built: str) -> None:
    runtime = session.docker(image=built)
    checks = verify(runtime, lock, session.combinations, session.terminal, gpu=False)
    if failed := [f"{check.name} ({check.detail})" for check in checks if check.status == FAIL]:
        raise EnvbuildError(f"The image of {lock.environment} fails verify: {'; '.join(failed)}.", _GATE_HINT)
    trial = run_trial(runtime, lock, SHORT_FITS, Limits(), session.terminal, gpu=False)
    if not (trial.passed and trial.steps):
        raise EnvbuildError(f"The image of {lock.environment} fails a short fit: {trial.summary}", _GATE_HINT)


def _check_script(image: _Image, lock: Lock, reference: str) -> None:
    """Runs the user's script in the image, as a trial on the CPU."""
    if not image.script:
        return
    session = image.session
    name = session.options.words[0]
    with session.terminal.working(f"Running {name} in the image"):
        runtime = session.docker(image=reference)
        trial = run_trial(runtime, lock, image.script, session.limits, session.terminal, gpu=False)
    if not (trial.passed and trial.steps):
        raise EnvbuildError(f"{name} does not train in the image of {lock.environment}: {trial.summary}", _GATE_HINT)
    session.terminal.note(f"{name} trains in the image: {trial.summary}.")


def _described(image: _Image, repository: str) -> dict[str, Any]:
    return {
        "tags": [] if image.error else [f"{repository}:{tag}" for tag in image.tags],
        "digest": image.digest,
        "status": image.status,
        "environment": image.lock and image.lock.environment_json(),
        "sbom": image.sbom,
        "error": image.error and image.error.message,
    }


def _row(image: _Image, repository: str) -> tuple[str, ...]:
    if not image.lock:
        return f"TensorFlow {image.session.options.tf}", image.session.options.gpu, image.status, ""
    target = image.lock.target.name if image.lock.target else "the CPU"
    return f"{repository}:{image.tags[0]}", target, image.status, image.digest or ""
