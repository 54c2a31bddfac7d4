"""The one decision function."""

import os
import re
from collections.abc import Callable, Mapping, Sequence

from msgspec import structs

from reach_sandbox.effects import Programs, analyze
from reach_sandbox.effects.model import Analysis, Command, Effect, Kind, Part, Scene
from reach_sandbox.effects.programs import SHIPPED
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import explain
from reach_sandbox.policy.bound import EffectRule
from reach_sandbox.policy.command_match import Match
from reach_sandbox.policy.effect_match import host_of
from reach_sandbox.policy.findings import Cause, Judged, Objection
from reach_sandbox.policy.grants import NOTHING, Granter
from reach_sandbox.policy.model import Decision, Grant, Risk, Verdict
from reach_sandbox.policy.paths import Trees
from reach_sandbox.policy.rules import Policy, Rule
from reach_sandbox.policy.secrets import credentials_of, looks_secret
from reach_sandbox.policy.summary import sum_up
from reach_sandbox.policy.territory import Territory, Zone
from reach_sandbox.policy.trial import Trial

_DISCARDS_ERRORS = re.compile(r"(?:[2&]>>?|>&)\s*/dev/null|2>&-|>\s*/dev/null\s+2>&1")


class Judge:
    """Decides for one caller. It may be used from several threads at once.

    `keeper` is this program's own directories and its Python; `private`, its state. No job may
    change those or the policy's files, and none may read `private`.
    """

    def __init__(
        self,
        policy: Policy,
        subject: str,
        scene: Scene,
        keeper: tuple[str, ...],
        private: tuple[str, ...],
        has_namespaces: Callable[[], bool] = lambda: True,
    ) -> None:
        self._has_namespaces = has_namespaces
        self.policy = policy
        self._scene = scene
        self._programs = Programs(policy.programs) if policy.programs else SHIPPED
        self._territory = Territory(policy, scene, keeper, private)
        self.baseline = self._territory.baseline
        self._granter = Granter(self._territory)
        self._trial = Trial(policy, subject, self._territory, self._programs)
        self.could_stop = self._trial.could_stop

    def decide(
        self,
        command: Command,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        needs: Grant = NOTHING,
    ) -> Decision:
        """`env` holds the variables that the request passes, and `needs` the access that it asks
        for. `cwd` and the paths in `needs` are resolved already."""
        scene = self._scene
        if cwd is not None and cwd != scene.cwd:
            scene = structs.replace(scene, cwd=cwd)
        if env:
            passed = tuple(dict.fromkeys((*scene.passed, *env)))
            scene = structs.replace(scene, environ={**scene.environ, **env}, passed=passed)
        try:
            analysis = analyze(command, scene, self._programs)
        except ReachError as error:
            advised, nothing = error.hint, ((), (), NOTHING, Analysis(()))
            return Decision(
                Verdict.DENY, Risk.HIGH, error.message, *nothing, remedy=lambda: ("", advised)
            )

        parts: list[Judged] = []
        objections: list[Objection] = []
        for part in analysis.parts:
            parts.append(self._trial.judge(part, parts, objections))
        grant = self._grant(parts, analysis, scene, needs, objections)
        if needs != NOTHING:
            parts.append(self._judge_needs(needs, parts, objections))
        if grant.credentials or any(part.credentials for part in analysis.parts):
            grant = _with_credentials(grant, analysis, scene, by_a_yes=bool(objections))
        code = _first_code(analysis)
        if not (code or needs.read) and (reader := _silenced_reader(command, parts)):
            objections.append(Objection(self.policy.otherwise, Cause.SILENCED, reader))
            grant = structs.replace(grant, read=("/",))
        if code and self._lacks_isolation(grant):
            objections.append(Objection(self.policy.otherwise, Cause.BASIC, code))
            grant = structs.replace(grant, basic=True)
        return sum_up(analysis, parts, objections, grant, needs, self._granter, self._territory)

    def objection_to_nested(self, argv: tuple[str, ...], cwd: str, approved: Sequence[str]) -> str:
        """Why a running job may not start this, if it may not. The sandbox holds it already, so
        only a `deny` rule stops it, or an `ask` rule that is not among the `approved`."""
        analysis = analyze(argv, structs.replace(self._scene, cwd=cwd), self._programs)
        objections: list[Objection] = []
        # What it would start in its turn is judged if and when it does.
        self._trial.judge(analysis.parts[0], [], objections)
        stopping = [
            one
            for one in objections
            if one.cause is Cause.RULE and one.rule and one.rule.citation not in approved
        ]
        return explain.why_refused(stopping, self._territory)

    def rules_matching(self, decision: Decision, needs: Grant = NOTHING) -> dict[Rule, Match]:
        """For audits: every rule that had a say, also those that a stricter one overruled."""
        parts: list[Judged] = []
        objections: list[Objection] = []
        for part in decision.analysis.parts:
            parts.append(self._trial.judge(part, parts, objections))
        if needs != NOTHING:
            parts.append(self._judge_needs(needs, parts, objections))
        found = {permit.rule: Match.YES for judged in parts for permit in judged.permits}
        for one in objections:
            if one.rule and one.cause is Cause.RULE:
                found[one.rule.rule] = Match.YES
            elif one.rule and not _is_ruled_out(one, decision.grant):
                found.setdefault(one.rule.rule, Match.MAYBE)
        return found

    def _lacks_isolation(self, grant: Grant) -> bool:
        return self.policy.isolation == "full" and not (grant.unconfined or self._has_namespaces())

    def _grant(
        self,
        parts: list[Judged],
        analysis: Analysis,
        scene: Scene,
        needs: Grant,
        objections: list[Objection],
    ) -> Grant:
        granter = self._granter
        grant = granter.ordinary(parts)
        earned = [granter.further(judged) for judged in parts]
        further = NOTHING
        if any(earned):
            further = granter.merge(one for grants in earned for one in grants)
            grant = granter.merge((grant, further))
        if needs != NOTHING:
            # Whoever names the hosts does not want all the network that a yes would give.
            grant = structs.replace(grant, net=()) if needs.net else grant
            grant = granter.merge((grant, granter.requested(needs)))
        if objections:
            objections[:] = [one for one in objections if not _is_ruled_out(one, grant)]
        if further is not NOTHING and self._is_unopposed(objections):
            objections += self._sharing(parts, earned, further)
        if not analysis.variables and further is NOTHING:
            return grant

        used = [name for name in analysis.variables if name in scene.environ]
        secrets = [name for name in used if looks_secret(name) and name not in scene.passed]
        for name in secrets:
            if name not in further.secret + further.env + needs.secret:
                user = next((one for one in parts if name in one.part.text), parts[0]).part
                objections.append(Objection(self.policy.otherwise, Cause.SECRET, user, detail=name))
        return structs.replace(
            grant,
            env=tuple(sorted(scene.environ.keys() & {*used, *grant.env})),
            secret=tuple(sorted({*secrets, *grant.secret})),
        )

    def _is_unopposed(self, objections: list[Objection]) -> bool:
        """A doubt only asks, and must not answer for a line that would else be denied."""
        if self.policy.otherwise is Verdict.DENY:
            return all(one.cause is Cause.DOUBT for one in objections)
        return not objections

    def _judge_needs(
        self, needs: Grant, parts: list[Judged], objections: list[Objection]
    ) -> Judged:
        """What the line has not earned by rule is judged like the effects of one more part."""
        granter = self._granter
        earned = granter.merge(
            rule.grant() for one in parts for rule in one.permits if rule.rule.grant
        )
        extra = granter.unearned(needs, earned)
        effects = [Effect(Kind.READ, path, os.path.isdir(path)) for path in needs.read]
        written = (path for path in needs.write if path not in Trees(earned.write))
        effects += [Effect(Kind.WRITE, path, os.path.isdir(path)) for path in written]
        effects += [Effect(Kind.NET, None if one == "*" else host_of(one)) for one in extra.net]
        part = Part("the access asked for", None, (), tuple(effects))
        judged = self._trial.judge(part, [], objections)
        if (rest := structs.replace(extra, read=(), write=(), net=())) != NOTHING:
            access = explain.describe_access(rest)
            objections.append(
                Objection(self.policy.otherwise, Cause.REQUESTED, part, detail=access)
            )
        return judged

    def _sharing(
        self, parts: list[Judged], earned: list[list[Grant]], line: Grant
    ) -> list[Objection]:
        """A line runs in one sandbox, so whatever could use a grant must have earned it."""
        for judged, grants in zip(parts, earned, strict=True):
            if not judged.shares_freely(line):
                unearned = self._granter.unearned(line, self._granter.merge(grants))
                if unearned != NOTHING:
                    access, verdict = explain.describe_access(unearned), self.policy.otherwise
                    return [Objection(verdict, Cause.SHARING, judged.part, detail=access)]
        return []


