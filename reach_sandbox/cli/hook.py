"""`reach hook claude`, `codex` and `gemini`. Each import here delays every command of a model."""

import json
import sys
from collections.abc import Callable
from typing import Annotated, Literal

from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.parameters import Option
from reach_sandbox.errors import ReachError
from reach_sandbox.integrations.hooks import Setup, answer

MAX_PAYLOAD = 4 << 20

Policy = Annotated[str | None, Option(metavar="NAME|FILE", help="A shipped policy, or a file.")]
Workspace = Annotated[str | None, Option(metavar="DIR", help="Default: the client's project.")]
OnAsk = Annotated[
    Literal["prompt", "refuse", "wait"],
    Option(help="Ask in the client if it can, never ask, or wait for `reach approve`."),
]


def _hook_for(client: str, title: str) -> Callable[..., int]:
    def hook(policy: Policy = None, workspace: Workspace = None, on_ask: OnAsk = "prompt") -> int:
        here, payload = ambient(), b""
        while chunk := here.read_input(None):
            if len(payload := payload + chunk) > MAX_PAYLOAD:
                raise ReachError(f"the hook's input is larger than {MAX_PAYLOAD >> 20} MiB")
        if reply := answer(client, payload, Setup(policy, workspace, on_ask), here.environ):
            sys.stdout.write(f"{json.dumps(reply)}\n")
        return 0

    hook.__doc__ = f"Answer {title}, which is about to run a command."
    return hook


claude = _hook_for("claude", "Claude Code")
codex = _hook_for("codex", "Codex")
gemini = _hook_for("gemini", "Gemini CLI")
