"""Puts the hook into a client's settings, and leaves the rest of them as they are."""

import json
import os
import re
import shlex
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from reach_sandbox.errors import ReachError
from reach_sandbox.integrations.clients import CLIENTS
from reach_sandbox.integrations.hooks import Setup, program
from reach_sandbox.json_lines import without_repeats


def entry_for(name: str, setup: Setup) -> dict[str, Any]:
    client = CLIENTS[name]
    # A client goes ahead after any other code, such as that of a reach that was uninstalled.
    command = f"{shlex.join([*program(), 'hook', name, *setup.words()])} || exit 2"
    handler = {"type": "command", "command": command, "timeout": client.timeout}
    return {"matcher": f"^({'|'.join(client.tools)})$", "hooks": [handler]}


def install(name: str, path: Path, entry: dict[str, Any] | None) -> bool:
    """In place of an earlier one. None only removes that. Returns whether anything changed."""
    target, event = path.resolve(), CLIENTS[name].event
    try:
        text = target.read_text("utf-8-sig") if target.exists() else ""
        settings = json.loads(text.strip() or "{}", object_pairs_hook=without_repeats)
        before = settings.get("hooks", {}).get(event, [])
        after = [*_without_ours(before, name), *filter(None, [entry])]
    except (ValueError, AttributeError, TypeError) as error:
        hint = f"add this to hooks.{event} by hand: {json.dumps(entry)}" if entry else ""
        raise ReachError(
            f"{path} is left as it is, since it cannot be read: {error}", hint
        ) from None
    if after == before:
        return False
    settings.setdefault("hooks", {})[event] = after
    indent = re.search(r'(?m)^([ \t]+)"', text)
    _replace(target, json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False))
    return True


def _without_ours(groups: list[Any], name: str) -> list[Any]:
    ours = re.compile(rf"(?:^|[/ ])reach(?:_sandbox)?'? hook {name}(?: |$)")
    kept = []
    for group in groups:
        handlers = group.get("hooks", [])
        others = [each for each in handlers if not ours.search(each.get("command", ""))]
        if others == handlers or others:
            kept.append(group if others == handlers else {**group, "hooks": others})
    return kept


def _replace(target: Path, text: str) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=target.parent, delete_on_close=False) as draft:
        draft.write(f"{text}\n".encode(errors="backslashreplace"))
        draft.flush()
        os.fsync(draft.fileno())
        if target.exists():
            with suppress(PermissionError):  # under sudo, the client must still read its file
                os.fchown(draft.fileno(), target.stat().st_uid, target.stat().st_gid)
            shutil.copymode(target, draft.name)
        os.replace(draft.name, target)
