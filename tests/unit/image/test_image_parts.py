"""What an image is made of, and the forms that it is handed over in."""

import gzip
import hashlib
import json
import random
import secrets
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest

from builder.image.archive import write_archive
from builder.image.assembly import AssembledImage, configuration, image_of
from builder.image.blobs import StoredBlobs, compressed, plain_tar_of
from builder.image.build import Images
from builder.image.code.files import code_files
from builder.image.plan import plan_image
from builder.image.small_layers import code_layer, user_layer
from builder.image.unpacking import unpack
from builder.model.errors import Fault, InputError
from builder.registry.oci import TAR_LAYER_TYPE, Blob
from builder.store.store import Store
from builder.system.engine import Engine
from tests.real.registry_server import skopeo
from tests.support import assert_refused, contents, envbuild, write
from tests.unit.locks import a_lock
from tests.unit.tiny_images import document, files_of, image_with, layer, members_of


@pytest.fixture
def blobs(tmp_path):
    with ExitStack() as leases:
        yield StoredBlobs(Store(tmp_path / "store"), leases)


def test_the_settings_go_on_top_of_the_bases():
    base = {
        "config": {"Env": ["PATH=/bin", "TZ=a=b", "A=old"], "Labels": {"team": "x"}, "Entrypoint": ["tini"]},
        "rootfs": {"diff_ids": ["sha256:base"]},
    }
    top = layer({"a": ""})
    config = document(configuration(plan_image(a_lock(gpu=True, variables={"A": "new"})), base, {"top": top}))
    settings = config["config"]
    assert {"PATH=/opt/python/bin:/opt/cuda/bin:/bin", "TZ=a=b", "A=new"} <= set(settings["Env"])
    assert (settings["User"], settings["WorkingDir"], settings["Cmd"]) == ("1000:1000", "/work", ["python"])
    assert (settings["Entrypoint"], settings["Labels"]["team"]) == (["tini"], "x")
    assert config["rootfs"]["diff_ids"] == ["sha256:base", top.digest]
    assert len(config["history"]) == 2


def test_the_user_is_added_to_the_accounts_of_the_highest_layer(blobs):
    base = layer({"./etc/passwd": "root\n", "./etc/group": "root\n"})
    files = files_of(user_layer([base, layer({"etc/passwd": "root\ndbus\n"})], blobs))
    assert files == {
        "etc/passwd": "root\ndbus\ntrainer:*:1000:1000::/home/trainer:/bin/sh\n",
        "etc/group": "root\ntrainer:*:1000:\n",
    }


@pytest.mark.only_on("linux", "darwin")
def test_the_code_belongs_to_the_user_and_follows_each_change(blobs, project):
    write(project, {"src/модель.py": "1", "run.sh": ""})
    (project / "link.py").symlink_to("src/модель.py")

    def layer_now():
        return code_layer(code_files(project, outputs=[]).files, blobs)

    first = layer_now()
    assert files_of(first) == {"work/src/модель.py": "1", "work/run.sh": ""}
    assert members_of(first)["work/link.py"].linkname == "src/модель.py"
    assert {member.uid for member in members_of(first).values()} == {1000}
    (project / "run.sh").chmod(0o600)
    assert layer_now().digest == first.digest
    (project / "run.sh").chmod(0o700)
    assert members_of(layer_now())["work/run.sh"].mode == 0o755


@pytest.mark.parametrize("changed", ["2222", "1", "22222"])
def test_a_file_that_changes_after_it_was_hashed_gives_no_layer(changed, blobs, project):
    code = code_files(write(project, {"a.py": "1111"}), outputs=[]).files
    write(project, {"a.py": changed})
    with pytest.raises(InputError, match=r"a\.py changed while"):
        code_layer(code, blobs)
    write(project, {"a.py": "1111 and what a running program has appended"})
    assert files_of(code_layer(code, blobs)) == {"work/a.py": "1111"}


def test_a_large_layer_compresses_to_the_bytes_that_published_digests_rest_on(blobs):
    words = [random.Random(number).randbytes(9) for number in range(999)]
    data = b"".join(random.Random(0).choices(words, k=2 * 10**6))
    packed = compressed(Blob.of(data, TAR_LAYER_TYPE), blobs)
    assert gzip.decompress(packed.content()) == b"".join(plain_tar_of(packed)) == data
    assert hashlib.sha256(packed.content()).hexdigest() == packed.digest.removeprefix("sha256:")
    assert packed.digest == "sha256:a4047d22103feb759e38553252bee0747124ba7fbe2a4d951f14eb04b1b85cc7"
    assert [entry.size > packed.size for entry in blobs.store.entries()] == [True]


def test_a_layer_whose_files_have_changed_is_never_compressed(blobs):
    changed = replace(layer({"a": "1"}), read=layer({"a": "2"}).read)
    with pytest.raises(Fault, match="does not match its digest"):
        compressed(changed, blobs)
    assert blobs.store.entries() == []


