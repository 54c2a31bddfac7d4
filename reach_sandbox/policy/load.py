"""Finds the policy in force, reads it with all that it extends, and merges them."""

import graphlib
import hashlib
import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

import reach_policies
from msgspec import Struct, structs

from reach_sandbox.errors import ReachError
from reach_sandbox.policy import csv_form, yaml_form, yaml_nodes
from reach_sandbox.policy.model import Limits, Verdict
from reach_sandbox.policy.paths import absolute
from reach_sandbox.policy.rules import Layer, Membership, Origin, Policy, Reference

SHIPPED = ("readonly", "default", "confined")
SHIPPED_DIRECTORY = os.path.dirname(os.path.realpath(reach_policies.__file__))
SYSTEM_POLICY = "/etc/reach/policy.yaml"
LARGEST_FILE = 8 << 20
_LONGEST_CHAIN = 64


class _File(Struct, frozen=True):
    path: str
    content: bytes
    layer: Layer


def load_policy(
    source: str | os.PathLike[str] | None,
    environ: Mapping[str, str],
    system_policy: str = SYSTEM_POLICY,
) -> Policy:
    """The policy that `source` names, else `REACH_POLICY`, else the user's own, else `default`.

    The deny rules and protected paths of `system_policy` are added to whichever it is.
    """
    home = environ.get("HOME") or os.path.expanduser("~")
    config = config_directory(environ, home)
    saves_to = None
    if source is None:
        source = environ.get("REACH_POLICY") or _users_policy(config)
    if source is None:
        source, saves_to = "default", os.path.join(config, "policy.yaml")
    if not (name := os.fspath(source)) or "\0" in name:
        raise ReachError(f"{name!r} names no policy", f"give a file, or {', '.join(SHIPPED)}")

    path = locate(source, "" if os.path.isabs(name) else ".", home)
    chosen = _read_chain(path, home)
    system = _read_chain(system_policy, home) if _is_there(system_policy) else {}
    imposed = [_only_denials(file) for key, file in system.items() if key not in chosen]
    # Credential stores stay protected under a policy that extends nothing, too.
    base = os.path.join(SHIPPED_DIRECTORY, "readonly.yaml")
    if base not in chosen:
        file = read_file(base, None)
        imposed.append(structs.replace(file, layer=Layer(protected=file.layer.protected)))

    files = [*imposed, *chosen.values()]
    if source not in SHIPPED and not path.lower().endswith(".csv") and os.access(path, os.W_OK):
        saves_to = path if os.path.isfile(path) else None
    policy = _merge(name if source in SHIPPED else path, files, (config, system_policy), home)
    return structs.replace(policy, saves_to=saves_to)


def load_readonly(environ: Mapping[str, str]) -> Policy:
    """The shipped one, with all that the user's own policy keeps from being read."""
    base, own = load_policy("readonly", environ), load_policy(None, environ)
    restrictions = (rule for rule in own.rules if rule.verdict is not Verdict.ALLOW)
    return structs.replace(
        base,
        digest=hashlib.sha256((base.digest + own.digest).encode()).hexdigest(),
        files=tuple(dict.fromkeys((*base.files, *own.files))),
        rules=tuple(dict.fromkeys((*base.rules, *restrictions))),
        roles=own.roles,
        protected=own.protected,
        limits=own.limits,
    )


def config_directory(environ: Mapping[str, str], home: str) -> str:
    # A relative value would find a policy in the workspace. The XDG standard ignores it too.
    base = environ.get("XDG_CONFIG_HOME", "")
    return os.path.join(base if os.path.isabs(base) else os.path.join(home, ".config"), "reach")


def _users_policy(directory: str) -> str | None:
    candidates = (os.path.join(directory, f"policy.{form}") for form in ("yaml", "yml", "csv"))
    found = [path for path in candidates if _is_there(path)]
    if len(found) > 1:
        raise Origin(found[1], 1).error(
            f"would be ignored, because there is also {found[0]}",
            "keep one; or rename the other, and name it under extends",
        )
    return found[0] if found else None


def _is_there(path: str) -> bool:
    """True also for a broken link or a closed directory: reading it will then say what is wrong."""
    try:
        os.lstat(path)
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)
    return True


def locate(name: str | os.PathLike[str], directory: str, home: str) -> str:
    if name in SHIPPED:
        return os.path.join(SHIPPED_DIRECTORY, f"{name}.yaml")
    return os.path.abspath(absolute(os.fspath(name), directory, home))


