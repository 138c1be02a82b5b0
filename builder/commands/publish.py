"""`envbuild publish` builds images, checks them and pushes them to a registry."""

import re
from collections import Counter
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

from builder.catalog.combinations import Combinations
from builder.catalog.gpus import find_gpu
from builder.catalog.releases import find_release
from builder.context.answer_review import Review, review_answer
from builder.context.docker import assembler_for, images_for
from builder.context.environment_files import project_code
from builder.context.runtimes import docker_runtime
from builder.context.wiring import open_project, open_store
from builder.image.assembly import AssembledImage, Code
from builder.image.plan import readable_tag
from builder.image.render import sbom
from builder.isolation.sandbox import has_namespaces
from builder.model.diagnosis import Status
from builder.model.errors import EngineFault, EnvbuildError, InputError
from builder.model.formats.matrix import Cell, parse_matrix
from builder.model.framework import default_framework
from builder.model.lock import Lock
from builder.model.options import EnvironmentOptions, Limits, ProjectOptions
from builder.project.program import SHORT_FITS, Program
from builder.project.project import Project
from builder.registry.repository import Repository
from builder.report.trials import summary
from builder.runtime.interface import JobRunner
from builder.runtime.local.unpacked import running_in
from builder.system import host, progress
from builder.system.engine import Engine
from builder.system.files import read_yaml
from builder.system.results_folder import ResultsFolder
from builder.trial.runner import TrialPlan, run_trial
from builder.trial.verify import check_stack

_REPOSITORY = re.compile(r"([\w.-]+(:\d+)?/)?[a-z0-9]+([._/-]+[a-z0-9]+)*")
_TAG = re.compile(r"\w[\w.-]{0,80}", re.ASCII)
_NOT_PUSHED_HINT = "Nothing was pushed. `envbuild bisect` finds what trains."
_NO_GPU = ("none", "cpu")


@dataclass(frozen=True, kw_only=True)
class PublishRequest:
    repository: str
    project: ProjectOptions
    environment: EnvironmentOptions
    results: ResultsFolder
    matrix: Path | None
    tag: str | None
    dry_run: bool
    with_code: bool
    script_limits: Limits | None
    """If given, an image is pushed only if the project's script trains in it within these limits."""


class ImageStatus(Enum):
    PLANNED = "planned"
    PUBLISHED = "published"
    UNCHANGED = "unchanged"
    """The registry has the image already, under the same tags."""
    RETAGGED = "retagged"
    """The registry has the image already, and its readable tag was moved to it."""
    FAILED = "failed"


@dataclass(frozen=True)
class ScriptGate:
    """The user's own script, which must train in an image."""

    name: str
    program: Program
    limits: Limits


@dataclass(kw_only=True)
class Publication:
    """One image, and how far it has come."""

    project: Project
    options: EnvironmentOptions
    gate: ScriptGate | None = None
    lock: Lock | None = None
    tags: list[str] = field(default_factory=list)
    """The readable tag, and then the immutable one."""
    status: ImageStatus = ImageStatus.PLANNED
    digest: str | None = None
    sbom: Path | None = None
    error: EnvbuildError | None = None


def publish(request: PublishRequest) -> list[Publication]:
    """Builds, checks and pushes each image, and returns what became of each.

    One that fails does not stop the others.
    """
    _check_names(request)
    publications = []
    for review, options in _starting_points(request):
        publications.append(_plan(request, review, options))
    _give_readable_tags(publications, request.tag)
    code = project_code(request.results) if request.with_code else {}
    if request.dry_run:
        return publications
    if request.with_code:
        request.results.remove_code(keeping=code)
    for publication in publications:
        try:
            if publication.lock:
                _push(request, publication, publication.lock, code)
        except EnvbuildError as error:
            _record_failure(publication, error)
    return publications


def _check_names(request: PublishRequest) -> None:
    if not _REPOSITORY.fullmatch(request.repository):
        hint = "Write it in lower case, and give a tag with --tag."
        raise InputError(f"{request.repository} is not a repository's name.", hint)
    if request.tag and not _TAG.fullmatch(request.tag):
        hint = "Use letters, digits, dots, dashes and underscores, 80 at most."
        raise InputError(f"{request.tag!r} is not a valid tag.", hint)


