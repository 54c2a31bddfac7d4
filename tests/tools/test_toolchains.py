"""A job runs the toolchain that its caller would. These are laid out as their managers do it."""

import pytest

PYENV_SHIM = """
    #!/bin/sh
    export PYENV_ROOT={root}
    exec "$PYENV_ROOT/libexec/pyenv" "$@"
"""
PYENV = """
    #!/bin/sh
    for file in .python-version ../.python-version "$PYENV_ROOT/version"; do
        [ -f "$file" ] && break
    done
    exec "$PYENV_ROOT/versions/${PYENV_VERSION:-$(cat "$file")}/bin/python"
"""
RUSTUP_PROXY = """
    #!/bin/sh
    exec "${RUSTUP_HOME:-$HOME/.rustup}/toolchains/${RUSTUP_TOOLCHAIN:-stable}/bin/rustc"
"""


def install(bench, prefix, program):
    """A program that loads its name from the library directory beside it."""
    bench.write(f"{prefix}/lib/name", prefix.name)
    bench.write(f"{prefix}/bin/{program}", f"#!/bin/sh\ncat {prefix}/lib/name\n", executable=True)


@pytest.mark.parametrize("place", ["home/.pyenv", "tools/pyenv"])
def test_pyenvs_shims_find_the_chosen_version(bench, monkeypatch, place):
    root = bench.root / place
    bench.write(root / "shims/python", PYENV_SHIM.format(root=root), executable=True)
    bench.write(root / "libexec/pyenv", PYENV, executable=True)
    bench.write(root / "version", "global")
    bench.write("../.python-version", "above")
    for version in ("global", "above", "shell"):
        install(bench, root / "versions" / version, "python")
    monkeypatch.setenv("PATH", f"{root}/shims:/usr/bin:/bin")
    assert bench.inside("python --version") == "above"
    monkeypatch.setenv("PYENV_VERSION", "shell")
    assert bench.inside("python app.py") == "shell"


@pytest.mark.parametrize("place", ["home/.nvm", "tools/nvm"])
def test_nvms_node_finds_its_libraries(bench, monkeypatch, place):
    install(bench, prefix := bench.root / place / "versions/node/v20", "node")
    monkeypatch.setenv("PATH", f"{prefix}/bin:/usr/bin:/bin")
    assert bench.inside("node app.js") == "v20"


@pytest.mark.parametrize("moved", [False, True], ids=["in home", "elsewhere"])
def test_rustups_proxies_find_the_toolchain_and_no_job_finds_the_token(bench, monkeypatch, moved):
    base = bench.root / "tools" if moved else bench.home
    if moved:
        monkeypatch.setenv("CARGO_HOME", f"{base}/.cargo")
        monkeypatch.setenv("RUSTUP_HOME", f"{base}/.rustup")
    bench.write(base / ".cargo/bin/rustc", RUSTUP_PROXY, executable=True)
    bench.write(base / ".cargo/credentials.toml", "decoy")
    bench.write("steal", f"#!/bin/sh\ncat {base}/.cargo/credentials.toml", executable=True)
    install(bench, base / ".rustup/toolchains/nightly", "rustc")
    monkeypatch.setenv("PATH", f"{base}/.cargo/bin:/usr/bin:/bin")
    monkeypatch.setenv("RUSTUP_TOOLCHAIN", "nightly")
    assert bench.inside("rustc main.rs") == "nightly"
    assert "Permission denied" in bench.run("./steal").stderr


@pytest.mark.parametrize("variable", ["JAVA_HOME", "VIRTUAL_ENV"])
def test_a_script_finds_the_toolchain_that_a_variable_names(bench, monkeypatch, variable):
    install(bench, bench.home / "kits/chosen", "tool")
    bench.write("wrapper", f'#!/bin/sh\nexec "${variable}/bin/tool"', executable=True)
    monkeypatch.setenv(variable, f"{bench.home}/kits/chosen")
    assert bench.inside("./wrapper") == "chosen"


def test_neither_a_broad_variable_nor_a_planted_link_opens_home(bench, monkeypatch):
    notes = bench.write("../notes/today", "private")
    bench.write("inner/look", f"#!/bin/sh\ncat {notes}", executable=True)
    (bench.workspace / "inner/.venv").symlink_to(notes.parent)
    (bench.workspace / ".editorconfig").symlink_to(notes)
    monkeypatch.setenv("JAVA_HOME", str(bench.home))
    monkeypatch.setenv("VIRTUAL_ENV", f"{bench.workspace}/inner/.venv")
    monkeypatch.chdir("inner")
    assert "Permission denied" in bench.run("./look").stderr
