"""Reading an awk program for the constructs that reach beyond its input and output."""

import re

from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.model import Kind

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_TOKEN = re.compile(
    rf"(?:[ \t]++|\\\n|#[^\n]*+)*+({_STRING}|[A-Za-z_]\w*+|[\d.]++|\|\||&&|\+\+|--|>>|>=|.|\Z)",
    re.DOTALL,
)
_REGEX = re.compile(r"(?:[^/\\\n\[]++|\\.|\[\^?+\]?+(?:\[:\w++:\]|\\[^/]|[^\]/\\\n])*+\])*+/")
_LITERAL_FILE = re.compile(r'[ \t]*+"([^"\\\n]*+)"[ \t]*+(?=[;}\n)]|\Z)')
_ESCAPES = frozenset(["system", "|", "@", "ARGV", "SYMTAB", "extension", '"'])
_BEFORE_REGEX = frozenset(["print", "printf", "return", "else", "do", "case", "in", "exit"])
_CONDITIONS = frozenset(["if", "while", "for"])


def read_awk(program: str, footprint: Footprint) -> None:
    if why := _scan(program, footprint):
        footprint.code(why)
    elif "ENVIRON" in program:
        footprint.code("awk reads the environment")


def _scan(program: str, footprint: Footprint) -> str | None:
    position = 0
    previous = ""
    after_value = False  # then a slash divides; elsewhere it opens a regular expression
    opened_by: list[str] = []
    print_depth: int | None = None  # a `>` redirects only outside the parentheses of a print
    reading = False
    while (match := _TOKEN.match(program, position)) and (token := match[1]):
        position = match.end()
        is_value = token[0].isalnum() or token[0] in '_."]' or token in ("++", "--")
        if token in _ESCAPES:
            return f"awk uses {token}"
        if token == "/" and previous in ("++", "--", "length", "getline"):
            return "a slash that awks read differently"
        if token == "/" and not after_value:
            if not (regex := _REGEX.match(program, position)):
                return "an awk pattern that is not understood"
            position, is_value = regex.end(), True
        elif token == "(":
            opened_by.append(previous)
        elif token == ")":
            is_value = not opened_by or opened_by.pop() not in _CONDITIONS
        elif token in ("print", "printf"):
            print_depth = len(opened_by)
        elif token == "getline":
            reading = True
        elif token in (";", "}") or (token == "\n" and after_value):
            print_depth, reading = None, False
        elif (token in (">", ">>") and print_depth == len(opened_by)) or (token == "<" and reading):
            file = _LITERAL_FILE.match(program, position)
            if not file or file[1].startswith("/inet"):
                return "awk computes a file name"
            footprint.touch(Kind.READ if token == "<" else Kind.WRITE, file[1])
        previous, after_value = token, is_value and token not in _BEFORE_REGEX
    return None