def _read_chain(top: str, home: str) -> dict[str, _File]:
    """By real path, each file once, and after those that it extends."""
    files: dict[str, _File] = {}

    def visit(path: str, named_at: Origin | None, trail: tuple[str, ...]) -> None:
        real = os.path.realpath(path)
        if named_at and (real in trail or len(trail) > _LONGEST_CHAIN):
            chain = " -> ".join(map(os.path.basename, (*trail, real)))
            raise named_at.error(
                f"extends never ends: {chain}", "remove one of these links", "extends-cycle"
            )
        if real not in files:
            file = read_file(path, named_at)
            for base in file.layer.extends:
                visit(locate(base.name, os.path.dirname(real), home), base.origin, (*trail, real))
            files[real] = file

    visit(top, None, ())
    return files


def read_file(path: str, named_at: Origin | None) -> _File:
    try:
        with open(path, "rb") as stream:
            content = stream.read(LARGEST_FILE + 1)
    except OSError as error:
        raise (named_at or Origin(path, 1)).error(
            f"cannot read the policy {path}: {error.strerror}",
            f"name a readable file, or one of: {', '.join(SHIPPED)}",
            "unreadable-policy",
        ) from None
    if len(content) > LARGEST_FILE:
        raise Origin(path, 1).error(
            f"larger than {LARGEST_FILE >> 20} MiB", "split it, and join the parts with extends"
        )
    return _parse(path, content)


@lru_cache(maxsize=32)  # the service reads the policy anew for each caller
def _parse(path: str, content: bytes) -> _File:
    text = yaml_nodes.decode(content, path)
    read = csv_form.read if path.lower().endswith(".csv") else yaml_form.read
    return _File(path, content, read(text, path))


def _only_denials(file: _File) -> _File:
    denials = tuple(rule for rule in file.layer.rules if rule.verdict is Verdict.DENY)
    layer = Layer(rules=denials, roles=file.layer.roles, protected=file.layer.protected)
    return structs.replace(file, layer=layer)


def _merge(name: str, files: list[_File], looked_in: tuple[str, ...], home: str) -> Policy:
    """Lists add up. Of a setting, the last file's wins."""
    layers = [file.layer for file in files]
    roles = tuple(link for layer in layers for link in layer.roles)
    refuse_role_cycles(roles)
    programs = tuple(find_knowledge(named, home) for layer in layers for named in layer.programs)
    places = [*(file.path for file in files), *programs, *looked_in]
    limits = {
        limit: amount
        for layer in layers
        for limit, amount in structs.asdict(layer.limits).items()
        if amount is not None
    }
    return Policy(
        name=name,
        digest=_digest(files, programs),
        files=tuple(dict.fromkeys([*places, *map(os.path.realpath, places)])),
        rules=tuple(rule for layer in layers for rule in layer.rules),
        roles=roles,
        protected=tuple(dict.fromkeys(path for layer in layers for path in layer.protected)),
        programs=programs,
        otherwise=next((one.otherwise for one in layers[::-1] if one.otherwise), Verdict.ASK),
        isolation=next((one.isolation for one in layers[::-1] if one.isolation), "full"),
        limits=Limits(**limits),
    )


def refuse_role_cycles(links: tuple[Membership, ...]) -> None:
    graph = graphlib.TopologicalSorter[str]()
    for link in links:
        graph.add(link.role, link.member)
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        culprit = next(link for link in links if [link.member, link.role] == cycle[:2])
        raise culprit.origin.error(
            f"roles contain each other: {' -> '.join(cycle)}",
            "remove one of these memberships",
            "role-cycle",
        ) from None


def find_knowledge(named: Reference, home: str) -> str:
    beside = os.path.dirname(os.path.realpath(named.origin.file))
    directory = os.path.realpath(absolute(named.name, beside, home))
    if not os.path.isdir(directory):
        raise named.origin.error(
            f"{directory} is not a directory", "programs takes directories of YAML files"
        )
    return directory


def _digest(files: list[_File], programs: Iterable[str]) -> str:
    contents = [file.content for file in files]
    for path in (path for one in programs for path in sorted(Path(one).glob("*.yaml"))):
        try:
            contents.append(path.read_bytes())
        except OSError as error:
            raise Origin(str(path), 1).error(str(error.strerror), "make it readable") from None
    return hashlib.sha256(b"".join(hashlib.sha256(one).digest() for one in contents)).hexdigest()
