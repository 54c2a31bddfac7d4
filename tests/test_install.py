"""What the wheel will hold. `scripts/test-install` tries the real one."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_package_and_kind_of_file_is_listed():
    setuptools = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    packages, kinds = set(), set()
    for name, folder in setuptools["package-dir"].items():
        for file in (ROOT / folder).rglob("*.*"):
            if "__pycache__" not in file.parts and file.suffix not in (".py", ".md"):
                kinds.add(file.name if file.name == "py.typed" else f"*{file.suffix}")
            elif file.suffix == ".py":
                packages.add(".".join([name, *file.parent.relative_to(ROOT / folder).parts]))
    assert packages == set(setuptools["packages"])
    assert kinds <= set(setuptools["package-data"]["*"])
