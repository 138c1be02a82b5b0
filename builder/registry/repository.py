"""Looking up, pulling and pushing the images of one repository."""

from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus

from builder.model.errors import InputError
from builder.registry import manifests
from builder.registry.blobs import Uploads, download, start_upload
from builder.registry.client import Access, Client, Denied
from builder.registry.oci import Blob, Image
from builder.registry.references import is_digest, is_tag, parse_reference
from builder.registry.transport import PermanentFailure, RequestFailed, Retries
from builder.system import progress

_ACCEPT = {"Accept": ", ".join(manifests.INDEX_TYPES + manifests.IMAGE_TYPES)}
_DIGEST_HEADER = "Docker-Content-Digest"


class Repository:
    """One repository. A refused login raises an InputError, and trouble with the network or the registry a Fault."""

    def __init__(self, name: str) -> None:
        reference = parse_reference(name)
        if reference.repository != name:
            raise InputError(f"{name} names one image, not a repository.", f"Write only {reference.repository}.")
        self._name = name
        self._client = Client(reference)

    def digest(self, tag: str) -> str | None:
        """Returns the digest that a tag or a digest names, or None if the image is absent or access to it is denied."""
        retries = self._retries(f"look up {self._full_name(tag)}")
        try:
            return retries.run(lambda: self._look_up(tag))
        except Denied:
            # Many registries deny access to a repository that does not exist yet.
            return None

    def pull(self, tag_or_digest: str) -> Image:
        """Returns the image for linux/amd64. Its layers are downloaded only when they are read."""
        name = self._full_name(tag_or_digest)
        manifest = self._existing_manifest(tag_or_digest)
        while manifest.media_type in manifests.INDEX_TYPES:
            manifest = self._existing_manifest(manifests.choose_platform(manifest, name))
        parts = manifests.read_manifest(manifest, name)
        config = Blob.of(self._lazy_blob(parts.config, name).content(), parts.config.media_type)
        manifests.check_platform(config, name)
        layers = tuple(self._lazy_blob(layer, name) for layer in parts.layers)
        return Image(manifest=manifest, config=config, layers=layers)

    def check_can_push(self) -> None:
        """Starts an upload and cancels it, so that a refused login is reported before an image is built."""
        url = self._retries(f"push to {self._name}").run(lambda: start_upload(self._client))
        with suppress(RequestFailed):
            self._client.cancel_upload(url)

    def push(self, image: Image, tag: str) -> None:
        """Sends the blobs that the registry lacks. The manifest goes last, so a push that fails leaves no tag."""
        name = self._full_name(tag)
        doing = f"push {name}"
        with progress.working(f"Pushing {name}", slow=True):
            Uploads(self._client, [*image.layers, image.config], doing).run()
            self._retries(doing).run(lambda: self._put_manifest(image.manifest, tag))

    def retag(self, digest: str, tag: str) -> None:
        """Gives another tag to a manifest that the repository already has."""
        retries = self._retries(f"push {self._full_name(tag)}")
        manifest = self._existing_manifest(digest)
        retries.run(lambda: self._put_manifest(manifest, tag))

    def _full_name(self, tag_or_digest: str) -> str:
        """Returns the name of an image. It also checks the text, which is about to become part of an address."""
        if is_digest(tag_or_digest):
            return f"{self._name}@{tag_or_digest}"
        if is_tag(tag_or_digest):
            return f"{self._name}:{tag_or_digest}"
        raise InputError(
            f"{tag_or_digest!r} is neither a tag nor a digest.",
            "A tag has up to 128 letters, digits, dots, dashes and underscores, and starts with no dot or dash.",
        )

    def _retries(self, doing: str) -> Retries:
        return Retries(doing)

    def _look_up(self, tag: str) -> str | None:
        # Unlike GET, HEAD does not count toward Docker Hub's limit.
        response = self._client.request("HEAD", f"manifests/{tag}", Access.PULL, headers=_ACCEPT)
        if response.status_code == HTTPStatus.NOT_FOUND:
            return None
        digest = response.headers.get(_DIGEST_HEADER, "")
        if response.ok and is_digest(digest):
            return digest
        manifest = self._get_manifest(tag)
        if manifest is None:
            return None
        return manifest.digest

    def _existing_manifest(self, tag_or_digest: str) -> Blob:
        name = self._full_name(tag_or_digest)
        manifest = self._retries(f"pull {name}").run(lambda: self._get_manifest(tag_or_digest))
        if manifest is None:
            raise InputError(f"The image {name} does not exist.", "Check its name, and its tag or digest.")
        return manifest

    def _get_manifest(self, tag_or_digest: str) -> Blob | None:
        response = self._client.request("GET", f"manifests/{tag_or_digest}", Access.PULL, headers=_ACCEPT)
        if response.status_code == HTTPStatus.NOT_FOUND:
            return None
        self._client.check(response)
        media_type = response.headers.get("Content-Type", "").partition(";")[0].strip()
        manifest = Blob.of(response.content, media_type)
        if is_digest(tag_or_digest) and manifest.digest != tag_or_digest:
            raise PermanentFailure("the manifest that the registry sent does not match its digest")
        return manifest

    def _put_manifest(self, manifest: Blob, tag: str) -> None:
        headers = {"Content-Type": manifest.media_type}
        response = self._client.request(
            "PUT", f"manifests/{tag}", Access.PUSH, headers=headers, body=manifest.content()
        )
        self._client.check(response)
        stored = response.headers.get(_DIGEST_HEADER, "")
        if is_digest(stored) and stored != manifest.digest:
            raise PermanentFailure(f"the registry changed the manifest, and stored it as {stored}")

    def _lazy_blob(self, descriptor: manifests.Descriptor, name: str) -> Blob:
        def read() -> Iterator[bytes]:
            return download(self._client, descriptor, self._retries(f"pull {name}"))

        return Blob(media_type=descriptor.media_type, digest=descriptor.digest, size=descriptor.size, read=read)
