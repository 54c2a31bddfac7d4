"""Makes the members' files. Run again, it adds members and changes no key."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml
from msgspec import structs

from reach_sandbox.errors import ReachError
from reach_sandbox.fleet.members import NAME, PEERS, Member, Peer, Role, check_broker, load_member
from reach_sandbox.fleet.signing import public_key

_OTHER: dict[Role, Role] = {"sender": "host", "host": "sender"}


def found(
    folder: Path, broker: str | None, senders: Sequence[str], hosts: Mapping[str, Sequence[str]]
) -> list[Path]:
    """`hosts` have their labels. Returns the files that are new or changed."""
    for name in (*senders, *hosts, *(label for labels in hosts.values() for label in labels)):
        if not NAME.fullmatch(name):
            raise ReachError(f"{name[:80]!r} is not a name", "use letters, digits, dots, - and _")
    old = {
        (role, member.name): member
        for role in PEERS
        for member in (load_member(role, str(path)) for path in folder.glob(f"*.{role}.yaml"))
    }
    if not (url := broker or next((member.broker for member in old.values()), None)):
        raise ReachError("name the broker", "like: --broker redis://:PASSWORD@10.0.0.5:6379/0")
    members = dict(old)
    wanted: dict[Role, Sequence[str]] = {"sender": senders, "host": list(hosts)}
    for role, names in wanted.items():
        for name in names:
            path = str(folder / f"{name}.{role}.yaml")
            members.setdefault((role, name), Member(path, name, os.urandom(32), url, {}))
    shown = {place: Peer(public_key(member.secret_key)) for place, member in members.items()}
    folder.mkdir(0o700, parents=True, exist_ok=True)
    changed = []
    for (role, name), member in members.items():
        peers = dict(member.peers)
        # One that somebody has taken out of a file stays out.
        for (kind, other), peer in shown.items():
            if kind == _OTHER[role] and ((role, name) not in old or (kind, other) not in old):
                peers.setdefault(other, structs.replace(peer, labels=_labels(other, old)))
        for host in peers.keys() & hosts.keys() if role == "sender" else ():
            peers[host] = structs.replace(
                peers[host], labels=tuple(hosts[host] or peers[host].labels)
            )
        new = structs.replace(member, peers=peers, broker=check_broker(broker or member.broker))
        if new != old.get((role, name)):
            changed.append(_write(new, role))
    return changed


def _labels(host: str, members: Mapping[tuple[Role, str], Member]) -> tuple[str, ...]:
    known = (member.peers[host].labels for member in members.values() if host in member.peers)
    return next(filter(None, known), ())


def _write(member: Member, role: Role) -> Path:
    peers = {
        name: {"key": peer.key.hex()} | ({"labels": list(peer.labels)} if peer.labels else {})
        for name, peer in member.peers.items()
    }
    fields = {"name": member.name, "secret_key": member.secret_key.hex(), "broker": member.broker}
    with open(
        os.open(draft := f"{member.path}.new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w"
    ) as file:
        yaml.safe_dump({**fields, PEERS[role]: peers}, file, sort_keys=False)
        file.flush()
        os.fsync(file.fileno())
    os.replace(draft, member.path)
    return Path(member.path)
