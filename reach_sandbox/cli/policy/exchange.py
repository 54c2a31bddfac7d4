"""`reach policy import` and `reach policy export`"""

import os
from pathlib import Path
from typing import Annotated

from msgspec import to_builtins

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.export import export_policy
from reach_sandbox.audit.importing import Source, import_policy
from reach_sandbox.cli.flags import Json, Policy
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.printing import complain, say, say_json
from reach_sandbox.errors import ReachError


def import_rules(
    files: Annotated[
        list[str], Argument(metavar="FILE...", help="Claude Code's settings.json, Codex's .rules.")
    ],
    source: Annotated[
        Source | None, Option("--from", help="Default: told from each file's name.")
    ] = None,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Write to this new file.")
    ] = None,
    json: Json = False,
) -> int:
    """Make a policy of Claude Code's or Codex's rules, never looser than they are."""
    imported = import_policy(files, source, Auditor(None, os.environ))
    if output is not None:
        _create({Path(output): imported.policy})
    if json:
        say_json(to_builtins(imported))
        return 0
    if output is None:
        _show(imported.policy)
    for note in imported.notes:
        complain(str(note))
    return 0


def export(
    file: Annotated[
        str | None, Argument(metavar="[FILE]", help="Default: the policy in force.")
    ] = None,
    policy: Policy = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="DIR", help="Write model.conf and policy.csv here."),
    ] = None,
    json: Json = False,
) -> int:
    """Show the casbin model and rows that a policy becomes."""
    if file is not None and policy is not None:
        raise ReachError("give either FILE or --policy")
    exported = export_policy(Auditor(None, os.environ).load(policy if file is None else file))
    if output is not None:
        _create({Path(output, name): text for name, text in exported.files().items()})
    if json:
        say_json(exported.to_dict())
    elif output is None:
        _show("\n".join(f"# ---- {name}\n{text}" for name, text in exported.files().items()))
    return 0


def _show(text: str) -> None:
    for line in text.splitlines():
        say(line)


def _create(files: dict[Path, str]) -> None:
    """A file in the way may be somebody's policy, so none is ever replaced."""
    if taken := next(filter(os.path.lexists, files), None):
        raise ReachError(f"{taken} already exists", "remove it, or give -o another name")
    for path, text in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as stream:
                stream.write(text)
        except OSError as error:
            raise ReachError(f"cannot write {path}: {error.strerror}") from None
