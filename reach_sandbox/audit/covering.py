"""Whether one rule does all that another does. True is a proof; False means that none is known.

The judge reads a pattern strictly where a match permits (an allow rule, an exception to a deny
rule) and generously where it forbids (a deny or ask rule, an exception to an allow rule).
"""

import os
from collections.abc import Iterable

from msgspec import structs

from reach_sandbox.audit.command_covering import CommandCovering, glob_covers
from reach_sandbox.audit.effect_covering import EffectCovering
from reach_sandbox.audit.rule_index import RuleIndex
from reach_sandbox.effects import Programs
from reach_sandbox.effects.model import Scene
from reach_sandbox.policy.model import Grant, Verdict
from reach_sandbox.policy.paths import is_glob
from reach_sandbox.policy.rules import CommandPattern, EffectPattern, Keyword, Pattern, Policy, Rule
from reach_sandbox.policy.territory import Territory
from reach_worker.paths import within


class Covering:
    """For one workspace, with links as they are now. Whom a rule binds is left to the caller."""

    def __init__(self, policy: Policy, scene: Scene) -> None:
        self.territory = Territory(policy, scene, (), ())
        self.programs = Programs(policy.programs)
        self.commands = CommandCovering(self.programs, scene.home)
        self._effects = EffectCovering(self.territory)

    def index(self, rules: Iterable[Rule]) -> RuleIndex:
        """`index.candidates(rule)` are the few that may cover or override `rule`."""
        return RuleIndex(rules, self.commands)

    def covers(self, wide: Rule, narrow: Rule) -> bool:
        """An allow rule allows and grants all that `narrow` does; another stops all that it
        stops, at least as strictly."""
        if (wide.verdict is Verdict.ALLOW) != (narrow.verdict is Verdict.ALLOW):
            return False
        if wide.verdict is Verdict.ALLOW:
            return self.admits_all(wide, narrow) and self.grants_all(wide.grant, narrow.grant)
        as_strict = wide.verdict is Verdict.DENY or narrow.verdict is Verdict.ASK
        return as_strict and self.catches_all(wide, narrow)

    def admits_all(self, wide: Rule, narrow: Rule) -> bool:
        """Of two allow rules, grants aside."""
        return self.strictly(wide.pattern, narrow.pattern) and all(
            are_apart(gap, narrow.pattern)
            or any(self.generously(other, gap) for other in narrow.exceptions)
            for gap in wide.exceptions
        )

    def catches_all(self, wide: Rule, narrow: Rule) -> bool:
        """Of two deny or ask rules, verdicts aside."""
        if not self.generously(wide.pattern, narrow.pattern):
            return False
        # A command is spared only if all its effects of the excepted kinds are.
        kinds, others = _excepted_kinds(wide), _excepted_kinds(narrow)
        if isinstance(wide.pattern, CommandPattern) and kinds and kinds != others:
            return False
        return all(
            are_apart(gap, narrow.pattern)
            or any(self.strictly(other, gap) for other in narrow.exceptions)
            for gap in wide.exceptions
        )

    def overrides(self, restriction: Rule, allow: Rule) -> bool:
        """Whether a deny or ask rule surely matches whatever the allow rule does."""
        wide, narrow = restriction.pattern, allow.pattern
        if restriction.verdict is Verdict.ALLOW or allow.verdict is not Verdict.ALLOW:
            return False
        if not all(are_apart(gap, narrow) for gap in restriction.exceptions):
            return False
        if isinstance(wide, CommandPattern):
            return isinstance(narrow, CommandPattern) and self.commands.occurs_in(wide, narrow)
        if isinstance(narrow, EffectPattern) and narrow.target == Keyword.WORKSPACE:
            narrow = structs.replace(narrow, target=Keyword.ANY)  # a worktree's .git lies elsewhere
        return not wide.recursive and self.generously(wide, narrow)

    def strictly(self, wide: Pattern, narrow: Pattern) -> bool:
        """Whether `wide` matches all that `narrow` does, both read as in an allow rule."""
        if isinstance(wide, CommandPattern):
            return isinstance(narrow, CommandPattern) and self.commands.strictly(wide, narrow)
        return isinstance(narrow, EffectPattern) and self._effects.strictly(wide, narrow)

    def generously(self, wide: Pattern, narrow: Pattern) -> bool:
        """The same, both read as in a deny rule."""
        if isinstance(wide, CommandPattern):
            return isinstance(narrow, CommandPattern) and self.commands.generously(wide, narrow)
        return isinstance(narrow, EffectPattern) and self._effects.generously(wide, narrow)

    def grants_all(self, wide: Grant | None, narrow: Grant | None) -> bool:
        if narrow is None or narrow == wide:
            return True
        wide, resolve = wide or Grant(), self.territory.granted
        readable, writable = resolve(wide.read + wide.write), resolve(wide.write)
        return (
            all(any(within(path, one) for one in readable) for path in resolve(narrow.read))
            # Git's hooks are opened only by a grant that names them.
            and all(
                any(path == one if ".git" in path else within(path, one) for one in writable)
                for path in resolve(narrow.write)
            )
            and all(any(_host_covers(one, host) for one in wide.net) for host in narrow.net)
            and {*resolve(narrow.socket)} <= {*resolve(wide.socket)}
            and {*narrow.env} <= {*wide.env}
            and {*narrow.secret} <= {*wide.secret}
            and {*narrow.credentials} <= {*wide.credentials}
            and narrow.unconfined <= wide.unconfined
        )


def are_apart(one: Pattern, other: Pattern) -> bool:
    """Whether they are about different programs, or different kinds of effect."""
    if isinstance(one, EffectPattern):
        return isinstance(other, EffectPattern) and one.kind is not other.kind
    if isinstance(other, EffectPattern):
        return False
    names = {os.path.basename(one.program), os.path.basename(other.program)}
    return len(names) == 2 and not any(map(is_glob, names))


def _host_covers(wide: str, narrow: str) -> bool:
    """`10.*` is about addresses, not about 10.example.com."""
    alike = any(map(str.isalpha, wide)) == any(map(str.isalpha, narrow))
    return wide == "*" or (alike and glob_covers(wide, narrow))


def _excepted_kinds(rule: Rule) -> set[str]:
    return {one.kind for one in rule.exceptions if isinstance(one, EffectPattern)}