def _starting_points(request: PublishRequest) -> list[tuple[Review, EnvironmentOptions]]:
    """Returns the project and the options of each image."""
    options = request.environment
    if request.matrix:
        if options.pins.release or options.lock or options.locked or not options.gpu.is_automatic:
            raise InputError("--matrix names the versions and the GPUs.", "Drop --tf, --gpu, --lock and --locked.")
        cells = [_options_for(cell, options) for cell in read_matrix(request.matrix)]
        return [(review_answer(request.project, cell, request.results), cell) for cell in cells]

    review = review_answer(request.project, options, request.results)
    if review.answer or options.lock or options.locked:
        return [(review, options)]
    if review.project.lock_path() and not (options.pins or request.project.requirements):
        # What the team committed is published, or nothing.
        return [(Review(open_project(request.project)), replace(options, locked=True))]
    if options.gpu.is_automatic:
        raise InputError(
            "`publish` never detects its target: a runner with no GPU would publish a CPU image.",
            "Give --gpu (a card, or none), a lock or a --matrix.",
        )
    return [(review, options)]


def read_matrix(path: Path) -> list[Cell]:
    """Returns the images to publish. Every name is checked here, so that a mistake shows before any build."""
    cells = parse_matrix(read_yaml(path), str(path))
    try:
        for cell in cells:
            find_release(default_framework(), cell.tensorflow)
            if cell.gpu.lower() not in _NO_GPU:
                find_gpu(cell.gpu)
    except InputError as error:
        raise InputError(f"{path}: {error.message}", error.hint) from None
    return cells


def _options_for(cell: Cell, options: EnvironmentOptions) -> EnvironmentOptions:
    python = cell.python or options.pins.python
    pins = replace(options.pins, release=cell.tensorflow, python=python, cuda=cell.cuda, cudnn=cell.cudnn)
    return replace(options, pins=pins, gpu=replace(options.gpu, card=cell.gpu))


def _plan(request: PublishRequest, review: Review, options: EnvironmentOptions) -> Publication:
    """Locks one image. With --matrix, a failure to lock is recorded and not raised."""
    publication = Publication(project=review.project, options=options)
    if request.script_limits:
        program = review.project.runnable_program()
        publication.gate = ScriptGate(review.project.options.words[0], program, request.script_limits)
    request.results.check(())
    try:
        publication.lock = review.origin(options, to_run=False).lock
    except EnvbuildError as error:
        if not request.matrix:
            raise
        _record_failure(publication, error)
    return publication


def _record_failure(publication: Publication, error: EnvbuildError) -> None:
    publication.status = ImageStatus.FAILED
    publication.error = error
    progress.note(f"Error: {error.message}\n{error.hint}".strip())


def _give_readable_tags(publications: list[Publication], given_tag: str | None) -> None:
    """Gives each image its readable tag. Images that would share one are told apart by their cuDNN and their GPU."""
    uses = Counter(readable_tag(publication.lock) for publication in publications if publication.lock)
    for publication in publications:
        lock = publication.lock
        if not lock:
            continue
        tag = readable_tag(lock)
        if uses[tag] > 1 and lock.target and lock.cudnn:
            tag += f"-cudnn{lock.cudnn.version}-sm{lock.target.capability}"
        if given_tag:
            tag = f"{given_tag}-{tag}" if len(publications) > 1 else given_tag
        publication.tags = [tag]


