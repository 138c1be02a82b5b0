"""`envbuild render` writes an environment's files, and `envbuild build` also builds its image."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from builder.context.answer_review import Review, review_answer
from builder.context.environment_files import check_writable, project_code, save_as_project_lock, write_environment
from builder.context.origin import choose_origin_to_write
from builder.model.errors import InputError
from builder.model.lock import Lock
from builder.model.options import EnvironmentOptions, ProjectOptions
from builder.project.project import Project
from builder.system.files import can_write_in
from builder.system.results_folder import ResultsFolder
from builder.system.snapshots import Snapshot


@dataclass(frozen=True, kw_only=True)
class BuildRequest:
    project: ProjectOptions
    environment: EnvironmentOptions
    results: ResultsFolder
    save: bool
    """Write the lock as the project's own too."""
    with_code: bool
    """Copy the project into the image."""


@dataclass(frozen=True)
class Rendered:
    lock: Lock
    files: list[Path]


@dataclass(frozen=True)
class Built:
    lock: Lock
    image: str
    digest: str | None = None
    """The digest of an archive's manifest. An image in the engine has none, since its layers are not compressed."""


def render(request: BuildRequest) -> Rendered:
    """Locks the environment, and writes its files into the results folder."""
    review = review_answer(request.project, request.environment, request.results)
    check_writable(review.project, request.results, save=request.save)
    lock = _lock_to_write(request, review)
    code = project_code(request.results) if request.with_code else {}
    return Rendered(lock, _write(request, review.project, lock, code))


def build(request: BuildRequest, *, tag: str | None = None) -> Built:
    """Writes the environment's files, and builds its image into the Docker engine."""
    from builder.context.docker import images_for  # The Docker SDK is slow to import, and `render` needs none.

    review = review_answer(request.project, request.environment, request.results)
    check_writable(review.project, request.results, save=request.save)
    images = images_for(review.project)  # Without an engine, it fails here and not after resolving.
    lock = images.with_base_digest(_lock_to_write(request, review))
    code = project_code(request.results) if request.with_code else {}
    _write(request, review.project, lock, code)
    image = images.build(lock, code)
    if tag:
        image = images.tag(image, tag)
    return Built(lock, image)


def build_archive(request: BuildRequest, output: Path, *, tag: str | None = None) -> Built:
    """Writes the image to a file, as an OCI archive."""
    from builder.context.docker import assembler_for
    from builder.image.archive import write_archive
    from builder.image.build import image_name

    _check_output(output)
    review = review_answer(request.project, request.environment, request.results)
    check_writable(review.project, request.results, save=request.save)
    assembler = assembler_for(review.project)
    lock = assembler.bases.pinned(_lock_to_write(request, review))
    code = project_code(request.results, archive=output) if request.with_code else {}
    _write(request, review.project, lock, code)
    with assembler.packed(lock, code) as image:
        name = tag or image_name(image.identity)
        write_archive(image, name, output)
    return Built(lock, name, image.digest)


def _check_output(output: Path) -> None:
    if output.exists() and not output.is_file():
        raise InputError(f"{output} is not a plain file.", "Give --output the name of a file, such as image.tar.")
    if not can_write_in(output.parent):
        raise InputError(f"Cannot write {output}.", "Give --output a file in a folder that you may write in.")


def _lock_to_write(request: BuildRequest, review: Review) -> Lock:
    """Returns the last bisect's answer if that is still valid, and otherwise the project's lock, brought up to date."""
    if review.answer:
        return review.origin(request.environment, to_run=False).lock
    return choose_origin_to_write(review.project, request.environment, request.results).lock


def _write(request: BuildRequest, project: Project, lock: Lock, code: Mapping[str, Snapshot]) -> list[Path]:
    files = write_environment(lock, request.results, code)
    if request.save:
        save_as_project_lock(lock, project)
    return files
