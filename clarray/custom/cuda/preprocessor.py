"""C's preprocessor, over tokens. The parser must see what macros make, since types decide the translation."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from clarray.custom.cuda.semantics import constants
from clarray.custom.cuda.source import syntax
from clarray.custom.cuda.source.hints import Names
from clarray.custom.cuda.source.tokens import Piece, SourceError, Token, closing, lines

#: Headers whose names are always there, as far as `kernels/cuda` has them.
_BUILT_IN_HEADER = re.compile(
    r"cupy/(complex|carray|atomics|float16|math_constants|hip_workaround|cuda_workaround|type_traits)\.\w+"
    r"|cooperative_groups\.h"
    r"|thrust/complex\.h|cuComplex\.h|cuda(_fp16|_runtime(_api)?)?\.h|math_(constants|functions)\.h"
    r"|device_(launch_parameters|functions)\.h|vector_(types|functions)\.h"
    r"|(cuda/std/)?(c?(assert|float|limits|math|stdbool|stddef|stdint|stdio|stdlib|string|inttypes)(\.h)?"
    r"|algorithm|complex|type_traits|utility)"
)
_DEEPEST_INCLUDE = 50


class _Macro(NamedTuple):
    #: None if it takes no brackets.
    parameters: list[str] | None
    body: list[Token]


class Preprocessor:
    def __init__(self, defined: Mapping[str, str], folders: Sequence[str] = ()) -> None:
        self._macros = {name: _Macro(None, _tokens(text)) for name, text in defined.items()}
        self._folders = [Path(folder) for folder in folders]
        self._once: set[str] = set()
        #: The user's texts by their labels, with the files that they include.
        self.originals: dict[str, str] = {}

    def run(self, pieces: Iterable[Piece]) -> list[Token]:
        """The user's macros do not reach our pieces."""
        tokens: list[Token] = []
        for piece in pieces:
            tokens += self.expanded(piece) if piece.label else _tokens(piece.text)
        return tokens

    def expanded(self, piece: Piece, depth: int = 0) -> list[Token]:
        self.originals[piece.label] = piece.text
        done: list[Token] = []
        waiting: list[Token] = []
        # For each open #if: its token, and whether a branch is "on", is still to come, or is "past".
        branches: list[tuple[Token, str]] = []
        for line in lines(piece):
            is_on = all(state == "on" for _, state in branches)
            if line[0].text != "#":
                waiting += line if is_on else ()
                continue
            done += self._expand(waiting)
            waiting, name, rest = [], line[1].text if line[1:] else "", line[2:]
            try:
                if name in ("if", "ifdef", "ifndef"):
                    branches.append((line[0], self._state(name, rest) if is_on else "past"))
                elif name in ("elif", "else", "endif"):
                    if not branches:
                        raise SourceError(f"#{name} has no #if")
                    start, state = branches.pop()
                    if name != "endif":
                        branches.append((start, self._state(name, rest) if state == "to come" else "past"))
                elif is_on and name:
                    done += self._directive(name, rest, line[0], depth)
            except SourceError as error:
                error.locate(line[0])
                raise
        if branches:
            raise SourceError("this #if has no #endif", branches[-1][0])
        return done + self._expand(waiting)

    def _state(self, directive: str, rest: list[Token]) -> str:
        if directive == "else":
            return "on"
        if not rest:
            raise SourceError(f"#{directive} needs a condition")
        if directive in ("ifdef", "ifndef"):
            return "on" if (rest[0].text in self._macros) == (directive == "ifdef") else "to come"
        known, words = [], iter(rest)
        for token in words:
            if token.text == "defined":
                if (name := next(words, token)).text == "(":
                    name, _ = next(words, token), next(words, token)
                token = token._replace(text=str(int(name.text in self._macros)))
            known.append(token)
        numbers = [
            t._replace(text=str(int(t.text == "true"))) if t.is_word else t for t in self._expand(known)
        ]
        return "on" if constants.evaluated(syntax.parse_expression(numbers, Names())) else "to come"

    def _directive(self, name: str, rest: list[Token], start: Token, depth: int) -> list[Token]:
        if name in ("define", "undef") and not (rest and rest[0].is_word):
            raise SourceError(f"#{name} needs a name")
        if name == "define":
            self._macros[rest[0].text] = _defined(rest[1:])
        elif name == "undef":
            self._macros.pop(rest[0].text, None)
        elif name == "include":
            return self._included(self._expand(rest) if rest and rest[0].is_word else rest, start, depth)
        elif name == "pragma":
            if _joined(rest) == "once":
                self._once.add(start.label)
            text = _quoted(_joined([*rest[:1], *self._expand(rest[1:])]))
            return [start._replace(text=part) for part in ("_Pragma", "(", text, ")")]
        elif name == "error":
            raise SourceError(f"#error {_joined(rest)}")
        elif name not in ("line", "warning"):
            raise SourceError(f"#{name} is not a directive")
        return []

    def _included(self, rest: list[Token], start: Token, depth: int) -> list[Token]:
        name = _joined(rest)[1:-1]
        if _BUILT_IN_HEADER.fullmatch(name):
            return []
        for folder in (Path(start.label).parent, *self._folders):
            if (path := folder / name).is_file():
                if depth > _DEEPEST_INCLUDE:
                    raise SourceError(f"{name} includes itself")
                label = str(path.resolve())
                text = "" if label in self._once else path.read_text("utf-8", "replace")
                return self.expanded(Piece(label, text), depth + 1) if text else []
        raise SourceError(f"the header {name} is not built in, nor in a folder that an -I option names")

    def _expand(self, tokens: list[Token]) -> list[Token]:
        done, stack = [], tokens[::-1]
        while stack:
            token = stack.pop()
            macro = None if token.text in token.hidden else self._macros.get(token.text)
            if macro is None or (macro.parameters is not None and not (stack and stack[-1].text == "(")):
                done.append(token._replace(text=str(token.line)) if token.text == "__LINE__" else token)
                continue
            arguments: dict[str, list[Token]] = {}
            hidden = token.hidden
            if macro.parameters is not None:
                arguments, last = _arguments(token, macro.parameters, stack)
                hidden &= last.hidden
            hidden |= {token.text}
            made = self._substituted(macro.body, arguments, token)
            stack += [each._replace(hidden=each.hidden | hidden) for each in reversed(made)]
        return done

    def _substituted(self, body: list[Token], arguments: dict[str, list[Token]], call: Token) -> list[Token]:
        made: list[Token] = []
        texts, was_empty = ["", *(token.text for token in body), ""], False
        for before, token, after in zip(texts, body, texts[2:], strict=False):
            if token.text == "##" or (token.text == "#" and after in arguments):
                continue
            if token.text not in arguments:
                new = [call._replace(text=token.text, follows_space=token.follows_space, hidden=frozenset())]
            elif before == "#":
                new = [call._replace(text=_quoted(_joined(arguments[token.text])))]
            else:
                given = arguments[token.text]
                new = given if "##" in (before, after) else self._expand(given)
            if before == "##" and made and not was_empty:
                if made[-1].text == "," and token.text == "__VA_ARGS__":  # GNU's comma, which goes if alone
                    del made[len(made) - (not new) :]
                elif new:
                    new = [call._replace(text=made.pop().text + new[0].text, hidden=frozenset()), *new[1:]]
            was_empty = not new and (before != "##" or was_empty)
            made += new
        return made


