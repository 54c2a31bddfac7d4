"""Adds allow rules to a user's policy file, and leaves the rest of it as it was written."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import yaml
from filelock import FileLock

from reach_sandbox.errors import ReachError
from reach_sandbox.policy.load import SHIPPED, load_policy
from reach_sandbox.policy.rules import Policy

_NEW_POLICY = "extends: default\n"


def save_rules(policy: Policy, rules: str, lock: str, environ: Mapping[str, str]) -> None:
    """`rules` are lines of YAML, as in a hint. The file is replaced whole or not at all."""
    assert policy.saves_to is not None
    target = Path(os.path.realpath(policy.saves_to))
    try:
        with FileLock(lock, fallback_to_soft=False):
            target.parent.mkdir(parents=True, exist_ok=True)
            fresh = policy.name in SHIPPED and not target.exists()
            before = _NEW_POLICY if fresh else target.read_bytes().decode("utf-8-sig")
            with tempfile.NamedTemporaryFile(dir=target.parent, suffix=".yaml") as draft:
                draft.write(_with_rules(before, rules.splitlines()).encode())
                draft.flush()
                os.fsync(draft.fileno())
                load_policy(draft.name, environ)  # never leave a policy that does not load
                if not fresh:
                    shutil.copymode(target, draft.name)
                os.link(draft.name, ready := f"{draft.name}.ready")
                os.replace(ready, target)
    except (OSError, ValueError, yaml.YAMLError, ReachError) as error:
        raise ReachError(f"cannot save the rule in {target}: {error}") from None


def _with_rules(text: str, rules: list[str]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    root = yaml.compose(text, yaml.BaseLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    key, existing = next((pair for pair in pairs if pair[0].value.lower() == "rules"), (None, None))
    if key is None or existing is None:
        ending = "" if not text or text.endswith("\n") else newline
        return text + ending + newline.join(["rules:", *(f"  {rule}" for rule in rules), ""])
    if getattr(existing, "flow_style", False):
        at = existing.start_mark.index + 1
        items = (json.dumps(yaml.load(rule, yaml.BaseLoader)[0]) for rule in rules)
        return text[:at] + "".join(f"{item}, " for item in items) + text[at:]
    # First in the list: order never matters, and there no comment loses its rule.
    indent = " " * (existing.start_mark.column if existing.value else key.start_mark.column + 2)
    at = key.end_mark.index + len(re.split(r"\r?\n", text[key.end_mark.index :], maxsplit=1)[0])
    return text[:at] + "".join(f"{newline}{indent}{rule}" for rule in rules) + text[at:]