def _push(request: PublishRequest, publication: Publication, lock: Lock, code: Code) -> None:
    """Assembles, checks and pushes the image unless the registry has it, then tags it and writes its SBOM."""
    assembler = assembler_for(publication.project)
    lock = assembler.bases.pinned(lock)
    repository = Repository(request.repository)
    readable = publication.tags[0]
    status = ImageStatus.UNCHANGED

    # Only a reproducible image is named after its inputs. Any other must be assembled to learn its tag.
    immutable = _immutable_tag(assembler.name_of_inputs(lock, code))
    digest = repository.digest(immutable)
    if not digest:
        repository.check_can_push()
        with assembler.packed(lock, code) as image:
            immutable = _immutable_tag(image.identity)
            if not repository.digest(immutable):
                with in_new_image(image, lock, code, publication.project) as in_image:
                    check_image(in_image, lock, Combinations(lock.framework, publication.options.gpu.combinations))
                    if publication.gate:
                        _check_script(in_image, lock, publication.gate)
            # The checks take minutes, in which another publish may have set the tag. It must never move.
            digest = repository.digest(immutable)
            if not digest:
                repository.push(image, immutable)
                digest = image.digest
                status = ImageStatus.PUBLISHED
    publication.tags.append(immutable)

    if status is ImageStatus.UNCHANGED:
        if publication.gate:  # The script may have changed, although the image has not.
            with _in_published_image(request.repository, digest, publication.project) as in_image:
                _check_script(in_image, lock, publication.gate)
        if repository.digest(readable) != digest:
            status = ImageStatus.RETAGGED
    if status is not ImageStatus.UNCHANGED:  # The readable tag moves only once the immutable one is pushed.
        repository.retag(digest, readable)

    sbom_name = f"sbom/{readable}.cdx.json"
    request.results.write({sbom_name: sbom(lock, repository=request.repository, digest=digest)}, replace_all=False)
    publication.status = status
    publication.digest = digest
    publication.sbom = request.results.path / sbom_name


def _immutable_tag(identity: str) -> str:
    return f"inputs-{identity}"


def check_image(in_image: JobRunner, lock: Lock, combinations: Combinations) -> None:
    """Raises an error unless the image passes `verify` and trains envbuild's own small models."""
    checks = check_stack(in_image, lock, combinations, gpu=False)
    failed = [f"{check.name} ({check.detail})" for check in checks if check.status is Status.FAIL]
    if failed:
        raise EnvbuildError(f"The image of {lock.environment} fails verify: {'; '.join(failed)}.", _NOT_PUSHED_HINT)
    trial = run_trial(in_image, TrialPlan(lock=lock, program=SHORT_FITS, limits=Limits(), gpu=False))
    if not (trial.passed and trial.steps):
        raise EnvbuildError(f"The image of {lock.environment} fails a short fit: {summary(trial)}", _NOT_PUSHED_HINT)


def _check_script(in_image: JobRunner, lock: Lock, gate: ScriptGate) -> None:
    """Raises an error unless the user's script trains in the image."""
    plan = TrialPlan(lock=lock, program=gate.program, limits=gate.limits, gpu=False)
    with progress.working(f"Running {gate.name} in the image"):
        trial = run_trial(in_image, plan)
    if not (trial.passed and trial.steps):
        raise EnvbuildError(
            f"{gate.name} does not train in the image of {lock.environment}: {summary(trial)}", _NOT_PUSHED_HINT
        )
    progress.note(f"{gate.name} trains in the image: {summary(trial)}.")


def in_new_image(image: AssembledImage, lock: Lock, code: Code, project: Project) -> AbstractContextManager[JobRunner]:
    """Returns a context in which jobs run inside an image that has just been assembled."""
    if _checks_need_the_engine():
        name = images_for(project).build(lock, code, ready=image)
        return nullcontext(docker_runtime(project, image=name))
    return running_in(image, open_store())


def _in_published_image(repository: str, digest: str, project: Project) -> AbstractContextManager[JobRunner]:
    """Returns a context in which jobs run inside an image from the registry."""
    name = f"{repository}@{digest}"
    if _checks_need_the_engine():
        return nullcontext(docker_runtime(project, image=name))
    image = Repository(repository).pull(digest)
    progress.download(name, sum(layer.size for layer in image.layers))
    return running_in(image, open_store())


def _checks_need_the_engine() -> bool:
    """Tells whether the checks are to run in Docker, and not in the unpacked image on this machine.

    A namespace is preferred, since it is quicker and takes less disk. With neither namespaces nor an engine, the checks
    run without the base image's system libraries.
    """
    if not host.runs_environments():
        return True
    if has_namespaces():
        return False
    try:
        Engine()
    except EngineFault:
        return False
    return True
