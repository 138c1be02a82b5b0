"""Uploading blobs to a registry, a few in parallel, and downloading them across broken connections."""

import hashlib
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, CancelledError, wait
from functools import partial
from http import HTTPStatus
from urllib.parse import urlencode, urljoin

from builder.model.errors import DISK_HINT, Fault
from builder.model.wording import human_size
from builder.registry.client import Access, Client, Denied
from builder.registry.manifests import Descriptor
from builder.registry.oci import Blob
from builder.registry.transport import PermanentFailure, RequestFailed, Retries, with_query
from builder.system import progress
from builder.system.threads import in_background

_PARALLEL_UPLOADS = 3
_UPLOAD_PIECE_BYTES = 2**16
"""A timeout applies to the sending of one piece, so the pieces must be small enough for a slow line."""
_SECONDS_BETWEEN_DETAILS = 0.5
_LOST_UPLOAD = (HTTPStatus.NOT_FOUND, HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
_DOWNLOAD_PIECE_BYTES = 2**18


def start_upload(client: Client) -> str:
    """Starts an upload, and returns the address to which the blob can be sent."""
    response = client.request("POST", "blobs/uploads/", Access.PUSH)
    if response.status_code == HTTPStatus.NOT_FOUND:
        raise PermanentFailure(
            client.transport.said(response), "Check the name. Some registries need the repository to be created first."
        )
    client.check(response)
    if "Location" not in response.headers:
        raise PermanentFailure("the registry gave no address for the upload")
    return urljoin(response.url, response.headers["Location"])


class _Body:
    """A blob as the body of a request. Its length becomes the Content-Length, and each pass reads the blob anew."""

    def __init__(self, blob: Blob, abandoned: threading.Event) -> None:
        self.blob = blob
        self.sent = 0
        self._abandoned = abandoned

    def __len__(self) -> int:
        return self.blob.size

    def __iter__(self) -> Iterator[bytes]:
        self.sent = 0
        for piece in self._pieces():
            if self._abandoned.is_set():
                raise CancelledError
            self.sent += len(piece)
            if self.sent > self.blob.size:
                break
            yield piece
        if self.sent != self.blob.size:
            # Without this error, the registry would wait for the missing bytes.
            raise PermanentFailure(
                f"{self.blob.digest} no longer has the size of {self.blob.size} bytes", "Run the same command again."
            )

    def _pieces(self) -> Iterator[bytes]:
        try:
            for data in self.blob.read():
                for start in range(0, len(data), _UPLOAD_PIECE_BYTES):
                    yield data[start : start + _UPLOAD_PIECE_BYTES]
        except OSError as error:
            # requests would take this for a broken connection.
            raise Fault(f"Could not read the layer {self.blob.digest}: {error}", DISK_HINT) from error


class Uploads:
    """The uploads of one push. `doing` names that push in messages."""

    def __init__(self, client: Client, blobs: Iterable[Blob], doing: str) -> None:
        self._client = client
        self._doing = doing
        self._abandoned = threading.Event()
        distinct = {blob.digest: blob for blob in blobs}
        # The largest go first, so that none of them is left to go alone at the end.
        largest_first = sorted(distinct.values(), key=lambda blob: blob.size, reverse=True)
        self._bodies = [_Body(blob, self._abandoned) for blob in largest_first]
        self._waiting = deque(self._bodies)

    def run(self) -> None:
        """Uploads every blob that the registry lacks. The first failure, or an interrupt, stops the other uploads."""
        try:
            running = {in_background(self._work) for _ in range(_PARALLEL_UPLOADS)}
            while running:
                finished, running = wait(running, _SECONDS_BETWEEN_DETAILS, FIRST_EXCEPTION)
                for worker in finished:
                    worker.result()
                self._show_progress()
        finally:
            self._abandoned.set()

    def _show_progress(self) -> None:
        sent = sum(body.sent for body in self._bodies)
        total = sum(body.blob.size for body in self._bodies)
        progress.detail(f"{human_size(sent)} of {human_size(total)}")

    def _work(self) -> None:
        while True:
            try:
                body = self._waiting.popleft()
            except IndexError:
                return
            Retries(self._doing).run(partial(self._attempt, body))
            body.sent = body.blob.size

    def _attempt(self, body: _Body) -> None:
        try:
            self._upload(body)
        except RequestFailed:
            if self._abandoned.is_set():  # The push has failed already, so no retry may be announced.
                raise CancelledError from None
            raise

    def _upload(self, body: _Body) -> None:
        if self._abandoned.is_set():
            raise CancelledError
        if self._registry_has(body.blob):
            return
        url = with_query(start_upload(self._client), urlencode({"digest": body.blob.digest}))
        headers = {"Content-Type": "application/octet-stream"}
        # requests would send an empty stream in chunks, without a length.
        content = body if body.blob.size else None
        response = self._client.request("PUT", url, Access.PUSH, headers=headers, body=content)
        if response.status_code in _LOST_UPLOAD:
            raise RequestFailed(self._client.transport.said(response))
        self._client.check(response)

    def _registry_has(self, blob: Blob) -> bool:
        try:
            response = self._client.request("HEAD", f"blobs/{blob.digest}", Access.PUSH)
        except Denied:
            # The repository may not exist yet. If this is a real refusal, the upload meets it too.
            return False
        return response.status_code == HTTPStatus.OK


def download(client: Client, blob: Descriptor, retries: Retries) -> Iterator[bytes]:
    """Yields the blob in pieces, resuming after a break. It ends with an error if they do not match the descriptor."""
    checksum = hashlib.sha256()
    received = 0
    while True:
        try:
            for piece in _read_from(client, blob, received):
                received += len(piece)
                if received > blob.size:
                    raise PermanentFailure(f"{blob.digest} is larger than its manifest says")
                checksum.update(piece)
                retries.forget_failures()
                yield piece
            if received < blob.size:
                raise RequestFailed(f"{blob.digest} ended after {received} of {blob.size} bytes")
            if f"sha256:{checksum.hexdigest()}" != blob.digest:
                raise PermanentFailure(f"the bytes of {blob.digest} do not match that digest")
            return
        except RequestFailed as trouble:
            retries.pause_or_give_up(trouble)


def _read_from(client: Client, blob: Descriptor, start: int) -> Iterator[bytes]:
    if start == blob.size:
        return
    headers = {"Accept-Encoding": "identity"}
    if start:
        headers["Range"] = f"bytes={start}-"
    response = client.request("GET", f"blobs/{blob.digest}", Access.PULL, headers=headers, stream=True)
    with response, client.transport.network_errors(response.url):
        client.check(response)
        # A server may ignore the range, and send everything again.
        to_skip = 0 if response.status_code == HTTPStatus.PARTIAL_CONTENT else start
        # Some storage calls a compressed layer gzip-encoded, but its digest is that of the compressed bytes.
        for piece in response.raw.stream(_DOWNLOAD_PIECE_BYTES, decode_content=False):
            if len(piece) > to_skip:
                yield piece[to_skip:]
            to_skip = max(0, to_skip - len(piece))
