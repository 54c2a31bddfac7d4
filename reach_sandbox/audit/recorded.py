"""The ledger's jobs, as samples to judge again."""

import os
from collections.abc import Iterator
from contextlib import closing

from msgspec import structs

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.bench import Place, Recorded, Sample
from reach_sandbox.ledger.history import History, Record
from reach_sandbox.policy.model import Grant
from reach_sandbox.policy.paths import absolute

_DECLINED = "it was not approved"


def read_ledger(auditor: Auditor) -> Iterator[tuple[Place, Sample]]:
    if not os.path.exists(auditor.state.ledger):
        return
    with closing(History(auditor.state)) as history:
        for record in history.latest(None):
            result, decision = record.result, record.decision
            if not (result.id and result.verdict and decision):
                continue  # it was never judged
            recorded = Recorded(
                result.verdict,
                record.policy,
                frozenset((effect["kind"], effect["target"]) for effect in decision["effects"]),
                tuple(decision["grant"].get("create", ())),
                declined=result.reason.endswith(_DECLINED),
            )
            # The values were never stored. Today's are the best guess.
            env = tuple((name, auditor.environ.get(name, "")) for name in record.env)
            needs = _resolved_needs(record, auditor.scene.home)
            context = (record.subject, record.workspace, record.cwd, env, needs, recorded)
            yield result.id, Sample(result.command, "", *context)


def _resolved_needs(record: Record, home: str) -> Grant:
    paths = {
        name: tuple(os.path.realpath(absolute(path, record.cwd, home)) for path in written)
        for name in ("read", "write", "socket")
        if (written := getattr(record.needs, name))
    }
    return structs.replace(record.needs, **paths)
