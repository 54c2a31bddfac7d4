"""Reads Codex's rules: prefixes of a command's words, each with a decision."""

import glob
import itertools
import math
import shlex
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct, structs

from reach_sandbox.audit.codex_starlark import calls
from reach_sandbox.audit.import_commands import MOST_ALTERNATIVES, Commands, pattern_of
from reach_sandbox.audit.import_draft import Draft
from reach_sandbox.effects.model import Kind
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import spelling
from reach_sandbox.policy.command_match import Match
from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.rules import CommandPattern, EffectPattern, Origin, Rule

_DECISIONS = {
    "allow": Verdict.ALLOW,
    "prompt": Verdict.ASK,
    "forbidden": Verdict.DENY,
    "deny": Verdict.DENY,
}


class _PrefixRule(Struct):
    pattern: list[str | list[str]]
    decision: str = "allow"
    match: list[str | list[str]] = []
    not_match: list[str | list[str]] = []
    justification: str = ""


class _NetworkRule(Struct):
    host: str
    protocol: str
    decision: str
    justification: str = ""


class _HostExecutable(Struct):
    name: str
    paths: list[str]


_FUNCTIONS: dict[str, Any] = {
    "prefix_rule": _PrefixRule,
    "network_rule": _NetworkRule,
    "host_executable": _HostExecutable,
}


def _calls(text: str, file: str) -> Iterator[tuple[Any, Origin]]:
    signatures = {name: shape.__struct_fields__ for name, shape in _FUNCTIONS.items()}
    for function, arguments, origin in calls(text, file, signatures):
        try:
            yield msgspec.convert(arguments, _FUNCTIONS[function]), origin
        except msgspec.ValidationError as error:
            raise origin.error(f"{function}: {error}", "correct its arguments") from None


def _verdict(call: _PrefixRule | _NetworkRule, origin: Origin) -> Verdict:
    return _DECISIONS[spelling.choice(call.decision, _DECISIONS, "decision", origin)]


def prefix_rules(text: str, file: str) -> Iterator[tuple[Verdict, list[str | list[str]]]]:
    for call, origin in _calls(text, file):
        if isinstance(call, _PrefixRule):
            yield _verdict(call, origin), call.pattern


def read(text: str, file: str, draft: Draft, commands: Commands) -> None:
    if not (found := list(_calls(text, file))):
        draft.skip(Origin(file, 1), "the file", "it holds no rules")
    for call, origin in found:
        if isinstance(call, _HostExecutable):
            draft.executables[call.name] = call.paths
            continue
        verdict = _verdict(call, origin)
        why = " ".join(call.justification.split())
        if isinstance(call, _PrefixRule):
            patterns = _patterns(call, verdict, origin, draft, commands)
            rules = [Rule(verdict, pattern, origin, why=why) for pattern in patterns]
            draft.rules += _with_examples(rules, call, draft, commands) if rules else []
        elif verdict is Verdict.ALLOW:
            draft.skip(origin, f"allow {call.host}", "hosts are granted to a command, in its rule")
        else:
            host = spelling.host(call.host, origin)
            draft.add(verdict, [EffectPattern(Kind.NET, host)], origin, why)


def _patterns(
    call: _PrefixRule, verdict: Verdict, origin: Origin, draft: Draft, commands: Commands
) -> list[CommandPattern]:
    choices = [[token] if isinstance(token, str) else token for token in call.pattern]
    if not choices or not 0 < math.prod(map(len, choices)) <= MOST_ALTERNATIVES:
        raise origin.error(
            f"a pattern must stand for 1 to {MOST_ALTERNATIVES} prefixes",
            "fill in any empty list, or split the rule",
        )
    found: list[CommandPattern] = []
    for words in itertools.product(*choices):
        shown = f"{call.decision} {shlex.join(words)}"
        if verdict is Verdict.ALLOW:
            try:
                found.append(_beginning_with(words, origin))
            except ReachError as error:
                draft.skip(origin, shown, error.message.removeprefix(f"{origin}: "))
            continue
        patterns, whole = commands.catching(words, origin)
        if not patterns:
            raise origin.error(
                f"cannot import {shown!r}: {words[0]!r} is not a program that a rule could name",
                "without it the policy would be looser: give each word a string of its own",
            )
        found += patterns
        if not whole:
            draft.widen(origin, shown, patterns)
    return list(dict.fromkeys(found))


def _beginning_with(words: tuple[str, ...], origin: Origin) -> CommandPattern:
    if any(word.startswith("~") for word in words):
        raise ReachError("Codex takes ~ literally, and a pattern would expand it")
    return pattern_of([*map(glob.escape, words), "*"], origin)


def _with_examples(
    rules: list[Rule], call: _PrefixRule, draft: Draft, commands: Commands
) -> list[Rule]:
    def holding(examples: list[str | list[str]], wanted: Match, name: str) -> tuple[str, ...]:
        kept = []
        for example in examples:
            try:
                line = shlex.join(shlex.split(example) if isinstance(example, str) else example)
                holds = max(commands.matches(rule, line) for rule in rules) is wanted
            except ValueError, ReachError:
                line, holds = str(example), False
            if holds:
                kept.append(line)
            else:
                draft.skip(rules[0].origin, f"{name} {line}", "it does not hold for the new rule")
        return tuple(kept)

    examples = holding(call.match, Match.YES, "match")
    counterexamples = holding(call.not_match, Match.NO, "not_match")
    return [
        structs.replace(one, examples=examples, counterexamples=counterexamples) for one in rules
    ]


def pinned(rule: Rule, draft: Draft) -> list[Rule]:
    """An allow rule matches a program wherever it is installed, unless it names the file."""
    pattern = rule.pattern
    if rule.verdict is not Verdict.ALLOW or not isinstance(pattern, CommandPattern):
        return [rule]
    if (paths := draft.executables.get(pattern.program)) is None:
        return [rule]
    if not paths or rule.examples:
        what = "the examples of" if paths else "allow"
        draft.skip(rule.origin, f"{what} {pattern}", "host_executable limits which file may run")
    patterns = (pattern_of([glob.escape(path), *pattern.words], rule.origin) for path in paths)
    return [structs.replace(rule, pattern=one, examples=()) for one in patterns]
