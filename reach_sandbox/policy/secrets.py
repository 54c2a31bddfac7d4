"""Which variables look secret, and where a program's credentials are."""

import os
import re
from collections.abc import Iterator

from reach_sandbox.effects.model import Part, Scene
from reach_sandbox.policy.paths import absolute

_SECRET_NAME = re.compile(
    r"SECRET|TOKEN(?!S|IZ)|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|APIKEY"
    r"|(?:^|_)(?:KEY|PASS|PAT|AUTH|COOKIE|DSN)(?:_|$)|._PWD$|DATABASE_URL",
    re.IGNORECASE,
)
_NAMES_A_PLACE = ("_FILE", "_PATH", "_DIR", "_SOCK")


def looks_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not name.upper().endswith(_NAMES_A_PLACE)


def credentials_of(part: Part, scene: Scene) -> Iterator[str]:
    """Those that the caller has: resolved paths, and names of variables."""
    for place in part.credentials if part.trusted else ():
        if not place.startswith("$"):
            paths = [absolute(place, scene.cwd, scene.home)]
        elif value := scene.environ.get(name := place[1:]):
            yield name
            # A value that the request brings must not open the file of its choice.
            paths = [] if name in scene.passed else value.split(":")
        else:
            continue
        yield from (
            os.path.realpath(one) for one in paths if one[:1] == "/" and os.path.exists(one)
        )
