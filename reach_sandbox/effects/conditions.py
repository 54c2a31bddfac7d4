"""Reading the expressions of `test`, `[` and `[[`."""

import re
from collections.abc import Sequence
from itertools import pairwise

from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.words import Arg, Unknown, is_number

_FILE_TESTS = frozenset(f"-{letter}" for letter in "abcdefghkprsuwxGLNOS")
_FILE_COMPARISONS = frozenset(["-nt", "-ot", "-ef"])
_NUMBER_COMPARISONS = frozenset(["-eq", "-ne", "-lt", "-le", "-gt", "-ge"])
_OPERATORS = _FILE_COMPARISONS | _NUMBER_COMPARISONS | {"=", "==", "!=", "<", ">", "]", "-a", "-o"}
_NAME = re.compile(r"\w+")


def read_condition(args: Sequence[Arg], footprint: Footprint, arithmetic: bool = False) -> None:
    """Bash runs the substitutions in an array subscript, which `-v` and arithmetic evaluate."""
    if any(isinstance(arg, Unknown) and arg.many and not arg.under for arg in args):
        footprint.code("unknown words in a test could be -v and a subscript")
    for index, (left, right) in enumerate(pairwise(args)):
        if left == "-v" or (isinstance(left, Unknown) and left.may_be_flag and not arithmetic):
            if right not in _OPERATORS and not (isinstance(right, str) and _NAME.fullmatch(right)):
                footprint.code("a test could evaluate an array subscript")
        elif left in _FILE_COMPARISONS:
            footprint.touch(Kind.READ, right)
        elif left in _FILE_TESTS and right not in _OPERATORS:
            if left != "-a" or index == 0:  # elsewhere it means "and"
                footprint.touch(Kind.READ, right)
                footprint.sees_host |= left == "-w"  # a sealed cell's mounts are read-only
                footprint.sees_owners |= left in ("-O", "-G")
        elif arithmetic and left in _NUMBER_COMPARISONS:
            _expect_number(right, footprint)
        if right in _FILE_COMPARISONS:
            footprint.touch(Kind.READ, left)
        elif arithmetic and right in _NUMBER_COMPARISONS:
            _expect_number(left, footprint)


def _expect_number(value: Arg, footprint: Footprint) -> None:
    if not is_number(value):
        footprint.code("arithmetic on text that is not known to be a number")
