"""What one command works with, each part made when it is first needed."""

import importlib.util
import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from builder import host
from builder.catalog.combinations import Combinations
from builder.catalog.detect import detect_gpu, has_directx
from builder.catalog.gpus import Gpu
from builder.cli.options import Options
from builder.cli.target import named_gpu
from builder.cli.terminal import Terminal
from builder.environment import TENSORFLOW
from builder.errors import Fault, InputError
from builder.lock.locker import Locker
from builder.lock.model import VARIABLE_NAME, Lock, Target
from builder.lock.settings import download_variables
from builder.lock.uv import Uv
from builder.project import staleness
from builder.project.discovery import Declaration, Project
from builder.project.formats import read_named_needs
from builder.project.formats.local_package import local_package
from builder.project.layout import Layout
from builder.project.needs import Needs
from builder.project.notebook_installs import notebook_installs
from builder.project.planner import Planner
from builder.project.program import Program, find_script, load_program
from builder.project.refusals import refuse_the_impossible
from builder.report.folder import Folder
from builder.runtime.base import Runtime
from builder.runtime.installer import Installer
from builder.runtime.local import LocalRuntime
from builder.runtime.store import Store
from builder.trial.runner import Limits

if TYPE_CHECKING:
    from builder.image.build import Images
    from builder.runtime.cluster import RayRuntime
    from builder.runtime.container import DockerRuntime


