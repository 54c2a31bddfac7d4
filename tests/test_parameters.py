"""A plain command line is read without typer, and to the same values."""

import random
from functools import wraps

import pytest

from reach_sandbox.cli.commands import COMMANDS, TAKE_A_COMMAND, function_of
from reach_sandbox.cli.full_parser import parser
from reach_sandbox.cli.parameters import NotPlainError, form_of, read_plainly

WORDS = ["a", "", "3", "0", "007", "-1", "-", "--", "wait", "a=b", "-x", "\udcff", " 3", "-nn"]
WORDS += ["ok", "deny", "OK"]


@pytest.mark.parametrize("name", COMMANDS)
def test_typer_agrees_with_every_plain_reading(name):
    command, heard, chance = function_of(name), [], random.Random(name)
    full = parser(name, lambda _: wraps(command)(lambda **values: heard.append(values)))
    options, agreed = list(form_of(command).options), 0
    for _ in range(200):
        words = []
        for _ in range(chance.randrange(5)):
            option, word = chance.choice(options or WORDS), chance.choice(WORDS)
            words += chance.choice([[option], [word], [option, word], [f"{option}={word}"], ["a"]])
        try:
            plain = read_plainly(command, words, mixed=name not in TAKE_A_COMMAND)
        except NotPlainError:
            continue
        full.main([*name.split(), *words], standalone_mode=False)
        assert heard.pop() == plain, words
        agreed += 1
    assert agreed or name == "resolve"  # chance never gives it a valid --as
