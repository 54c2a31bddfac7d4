"""`reach readings`"""

import os
from typing import Annotated

from reach_sandbox.cli import exits
from reach_sandbox.cli.flags import Json
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.printing import say, say_json
from reach_sandbox.readings.gauges import GAUGES
from reach_sandbox.readings.reading import Reading
from reach_sandbox.readings.sensors import Wish, read
from reach_sandbox.units import format_size


def readings(
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="Default: all.")] = None,
    path: Annotated[str, Option(metavar="DIR", help="Whose free space to read.")] = ".",
    over: Annotated[str | None, Option(metavar="TIME", help="Average over this long.")] = None,
    json: Json = False,
) -> int:
    """Show what conditions can read of this host. Exits 1 if a reading failed."""
    of_path = {name: path for name, gauge in GAUGES.items() if gauge.of_path}
    wishes = [Wish.of(name, of_path.get(name), over) for name in names or GAUGES]
    taken = read(wishes, os.getcwd()).values()
    for reading in taken:
        if json:
            say_json(reading.to_dict())
        else:
            say(f"host.{reading.name:<24} {_shown(reading)}")
    return 0 if all(reading.ok for reading in taken) else exits.NOT_ALL_WELL


def _shown(reading: Reading) -> str:
    if not reading.ok:
        return f"error: {reading.error}"
    if reading.unit.startswith("B"):
        return format_size(round(reading.value)) + reading.unit[1:]
    return f"{reading.value:.2f} {reading.unit}"
