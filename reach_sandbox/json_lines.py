"""One line of a JSON Lines file that a person wrote."""

import json
from collections import Counter
from typing import Any

from msgspec import Struct, convert

from reach_sandbox.errors import ReachError


def read_object[T: Struct](line: str, kind: type[T]) -> T:
    try:
        return convert(json.loads(line, object_pairs_hook=without_repeats), kind)
    except json.JSONDecodeError as error:
        problem = f"not JSON at column {error.colno}: {error.msg}"
        raise ReachError(problem, "each line holds one whole object") from None
    except (ValueError, RecursionError) as error:
        hint = f"each line is an object with these fields: {', '.join(kind.__struct_fields__)}"
        raise ReachError(str(error), hint) from None


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """`json` would keep the last of two equal keys in silence."""
    if len(fields := dict(pairs)) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"`{name}` is given twice")
    return fields
