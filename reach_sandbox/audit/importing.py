"""Makes one policy of Claude Code's and Codex's rules, never looser than they are."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

from msgspec import Struct, structs

from reach_sandbox.audit import claude, codex
from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.import_commands import Commands
from reach_sandbox.audit.import_draft import Draft, Note
from reach_sandbox.audit.import_text import policy_text
from reach_sandbox.effects.model import Kind
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import yaml_form
from reach_sandbox.policy.load import SHIPPED_DIRECTORY
from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.rules import EffectPattern, Keyword, Origin, Rule


class Source(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"


class Imported(Struct, frozen=True):
    policy: str
    notes: list[Note]


_BY_SUFFIX = {".json": Source.CLAUDE, ".rules": Source.CODEX}
_READERS = {Source.CLAUDE: claude.read, Source.CODEX: codex.read}
_READING = Rule(
    Verdict.ALLOW,
    EffectPattern(Kind.READ, Keyword.WORKSPACE),
    Origin("import", 1),
    exceptions=(EffectPattern(Kind.READ, Keyword.ENV_FILES),),
)


def import_policy(files: Sequence[str], source: Source | None, auditor: Auditor) -> Imported:
    """It extends nothing: even `readonly` reads outside the workspace, where Claude Code asks."""
    base = auditor.load("readonly")
    draft, commands = Draft(), Commands(base, auditor.scene)
    for file in files:
        try:
            _READERS[source or _source_of(file)](_text(file), file, draft, commands)
        except RecursionError, MemoryError:  # how Python's parsers give up
            raise ReachError(f"{file}: nested too deeply") from None
    rules = [one for rule in draft.rules for one in _final(rule, draft)]
    catastrophes = [
        rule
        for rule in base.rules
        if rule.verdict is Verdict.DENY and rule.origin.file.startswith(SHIPPED_DIRECTORY)
    ]
    sections = {f"From {file}": [one for one in rules if one.origin.file == file] for file in files}
    sections["Both tools let an agent read its workspace."] = [_READING]
    sections["Catastrophes, as in the shipped policies."] = catastrophes
    otherwise = Verdict.DENY if draft.never_asks else Verdict.ASK
    text = policy_text(sections, draft.protected, otherwise, draft.notes)
    yaml_form.read(text, "the imported policy")  # never hand out one that does not load
    return Imported(text, draft.notes)


def _final(rule: Rule, draft: Draft) -> list[Rule]:
    """Settings in any of the files bear on the rules of all."""
    if rule.verdict is Verdict.ASK and draft.never_asks:
        return [structs.replace(rule, verdict=Verdict.DENY)]
    if rule.verdict is Verdict.ALLOW and draft.runs_nothing:
        draft.skip(rule.origin, f"allow {rule.pattern}", "plan mode only reads")
        return []
    if rule.verdict is Verdict.ALLOW and draft.managed and rule.origin.file not in draft.managed:
        draft.skip(rule.origin, f"allow {rule.pattern}", "only managed settings may allow")
        return []
    return codex.pinned(rule, draft)


def _source_of(file: str) -> Source:
    if source := _BY_SUFFIX.get(Path(file).suffix.lower()):
        return source
    raise ReachError(f"cannot tell whose rules {file} holds", "add --from claude or --from codex")


def _text(file: str) -> str:
    try:
        return Path(file).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ReachError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ReachError(f"{file} is not UTF-8 text", "save it as UTF-8") from None
