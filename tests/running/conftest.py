from probing import lab

__all__ = ["lab"]
