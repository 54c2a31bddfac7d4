"""The `reach` command: parsing and printing only."""

import gc

from reach_sandbox.cli.client import hand_to_service
lazy from reach_sandbox.cli.app import run_app


def main() -> None:
    # Imports and batch files make many objects and no garbage, so frequent looks find nothing.
    gc.set_threshold(50_000)
    try:
        hand_to_service()
        run_app()
    except KeyboardInterrupt:  # during an import, so nothing has begun
        raise SystemExit(130) from None
