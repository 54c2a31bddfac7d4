"""The `reach` command: parsing and printing only."""

import gc
import sys

from reach_sandbox.cli.client import hand_to_service, leave
lazy from reach_sandbox.cli.app import run_app

_RESIDENT = ("serve", "agents", "mcp", "ask", "fleet")
"""These gain nothing from late imports, which an upgrade under their feet could break."""
_IMPORT_LAZILY = sys.stdlib_module_names | {
    *("reach_sandbox", "casbin", "filelock", "msgspec", "psutil", "simpleeval", "yaml")
}


def main() -> None:
    # Imports and batch files make many objects and no garbage, so frequent looks find nothing.
    gc.set_threshold(50_000)
    try:
        hand_to_service()
        if not set(sys.argv[1:2]).intersection(_RESIDENT):
            sys.set_lazy_imports_filter(_may_wait)
            sys.set_lazy_imports("all")
        run_app()
    except KeyboardInterrupt:  # during an import, so nothing has begun
        leave(130)
    except Exception:  # a broken installation
        sys.excepthook(*sys.exc_info())
        leave(125)


def _may_wait(importer: str | None, *_: object) -> bool:
    return (importer or "").partition(".")[0] in _IMPORT_LAZILY
