"""From a policy and a command's effects to a decision and a grant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reach_sandbox.policy.judge import Judge
    from reach_sandbox.policy.load import load_policy
    from reach_sandbox.policy.rules import Policy
    from reach_sandbox.policy.workspace import find_workspace

__all__ = ["Judge", "Policy", "find_workspace", "load_policy"]

_HOMES = {"Judge": "judge", "Policy": "rules", "find_workspace": "workspace", "load_policy": "load"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `policy.model` alone stays cheap."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
