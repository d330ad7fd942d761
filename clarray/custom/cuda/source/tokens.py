"""The tokens of C++, each with the user's line that it comes from."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<space>(?:[^\S\n]|\\[ \t\r]*\n|//(?:\\\n|[^\n])*|/\*.*?\*/)+)|(?P<newline>\n)
    |[^\W\d]\w*|\.?\d(?:[eEpP][+-]|'?[\w.])*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'
    |<<<|<<=|>>=|\.\.\.|::|->|\+\+|--|<<|>>|&&|\|\||\#\#|/\*|[-+*/%&|^<>=!]=|.""",
    re.S | re.X,
)


class Piece(NamedTuple):
    """A text of the user's under its label, such as "preamble". Ours have no label."""

    label: str
    text: str


class Token(NamedTuple):
    text: str
    label: str = ""
    line: int = 0
    follows_space: bool = True
    #: The macros that made it, which it cannot call again.
    hidden: frozenset[str] = frozenset()
    #: What stood before it and is not shown to the parser: a pragma to unroll, and an alignment's expression.
    pragma: str = ""
    alignment: tuple[str, ...] = ()

    @property
    def is_word(self) -> bool:
        return self.text.isidentifier()


class SourceError(Exception):
    """The source is wrong, or cannot be translated. `token` says where, once that is known."""

    def __init__(self, message: str, token: Token | None = None) -> None:
        super().__init__(message)
        self.token = token if token and token.label else None

    def locate(self, token: Token) -> None:
        """The innermost place in the user's own text is the one to show."""
        if self.token is None and token.label:
            self.token = token


def lines(piece: Piece) -> Iterator[list[Token]]:
    """The tokens of each line that has any. A backslash or a comment can join lines."""
    line: list[Token] = []
    number, follows_space = 1, True
    for match in _TOKEN.finditer(piece.text):
        text = match[0]
        if match.lastgroup is None:
            line.append(Token(text, piece.label, number, follows_space))
            if text == "/*":
                raise SourceError("this comment has no end", line[-1])
        elif match.lastgroup == "newline" and line:
            yield line
            line = []
        number += text.count("\n")
        follows_space = match.lastgroup is not None
    if line:
        yield line


def closing(tokens: list[Token], start: int) -> int:
    """Where the round bracket at `start` closes."""
    depth = 0
    for at in range(start, len(tokens)):
        depth += (tokens[at].text == "(") - (tokens[at].text == ")")
        if not depth:
            return at
    raise SourceError("this bracket is not closed", tokens[start])
