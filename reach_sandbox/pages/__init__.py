"""Self-contained HTML pages. Each extends `pages/frame.html`, loads nothing and runs nothing."""

import base64
import hashlib
from functools import cache
from importlib import metadata
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from reach_sandbox.display import visible


def render(template: str, **values: object) -> str:
    """`template` is a path within this distribution's package: `audit/report.html`."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parents[1]),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["csp_hash"] = _csp_hash
    environment.globals["version"] = metadata.version("reach-sandbox")
    return environment


def _as_text(value: object) -> str:
    """Every value passes through here, so no template can forget to show what is invisible."""
    return value if isinstance(value, Markup) else visible(str(value))


def _csp_hash(style: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
