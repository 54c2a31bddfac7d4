"""Arguments that name another machine, or what is sent to one."""

import os
import re

from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.words import ONE_WORD, Arg

_HOST = re.compile(r"(?:[a-zA-Z][\w+.-]*://)?(?:[^/@\\?#]*@)?(\[[\da-f:]+\]|[\w.-]+)(?:[:/?#]|\Z)")
_REMOTE = re.compile(r"\A[^/]+:")


def is_remote(place: Arg) -> bool:
    return isinstance(place, str) and bool(_REMOTE.match(place))


def may_be_remote(place: Arg) -> bool:
    return is_remote(place) if isinstance(place, str) else not place.under


def contact(host: Arg, footprint: Footprint) -> None:
    if isinstance(host, str) and host.startswith("file:"):
        footprint.code("a file: address")
    match = _HOST.match(host) if isinstance(host, str) else None
    footprint.add(Kind.NET, match[1].lower() if match else None)


def mirror(sources: list[Arg], destination: Arg, footprint: Footprint) -> None:
    """`src/` is mirrored in the destination itself, and `src` in a directory of that name."""
    if not isinstance(destination, str) or not all(isinstance(each, str) for each in sources):
        footprint.touch(Kind.DELETE, ONE_WORD)
    elif is_remote(destination):
        footprint.add(Kind.SYSTEM, "deletes files on another machine")
    else:
        for source in map(str, sources):
            name = os.path.basename(_REMOTE.sub("", source, count=1))
            # It follows a destination that is a link to a directory.
            place = f"{destination}/{'.' if name in ('', '..') else name}"
            footprint.touch(Kind.DELETE, place, recursive=True)


def files_in_upload(text: Arg) -> list[Arg]:
    """Text to send may be `@FILE`, as curl takes it."""
    if not isinstance(text, str):
        return [ONE_WORD]
    return [text[1:]] if text.startswith("@") else []


def files_in_form(field: Arg) -> list[Arg]:
    """The same after a field's name: `NAME=@FILE;type=…`, `NAME=<FILE`, `NAME@FILE`."""
    if not isinstance(field, str):
        return [ONE_WORD]
    named = re.match(r"[^=@]*(?:=[@<]|@)([^;]*)", field)
    return [name.strip('"') for name in named[1].split(",")] if named else []
