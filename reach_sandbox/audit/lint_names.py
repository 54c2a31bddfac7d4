"""Programs, subcommands and flags that are misspelt, or that reach knows nothing of."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property

from msgspec import structs

from reach_sandbox.audit.lint_case import Case, cited
from reach_sandbox.audit.lint_spelling import Vocabulary
from reach_sandbox.audit.report import Finding, Severity
from reach_sandbox.audit.runners import is_runner
from reach_sandbox.audit.samples import command_line
from reach_sandbox.effects.arguments import Arguments
from reach_sandbox.effects.usage import Usage
from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.paths import absolute, is_glob
from reach_sandbox.policy.rules import CommandPattern, Rule


def unknown_names(case: Case) -> Iterator[Finding]:
    names = _Names(case)
    for rule in case.rules:
        for pattern in (rule.pattern, *rule.exceptions):
            if isinstance(pattern, CommandPattern) and not is_glob(pattern.program):
                yield from names.unknown_in(rule, pattern)


class _Names:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._noted: set[str] = set()
        self._flags = cache(lambda usage: Vocabulary(usage.flags))
        self._subcommands = cache(lambda usage: Vocabulary(usage.commands))

    def unknown_in(self, rule: Rule, pattern: CommandPattern) -> Iterator[Finding]:
        program, scene = pattern.program, self._case.scene
        if usage := self._case.programs.get(os.path.basename(program)):
            yield from self._in_arguments(rule, pattern, usage)
        elif "/" in program:
            if not os.path.exists(absolute(program, scene.workspace or scene.cwd, scene.home)):
                yield from self._note("unknown-program", rule, f"{program} does not exist")
        elif not (program in self._installed or is_runner(program) or program in self._shipped):
            if meant := self._programs.nearest(program):
                yield self._typo("program", rule, pattern, program, meant)
            else:
                message = f"{program} is neither on PATH nor a program that reach knows"
                yield from self._note("unknown-program", rule, message)

    def _in_arguments(self, rule: Rule, pattern: CommandPattern, top: Usage) -> Iterator[Finding]:
        words = [word for word in pattern.words if word != "*"]
        read = Arguments(top, words)
        if not read.doubt:
            return
        usage = top
        for name in read.subcommands:
            usage = usage.subcommand(name)
        if usage is not read.usage:  # after an unknown subcommand, nothing is known of the flags
            typed = str(read.operands[0])
            if not is_glob(typed) and (meant := self._subcommands(usage).nearest(typed)):
                yield self._typo("subcommand", rule, pattern, typed, meant)
            return
        for word in words if usage.flags else ():
            typed = word.partition("=")[0]
            if is_glob(typed) or not _is_unknown_flag(typed, read, top):
                continue
            if meant := self._flags(usage).nearest(typed):
                yield self._typo("flag", rule, pattern, typed, meant)
            elif rule.verdict is not Verdict.ALLOW:
                command = " ".join([pattern.program, *read.subcommands])
                message = f"reach does not know {command} {typed}, so no other spelling matches"
                yield from self._note("unknown-flag", rule, message)

    def _typo(
        self, what: str, rule: Rule, pattern: CommandPattern, typed: str, meant: str
    ) -> Finding:
        message = f"unknown {what} {typed} in {cited(rule)}"
        finding = Finding(
            f"unknown-{what}", Severity.WARNING, message, rule.origin, f"did you mean {meant}?"
        )
        if pattern is not rule.pattern:
            return finding
        program, *words = (
            word.replace(typed, meant, 1) if word.partition("=")[0] == typed else word
            for word in (pattern.program, *pattern.words)
        )
        line = command_line(structs.replace(pattern, program=program, words=tuple(words)))
        missed = self._case.confirmed(finding, [rule], [line], lambda _, rules: rule not in rules)
        return missed or finding

    def _note(self, code: str, rule: Rule, message: str) -> Iterator[Finding]:
        """Once, however many rules it is true of."""
        if message not in self._noted:
            self._noted.add(message)
            advice = "check the spelling; if it is right, the rule works as written"
            yield Finding(code, Severity.NOTE, message, rule.origin, advice)

    @cached_property
    def _installed(self) -> set[str]:
        names: set[str] = set()
        for directory in self._case.scene.environ.get("PATH", "").split(":"):
            with suppress(OSError):
                names.update(os.listdir(directory))
        return names

    @cached_property
    def _shipped(self) -> set[str]:
        """Programs that the shipped rules name exist, if not on this machine."""
        patterns = (rule.pattern for rule in self._case.auditor.load("readonly").rules)
        return {one.program for one in patterns if isinstance(one, CommandPattern)}

    @cached_property
    def _programs(self) -> Vocabulary:
        return Vocabulary([*sorted(self._case.programs.names()), *sorted(self._installed)])


def _is_unknown_flag(word: str, read: Arguments, top: Usage) -> bool:
    usage = read.usage
    if not word.startswith("-") or word in usage.flags or word in top.flags:
        return False
    if word.startswith("--"):
        return word in read.flags and not usage.long_flag(word)
    is_value = word in read.operands or any(word == value for _, value in read.values)
    return not is_value and bool(Arguments(usage, [word]).doubt)
