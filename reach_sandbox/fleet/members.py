"""A member's file: its name and key, the broker, and the public keys of the other side."""

import os
import re
from collections.abc import Mapping, Sequence
from glob import escape, glob
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from reach_sandbox import documents
from reach_sandbox.display import suggestion
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.load import config_directory
from reach_sandbox.policy.rules import Origin
from reach_sandbox.policy.yaml_nodes import Node
from reach_sandbox.state import home_directory

type Role = Literal["sender", "host"]

NAME = re.compile(r"[A-Za-z0-9_][\w.-]{0,62}", re.ASCII)
PEERS: dict[Role, str] = {"sender": "hosts", "host": "senders"}
_BROKERS = ("redis://", "rediss://", "redis+socket://", "amqp://", "amqps://")


class Peer(Struct, frozen=True):
    key: bytes
    labels: tuple[str, ...] = ()


class Member(Struct, frozen=True):
    path: str
    name: str
    secret_key: bytes
    broker: str
    peers: dict[str, Peer]

    def __repr__(self) -> str:
        return f"<Member {self.name}>"

    @property
    def labels(self) -> dict[str, list[str]]:
        hosts: dict[str, list[str]] = {}
        for name, peer in self.peers.items():
            for label in peer.labels:
                hosts.setdefault(label, []).append(name)
        return hosts

    def choose(self, hosts: Sequence[str], labels: Sequence[str] = ()) -> list[str]:
        """Those named, and those that have all of the labels."""
        for name in (name for name in hosts if name not in self.peers):
            raise ReachError(f"unknown host {name[:80]!r}", suggestion(name, self.peers))
        labelled = []
        if labels:
            labelled = [name for name, peer in self.peers.items() if {*labels} <= {*peer.labels}]
            if not labelled:
                wanted = " and ".join(labels)
                raise ReachError(f"no host is labelled {wanted}", suggestion(wanted, self.labels))
        return list(dict.fromkeys([*hosts, *labelled]))


def fleet_directory(environ: Mapping[str, str]) -> str:
    return f"{config_directory(environ, home_directory(environ))}/fleet"


def find_member(role: Role, named: str | None, environ: Mapping[str, str]) -> Member:
    if path := named or environ.get("REACH_FLEET"):
        return load_member(role, os.path.abspath(path))
    folder = fleet_directory(environ)
    if len(found := glob(f"{escape(folder)}/*.{role}.yaml")) != 1:
        problem = f"{folder} has {'several files' if found else 'no file'} like NAME.{role}.yaml"
        raise ReachError(problem, "give --config FILE; `reach fleet init` makes them")
    return load_member(role, found[0])


def load_member(role: Role, path: str) -> Member:
    root = documents.parse(documents.read_text(path, "the fleet file"), path)
    if os.stat(path).st_mode & 0o077:
        raise ReachError(f"others can use the key in {path}", f"run: chmod 600 {path}")
    keys = ("name", "secret_key", "broker", PEERS[role])
    fields = root.fields((*keys, *PEERS.values())) if root else {}
    if fields.keys() != set(keys):
        raise Origin(path, 1).error(f"this is no {role}'s file", f"that has: {', '.join(keys)}")
    peers: dict[str, Peer] = {}
    for key, node in fields[PEERS[role]].pairs():
        if (name := _name(key)) in peers:
            raise key.origin.error(f"{name} is there twice", "remove one")
        peers[name] = _peer(node)
    broker = check_broker(fields["broker"].line())
    return Member(path, _name(fields["name"]), _key(fields["secret_key"]), broker, peers)


def check_broker(url: str) -> str:
    if not url.startswith(_BROKERS):
        raise ReachError("that is not a broker's URL", f"it begins with {' or '.join(_BROKERS)}")
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:  # whose text may hold part of the password
        hint = "a port is a number; in a password, write / ? # [ ] as %2F %3F %23 %5B %5D"
        raise ReachError("the broker's URL cannot be read", hint) from None
    if parts.scheme in ("redis", "rediss") and not re.fullmatch("/?[0-9]*", parts.path):
        raise ReachError("a Redis database is a number", "end the broker's URL with /0")
    return url


def _peer(node: Node) -> Peer:
    if "key" not in (fields := node.fields(Peer.__struct_fields__)):
        raise node.origin.error("it has no key", "copy it from the file that init made")
    labels = fields["labels"].items() if "labels" in fields else ()
    return Peer(_key(fields["key"]), tuple(map(_name, labels)))


def _name(node: Node) -> str:
    if not NAME.fullmatch(name := node.line()):
        hint = "use ASCII letters, digits, dots, - and _; list several as [a, b]"
        raise node.origin.error(f"{name[:80]!r} is not a name", hint)
    return name


def _key(node: Node) -> bytes:
    if not re.fullmatch("[0-9a-fA-F]{64}", text := node.text()):
        raise node.origin.error("a key is 64 hexadecimal digits", "copy it whole")
    return bytes.fromhex(text)
