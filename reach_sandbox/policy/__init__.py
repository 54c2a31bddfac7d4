"""From a policy and a command's effects to a decision and a grant."""

lazy from reach_sandbox.policy.judge import Judge
lazy from reach_sandbox.policy.load import load_policy
lazy from reach_sandbox.policy.rules import Policy
lazy from reach_sandbox.policy.workspace import find_workspace

__all__ = ["Judge", "Policy", "find_workspace", "load_policy"]
