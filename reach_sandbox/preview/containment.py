"""What a preview can hold. The rest is withheld from the job, or keeps it from starting."""

from collections.abc import Iterable

from msgspec import structs

from reach_sandbox.caller import Caller
from reach_sandbox.effects.model import Kind
from reach_sandbox.policy.explain import describe_access, describe_effect
from reach_sandbox.policy.model import Decision, Grant, Verdict
from reach_sandbox.policy.secrets import looks_secret
from reach_sandbox.request import Request
from reach_worker.paths import within_any


def obstacle(caller: Caller, request: Request, decision: Decision) -> str | None:
    """What the command plainly needs and a preview cannot give, if anything."""
    grant, workspace = decision.grant, caller.workspace
    if workspace is None:
        return "there is no workspace here to make a view of"
    if grant.unconfined:
        return "it runs outside the sandbox"
    for effect in decision.effects:
        target = effect.target if effect.kind in (Kind.WRITE, Kind.DELETE) else None
        if effect.kind is Kind.SYSTEM or (target and not within_any(target, [workspace])):
            return f"it reaches beyond the workspace: {describe_effect(effect)}"
    if any(within_any(path, caller.baseline.guarded) for path in grant.write):
        return "it changes git's hooks or config"
    for name in _secrets(request, grant):
        if name in decision.analysis.variables or name in request.needs.secret:
            return f"it needs the secret {name}"
    if decision.verdict is Verdict.ASK and not request.consents_to(
        contained(caller, request, decision)
    ):
        named = (effect.target for effect in decision.effects if effect.kind is Kind.READ)
        if not may_read(caller, [*filter(None, named), *grant.read]):
            return "it reads what needs approval, and no discard would take that back"
    return None


def contained(caller: Caller, request: Request, decision: Decision) -> Decision:
    """The decision with no more access than a preview can take back."""
    grant, secrets = decision.grant, _secrets(request, decision.grant)
    kept = Grant(
        read=grant.read,
        write=(caller.key_space,) if grant.write else (),
        env=tuple(name for name in grant.env if name not in secrets),
    )
    return structs.replace(decision, grant=kept)


def withheld(caller: Caller, request: Request, decision: Decision) -> str:
    """In words, what a real run would get beyond `contained`."""
    grant = decision.grant
    rest = Grant(
        write=tuple(path for path in grant.write if not within_any(path, [caller.key_space])),
        net=grant.net,
        socket=grant.socket,
        secret=_secrets(request, grant),
        credentials=grant.credentials,
    )
    return describe_access(rest)


def may_read(caller: Caller, paths: Iterable[str]) -> bool:
    needs = Grant(read=tuple(paths))
    return not needs.read or caller.judge.decide("true", needs=needs).verdict is Verdict.ALLOW


def _secrets(request: Request, grant: Grant) -> tuple[str, ...]:
    likely = (name for name in grant.env if looks_secret(name) and name not in request.env)
    return tuple(sorted({*grant.secret, *likely}))
