"""From what was found to the access that the job gets."""

import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any

from msgspec import structs

from reach_sandbox.effects.model import Kind
from reach_sandbox.policy.bound import EffectRule
from reach_sandbox.policy.findings import Claim, Judged
from reach_sandbox.policy.model import Grant
from reach_sandbox.policy.paths import Trees
from reach_sandbox.policy.rules import Keyword
from reach_sandbox.policy.territory import Territory, Zone, is_gits
from reach_worker.paths import outermost

NOTHING = Grant()


class Granter:
    def __init__(self, territory: Territory) -> None:
        self._territory = territory
        workspace = (territory.workspace,) if territory.workspace else ()
        self._workspace = Grant(write=workspace)
        self._repository = Grant(write=outermost((*workspace, *territory.git_directories)))

    def ordinary(self, parts: Sequence[Judged]) -> Grant:
        """What any line gets for what it does: the paths that it names to read, and the workspace.

        Like jobs get the very same object.
        """
        grant, reads = NOTHING, []
        for judged in parts:
            for claim in judged.claims:
                effect = claim.effect
                if effect.kind is Kind.READ:
                    if claim.zone is Zone.OUTSIDE and effect.target:
                        reads.append(effect.target)
                elif effect.kind is Kind.CODE or claim.zone is not Zone.NOWHERE:
                    if effect.kind is Kind.CODE or is_gits(effect, judged.part):
                        grant = self._repository
                    elif grant is NOTHING:
                        grant = self._workspace
        return structs.replace(grant, read=outermost(reads)) if reads else grant

    def further(self, judged: Judged) -> list[Grant]:
        """What one part earns beyond that, by rule or by a yes."""
        grants = [permit.grant() for permit in judged.permits if permit.rule.grant]
        if judged.leaves_sandbox:
            grants.append(Grant(unconfined=True))
        for claim in judged.claims:
            effect = claim.effect
            if effect.kind is Kind.NET:
                grants.append(Grant(net=_hosts(claim)))
            elif claim.zone in _BEYOND and effect.kind is not Kind.READ and effect.target:
                path = effect.target
                if is_gits(effect, judged.part):
                    path = self._territory.in_git_directory(path)
                grants.append(self._change(path, claim))
        return grants

    def requested(self, needs: Grant) -> Grant:
        missing = tuple(path for path in needs.write if not os.path.lexists(path))
        return structs.replace(needs, create=missing)

    def _change(self, path: str, claim: Claim) -> Grant:
        territory = self._territory
        opened = () if claim.zone is Zone.OUTSIDE else tuple(territory.guarded_by(path))
        if claim.zone is Zone.GUARDED and (opened or territory.is_inside(path)):
            return Grant(write=opened)
        place = territory.place_of_change(path, claim.effect)
        missing = (
            place == path and not os.path.lexists(path) and os.path.isdir(os.path.dirname(path))
        )
        return Grant(write=(place, *opened), create=(path,) if missing else ())

    def merge(self, grants: Iterable[Grant]) -> Grant:
        """Their union, spelled in one way only."""
        whole = union(grants)
        guarded = Trees(self._territory.baseline.guarded)
        opened = outermost(path for path in whole.write if path in guarded)
        writable = outermost(path for path in whole.write if path not in guarded)
        covered = Trees(writable)
        return structs.replace(
            whole,
            read=outermost(path for path in whole.read if path not in covered),
            write=writable + opened,
            create=tuple(path for path in whole.create if path in writable),
            net=("*",) if "*" in whole.net else whole.net,
        )

    def unearned(self, line: Grant, own: Grant) -> Grant:
        """What a part would get from the rest of its line.

        A file that the line creates does not count: a redirect could fill it with anything anyway.
        """
        if own.unconfined:
            return NOTHING
        guarded = Trees(self._territory.baseline.guarded)
        writable = Trees(own.write + self._repository.write + line.create)
        opened = Trees(path for path in own.write if path in guarded)
        readable = Trees(own.read + own.write + self._territory.baseline.read)
        return Grant(
            read=tuple(path for path in line.read if path not in readable),
            write=tuple(p for p in line.write if p not in (opened if p in guarded else writable)),
            net=tuple(host for host in line.net if not any(fnmatchcase(host, g) for g in own.net)),
            socket=tuple(path for path in line.socket if path not in own.socket),
            env=tuple(name for name in line.env if name not in own.env + own.secret),
            secret=tuple(name for name in line.secret if name not in own.env + own.secret),
            unconfined=line.unconfined,
            credentials=() if own.credentials else line.credentials,
        )


_BEYOND = (Zone.OUTSIDE, Zone.GUARDED, Zone.VITAL)


def _hosts(claim: Claim) -> tuple[str, ...]:
    """A yes gives the network; a rule on the effect, its hosts; one on the command, its grant."""
    if not claim.permits:
        return ("*",)
    targets = (one.pattern.target for one in claim.permits if isinstance(one, EffectRule))
    return tuple("*" if target == Keyword.ANY else target for target in targets)


def _union(groups: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(sorted({item for group in groups for item in group}))


def union(grants: Iterable[Grant]) -> Grant:
    columns = zip(*map(structs.astuple, (NOTHING, *grants)), strict=True)
    fields: list[Any] = [any(one) if isinstance(one[0], bool) else _union(one) for one in columns]
    return Grant(*fields)
