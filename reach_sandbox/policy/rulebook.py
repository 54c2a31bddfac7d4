"""Asks casbin which rules bind one subject, for a program or for a kind of effect."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

lazy import casbin  # takes 40 ms, which a client of the service need not pay
lazy from casbin.rbac.default_role_manager import RoleManager

from reach_sandbox.policy.load import SHIPPED_DIRECTORY
from reach_sandbox.policy.paths import is_glob
from reach_sandbox.policy.rules import EVERYONE, CommandPattern, Membership, Policy, Rule

RUN = "run"
ANYTHING = ""
"""As the object of a request: every rule on that action, whatever its object."""

MODEL_FILE = os.path.join(SHIPPED_DIRECTORY, "model.conf")


class Rulebook:
    """The answers depend on nothing but the policy, so a caller may keep them.

    Casbin scans every row that it holds. Each question therefore goes to an enforcer of its own,
    given only the rows that could apply, and rules on other programs cost nothing.
    """

    def __init__(self, policy: Policy, subject: str) -> None:

        self._casbin = casbin
        self._subject = subject
        self._rules = policy.rules
        self._lock = threading.Lock()
        self._roles = _role_manager(policy.roles, subject)
        self._rows: dict[tuple[str, str], list[list[str]]] = defaultdict(list)
        for row in policy_rows(policy):
            _, action, target, _ = row
            self._rows[action, ANYTHING].append(row)
            if action == RUN:
                self._rows[RUN, "*" if is_glob(target) else target].append(row)
        self.binding = lru_cache(maxsize=4096)(self._binding)

    def _binding(self, action: str, name: str = ANYTHING) -> list[Rule]:
        rows = self._rows.get((action, name), [])
        if name != ANYTHING:
            rows = rows + self._rows.get((action, "*"), [])
        if not rows:
            return []  # casbin would match an empty policy against empty strings
        found: set[int] = set()

        def collect(index: str) -> bool:
            found.add(int(index))
            return False

        with self._lock:
            model = self._casbin.Enforcer.new_model(MODEL_FILE)
            model["p"]["p"].policy += rows  # `add_policies` looks for duplicates, in n² steps
            enforcer = self._casbin.Enforcer(model)
            model["g"]["g"].rm = self._roles
            enforcer.add_function("names", _names)
            enforcer.add_function("collect", collect)
            enforcer.enforce(self._subject, action, name)
        return [self._rules[index] for index in sorted(found)]


@lru_cache(maxsize=16)
def rulebook_for(policy: Policy, subject: str) -> Rulebook:
    """Shared by the service's callers."""
    return Rulebook(policy, subject)


def policy_rows(policy: Policy) -> Iterator[list[str]]:
    """Casbin's `p` rows: subject, action, object, and the rule's index."""
    for index, rule in enumerate(policy.rules):
        action, target = _action_and_object(rule)
        for subject in rule.subjects:
            yield [subject, action, target, str(index)]


def _action_and_object(rule: Rule) -> tuple[str, str]:
    if isinstance(rule.pattern, CommandPattern):
        return RUN, os.path.basename(rule.pattern.program)
    return rule.pattern.kind.value, rule.pattern.target


def _names(name: str, glob: str) -> bool:
    return name in (ANYTHING, glob) or (is_glob(glob) and fnmatchcase(name, glob))


def _role_manager(links: tuple[Membership, ...], subject: str) -> Any:

    manager = RoleManager()
    manager.add_link(subject, EVERYONE)
    for link in links:
        manager.add_link(link.member, link.role)
    # Casbin gives up after nine links, so the subject gets a direct one to each role it reaches.
    pending, reached = [subject], {subject}
    while pending:
        for role in set(manager.get_roles(pending.pop())) - reached:
            manager.add_link(subject, role)
            reached.add(role)
            pending.append(role)
    return manager
