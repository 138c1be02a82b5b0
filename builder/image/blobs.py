"""Blobs that are kept in this machine's store, where they count toward its budget."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from builder.image.tars import pieces_of
from builder.model.errors import DISK_HINT, Fault
from builder.model.fingerprint import fingerprint
from builder.model.oci import Blob
from builder.store.store import Store


class StoredBlobs:
    """No envbuild prunes a blob of these until `leases` is closed."""

    def __init__(self, store: Store, leases: ExitStack) -> None:
        self.store = store
        self._leases = leases

    def keep(
        self, key: object, make: Callable[[], Iterable[bytes]], media_type: str, *, label: str, expected_size: int = 0
    ) -> Blob:
        """Returns the blob that `key` stands for. `make` is called only if it is missing from the store, or damaged."""
        name = f"blob-{fingerprint([key, media_type])}"
        self._leases.enter_context(self.store.holding([name]))

        def write(folder: Path) -> None:
            if expected_size:
                self.store.make_room(expected_size)
            with writing(f"the {label}"), (folder / "content").open("wb") as file:
                digest, _ = measure(make(), file.write)
            (folder / "digest").write_text(digest)

        folder = self.store.ensure(name, write, label=label, is_sound=_matches_its_digest)
        return Blob(
            media_type=media_type,
            digest=(folder / "digest").read_text(),
            size=(folder / "content").stat().st_size,
            read=partial(pieces_of, folder / "content"),
        )


def _matches_its_digest(folder: Path) -> bool:
    try:
        return (folder / "digest").read_bytes() == measure(pieces_of(folder / "content"))[0].encode()
    except OSError:
        return False


def measure(pieces: Iterable[bytes], receive: Callable[[bytes], object] = lambda _: None) -> tuple[str, int]:
    """Returns the digest and the size of a stream, and passes each piece to `receive`."""
    checksum = hashlib.sha256()
    size = 0
    for piece in pieces:
        checksum.update(piece)
        size += len(piece)
        receive(piece)
    return f"sha256:{checksum.hexdigest()}", size


def verified(pieces: Iterable[bytes], digest: str) -> Iterator[bytes]:
    """Passes a layer on, and raises an error at its end unless it has this digest."""
    checksum = hashlib.sha256()
    for piece in pieces:
        checksum.update(piece)
        yield piece
    if digest != f"sha256:{checksum.hexdigest()}":
        raise Fault(
            f"The layer {digest} does not match its digest, so its files have been changed or damaged.",
            "Run `envbuild cache prune --all`, and then the same command again.",
        )


@contextmanager
def writing(what: str) -> Iterator[None]:
    """Turns a failure of the disk in the block into a Fault."""
    try:
        yield
    except OSError as error:
        raise Fault(f"Cannot write {what}: {error}.", DISK_HINT) from None
