"""`reach hook install`"""

import os
from pathlib import Path
from typing import Annotated

from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.hook import OnAsk, Policy, Workspace
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.printing import say
from reach_sandbox.errors import ReachError
from reach_sandbox.integrations import install as installing
from reach_sandbox.integrations.clients import CLIENTS
from reach_sandbox.integrations.hooks import Setup

_NEXT = {"codex": "trust it with /hooks; reach cannot start inside Codex's own sandbox"}


def install(
    clients: Annotated[
        list[str] | None,
        Argument(metavar="[claude|codex|gemini]...", help="Default: those that have settings."),
    ] = None,
    settings: Annotated[str | None, Option(metavar="FILE", help="Not the user's own.")] = None,
    policy: Policy = None,
    workspace: Workspace = None,
    on_ask: OnAsk = "prompt",
    remove: Annotated[bool, Option("--remove", help="Take the hook out again.")] = False,
) -> int:
    """Add the hook to a coding agent's settings."""
    here = ambient()
    files = {name: Path(each.home(here.environ), each.settings) for name, each in CLIENTS.items()}
    names = clients or [name for name, file in files.items() if file.parent.is_dir()]
    if not names or not set(names) <= set(CLIENTS) or (settings and len(clients or ()) != 1):
        raise ReachError("name a client", f"one of: {', '.join(CLIENTS)}")
    if (policy or workspace) and not remove:
        caller = here.caller(policy, workspace)  # a mistake in either would block every command
        policy = policy and caller.policy.name
    setup = Setup(policy, workspace and os.path.realpath(workspace), on_ask)
    for name in names:
        file = Path(settings or files[name])
        changed = installing.install(
            name, file, None if remove else installing.entry_for(name, setup)
        )
        say(f"{file}: {('removed' if remove else 'installed') if changed else 'unchanged'}")
        if changed and not remove and name in _NEXT:
            say(f"  {_NEXT[name]}")
    return 0
