"""Turns a decision into the cell and the walls that enforce it."""

import os
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from msgspec import msgpack, structs

from reach_sandbox.caller import Caller
from reach_sandbox.effects.model import Kind
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.model import Decision, Grant, Limits
from reach_sandbox.pool.caches import cache_for
from reach_worker.messages import Bounds, Confinement, Overlay
from reach_worker.paths import within_any

_CHANGES = (Kind.WRITE, Kind.DELETE)


class Placement(NamedTuple):
    sealed: bool
    isolation: str
    confinement: bytes | None
    understood: bool = False
    only: tuple[str, ...] = ()
    create: tuple[tuple[str, int], ...] = ()
    export: tuple[str, ...] = ()
    cache: str | None = None


def place(caller: Caller, decision: Decision, bounds: Bounds, no_namespaces: str) -> Placement:
    """`no_namespaces` says why this host has none, if we have found that it has none."""
    grant = decision.grant
    if grant.unconfined:
        return Placement(sealed=False, isolation="none", confinement=None)
    proxied = grant.net not in ((), ("*",))
    if proxied and no_namespaces:
        raise ReachError(
            f"named hosts need namespaces, and this host refuses them ({no_namespaces})",
            "see `reach doctor`; or grant the network as a whole: net: any",
        )
    code = any(effect.kind is Kind.CODE for effect in decision.effects)
    if code and no_namespaces and caller.policy.isolation == "full" and not grant.basic:
        raise ReachError(
            f"code runs only in namespaces, and this host refuses them ({no_namespaces})",
            "see `reach doctor`; to do without, put `isolation: basic` in the policy",
        )
    if proxied and not code and _needs_the_host(decision):
        raise ReachError(
            "this line looks at the host, which a network of named hosts would hide from it",
            "run the two parts as separate jobs",
        )
    mounted = bool(grant.write or grant.socket) and not _needs_the_host(decision)
    if mounted and grant.read and not _above_the_hidden(caller).isdisjoint(_walked(decision)):
        mounted = False  # a mount would pass a protected directory off as an empty one
    sealed = not no_namespaces and (code or proxied or mounted)
    if grant.write and not (sealed or code):
        grant = _narrowed_to_redirects(decision)
    export: tuple[str, ...] = ()
    if code and sealed and "/tmp" not in grant.read + grant.write:
        export = _for_export(grant.create, (*caller.baseline.read, *grant.read))
    write = tuple(path for path in grant.write if path not in export)
    create = tuple((path, _mode(path, decision)) for path in grant.create if path not in export)
    # Jobs that name different files share one warm sandbox, and each narrows it to its own.
    only = () if code else grant.read
    shared = frozenset(_shareable(caller, path) for path in only)
    if cache := cache_for(caller, decision):
        write = (*write, cache)
    walls = structs.replace(grant, read=() if only else grant.read, write=write, create=(), env=())
    keeper = caller.baseline.keeper
    if not (sealed or code) and write and not _may_reach(decision, keeper):
        keeper = ()  # without mounts, guarding it would stop any new file in the directories above
    encoded = _encode(
        caller, walls, shared, keeper, code, bounds.memory, bounds.file_size is not None
    )
    isolation = "full" if sealed else "basic"
    return Placement(sealed, isolation, encoded, not code, only, create, export, cache)


def place_preview(
    caller: Caller, decision: Decision, bounds: Bounds, no_namespaces: str, folder: str
) -> Placement:
    """For a grant that writes the workspace at most. Those writes land in `folder`."""
    if not decision.grant.write:
        return place(caller, decision, bounds, no_namespaces)
    if no_namespaces:
        raise ReachError(
            f"a preview needs namespaces, and this host refuses them ({no_namespaces})",
            "see `reach doctor`",
        )
    placement = place(caller, decision, bounds, no_namespaces)
    if not (placement.sealed and placement.confinement):
        raise ReachError(
            "this line looks at the host, which a preview's namespaces would hide from it",
            "run it without --preview",
        )
    workspace = os.fsencode(caller.key_space)
    confinement = structs.replace(
        msgpack.decode(placement.confinement, type=Confinement),
        write=(workspace,),
        overlay=Overlay(workspace, os.fsencode(folder)),
    )
    # The workspace's tool cache would outlast a discard, so this one is in the scratch space.
    cache = placement.cache and f"/dev/shm/cache-{os.urandom(8).hex()}"
    return placement._replace(confinement=msgpack.encode(confinement), cache=cache)


