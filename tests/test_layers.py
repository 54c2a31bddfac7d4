"""Imports point one way only."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# A module may import from its own layer and from those before it.
LAYERS = [
    "errors json_lines units slots agenda signals sockets",
    "shell",
    "effects",
    "display policy documents readings",
    "result state request caller concealing approval outcomes denials options keywords",
    "ledger control",
    "pool",
    "job admission scheduler coordinator questions parking preview wording",
    "stream batch batch_file mapping",
    "pages",
    "audit",
    "fleet",
    "runbooks",
    "adapters",
    "api health",
    "llm",
    "integrations",
    "service",
    "agents",
    "cli __main__ __init__",
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer.split()}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("name", RANK)
def test_a_layer_imports_only_from_those_below(name):
    package = ROOT / "reach_sandbox"
    files = [*package.glob(f"{name}.py"), *package.glob(f"{name}/**/*.py")]
    assert files
    for path in files:
        for top, *rest in imports(path):
            assert top != "reach_sandbox" or RANK[rest[0]] <= RANK[name], (path, rest)


def test_every_module_has_its_layer():
    found = {path.stem for path in (ROOT / "reach_sandbox").glob("*.py")}
    found |= {path.parent.name for path in (ROOT / "reach_sandbox").glob("*/*.py")}
    assert found == set(RANK)


def test_the_worker_imports_nothing_of_the_coordinator():
    tops = {top for path in (ROOT / "workers").rglob("*.py") for top, *_ in imports(path)}
    assert "multiprocess" in tops
    assert not tops & {"reach_sandbox", "reach_policies", "pickle"}


def test_only_the_spawner_starts_a_process_on_the_coordinators_side():
    starters = {
        str(path.relative_to(ROOT))
        for path in (ROOT / "reach_sandbox").rglob("*.py")
        if {"subprocess", "multiprocess", "pty"} & {top for top, *_ in imports(path)}
    }
    assert starters == {"reach_sandbox/pool/spawner.py"}
