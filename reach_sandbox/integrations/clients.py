"""What each coding agent calls things, and what its hook may answer."""

import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from reach_sandbox.state import home_directory

type Answer = dict[str, Any]


class Client(NamedTuple):
    event: str
    tools: tuple[str, ...]
    answer: Callable[[str, str, Answer | None, str], Answer]
    """From a verdict, its reason, the tool's new input and a note for the model."""
    project_variable: str
    home_variable: str
    folder: str
    settings: str
    timeout: int
    can_ask: bool = False
    keeps_directory: bool = False
    above_home_variable: str = ""

    def project(self, environ: Mapping[str, str], cwd: str) -> str:
        """Where the session began. The model chooses `cwd`; Codex starts a hook in the project."""
        return environ.get(self.project_variable, cwd) if self.project_variable else os.getcwd()

    def home(self, environ: Mapping[str, str]) -> str:
        above = environ.get(self.above_home_variable) or home_directory(environ)
        return environ.get(self.home_variable) or f"{above}/{self.folder}"


def _for_claude(verdict: str, reason: str, changed: Answer | None, note: str) -> Answer:
    """Codex takes the same, but for `ask`."""
    optional = {"updatedInput": changed, "additionalContext": note}
    output = {
        "hookEventName": "PreToolUse",
        "permissionDecision": verdict,
        "permissionDecisionReason": reason,
        **{key: value for key, value in optional.items() if value},
    }
    return {"hookSpecificOutput": output}


def _for_gemini(verdict: str, reason: str, changed: Answer | None, _: str) -> Answer:
    specific = {"hookEventName": "BeforeTool", "tool_input": changed}
    return {"decision": verdict, "reason": reason} | (
        {"hookSpecificOutput": specific} if changed else {}
    )


CLIENTS = {
    "claude": Client(
        *("PreToolUse", ("Bash", "Monitor"), _for_claude, "CLAUDE_PROJECT_DIR"),
        *("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
        timeout=60,
        can_ask=True,
        keeps_directory=True,
    ),
    # Codex goes ahead after an `ask`.
    "codex": Client(
        *("PreToolUse", ("Bash",), _for_claude, ""),
        *("CODEX_HOME", ".codex", "hooks.json"),
        timeout=60,
    ),
    # In Gemini CLI an `ask` would replace the user's own deny.
    "gemini": Client(
        *("BeforeTool", ("run_shell_command",), _for_gemini, "GEMINI_PROJECT_DIR"),
        *("", ".gemini", "settings.json"),
        timeout=60_000,
        above_home_variable="GEMINI_CLI_HOME",
    ),
}

PROJECT_SETTINGS = (
    *(".claude/settings.json", ".claude/settings.local.json", ".mcp.json"),
    *(".codex/config.toml", ".codex/hooks.json", ".codex/rules", ".gemini/settings.json"),
)
"""A command that could change one of these could turn the hook off."""
