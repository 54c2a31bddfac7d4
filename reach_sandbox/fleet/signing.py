"""Ed25519 signatures over JSON. Nothing of a message is read until its signature holds."""

import json
from functools import cache

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from msgspec import Struct

from reach_sandbox.errors import ReachError
from reach_sandbox.fleet.members import Member

MAX_MESSAGE = 32 << 20

_private = cache(Ed25519PrivateKey.from_private_bytes)


class _Envelope(Struct):
    signer: str
    body: str
    signature: str


def public_key(secret_key: bytes) -> bytes:
    return _private(secret_key).public_key().public_bytes_raw()


def sign(member: Member, message: Struct) -> dict[str, str]:
    body = json.dumps(msgspec.to_builtins(message))  # which, unlike msgspec, keeps a stray byte
    signature = _private(member.secret_key).sign(_signed(type(message), body))
    return {"signer": member.name, "body": body, "signature": signature.hex()}


def verify[T](member: Member, envelope: object, kind: type[T]) -> tuple[str, T]:
    """Who has signed it, and what it says."""
    try:
        signer, body, signature = msgspec.structs.astuple(msgspec.convert(envelope, _Envelope))
    except msgspec.ValidationError:
        raise ReachError("it is not signed") from None
    if signer not in member.peers:
        raise ReachError(f"its signer {signer[:80]!r} is not in {member.path}")
    if len(body) > MAX_MESSAGE:
        raise ReachError(f"it is larger than {MAX_MESSAGE >> 20} MiB")
    try:
        key = Ed25519PublicKey.from_public_bytes(member.peers[signer].key)
        key.verify(bytes.fromhex(signature), _signed(kind, body))
    except InvalidSignature, ValueError:
        raise ReachError(f"its signature is not that of {signer}") from None
    try:
        return signer, msgspec.convert(json.loads(body), kind)
    except (ValueError, RecursionError) as error:
        raise ReachError(f"it cannot be read: {error}") from None


def _signed(kind: type, body: str) -> bytes:
    """With its kind, so that no reply can pass for a request."""
    return f"reach fleet 1 {kind.__name__}\0{body}".encode()