def _tokens(text: str) -> list[Token]:
    return [token for line in lines(Piece("", text)) for token in line]


def _joined(tokens: Sequence[Token]) -> str:
    return "".join(" " * token.follows_space + token.text for token in tokens).strip()


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _defined(rest: list[Token]) -> _Macro:
    if not rest or rest[0].text != "(" or rest[0].follows_space:
        return _Macro(None, rest)
    end = closing(rest, 0)
    names = [token.text.replace("...", "__VA_ARGS__") for token in rest[1:end] if token.text != ","]
    return _Macro(names, rest[end + 1 :])


def _arguments(call: Token, names: list[str], stack: list[Token]) -> tuple[dict[str, list[Token]], Token]:
    """Take a macro's arguments, and their closing bracket, off the stack."""
    stack.pop()
    given: list[list[Token]] = [[]]
    depth, is_variadic = 0, names[-1:] == ["__VA_ARGS__"]
    while stack and (depth or stack[-1].text != ")"):
        token = stack.pop()
        depth += (token.text == "(") - (token.text == ")")
        if token.text == "," and not depth and not (is_variadic and len(given) == len(names)):
            given.append([])
        else:
            given[-1].append(token)
    if not stack:
        raise SourceError(f"the arguments of the macro {call.text} have no closing bracket", call)
    given += [[]] * (is_variadic and len(given) == len(names) - 1)
    if len(given) != len(names) and (names or given != [[]]):
        raise SourceError(f"the macro {call.text} takes {len(names)} arguments, not {len(given)}", call)
    return dict(zip(names, given, strict=False)), stack.pop()
