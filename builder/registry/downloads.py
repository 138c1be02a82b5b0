"""Reading a blob from a registry, across broken connections."""

import hashlib
from collections.abc import Iterator
from http import HTTPStatus

from builder.registry.authorization import Access
from builder.registry.client import Client
from builder.registry.manifests import Descriptor
from builder.registry.retries import LastingTrouble, Retries, Trouble

_PIECE = 2**18


def download(client: Client, blob: Descriptor, retries: Retries) -> Iterator[bytes]:
    """Gives each byte of the blob once. It ends with an error if they are not the bytes that the manifest names."""
    checksum = hashlib.sha256()
    given = 0
    while True:
        try:
            for piece in _read_from(client, blob, given):
                given += len(piece)
                if given > blob.size:
                    raise LastingTrouble(f"{blob.digest} is larger than its manifest says")
                checksum.update(piece)
                retries.forget_failures()
                yield piece
            if given < blob.size:
                raise Trouble(f"{blob.digest} ended after {given} of {blob.size} bytes")
            if f"sha256:{checksum.hexdigest()}" != blob.digest:
                raise LastingTrouble(f"the bytes of {blob.digest} do not match that digest")
            return
        except Trouble as trouble:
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
        for piece in response.raw.stream(_PIECE, decode_content=False):
            if len(piece) > to_skip:
                yield piece[to_skip:]
            to_skip = max(0, to_skip - len(piece))
