"""The loader stops at the first error. This hands it a policy piece by piece, to get the rest."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from msgspec import structs

from reach_sandbox.audit.report import Finding, Severity
from reach_sandbox.effects import Programs
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import csv_form, load, yaml_form, yaml_nodes
from reach_sandbox.policy.rules import Layer, Membership, Origin, PolicyError, Reference
from reach_sandbox.policy.yaml_nodes import Node

_MOST_CYCLES = 16
_MOST_FILES = 256


def load_errors(first: ReachError, source: str, home: str) -> list[Finding]:
    """`first` is what loading `source` raised."""
    survey = _Survey(home)
    survey.findings.append(_finding(first))
    top = load.locate(source, ".", home) if source and "\0" not in source else ""
    if os.path.isfile(top):  # a pipe cannot be read again
        survey.visit(top)
    return survey.findings


class _Survey:
    def __init__(self, home: str) -> None:
        self.findings: list[Finding] = []
        self._home = home

    def visit(self, top: str) -> None:
        pending: list[tuple[str, Origin | None]] = [(top, None)]
        seen: set[str] = set()
        roles: list[Membership] = []
        while pending and len(seen) < _MOST_FILES:
            path, named_at = pending.pop()
            if (real := os.path.realpath(path)) in seen:
                continue
            seen.add(real)
            for layer in self._pieces(path, named_at):
                roles += layer.roles
                for base in layer.extends:
                    found = load.locate(base.name, os.path.dirname(real), self._home)
                    pending.append((found, base.origin))
                for named in layer.programs:
                    self._check_knowledge(named)
        self._check_roles(roles)

    def _pieces(self, path: str, named_at: Origin | None) -> list[Layer]:
        try:
            return [load.read_file(path, named_at).layer]
        except PolicyError as error:
            self.findings.append(_finding(error))
            first = error.origin
        if first.file != path or not os.path.isfile(path):
            return []
        try:
            small = os.path.getsize(path) <= load.LARGEST_FILE
            text = Path(path).read_text(encoding="utf-8-sig") if small else ""
        except OSError, UnicodeDecodeError:
            return []
        if path.lower().endswith(".csv"):
            self._check_rows(text, first)
            return []
        return self._sections(text, path)

    def _check_rows(self, text: str, first: Origin) -> None:
        rows = [] if csv_form.EXPORT_MARK in text else text.splitlines()
        for number, row in enumerate(rows[first.line :], start=first.line + 1):
            try:
                # After another row, this one is not taken for a header or for an empty file.
                csv_form.read(f"g, user, role\n{row}", first.file)
            except PolicyError as error:
                origin = Origin(first.file, number)
                self.findings.append(structs.replace(_finding(error), origin=origin))

    def _sections(self, text: str, path: str) -> list[Layer]:
        layers = []
        with self._noting():
            root = yaml_nodes.parse(text, path)
            for section in _each_pair(root) if root else ():
                with self._noting():
                    ((key, node),) = section.fields(yaml_form.SECTIONS).items()
                    for piece in self._split(key, node):
                        with self._noting():
                            layers.append(Layer(**{key: yaml_form.SECTIONS[key](piece)}))
        return layers

    def _split(self, key: str, node: Node) -> list[Node]:
        if key in ("roles", "limits"):
            return _each_pair(node)
        if key != "rules":
            return (node.items() if key not in ("otherwise", "isolation") else []) or [node]
        for entry in node.items():
            for field in _each_pair(entry) if entry.is_mapping else ():
                with self._noting():
                    self._check_field(field)
        return [entry for entry in node.items() if not entry.is_empty]

    def _check_field(self, field: Node) -> None:
        ((key, node),) = field.fields(yaml_form.RULE_KEYS).items()
        if key == "grant":
            for one in _each_pair(node):
                with self._noting():
                    yaml_form.read_grant(one)
        elif key in ("allow", "ask", "deny", "except"):
            for one in node.items():
                with self._noting():
                    yaml_form.read_patterns(one)

    def _check_knowledge(self, named: Reference) -> None:
        with self._noting():
            Programs([load.find_knowledge(named, self._home)])

    def _check_roles(self, links: list[Membership]) -> None:
        # A cycle that is known already could be found again from another of its links.
        known = {one.origin for one in self.findings if one.code == "role-cycle"}
        links = [link for link in links if link.origin not in known]
        for _ in range(_MOST_CYCLES):
            try:
                load.refuse_role_cycles(tuple(links))
                break
            except PolicyError as error:
                self.findings.append(_finding(error))
                links = [link for link in links if link.origin != error.origin]

    @contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
        except ReachError as error:
            self.findings.append(_finding(error))


def _each_pair(mapping: Node) -> list[Node]:
    """A mapping of its own for each key."""
    return [
        Node(yaml.MappingNode("", [(key.raw, value.raw)], key.raw.start_mark), mapping.file)
        for key, value in mapping.pairs()
    ]


def _finding(error: ReachError) -> Finding:
    if isinstance(error, PolicyError):
        return Finding(error.code, Severity.ERROR, error.problem, error.origin, error.hint)
    if placed := re.fullmatch(r"(.+?):(\d+): (.*)", error.message, re.DOTALL):
        origin, advice = Origin(placed[1], int(placed[2])), "see policies/programs/README.md"
        return Finding("invalid-programs", Severity.ERROR, placed[3], origin, advice)
    return Finding("unreadable-policy", Severity.ERROR, error.message, None, error.hint)