def _for_export(new: tuple[str, ...], shown: tuple[str, ...]) -> tuple[str, ...]:
    """The new paths that would lie in the job's private /tmp."""
    in_tmp = (path for path in new if path.startswith("/tmp/"))
    return tuple(path for path in in_tmp if not within_any(path, shown))


def _is_socket(path: str) -> bool:
    return Path(path).is_socket()


def _may_reach(decision: Decision, kept: tuple[str, ...]) -> bool:
    """Whether a change is not confined to named paths elsewhere. Naming a kept one is denied."""
    changes = [effect.target for effect in decision.effects if effect.kind in _CHANGES]
    return any(not target or any(within_any(path, [target]) for path in kept) for target in changes)


def _mode(path: str, decision: Decision) -> int:
    for effect in decision.effects:
        if effect.target == path and effect.like and os.path.exists(effect.like):
            return os.stat(effect.like).st_mode & 0o777
    return 0o666


def _shareable(caller: Caller, path: str) -> str:
    """The highest directory above `path` that holds nothing hidden, or else `path` itself."""
    off_limits = _above_the_hidden(caller)
    while (parent := os.path.dirname(path)) not in off_limits:
        path = parent
    return path


@lru_cache(maxsize=64)
def _above_the_hidden(caller: Caller) -> frozenset[str]:
    hidden = (*caller.baseline.hidden, "/dev/shm/*")  # the scratch space must stay uncovered
    return frozenset(str(parent) for path in hidden for parent in Path(path).parents)


def _needs_the_host(decision: Decision) -> bool:
    """Whether namespaces would change its answer. Root's cells have no user namespace."""
    return any(
        part.sees_host or (part.sees_owners and os.geteuid() != 0)
        for part in decision.analysis.parts
    )


def _walked(decision: Decision) -> list[str | None]:
    """The directories beyond the baseline that it reads with all that is in them."""
    reads = decision.grant.read
    return [one.target for one in decision.effects if one.recursive and one.target in reads]


def _narrowed_to_redirects(decision: Decision) -> Grant:
    """Without mounts nothing guards git's hooks, so `ps > list` gets only that one file."""
    changes = [effect for effect in decision.effects if effect.kind in _CHANGES]
    opened = (effect for effect in changes if effect.redirect and not effect.entry)
    files = tuple(effect.target for effect in opened if effect.target)
    if len(files) < len(changes):
        return decision.grant
    missing = tuple(file for file in files if not os.path.lexists(file))
    return structs.replace(decision.grant, write=files, create=missing)


@lru_cache(maxsize=256)
def _encode(
    caller: Caller,
    grant: Grant,
    shared: frozenset[str],
    keeper: tuple[str, ...],
    code: bool,
    memory: int,
    file_size: bool,
) -> bytes:
    def paths(*groups: Iterable[str]) -> tuple[bytes, ...]:
        return tuple(os.fsencode(path) for group in groups for path in group)

    baseline = caller.baseline
    keys = [place for place in grant.credentials if place.startswith("/")]
    confinement = Confinement(
        read=paths(baseline.read, grant.read, keys),
        shared=paths(sorted(shared)),
        write=paths(grant.write),
        hidden=paths(path for path in baseline.hidden if not within_any(path, keys)),
        sockets=paths(grant.socket, filter(_is_socket, keys)),
        keeper=paths(keeper),
        guarded=paths(baseline.guarded),
        network="*" in grant.net,
        hosts=() if "*" in grant.net else grant.net,
        code=code,
        scratch_size=memory,
        limits_file_size=file_size,
    )
    return msgpack.encode(confinement)


@lru_cache(maxsize=256)
def bounds_for(asked: Limits, policy: Limits) -> Bounds:
    """A policy's limit is also a ceiling for what a request asks."""
    chosen = structs.asdict(_default_bounds())
    for name in chosen:
        given = [value for each in (asked, policy) if (value := getattr(each, name)) is not None]
        chosen[name] = min(given, default=chosen[name])
    return Bounds(**chosen)


@cache
def _default_bounds() -> Bounds:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    return Bounds(timeout=3600, grace=10, memory=memory, procs=4096, cpu=None, file_size=None)
