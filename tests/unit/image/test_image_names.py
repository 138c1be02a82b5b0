"""One name never stands for two contents: in a registry, and in the engine."""

import json
import secrets
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from builder.commands import publish as publishing
from builder.image.assembly import NO_CODE, Assembler
from builder.image.bases import BaseInEngine
from builder.image.build import Images
from builder.image.installed_layers import InstalledLayer
from builder.model.formats.lock import lock_text
from builder.model.options import EnvironmentOptions, ProjectOptions
from builder.store.store import Store
from builder.system.engine import Engine
from builder.system.results_folder import ResultsFolder
from tests.real.registry_server import running_registry
from tests.support import write
from tests.unit.locks import a_lock
from tests.unit.tiny_images import image_with, layer

WITH_DEBIAN = a_lock(system=("libgl1",))


class Sources:
    """Stands in for the base, Debian's archive and the installer, as they are on one day."""

    def __init__(self, *, base="1", debian="1.0", compiled=None):
        self.base = image_with(layer({"etc/passwd": "root\n", "base": base}))
        self.debian = debian
        self.compiled = compiled
        self.installs = 0

    def pinned(self, lock):
        return lock

    def identity(self, lock):
        return self.base.digest

    def content(self, lock, scratch):
        return SimpleNamespace(config=self.base.config.content, layer=lambda number: self.base.layers[number].read())

    def debian_layer(self, lock, base, scratch):
        status = f"Package: libgl1\nVersion: 1\n\nPackage: a-dependency\nVersion: {self.debian}\n"
        return layer({"var/lib/dpkg/status": status, "var/log/dpkg.log": secrets.token_hex()}).read()

    def hold(self, work, lock):
        self.installs += 1
        packages = layer({"tool.so": self.compiled or ""})
        names = ["tool"] if self.compiled else []
        made = InstalledLayer(name="tool", entry="", digest=packages.digest, size=packages.size, unrepeatable=names)
        return nullcontext([made])

    def read(self, work, entry):
        return layer({"tool.so": self.compiled or ""}).read()

    def assembler(self, folder):
        """Each has an empty store, as a CI runner does."""
        return Assembler(Store(folder / secrets.token_hex(4)), self, self)


@pytest.fixture
def publish(project, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(publishing, "in_new_image", lambda *_: nullcontext())
    monkeypatch.setattr(publishing, "check_image", lambda *_: None)
    folder = tmp_path_factory.mktemp("publishing")

    def run(lock, sources):
        monkeypatch.setattr(publishing, "assembler_for", lambda *_: sources.assembler(folder))
        request = publishing.PublishRequest(
            repository=f"{server.address}/tf",
            project=ProjectOptions(),
            environment=EnvironmentOptions(lock=write(project, {"a.lock": lock_text(lock)}) / "a.lock"),
            results=ResultsFolder(Path("out")),
            matrix=None,
            tag=None,
            dry_run=False,
            with_code=False,
            script_limits=None,
        )
        (done,) = publishing.publish(request)
        return done.status.value, done.tags[-1], done.digest

    with running_registry(folder) as server:
        yield run


@pytest.mark.only_on("linux")
@pytest.mark.parametrize(
    ("lock", "one", "other"),
    [
        (a_lock(), {}, {"base": "2"}),
        (WITH_DEBIAN, {}, {"debian": "1.0+deb12u1"}),
        (a_lock(), {"compiled": "by gcc 12"}, {"compiled": "by gcc 13"}),
    ],
    ids=["base", "debian", "source"],
)
def test_what_the_lock_does_not_pin_gives_another_tag_only_when_it_changes(lock, one, other, publish):
    _, tag, digest = publish(lock, Sources(**one))
    assert publish(lock, Sources(**one)) == ("unchanged", tag, digest)
    status, other_tag, _ = publish(lock, Sources(**other))
    assert status == "published" and other_tag != tag
    assert publish(lock, Sources(**one)) == ("retagged", tag, digest)


@pytest.mark.only_on("linux")
def test_an_image_that_can_be_reproduced_is_recognised_with_nothing_built(publish):
    sources = Sources()
    assert [publish(a_lock(), sources)[0] for _ in range(2)] == ["published", "unchanged"]
    assert sources.installs == 1


@pytest.mark.docker
def test_the_engines_name_covers_debians_versions_and_is_found_again_with_nothing_built(tmp_path, request):
    engine, names = Engine(), []
    lock = replace(WITH_DEBIAN, variables={"ONLY_FOR": secrets.token_hex()})
    for version in ("1.0", "1.1"):
        sources = Sources(debian=version)
        images = Images(engine, sources.assembler(tmp_path))
        name = images.build(lock, NO_CODE)
        assert name not in names
        names.append(name)
        request.addfinalizer(lambda name=name: engine.api.remove_image(name))
        assert (images.build(lock), sources.installs) == (name, 1)
        assert images.store_entry(lock) == name.replace("envbuild:", "image-")
        assert f"Version: {version}" in engine.read_file(name, "/var/lib/dpkg/status")


def test_a_base_tag_that_moves_during_a_build_does_not_change_its_content(tmp_path):
    tags = {"debian:bookworm-slim": "sha256:old"}

    def saved(image_id):
        return layer({"manifest.json": json.dumps([{"Config": "config"}]), "config": image_id}).read()

    engine = SimpleNamespace(fetch=lambda name: {"Id": tags.get(name, name)}, api=SimpleNamespace(get_image=saved))
    bases = BaseInEngine(engine, Store())
    identity = bases.identity(a_lock())
    tags["debian:bookworm-slim"] = "sha256:new"
    assert bases.content(a_lock(), tmp_path).config().decode() == identity == bases.identity(a_lock())
