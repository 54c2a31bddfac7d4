"""Whether a file that the line sources could leave the shell in another directory."""

import os
import re

from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.words import Arg

MAX_SIZE = 64 * 1024

# Scripts often find themselves with `$(cd …)`, which moves only a subshell.
_MOVE = re.compile(rb"(?<![(`\w-])(?<![(`] )(?:cd|pushd|popd)(?![\w-])")


def may_move(script: Arg, footprint: Footprint) -> bool:
    path = footprint.resolve(script)
    if path is None or footprint.line.has_written(path):
        return True
    if not os.path.isfile(path):
        return os.path.lexists(path)
    try:
        with open(path, "rb") as file:
            text = file.read(MAX_SIZE)
    except OSError:
        return False  # nor can the shell read it
    return len(text) == MAX_SIZE or bool(_MOVE.search(text))
