"""The narrowest allow rules that would have saved the most prompts."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from msgspec import Struct, structs

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.bench import Bench, Sample, Sighting, counted
from reach_sandbox.audit.caution import Caution
from reach_sandbox.audit.report import Finding, Report, Severity
from reach_sandbox.audit.typed_secrets import TypedSecrets, as_line
from reach_sandbox.concealing import conceal
from reach_sandbox.display import spelled
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import yaml_form
from reach_sandbox.policy.model import Risk, Verdict
from reach_sandbox.policy.rules import CommandPattern, Origin, Policy, Rule

Lines = frozenset[str]
"""Rules, as lines of YAML, that a command needs all together."""


class _Prompt(Sighting, kw_only=True):
    wish: Lines
    """Empty if no rule is to be made for it."""
    traits: set[object]
    """To tell, without judging it again, that a new rule cannot match it."""


class _Step(Struct, frozen=True):
    lines: Lines
    policy: Policy
    """With these rules, and those of all earlier steps."""
    spared: list[_Prompt]


def suggest(auditor: Auditor, policy: Policy, sightings: Sequence[Sighting], most: int) -> Report:
    adviser = _Adviser(auditor, policy, sightings)
    saved = list(adviser.choose(most))
    findings = tuple(map(adviser.finding, saved))
    prompts = counted(_total(adviser.prompts), "prompt")
    summary = f"{prompts} in {counted(_total(sightings), 'command')}"
    if findings:
        spared = sum(_total(step.spared) for step in saved)
        summary = f"{counted(len(findings), 'suggestion')} would have saved {spared:,} of {summary}"
    elif adviser.prompts:
        summary = f"no safe rule would have saved any of {summary}"
    return Report("suggest", (policy,), "suggested" if saved else "none", summary, findings, True)


class _Adviser:
    def __init__(self, auditor: Auditor, policy: Policy, sightings: Sequence[Sighting]) -> None:
        self._auditor, self._bench = auditor, Bench(auditor, policy)
        self._caution = Caution(policy, auditor.scene)
        self._secrets = TypedSecrets(auditor.environ)
        self.prompts = [prompt for one in sightings if (prompt := self._prompt(one))]
        self._declined = [one.sample for one in self.prompts if _was_declined(one.sample)]
        self._refused: set[Lines] = set()
        self._fit_rules = cache(self._read_if_fit)

    def _prompt(self, sighting: Sighting) -> _Prompt | None:
        sample = sighting.sample
        decision = self._bench.decide(sample)
        if decision.verdict is not Verdict.ASK:
            return None
        hint = "" if _was_declined(sample) or decision.risk is Risk.CRITICAL else decision.hint
        text = f"{sample.prelude}\n{as_line(sample.command)}"
        if hint and self._secrets.occur_in(f"{text}\n{hint}"):
            hint = ""
        traits: set[object] = {(part.program, len(part.args)) for part in decision.analysis.parts}
        traits |= {effect.kind for effect in decision.effects}
        wish = frozenset(hint.splitlines())
        return _Prompt(sample, sighting.first, sighting.count, wish=wish, traits=traits)

    def choose(self, most: int) -> Iterator[_Step]:
        """Greedily. Each count assumes the suggestions before it, and comes from judging again."""
        policy, taken, waiting = self._bench.policy, frozenset[str](), self.prompts
        for _ in range(most):
            steps = (self._try(policy, lines, waiting) for lines in self._ranked(waiting, taken))
            if not (step := next(filter(None, steps), None)):
                return
            yield step
            spared = set(map(id, step.spared))
            waiting = [one for one in waiting if id(one) not in spared]
            policy, taken = step.policy, taken | step.lines

    def _ranked(self, waiting: list[_Prompt], taken: Lines) -> list[Lines]:
        """By the prompts saved for each rule."""
        worth = Counter[Lines]()
        for prompt in waiting:
            if (missing := prompt.wish - taken) and missing not in self._refused:
                worth[missing] += prompt.count
        return sorted(worth, key=lambda lines: -worth[lines] / len(lines))

    def _try(self, policy: Policy, lines: Lines, waiting: list[_Prompt]) -> _Step | None:
        self._refused.add(lines)  # if it is taken, it is never missing again either
        if not all(map(self._fit_rules, lines)):
            return None
        added = [rule for line in lines for rule in self._fit_rules(line)]
        policy = structs.replace(policy, rules=(*policy.rules, *added))
        bench = Bench(self._auditor, policy)
        for sample in self._declined:
            if bench.rules_matching(sample, bench.decide(sample)).keys() & added:
                return None
        traits, spared = set(map(_trait, added)), []
        for prompt in waiting:
            if not traits.isdisjoint(prompt.traits):
                decision = bench.decide(prompt.sample)
                if decision.verdict is Verdict.ALLOW:
                    # A rule made for one command may let in another that nobody had in mind.
                    if not self._caution.accepts_decision(decision, prompt.sample):
                        return None
                    spared.append(prompt)
        return _Step(lines, policy, spared) if spared else None

    def _read_if_fit(self, line: str) -> tuple[Rule, ...]:
        try:
            rules = yaml_form.read(f"rules:\n{line}\n", "suggestion").rules
        except ReachError:
            return ()
        return rules if all(map(self._caution.accepts_rule, rules)) else ()

    def finding(self, step: _Step) -> Finding:
        commonest = step.spared[0]
        command = commonest.sample.command
        return Finding(
            "suggested-rule",
            Severity.NOTE,
            f"would have saved {counted(_total(step.spared), 'prompt')}",
            commonest.first if isinstance(commonest.first, Origin) else None,
            "\n".join(sorted(step.lines)),
            spelled(conceal(command, self._secrets.around(as_line(command)))),
            before=Verdict.ASK,
            after=Verdict.ALLOW,
        )


def _trait(rule: Rule) -> object:
    """What a command must have for this rule, which has no `*`, to match it."""
    if isinstance(pattern := rule.pattern, CommandPattern):
        return os.path.basename(pattern.program), len(pattern.words)
    return pattern.kind


def _was_declined(sample: Sample) -> bool:
    return bool(sample.recorded and sample.recorded.declined)


def _total(sightings: Iterable[Sighting]) -> int:
    return sum(one.count for one in sightings)
