"""Answers a coding agent that is about to run a command. What may run, runs through reach."""

import json
import os
import shlex
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from reach_sandbox.approval import Approval
from reach_sandbox.caller import Caller
from reach_sandbox.concealing import conceal
from reach_sandbox.display import visible
from reach_sandbox.effects.model import Analysis
from reach_sandbox.errors import ReachError
from reach_sandbox.integrations.clients import CLIENTS, PROJECT_SETTINGS, Answer, Client
from reach_sandbox.integrations.own_rules import objection
from reach_sandbox.policy.explain import describe_access
from reach_sandbox.policy.model import Decision, Verdict
from reach_sandbox.request import Request
from reach_sandbox.state import State

REACH = (sys.executable, "-P", "-m", "reach_sandbox")
_NOBODY_LOOKS = ("bypassPermissions", "dontAsk")
_STAYED = "reach cannot tell where this command's cd leads, so the shell stays where it was."


class Setup(NamedTuple):
    """What the operator has chosen. Nothing in a payload changes it."""

    policy: str | None = None
    workspace: str | None = None
    on_ask: str = "prompt"

    def words(self) -> list[str]:
        given = {"--policy": self.policy, "--workspace": self.workspace}
        given["--on-ask"] = None if self.on_ask == "prompt" else self.on_ask
        return [word for pair in given.items() if pair[1] is not None for word in pair]  # type: ignore[misc]

    def caller(self, project: str, environ: Mapping[str, str], umask: int | None = None) -> Caller:
        project, state = os.path.realpath(project), State.find(environ)
        # The client reads those of its project, which may lie deep in a named workspace.
        named = os.path.join(project, os.path.expanduser(self.workspace or ""))
        roots = dict.fromkeys((project, os.path.realpath(named)))
        kept = tuple(f"{root}/{name}" for root in roots for name in PROJECT_SETTINGS)
        return Caller(self.policy, self.workspace, state, environ, project, umask, kept)


def program() -> tuple[str, ...]:
    """By its path, since the client's PATH may lack it or lead into the workspace."""
    script = os.path.join(os.path.dirname(sys.executable), "reach")
    return (script,) if os.path.isfile(script) else REACH


def answer(name: str, payload: bytes, setup: Setup, environ: Mapping[str, str]) -> Answer | None:
    """None for a tool that is no shell."""
    client = CLIENTS[name]
    if (call := _read(payload, client)) is None:
        return None
    given, project = call["tool_input"], client.project(environ, call["cwd"])
    request = Request(given["command"], os.path.join(call["cwd"], given.get("dir_path") or ""))
    caller = setup.caller(project, environ)
    decision = caller.decide(request, cwd := caller.directory(request))
    theirs = objection(name, client.home(environ), project, _spellings(request, decision))
    can_ask = client.can_ask and call.get("permission_mode") not in _NOBODY_LOOKS
    verdict, reason = _verdict(decision, theirs, setup.on_ask, can_ask)
    reason = visible(conceal(f"reach: {reason}", caller.secrets(request, decision)), keep="\n")
    if verdict is Verdict.DENY:
        return client.answer(verdict, reason, None, "")
    options = [*setup._replace(policy=caller.named_policy).words(), "--project", project]
    if verdict is Verdict.ASK:
        options += ["--approved", Approval.of(decision, caller.subject).digest]
    line, note = shlex.join([*program(), "hook", "run", *options, "--", given["command"]]), ""
    if client.keeps_directory and (end := _final_directory(decision.analysis, cwd)) != cwd:
        line, note = (f"{line} && cd -- {shlex.quote(end)}", "") if end else (line, _STAYED)
    return client.answer(verdict, reason, {**given, "command": line}, note)


def _spellings(request: Request, decision: Decision) -> set[str]:
    parts = decision.analysis.parts
    words = (" ".join(filter(None, (part.program, *part.args))) for part in parts)
    return {str(request.command), *(part.text for part in parts), *words}


def _verdict(
    decision: Decision, theirs: tuple[Verdict, str], on_ask: str, can_ask: bool
) -> tuple[Verdict, str]:
    own, file = theirs
    if decision.verdict is Verdict.DENY or decision.verdict is own is Verdict.ALLOW:
        return decision.verdict, decision.reason
    if own is Verdict.DENY:
        return own, f"a rule in {file} denies it"
    if on_ask == "wait" and own is Verdict.ALLOW:
        return own, decision.reason  # `hook run` waits for the answer
    reason = decision.reason + f", and a rule in {file} asks" * (own is Verdict.ASK)
    if can_ask and on_ask != "refuse":
        gives = describe_access(decision.grant) or "reading only"
        return Verdict.ASK, f"{reason}; {decision.risk} risk. A yes gives: {gives}"
    rules = f" The user can add to the policy:\n{decision.hint}" * bool(decision.hint)
    return Verdict.DENY, f"{reason}. It needs an approval that cannot be given here.{rules}"


def _final_directory(analysis: Analysis, cwd: str) -> str | None:
    """After a success. The sandbox's own shell takes its directory with it when it ends."""
    ends = analysis.ends_in or (cwd,)
    programs = [part.program for part in analysis.parts]
    if len(ends) == 2 and programs[0] == "cd" and programs.count("cd") == 1:
        # In `cd a; ls` only a failure of the cd would leave it here.
        ends = tuple(end for end in ends if end != cwd and os.path.isdir(end or ""))
    return ends[0] if len(ends) == 1 else None


def _read(payload: bytes, client: Client) -> dict[str, Any] | None:
    try:
        call = json.loads(payload)
    except (ValueError, RecursionError) as error:
        raise ReachError(f"the hook's input is not JSON: {error}") from None
    match call:
        case {"hook_event_name": client.event, "tool_name": str(tool)} if tool not in client.tools:
            return None
        case {
            "hook_event_name": client.event,
            "tool_name": str(),
            "cwd": str(cwd),
            "tool_input": {"command": str(), **rest},
        } if os.path.isabs(cwd) and isinstance(rest.get("dir_path") or "", str):
            return dict(call)
    raise ReachError(f"the hook's input is not a {client.event} event with a cwd and a command")
