"""A rule bound to one caller's workspace and home, ready to be tried on a command."""

from fnmatch import fnmatchcase

from msgspec import structs

from reach_sandbox.effects import Programs
from reach_sandbox.effects.model import Effect, Kind, Part
from reach_sandbox.policy.command_match import CommandMatcher, Match
from reach_sandbox.policy.effect_match import EffectMatcher, host_name, host_of
from reach_sandbox.policy.model import Grant
from reach_sandbox.policy.rules import CommandPattern, EffectPattern, Rule
from reach_sandbox.policy.territory import Territory, Zone
from reach_worker.paths import within


class BoundRule:
    """An exception is matched the opposite way to its rule, so that doubt never permits."""

    def __init__(self, rule: Rule, territory: Territory, programs: Programs) -> None:
        self.rule = rule
        self.citation = str(rule)
        self._territory = territory
        self._excepted_commands = [
            CommandMatcher(one, territory, programs)
            for one in rule.exceptions
            if isinstance(one, CommandPattern)
        ]
        self._excepted_effects = [
            EffectMatcher(one, territory)
            for one in rule.exceptions
            if isinstance(one, EffectPattern)
        ]

    def grant(self) -> Grant:
        """Resolved on each use, since a job may have replaced one of its paths with a link."""
        written, resolve = self.rule.grant or Grant(), self._territory.granted
        return structs.replace(
            written,
            read=resolve(written.read),
            write=resolve(written.write),
            socket=resolve(written.socket),
        )

    def _leaves_out_command(self, part: Part) -> bool:
        return any(one.occurs_in(part) for one in self._excepted_commands)

    def _leaves_out_effect(self, effect: Effect) -> bool:
        # Only a read that names the path is left out, or no `grep -r` would ever be allowed.
        enough = Match.YES if effect.kind is Kind.READ else Match.MAYBE
        for one in self._excepted_effects:  # noqa: SIM110 (a generator costs as much as the test)
            if one.overlaps(effect) >= enough:
                return True
        return False

    def _spares_command(self, part: Part) -> bool:
        return any(one.describes(part) for one in self._excepted_commands)

    def _spares_effect(self, effect: Effect, zone: Zone) -> bool:
        return any(one.includes(effect, zone) for one in self._excepted_effects)


class CommandRule(BoundRule):
    def __init__(
        self, rule: Rule, pattern: CommandPattern, territory: Territory, programs: Programs
    ) -> None:
        super().__init__(rule, territory, programs)
        self._matcher = CommandMatcher(pattern, territory, programs)
        self._variables = {*rule.grant.env, *rule.grant.secret} if rule.grant else set()

    def catches(self, part: Part) -> Match:
        """As a `deny` or `ask` rule."""
        match = self._matcher.occurs_in(part)
        if not match or self._spares_command(part):
            return Match.NO
        kinds = {one.kind for one in self._excepted_effects} | {Kind.CODE}
        effects = [one for one in part.effects if one.kind in kinds and not one.redirect]
        zone = self._territory.zone
        spared = effects and all(self._spares_effect(one, zone(one, part)) for one in effects)
        return Match.NO if spared else match

    def admits(self, part: Part) -> bool:
        """As an `allow` rule."""
        return (
            self._variables.issuperset(part.assigned)
            and self._matcher.describes(part)
            and not self._leaves_out_command(part)
        )

    def covers(self, part: Part, effect: Effect, zone: Zone) -> bool:
        """Whether an effect of a command that it admits is allowed with it."""
        if effect.redirect or self._leaves_out_effect(effect):
            return False
        if effect.kind is Kind.CODE or zone in (Zone.INSIDE, Zone.COMMON):
            return True
        grant, target = self.grant(), effect.target
        if grant.unconfined:
            return True
        if effect.kind is Kind.SYSTEM:
            return bool(grant.socket)
        if effect.kind is Kind.NET:
            return any(
                target is None or fnmatchcase(host_name(target), host_of(host))
                for host in grant.net
            )
        if target is None:
            # `git clean` names no files, yet a rule for it means them. `rm $x` is another matter.
            return effect.kind is Kind.READ or None not in part.args
        if effect.kind is Kind.READ:
            return any(within(target, path) for path in grant.read + grant.write)
        if zone is Zone.GUARDED:
            return any(".git" in path and within(target, path) for path in grant.write)
        place = self._territory.place_of_change(target, effect)
        return zone is Zone.OUTSIDE and any(within(place, path) for path in grant.write)


class EffectRule(BoundRule):
    def __init__(
        self, rule: Rule, pattern: EffectPattern, territory: Territory, programs: Programs
    ) -> None:
        super().__init__(rule, territory, programs)
        self.pattern = pattern
        self.matcher = EffectMatcher(pattern, territory)

    def catches(self, part: Part, effect: Effect, zone: Zone) -> Match:
        """As a `deny` or `ask` rule."""
        match = self.matcher.overlaps(effect)
        if match and (
            self._spares_effect(effect, zone)
            or (not effect.redirect and self._spares_command(part))
        ):
            return Match.NO
        return match

    def covers(self, part: Part, effect: Effect, zone: Zone) -> bool:
        """As an `allow` rule."""
        return (
            self.matcher.includes(effect, zone)
            and not self._leaves_out_effect(effect)
            and not (self._excepted_commands and self._leaves_out_command(part))
        )