class Session:
    def __init__(self, options: Options, *, echo: bool = False) -> None:
        self.options = options
        self.terminal = Terminal(yes=options.yes, echo=echo)
        self.store = Store()
        self.store.remove_image = self._remove_image
        self.out = Folder(options.out)
        self.combinations = Combinations(options.combinations)

    @cached_property
    def script(self) -> Path | None:
        return find_script(self.options.words[0]) if self.options.words and not self.options.module else None

    @cached_property
    def project(self) -> Project:
        return Project(self.script, ours=lambda path: Folder(path.parent).wrote(path.name))

    @cached_property
    def declaration(self) -> Declaration:
        """What -r, the script or the project's files say."""
        if self.options.requirements:
            return Declaration(read_named_needs(self.options.requirements))
        return self.project.declaration()

    @cached_property
    def declared(self) -> Needs | None:
        """The same, with the requirements of the project's own package if the script imports that."""
        package, program = self.layout.own_package, self.program
        if package and program and self.layout.imports_own_package(program.code) and not self.options.requirements:
            return self.declaration.with_requirements_of(package)
        return self.declaration.needs

    @property
    def requested(self) -> tuple[str, ...]:
        return staleness.requested(self.declared)

    def changes_since(self, lock: Lock) -> list[str]:
        """Returns the requirements that have come or gone since the lock was made."""
        if self.options.requirements:
            files = [self.options.requirements]
        else:
            files = staleness.files_of_the_first_release([self.project.folders[0], Path.cwd()])
        return staleness.differences(lock.requested, self.declared, files)

    @cached_property
    def layout(self) -> Layout:
        listed = self.declaration.needs.local_packages if self.declaration.needs else []
        return Layout(self.project.folders, self.project.own_package(), [*map(local_package, listed)])

    @property
    def own_package_names(self) -> set[str]:
        return {package.name for package in self.layout.packages if package.name and package.name != TENSORFLOW}

    @cached_property
    def program(self) -> Program | None:
        options = self.options
        if not (options.words or options.module):
            return None
        return load_program(
            options.module or options.words[0],
            options.words if options.module else options.words[1:],
            is_module=bool(options.module),
            variables=self.variables,
            mounts=options.mounts,
            layout=self.layout,
            generated=self.store.generated,
        )

    @cached_property
    def notebook_installs(self) -> Needs | None:
        program = self.program
        if not (program and program.script and program.notebook and program.notebook.requirements):
            return None
        return notebook_installs(program.notebook, program.script)

    def runnable_program(self) -> Program:
        if not self.program:
            raise InputError("No script was given.", "Name one, as in `envbuild bisect train.py`, or a module with -m.")
        refuse_the_impossible(self.program)
        package = self.layout.own_package
        if package and package.has_extensions and self.layout.imports_own_package(self.program.code):
            self.terminal.note("Warning: the project's setup.py builds extensions, and envbuild does not compile them.")
        return self.program

    @cached_property
    def variables(self) -> dict[str, str]:
        variables = {}
        for name, equals, value in (setting.partition("=") for setting in self.options.env):
            if not VARIABLE_NAME.fullmatch(name) or not (equals or name in os.environ):
                raise InputError(f"--env {name}: no such variable is set.", "Write it as --env NAME=VALUE.")
            variables[name] = value if equals else os.environ[name]
        return variables

    @property
    def limits(self) -> Limits:
        o = self.options
        if o.full and o.max_steps:
            raise InputError("--full and --max-steps contradict each other.", "Give one of them.")
        return Limits(max_steps=o.max_steps, full=o.full, stall_timeout=o.stall_timeout, timeout=o.timeout)

    @cached_property
    def present_gpu(self) -> Gpu | None:
        return detect_gpu()

    def gpu_for(self, locked: Lock | None, *, to_run: bool) -> Gpu | None:
        """A lock names its own GPU. `to_run` insists that the GPU is here, before anything is downloaded."""
        automatic = self.options.gpu.lower() == "auto"
        if self.options.ray and automatic and not locked:
            raise InputError("--ray cannot detect the cluster's card from here.", "Name it with --gpu, or give none.")
        gpu = _gpu_of(locked.target) if automatic and locked else named_gpu(self.options)
        if gpu and not gpu.capability and to_run and not has_directx():
            self.terminal.note(f"TensorFlow reaches {gpu} only through DirectML under WSL2, so this runs on the CPU.")
            return None
        if not (gpu and gpu.capability and to_run) or self.options.ray:
            return gpu
        here = self.present_gpu
        if not (here and here.capability and (automatic or here.capability == gpu.capability)):
            raise InputError(
                f"The target is {gpu}, and this machine has {here or 'no NVIDIA GPU'}.",
                "Add --gpu none to run on the CPU. `render`, `build`, `verify` and `publish` work without the card.",
            )
        return replace(here, driver=self.options.driver or here.driver)

    @cached_property
    def uv(self) -> Uv:
        sources = [needs for needs in (self.declared, self.notebook_installs) if needs]
        index_url = self.declared.index_url if self.declared else None
        extra_index_urls = [url for needs in sources for url in needs.extra_index_urls]
        return Uv(download_variables(index_url, tuple(dict.fromkeys(extra_index_urls))))

    @cached_property
    def installer(self) -> Installer:
        return Installer(self.store, self.uv)

    def planner(self, gpu: Gpu | None) -> Planner:
        locker = Locker(
            cache=self.store.metadata,
            uv=self.uv,
            combinations=self.combinations,
            progress=self.terminal,
            interpreter=self.installer.interpreter if host.runs_environments() else None,
            refresh=self.options.upgrade,
            own_packages=self.own_package_names,
        )
        return Planner(locker, self.combinations, gpu, self.terminal)

    @cached_property
    def images(self) -> "Images":
        from builder.image.build import Images  # The Docker SDK is slow to import.
        from builder.image.engine import Engine

        return Images(Engine(), self.store, self.uv.variables)

    def docker(self, *, real_images: bool = False, image: str | None = None) -> "DockerRuntime":
        from builder.runtime.container import DockerRuntime

        return DockerRuntime(
            self.images,
            self.store,
            self.installer,
            self.terminal,
            real_images=real_images,
            image=image or self.options.image,
            memory=self.options.memory,
        )

    def cluster(self, address: str, gpu: Gpu | None) -> "RayRuntime":
        if self.options.runtime == "docker" or not host.runs_environments():
            raise InputError("--ray uses the local runtime of each node.", "Run it from Linux, without --runtime.")
        if not importlib.util.find_spec("ray"):
            raise InputError("--ray needs Ray.", "Install envbuild with its `ray` extra, here and on every node.")
        from builder.runtime.cluster import RayRuntime

        return RayRuntime(address, gpu, self.terminal)

    def runtime(self, lock: Lock, *, gpu: bool) -> Runtime:
        choice = self.options.runtime
        if self.options.image and choice == "local":
            raise InputError("--image needs Docker.", "Drop --runtime local.")
        if choice != "local":
            try:
                runtime = self.docker()
                runtime.check(lock, self.terminal, gpu=gpu)
            except Fault as fault:
                if choice == "docker" or self.options.image or not host.runs_environments():
                    raise
                self.terminal.note(f"Runtime: local. {fault.message.split(': ')[0].rstrip('.')}.")
            else:
                self.terminal.note("Runtime: docker.")
                return runtime
        if self.options.memory:
            raise InputError("--memory limits containers only.", "Use it with --runtime docker.")
        return LocalRuntime(self.store, self.installer, self.terminal)

    def _remove_image(self, tag: str) -> bool:
        try:
            return self.images.remove(tag)
        except Fault:
            return False


def _gpu_of(target: Target | None) -> Gpu | None:
    return Gpu(target.name, target.capability, target.driver) if target else None
