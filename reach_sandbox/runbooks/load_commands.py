"""Reads what a program is started with: its words or script, variables, directory and access."""

from reach_sandbox.errors import ReachError
from reach_sandbox.policy import spelling
from reach_sandbox.policy.model import Grant
from reach_sandbox.policy.rules import PolicyError
from reach_sandbox.policy.yaml_form import read_grant
from reach_sandbox.policy.yaml_nodes import Node
from reach_sandbox.runbooks.load_params import located
from reach_sandbox.runbooks.templates import CommandTemplate, Template
from reach_sandbox.shell import MAX_LENGTH


def read_command(node: Node, is_script: bool) -> CommandTemplate:
    if node.is_list:
        return _listed(node, is_script)
    text = _passable(node.text())
    try:
        node.line()
    except PolicyError as error:
        # Joined, `rm a` and `touch b` would remove b.
        hint = "write run: >- above one long command, or sh: | above several"
        raise ReachError(f"{text[:80]!r} was joined from several lines", hint) from error
    return CommandTemplate.of_script(text) if is_script else CommandTemplate.of_line(text)


def _listed(node: Node, is_script: bool) -> CommandTemplate:
    words = [_passable(item.line()) for item in node.items()]
    program = words[0].partition("/")[0] if words else ""
    if is_script or program.startswith("-") or " " in program:
        raise ReachError(
            "a list here is the words of one run:, the program first",
            "for several commands write sh: |; put quotes around a test in [ ]",
        )
    return CommandTemplate.of_words(words)


def _passable(text: str) -> str:
    if len(text.encode()) > MAX_LENGTH:
        raise ReachError("longer than 128K, which no program can receive", "put it in a file")
    if "\0" in text:
        raise ReachError("a NUL byte, which no program can receive", "remove it")
    return text


def read_template(node: Node) -> Template:
    with located(node.origin):
        return Template.parse(_passable(node.line()))


def read_env(node: Node) -> dict[str, Template]:
    env: dict[str, Template] = {}
    for key, value in node.pairs():
        if (name := spelling.variable(key.text(), key.origin)) in env:
            raise key.origin.error(f"duplicate variable {name!r}", "remove one")
        if value.is_null:
            hint = f"for empty text write ''; to pass yours on, needs: {{env: [{name}]}}"
            raise key.origin.error(f"{name} has no value", hint)
        env[name] = read_template(value)
    return env


def read_cwd(node: Node) -> Template:
    cwd = read_template(node)
    if cwd.text.startswith(("~", "$")) and not cwd.text.startswith("${"):
        raise node.origin.error("no shell expands cwd", "write the path out")
    return cwd


def read_needs(node: Node) -> Grant:
    for _, value in node.pairs():
        for item in value.items():
            if "${" in item.text():
                hint = "write it out, so that a plan can show all the access in advance"
                raise item.origin.error("needs is never filled in", hint)
    return read_grant(node)
