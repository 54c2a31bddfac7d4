"""What every command that begins with some words needs a rule for, whatever follows them."""

from functools import cache

from reach_sandbox.audit.diff_side import Side
from reach_sandbox.effects import analyze
from reach_sandbox.effects.arguments import Arguments
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.usage import Behaviour, Usage
from reach_sandbox.errors import ReachError

UNCONFINED = "unconfined"
# What a command needs wherever it runs, unlike its effects on files.
_PLACELESS = frozenset({Kind.CODE, Kind.SYSTEM, Kind.NET})


def sure_needs(start: tuple[str, ...], whole: bool, side: Side) -> frozenset[str]:
    """Kinds of effect, and `UNCONFINED`. `whole` is whether nothing follows `start`."""
    if not start:
        return frozenset()
    programs = side.covering.programs
    usage = programs.get(start[0])
    if usage and not whole:
        read = Arguments(usage, start[1:])
        return _needs_with_any_flags(read.usage, frozenset(read.flags))
    try:
        part, *_ = analyze(start, side.scene, programs).parts
    except ReachError:
        return frozenset()
    needs: set[str] = {effect.kind for effect in part.effects if effect.kind in _PLACELESS}
    return frozenset(needs | ({UNCONFINED} if part.needs_unconfined else set()))


@cache
def _needs_with_any_flags(usage: Usage, given: frozenset[str]) -> frozenset[str]:
    if usage.commands:
        return frozenset()  # a wildcard chooses the subcommand
    choices = [{*given}, *({*given, flag.name} for flag in usage.flags.values())]
    return frozenset.intersection(*(_needs(usage.behaviour(flags)) for flags in choices))


def _needs(behaviour: Behaviour) -> frozenset[str]:
    named = {role for role, _ in behaviour.does} & {Kind.CODE, Kind.SYSTEM}
    network = {Kind.NET} if "network" in behaviour.needs else set()
    return behaviour.needs & {UNCONFINED} | named | network
