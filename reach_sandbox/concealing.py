"""Keeps the values of secrets out of what we print and store."""

import glob
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct, structs

from reach_sandbox.policy.model import Grant
from reach_sandbox.policy.secrets import looks_secret
from reach_sandbox.request import Request
from reach_worker.redaction import MARK

_SHORTEST_GUESS = 8
"""For a variable that only looks secret: hiding the `true` of `AUTH=true` would garble output."""


def secret_values(request: Request, environ: Mapping[str, str], grant: Grant) -> tuple[str, ...]:
    """The longest first, since one may hold another."""
    if not (request.env or request.needs.secret or grant.secret or grant.credentials):
        return ()
    known = {**environ, **request.env}
    guessed = (
        known.get(name, "") for name in (*request.env, *grant.credentials) if looks_secret(name)
    )
    values = {known.get(name, "") for name in (*request.needs.secret, *grant.secret)}
    values |= {value for value in guessed if len(value) >= _SHORTEST_GUESS}
    forms = {form for value in values for form in _forms(value)}
    return tuple(sorted(filter(str.strip, forms), key=len, reverse=True))


def _forms(value: str) -> set[str]:
    """As a terminal shows it, as a program trims it, and as we quote it in a command or a rule."""
    forms = {value, value.strip(), glob.escape(value)}
    forms |= {form.replace("'", "'\"'\"'") for form in forms}
    forms |= {json.dumps(form, ensure_ascii=False)[1:-1] for form in forms}
    return forms | {json.dumps(value)[1:-1], value.replace("\n", "\r\n")}


def conceal[T](value: T, secrets: Iterable[str]) -> T:
    """In a text, or in all the texts of lists, tuples, dictionaries and structs."""
    hidden: Any = value
    if type(value) is str:
        for secret in secrets:
            hidden = hidden.replace(secret, os.fsdecode(MARK))
    elif isinstance(value, list | tuple) and secrets:
        hidden = type(value)(conceal(item, secrets) for item in value)
    elif isinstance(value, dict) and secrets:
        hidden = {key: conceal(item, secrets) for key, item in value.items()}
    elif isinstance(value, Struct) and secrets:
        hidden = structs.replace(value, **conceal(structs.asdict(value), secrets))
    return hidden  # type: ignore[no-any-return]
