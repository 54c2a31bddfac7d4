"""The `reach` command: parsing and printing only."""


def main() -> None:
    from reach_sandbox.cli.app import run_app

    run_app()
