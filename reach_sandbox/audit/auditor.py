"""Loads and judges as a real run would, for any policy and any subject."""

import os
from collections.abc import Mapping

from reach_sandbox.caller import own_files, user_name
from reach_sandbox.effects.model import Scene
from reach_sandbox.policy import Judge, find_workspace, load_policy
from reach_sandbox.policy.rules import Policy
from reach_sandbox.state import State, home_directory


class Auditor:
    def __init__(self, workspace: str | None, environ: Mapping[str, str]) -> None:
        self.environ = environ
        self.subject = user_name()
        cwd, home = os.getcwd(), home_directory(environ)
        found = find_workspace(workspace, cwd, home)
        self.scene = Scene(found or cwd, home, environ, found)
        self.state = State.find(environ)

    def load(self, source: str | None) -> Policy:
        """None is the policy in force."""
        return load_policy(source, self.environ)

    def judge(
        self, policy: Policy, subject: str | None = None, scene: Scene | None = None
    ) -> Judge:
        kept = (own_files(), self.state.spellings)
        return Judge(policy, subject or self.subject, scene or self.scene, *kept)
