"""What every job may read without naming it: the system, toolchains and their settings."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from reach_sandbox.effects.model import Scene
from reach_sandbox.policy.paths import absolute, real_path
from reach_sandbox.policy.workspace import (
    SHARED_DIRECTORIES,
    Repository,
    is_too_broad,
    read_small_file,
)
from reach_worker.paths import outermost, within

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt"),
    *("/nix", "/gnu/store", "/snap", "/proc", "/sys", "/etc/resolv.conf", "/etc/localtime"),
)

LOCATING_VARIABLES = (
    *("PYENV_ROOT", "VIRTUAL_ENV", "CONDA_PREFIX", "RBENV_ROOT", "GEM_HOME", "NODENV_ROOT"),
    *("NVM_DIR", "VOLTA_HOME", "CARGO_HOME", "RUSTUP_HOME", "GOROOT", "GOENV_ROOT", "GOMODCACHE"),
    *("JAVA_HOME", "SDKMAN_DIR", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "DOTNET_ROOT"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"),
    *("NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"),
    *("TZDIR", "LOCALE_ARCHIVE", "TERMINFO"),
)
"""Each holds the path of a toolchain or its data. A job gets the variable, and may read there."""

# A directory of home that is on PATH, and the further ones that its programs load from.
_TOOLCHAINS = {
    ".asdf": (".tool-versions",),
    ".bun": (),
    ".cargo": (".rustup",),
    ".deno": (),
    ".fnm": (),
    ".ghcup": (),
    ".goenv": (),
    ".nodenv": (),
    ".nvm": (),
    ".opam": (),
    ".pyenv": (),
    ".rbenv": (),
    ".rustup": (),
    ".rvm": (),
    ".sdkman": (),
    ".volta": (),
    ".local/share/mise": (".config/mise",),
    ".local/share/fnm": (),
    ".local/bin": (
        *(".local/lib", ".local/pipx/venvs", ".local/share/pipx/venvs"),
        *(".local/share/uv/python", ".local/share/uv/tools"),
    ),
}

_IN_HOME = (
    *(".cargo/config", ".cargo/config.toml", ".cargo/registry", ".cargo/git"),
    *(".jq", ".magic", ".terminfo"),
)
_IN_CONFIG_HOME = ("git/ignore", "git/attributes", "fd/ignore")

# Tools look for these in every directory above. The sandbox shows that a file exists even where
# it cannot be read, so a tool would fail on it or, worse, go on without it.
_SOUGHT_ABOVE = (
    *(".python-version", ".node-version", ".nvmrc", ".ruby-version", ".tool-versions"),
    *("rust-toolchain", "rust-toolchain.toml", "Cargo.toml", ".cargo/config.toml", "go.work"),
    *("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "package.json", ".editorconfig"),
    *(".gitignore", ".ignore", ".rgignore", ".fdignore"),
)

_GIT_PATH_SETTING = re.compile(
    r"^[ \t]*(path|(?:excludes|attributes|ignorerevs|order)?file|template(?:dir)?|hookspath)"
    r'[ \t]*=[ \t]*"?([^"#;\n]+)',
    re.IGNORECASE | re.MULTILINE,
)


def readable_paths(scene: Scene, repository: Repository | None) -> tuple[str, ...]:
    paths = set(map(real_path, _SYSTEM))
    chosen = {*_toolchains(scene), *_located(scene), *_settings(scene), *_sought_above(scene)}
    paths |= {one for one in filter(os.path.exists, chosen) if not _is_shared(one, scene.home)}
    if repository:
        paths |= {repository.top, *repository.git_directories}
    return outermost(filter(os.path.exists, paths))


def moved_credentials(scene: Scene) -> list[str]:
    """Cargo keeps its token beside its toolchain. A policy protects it only in its usual place."""
    home = scene.environ.get("CARGO_HOME", "")
    return [f"{home}/credentials", f"{home}/credentials.toml"] if os.path.isabs(home) else []


def _is_shared(path: str, home: str) -> bool:
    return path in SHARED_DIRECTORIES or (os.path.isdir(path) and is_too_broad(path, home))


def _resolved(paths: Iterable[str], scene: Scene) -> Iterator[str]:
    """A job can plant a link in the workspace, and must not widen the next job's reads by it."""
    for path in filter(os.path.isabs, paths):
        if os.path.exists(path) and not (scene.workspace and within(path, scene.workspace)):
            yield real_path(path)


def _toolchains(scene: Scene) -> Iterator[str]:
    homes = {
        real_path(root): (name, *companions)
        for name, companions in _TOOLCHAINS.items()
        if os.path.exists(root := f"{scene.home}/{name}")
    }
    for directory in _resolved(scene.environ.get("PATH", "").split(":"), scene):
        yield directory
        for root, names in homes.items():
            if within(directory, root):
                yield from (real_path(f"{scene.home}/{name}") for name in names)
        yield from _installation(directory, scene.home)


def _located(scene: Scene) -> Iterator[str]:
    named = [scene.environ.get(name, "") for name in LOCATING_VARIABLES]
    go_path = scene.environ.get("GOPATH", "").partition(":")[0] or f"{scene.home}/go"
    zone_file = scene.environ.get("TZ", "").removeprefix(":")
    return _resolved((*named, f"{go_path}/pkg/mod", zone_file), scene)


def _installation(bin_directory: str, home: str) -> Iterator[str]:
    """The prefix that programs load their libraries from; for a venv, its base Python's too."""
    prefix = os.path.dirname(bin_directory)
    if bin_directory.endswith("/shims") and os.path.isdir(f"{prefix}/versions"):
        yield prefix  # pyenv and its kin
    if not os.path.isdir(f"{prefix}/lib") or prefix == real_path(f"{home}/.local"):
        return
    yield prefix
    if os.path.isfile(f"{prefix}/pyvenv.cfg"):
        base = os.path.dirname(os.path.dirname(real_path(f"{bin_directory}/python")))
        if glob.glob("lib/python3*/os.py", root_dir=base):
            yield base


def _sought_above(scene: Scene) -> Iterator[str]:
    for directory in map(str, Path(scene.workspace or scene.cwd).parents):
        for path in filter(os.path.isfile, (f"{directory}/{name}" for name in _SOUGHT_ABOVE)):
            # A link in home is the user's own. Elsewhere a job or a stranger may have left it.
            if (real := real_path(path)) == path or directory == scene.home:
                yield real


def _settings(scene: Scene) -> Iterator[str]:
    """The user's own, for the programs whose answers depend on them."""
    home, environ = scene.home, scene.environ
    config_home = environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
    paths = [f"{home}/{name}" for name in _IN_HOME]
    paths += [f"{config_home}/{name}" for name in _IN_CONFIG_HOME]
    yield from _resolved(paths, scene)
    configs = [f"{home}/.gitconfig", f"{config_home}/git/config", "/etc/gitconfig"]
    configs += [environ.get(name, "") for name in ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")]
    yield from _named_by_git(configs, scene)


def _named_by_git(configs: list[str], scene: Scene) -> set[str]:
    """These config files, those that they include, and the files and hooks that any names."""
    found: set[str] = set()
    while configs:
        config = configs.pop()
        for real in set(_resolved([config], scene)) - found:
            found.add(real)
            for key, value in _GIT_PATH_SETTING.findall(read_small_file(real)):
                path = absolute(value.strip(), os.path.dirname(config), scene.home)
                if key.lower() == "path":
                    configs += filter(os.path.isfile, [path])
                elif value.startswith(("/", "~")):  # the others start from the repository
                    found.update(_resolved([path], scene))
    return found
