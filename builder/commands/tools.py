"""Putting together the objects that commands work with."""

from builder.model.fingerprint import fingerprint
from builder.model.options import ProjectOptions
from builder.project.project import Project
from builder.resolve.index_settings import download_variables
from builder.resolve.uv import Uv
from builder.store.installer import Installer
from builder.store.store import Store
from builder.system.results_folder import ResultsFolder


def open_store() -> Store:
    return Store(remove_image=_remove_image)


def open_project(options: ProjectOptions) -> Project:
    return Project(options, open_store().generated)


def results_in_the_store(*, in_place_of: ResultsFolder) -> ResultsFolder:
    """Returns the folder for a project that cannot hold its own results. It is the same each time, and never pruned."""
    name = fingerprint(str(in_place_of.path))
    return ResultsFolder(open_store().root / "results" / name, in_place_of=in_place_of)


def installer_for(project: Project) -> Installer:
    """Returns an installer that downloads from the indexes that the project and the user's settings name."""
    index_url = project.needs.index_url if project.needs else None
    extra_index_urls: list[str] = []
    for needs in (project.needs, project.notebook_installs):
        if needs:
            extra_index_urls += needs.extra_index_urls
    variables = download_variables(index_url, tuple(dict.fromkeys(extra_index_urls)))
    return Installer(open_store(), Uv(variables))


def _remove_image(tag: str) -> bool:
    from builder.image.build import remove_image  # The Docker SDK is slow to import.

    return remove_image(tag)