def test_a_layer_in_zstd_is_refused_by_name():
    with pytest.raises(InputError, match="zstd"):
        plain_tar_of(Blob.of(b"", f"{TAR_LAYER_TYPE}+zstd"))


@pytest.mark.only_on("linux")
def test_unpacking_applies_deletions_replacements_and_links(tmp_path):
    lower = layer({"a/": "", "a/gone": "1", "a/kept": "1", "b/old": "1", "c/file": "1", "lib": "->usr/lib"})
    upper = layer({"a/.wh.gone": "", "b/new": "2", "b/.wh..wh..opq": "", "c": "2", "lib/x.so": "2", "same": "=>a/kept"})
    unpack([lower, upper], tmp_path / "root")
    assert contents(tmp_path / "root") == {"a/kept": b"1", "b/new": b"2", "c": b"2", "usr/lib/x.so": b"2", "same": b"1"}


@pytest.mark.only_on("linux")
def test_unpacking_writes_nothing_outside_its_folder(tmp_path):
    outside = write(tmp_path / "outside", {"file": "mine"})
    members = {
        "absolute": f"->{outside}",
        "relative": "->../outside",
        "link": f"->{outside}/file",
        "absolute/file": "theirs",
        "relative/file": "theirs",
        "../outside/other": "theirs",
        ".wh...": "",
    }
    unpack([layer(members), layer({"link": "theirs", "absolute/.wh.file": ""})], tmp_path / "root")
    assert contents(outside) == {"file": b"mine"}
    assert (tmp_path / "root/outside/file").read_text() == "theirs"


def test_skopeo_reads_an_archive_and_finds_its_digest(blobs, tmp_path):
    plain = image_with(layer({"a": "1"}), layer({"b": "2"}))
    image = image_of(plain.config, [compressed(each, blobs) for each in plain.layers])
    write_archive(image, "team/tf:v1", tmp_path / "new/image.tar")
    source = f"oci-archive:{tmp_path}/new/image.tar:v1"
    skopeo("copy", source, f"dir:{tmp_path}/copy")
    assert json.loads(skopeo("inspect", source))["Digest"] == image.digest


def test_an_archive_that_fails_midway_leaves_the_earlier_file(tmp_path):
    def broken():
        yield b"some"
        raise OSError(28, "No space left on device")

    write(tmp_path, {"image.tar": "earlier"})
    with pytest.raises(Fault, match="No space left"):
        write_archive(image_with(replace(layer({}), read=broken)), "tf", tmp_path / "image.tar")
    assert contents(tmp_path) == {"image.tar": b"earlier"}


def test_an_output_that_is_a_folder_is_refused_before_any_work(project):
    assert_refused(envbuild("build", "--tf", "2.10.1", "--output", project), 2, "is not a plain file")
    assert not (project / ".envbuild").exists()


class ReadyImages:
    """Stands in for the assembler. It hands over the image that it was given for a lock's date."""

    def __init__(self, store, images):
        self.store = store
        self.images = images

    def name_of_inputs(self, lock, code):
        return lock.as_of

    @contextmanager
    def assembled(self, lock, code):
        yield AssembledImage(**vars(self.images[lock.as_of]), identity=lock.as_of)


@pytest.mark.docker
def test_the_engine_is_sent_only_the_layers_that_it_lacks(tmp_path, request):
    read = []

    def watched(name):
        blob = layer({name: secrets.token_hex()})
        return replace(blob, read=lambda: read.append(name) or blob.read())

    low, middle, top, other = map(watched, ("low", "middle", "top", "other"))
    ready = {secrets.token_hex(8): image_with(low, middle, top), secrets.token_hex(8): image_with(low, other, top)}
    engine, store = Engine(), Store(tmp_path)
    images = Images(engine, ReadyImages(store, ready))
    for identity in ready:
        name = images.build(a_lock(as_of=identity))
        request.addfinalizer(lambda name=name: engine.api.remove_image(name))
    assert images.build(a_lock(as_of=identity)) == name
    assert read == ["low", "middle", "top", "other", "top"]
    assert engine.read_file(name, "/low") == files_of(low)["low"]
    copies = 2 if engine.uses_containerd_store else 1
    assert [entry.size for entry in store.entries()] == [copies * 3 * low.size] * 2


@pytest.mark.docker
def test_an_image_counts_twice_on_an_engine_that_keeps_it_in_containerd(tmp_path, request):
    identity = secrets.token_hex(8)
    only = layer({"file": identity * 1000})
    engine = Engine()
    engine.info["DriverStatus"] = [["driver-type", "io.containerd.snapshotter.v1"]]
    loading, finding = Store(tmp_path / "loading"), Store(tmp_path / "finding")
    for store in (loading, finding):
        name = Images(engine, ReadyImages(store, {identity: image_with(only)})).build(a_lock(as_of=identity))
    request.addfinalizer(lambda: engine.api.remove_image(name))
    assert loading.entries()[0].size == 2 * only.size
    assert finding.entries()[0].size >= 2 * len(identity * 1000)