def _first_code(analysis: Analysis) -> Part | None:
    for part in analysis.parts:
        for effect in part.effects:
            if effect.kind is Kind.CODE:
                return part
    return None


def _silenced_reader(command: Command, parts: list[Judged]) -> Part | None:
    """One that could give a wrong answer in silence, as `xargs grep -s x < list` would."""
    for judged in parts:
        for claim in judged.claims:
            if claim.zone is Zone.UNKNOWN and claim.effect.kind is Kind.READ:
                line = command if isinstance(command, str) else " ".join(command)
                if "--no-messages" in judged.part.flags or _DISCARDS_ERRORS.search(line):
                    return judged.part
    return None


def _is_ruled_out(objection: Objection, grant: Grant) -> bool:
    """Whatever an unknown target turns out to be, the sandbox keeps changes within the grant."""
    claim, rule = objection.claim, objection.rule
    if objection.cause is not Cause.DOUBT or claim is None or not isinstance(rule, EffectRule):
        return False
    if claim.zone is not Zone.UNKNOWN or claim.effect.kind is Kind.READ or grant.unconfined:
        return False
    return not any(rule.matcher.may_lie_in(path) for path in grant.write)


def _with_credentials(grant: Grant, analysis: Analysis, scene: Scene, by_a_yes: bool) -> Grant:
    """A rule gives them only if it says so. A yes gives them, as the prompt shows."""
    parts = analysis.parts if by_a_yes or grant.credentials else ()
    found = {place for part in parts for place in credentials_of(part, scene)}
    return structs.replace(grant, credentials=tuple(sorted(found)))
