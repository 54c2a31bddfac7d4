"""The one exception that users are meant to see."""

lazy from importlib.util import find_spec


class ReachError(Exception):
    """Bad input or a broken surrounding: what happened, and what to do next."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(f"{message}\n  {hint}" if hint else message)
        self.message = message
        self.hint = hint


def require_extra(module: str, extra: str) -> None:
    if find_spec(module) is None:
        hint = f"install reach with its extra, from its source: pip install '.[{extra}]'"
        raise ReachError(f"this needs the package {module}, which is not installed", hint)
