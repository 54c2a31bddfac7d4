"""Reading lists, pipelines and compound commands."""

import re

from reach_sandbox.errors import ReachError
from reach_sandbox.shell.scanner import BLANK, MAX_LENGTH, WORD_END
from reach_sandbox.shell.simple import SimpleReader
from reach_sandbox.shell.tree import (
    Block,
    Case,
    Chain,
    Condition,
    For,
    Function,
    If,
    Node,
    Not,
    Parameter,
    Pipeline,
    Redirected,
    Script,
    Simple,
    Subshell,
    While,
    Word,
)
from reach_sandbox.shell.words import FINAL_WORD

_KEYWORD_END = rf"(?={BLANK}{WORD_END}|[ \t]|\\\n[ \t])"
_CLOSER = re.compile(rf"\)|;;&?|;&|(?:then|elif|else|fi|do|done|esac|\}}){_KEYWORD_END}")
_OPENER = re.compile(
    rf"\(|(?:if|while|until|for|select|case|function|coproc|\{{|\[\[){_KEYWORD_END}"
)
_PREFIX = re.compile(rf"(!|time(?:[ \t]++-p)?(?:[ \t]++--)?){_KEYWORD_END}{BLANK}")
_NEGATION = re.compile(rf"!{_KEYWORD_END}{BLANK}")
_PIPE = re.compile(r"\|(?!\|)&?")
_AND_OR = re.compile(r"&&|\|\|")
_SEPARATOR = re.compile(r";(?![;&])|&")
_NAME = re.compile(rf"[A-Za-z_][A-Za-z0-9_]*+{WORD_END}")
_IN = re.compile(rf"in{_KEYWORD_END}")
_ESAC = re.compile(rf"esac{_KEYWORD_END}")
_EMPTY_PARENTHESES = re.compile(rf"\({BLANK}\)")
_CONDITION_END = re.compile(rf"\]\]{_KEYWORD_END}")
_CONDITION_OPERATOR = re.compile(r"&&|\|\|?|[()]|[<>](?!\()")
_ARM_ENDS = (";;", ";&", ";;&")
# Most lines are one command with nothing to expand, and are read in a single step.
_FINAL_WORD = re.compile(FINAL_WORD)
_ONE_COMMAND = re.compile(rf"[a-z][\w.-]*+(?: ++(?!#){FINAL_WORD})*")
_RESERVED = re.compile("|".join(each.pattern for each in (_OPENER, _CLOSER, _PREFIX)))


def parse(text: str, nesting: int = 0) -> Script:
    """Read a line in linear time. `nesting` is how deep it lies within another line."""
    if len(text) > MAX_LENGTH // 4 and len(text.encode(errors="replace")) > MAX_LENGTH:
        raise ReachError(f"the line is longer than {MAX_LENGTH:,} bytes", "put it in a script")
    if _ONE_COMMAND.fullmatch(text) and not _RESERVED.match(text):
        words: list[Word] = ["".join(groups) for groups in _FINAL_WORD.findall(text)]
        return Script(Simple(text, words, [], []), None, nesting)
    parser = _Parser(text, nesting)
    body = parser.script()
    return Script(body, parser.problem, parser.deepest)


