"""Keeps the values of secrets out of what we print and store."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from reach_sandbox.policy.model import Grant
from reach_sandbox.policy.secrets import looks_secret
from reach_sandbox.request import Request
from reach_worker.redaction import MARK

_SHORTEST_GUESS = 8
"""For a variable that only looks secret: hiding the `true` of `AUTH=true` would garble output."""

T = TypeVar("T")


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
    # A terminal ends lines otherwise, and so does a program that trims its input.
    values |= {form for value in values for form in (value.strip(), value.replace("\n", "\r\n"))}
    return tuple(sorted(filter(str.strip, values), key=len, reverse=True))


def conceal(value: T, secrets: Iterable[str]) -> T:
    """In a text, or in all the texts of lists, tuples and dictionaries."""
    hidden: Any = value
    if type(value) is str:
        for secret in secrets:
            hidden = hidden.replace(secret, os.fsdecode(MARK))
    elif isinstance(value, list | tuple) and secrets:
        hidden = type(value)(conceal(item, secrets) for item in value)
    elif isinstance(value, dict) and secrets:
        hidden = {key: conceal(item, secrets) for key, item in value.items()}
    return hidden  # type: ignore[no-any-return]
