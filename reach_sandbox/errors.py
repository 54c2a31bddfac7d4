"""The one exception that users are meant to see."""


class ReachError(Exception):
    """Bad input or a broken surrounding: what happened, and what to do next."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(f"{message}\n  {hint}" if hint else message)
        self.message = message
        self.hint = hint