class _Parser(SimpleReader):
    def script(self) -> Node:
        return self._list(())[0]

    def substitution(self) -> Node:
        outer, self.documents = self.documents, []
        self.descend()
        body, _ = self._list((")",), may_be_empty=True)
        self.ascend()
        if self.documents:
            self.complain("a here-document outlasts its $( )")
        self.documents = outer
        return body

    def _list(self, closers: tuple[str, ...], may_be_empty: bool = False) -> tuple[Node, str]:
        """The commands up to one of the closers, and the closer that came."""
        commands: list[Node] = []
        closer = ""
        while self.position < len(self.text):
            self.skip_lines()
            if match := self.take(_CLOSER):
                if match[0] in closers:
                    closer = match[0]
                    break
                self.complain(f"unexpected {match[0]}")
            elif self.position < len(self.text):
                commands.append(self._statement())
        if closers and not closer:
            self.complain(f"{closers[-1]} is missing")
        elif closers and not commands and not may_be_empty:
            self.complain(f"a command is missing before {closer}")
        return (commands[0] if len(commands) == 1 else Block(commands)), closer

    def _statement(self) -> Node:
        start = self.position
        command = self._chain()
        if self.position == len(self.text):
            return command
        if separator := self.take(_SEPARATOR):
            return Subshell(command) if separator[0] == "&" else command
        if self.peek() != "\n" and not _CLOSER.match(self.text, self.position):
            self.complain(f"unexpected {self.peek()}")
            self.position += self.position == start
        return command

    def _chain(self) -> Node:
        first = self._pipeline()
        rest = []
        while operator := self.take(_AND_OR):
            self.skip_lines()
            rest.append((operator[0], self._pipeline()))
        return Chain(first, rest) if rest else first

    def _pipeline(self) -> Node:
        negated = prefixed = False
        while prefix := self.take(_PREFIX):
            prefixed = True
            negated ^= prefix[1] == "!"
        commands = [self._command()]
        while self.take(_PIPE):
            self.skip_lines()
            if self.take(_NEGATION):
                self.complain("! within a pipeline")
            commands.append(self._command())
        pipeline = Pipeline(commands) if len(commands) > 1 else commands[0]
        if negated:
            return Not(pipeline)
        return Block([pipeline]) if prefixed else pipeline

    def _command(self) -> Node:
        start = self.position
        if opener := _OPENER.match(self.text, start):
            self.descend()
            body = self._compound(opener[0])
            self.ascend()
            return self._with_redirects(body)
        if _CLOSER.match(self.text, start):
            self.complain("a command is missing")
            return Block([])
        command = self.simple()
        if not command.text:
            self.complain("a command is missing")
        elif len(command.words) == 1 and self.take(_EMPTY_PARENTHESES):
            return self._function(command.text)
        return command

    def _with_redirects(self, body: Node) -> Node:
        self.skip_gap()
        start = self.position
        redirects = []
        while redirect := self.redirect():
            redirects.append(redirect)
            self.skip_gap()
        text = self.text[start : self.position].strip()
        return Redirected(text, body, redirects) if redirects else body

    def _compound(self, opener: str) -> Node:
        if (expression := self.arithmetic()) is not None:
            return self.expression(expression)
        self.position += len(opener)
        self.skip_gap()
        match opener:
            case "(":
                return Subshell(self._list((")",))[0])
            case "{":
                return self._list(("}",))[0]
            case "if":
                return self._if()
            case "while" | "until":
                condition, body = self._list(("do",))[0], self._list(("done",))[0]
                return While(Not(condition) if opener == "until" else condition, body)
            case "for":
                return self._for()
            case "select":
                self.complain("select")
                return self._for()
            case "case":
                return self._case()
            case "[[":
                return self._condition()
            case "function":
                name = self.word()
                self.skip_gap()
                self.take(_EMPTY_PARENTHESES)
                return self._function(name if isinstance(name, str) else "")
        self.complain(opener)
        return self._command()

    def _function(self, name: str) -> Function:
        self.skip_lines()
        if not _OPENER.match(self.text, self.position):
            self.complain("a function's body is not a compound command")
        self.descend()
        body = self._command()
        self.ascend()
        return Function(name, body)

    def _if(self) -> If:
        branches = []
        closer = "elif"
        while closer == "elif":
            condition, _ = self._list(("then",))
            body, closer = self._list(("elif", "else", "fi"))
            branches.append((condition, body))
        return If(branches, self._list(("fi",))[0] if closer == "else" else Block([]))

    def _for(self) -> Node:
        if (header := self.arithmetic()) is not None:
            start, _, rest = header.partition(";")
            return Block([self.expression(start), While(self.expression(rest), self._loop_body())])
        name = self.take(_NAME)
        if name is None:
            self.complain("for has no variable")
        self.skip_lines()
        words: list[Word] = self.words() if self.take(_IN) else [(Parameter("@", quoted=True),)]
        return For(name[0] if name else "_", words, self._loop_body())

    def _loop_body(self) -> Node:
        self.skip_gap()
        self.skip(";")
        self.skip_lines()
        if not ((opener := self.take(_CLOSER)) and opener[0] == "do"):
            self.complain("do is missing")
        return self._list(("done",))[0]

    def _case(self) -> Case:
        words = [self.word() or ""]
        self.skip_lines()
        if not self.take(_IN):
            self.complain("in is missing")
        arms = []
        closer = ";;"
        while closer in _ARM_ENDS:
            self.skip_lines()
            if self.take(_ESAC):
                break
            self.skip("(")
            words += self.words()
            while self.skip("|"):
                words += self.words()
            self.expect(")")
            body, closer = self._list((*_ARM_ENDS, "esac"), may_be_empty=True)
            arms.append(body)
        return Case(words, arms)

    def _condition(self) -> Condition:
        start = self.position
        words: list[Word] = []
        while not self.take(_CONDITION_END):
            if operator := self.take(_CONDITION_OPERATOR):
                words.append(operator[0])
                if self.peek() == "#":  # within a regular expression, this starts no comment
                    self.complain("# inside [[ ]]")
            elif (word := self.word()) is not None:
                words.append(word)
            else:
                self.complain("]] is missing")
                break
            self.skip_lines()
        return Condition(f"[[ {self.text[start : self.position]}", words)
