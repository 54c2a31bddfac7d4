"""What every job may read without naming it: the system, toolchains and git's settings."""

import glob
import os
import re
from collections.abc import Iterator

from reach_sandbox.effects.model import Scene
from reach_sandbox.policy.paths import absolute, outermost, within
from reach_sandbox.policy.workspace import Repository, is_too_broad, read_small_file

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt"),
    *("/nix", "/gnu/store", "/snap", "/proc", "/sys", "/etc/resolv.conf", "/etc/localtime"),
)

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
    ".local/share/mise": (),
    ".local/bin": (
        *(".local/lib", ".local/pipx/venvs", ".local/share/pipx/venvs"),
        *(".local/share/uv/python", ".local/share/uv/tools"),
    ),
}

_GIT_FILE_SETTING = re.compile(
    r'^[ \t]*(?:path|excludesfile|attributesfile)[ \t]*=[ \t]*"?([^"#;\n]+)', re.I | re.M
)


def readable_paths(scene: Scene, repository: Repository | None) -> tuple[str, ...]:
    paths = {os.path.realpath(path) for path in (*_SYSTEM, *_git_settings(scene))}
    paths |= {path for path in _toolchains(scene) if not is_too_broad(path, scene.home)}
    if repository:
        paths |= {repository.top, *repository.git_directories}
    return outermost(filter(os.path.exists, paths))


def _toolchains(scene: Scene) -> Iterator[str]:
    for entry in filter(os.path.isabs, scene.environ.get("PATH", "").split(":")):
        directory = os.path.realpath(entry)
        # A job can plant a link in the workspace, and must not widen the next job's reads by it.
        inside = scene.workspace
        if inside and within(entry, inside) and not within(directory, inside):
            continue
        yield directory
        for name, companions in _TOOLCHAINS.items():
            if within(directory, os.path.realpath(os.path.join(scene.home, name))):
                yield from (os.path.realpath(f"{scene.home}/{one}") for one in (name, *companions))
        yield from _installation(directory, scene.home)


def _installation(bin_directory: str, home: str) -> Iterator[str]:
    """The prefix that programs load their libraries from; for a venv, its base Python's too."""
    prefix = os.path.dirname(bin_directory)
    if not os.path.isdir(f"{prefix}/lib") or prefix in (os.path.realpath(f"{home}/.local"), "/tmp"):
        return
    yield prefix
    if os.path.isfile(f"{prefix}/pyvenv.cfg"):
        base = os.path.dirname(os.path.dirname(os.path.realpath(f"{bin_directory}/python")))
        if glob.glob("lib/python3*/os.py", root_dir=base):
            yield base


def _git_settings(scene: Scene) -> Iterator[str]:
    """The global config and ignore files, with those that they name."""
    config_home = scene.environ.get("XDG_CONFIG_HOME") or f"{scene.home}/.config"
    directories = [one for one in {config_home, f"{scene.home}/.config"} if os.path.isabs(one)]
    configs = [f"{scene.home}/.gitconfig", *(f"{one}/git/config" for one in directories)]
    yield from configs
    yield from (f"{one}/git/{name}" for one in directories for name in ("ignore", "attributes"))
    for config in configs:
        for named in _GIT_FILE_SETTING.findall(read_small_file(config)):
            if os.path.isfile(path := absolute(named.strip(), os.path.dirname(config), scene.home)):
                yield path
