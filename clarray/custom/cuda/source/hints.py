"""Prepares tokens for a parser that keeps no table of names.

C++ reads `(T) - x`, `a < b && c > (d)` and `T z(a)` by what the names are. So each token gets a stand-in,
with which only the right reading is left. The translator still sees the token itself.
"""

from collections.abc import Iterable
from typing import NamedTuple

from clarray.custom.cuda.source.tokens import SourceError, Token, closing

_IGNORED = {"__device__", "__host__", "__forceinline__", "__noinline__", "__inline__", "__inline", "inline"}
_IGNORED |= {"__restrict__", "__restrict", "register", "noexcept", "__grid_constant__", "mutable"}
_ATTRIBUTES = {"__attribute__", "__align__", "alignas", "__launch_bounds__", "__declspec", "_Pragma"}
_SPACES = {"global", "local", "constant", "private"}
_STAND_INS = {
    "__global__": "inline",
    "__shared__": "volatile",
    "__constant__": "const",
    "__managed__": "const",
}
_STAND_INS |= {f"__{space}": "volatile" for space in _SPACES} | {"__typeof__": "decltype"}
_OPERATORS = {"and": "&&", "or": "||", "not": "!", "xor": "^", "bitand": "&", "bitor": "|", "not_eq": "!="}
_PRIMITIVES = {
    "void",
    "bool",
    "char",
    "short",
    "int",
    "long",
    "float",
    "double",
    "signed",
    "unsigned",
    "auto",
}
_TAGS = {"struct", "class", "union", "enum", "typename"}
_QUALIFIERS = {"const", "volatile"}
_END = Token("")


class Names(NamedTuple):
    types: frozenset[str] = frozenset()
    templates: frozenset[str] = frozenset()


def without_attributes(tokens: list[Token]) -> list[Token]:
    """Those that matter are noted on the token that follows them."""
    kept: list[Token] = []
    at, pragma, alignment = 0, "", tuple[str, ...]()
    while at < len(tokens):
        token, following = tokens[at], tokens[at + 1].text if at + 1 < len(tokens) else ""
        if token.text in _ATTRIBUTES and following == "(":
            end = closing(tokens, at + 1)
            words = [word for each in tokens[at + 2 : end] for word in each.text.strip('"').split()]
            if words and ("packed" in words or words[0].startswith("pack")):
                raise SourceError("packed structs are not supported", token)
            if token.text == "_Pragma":
                is_plain = words[:1] == ["unroll"] and all(map(str.isdigit, words[1:]))
                pragma = " ".join(words) if is_plain else ""
            elif token.text in ("__align__", "alignas"):
                alignment = tuple(words)
            elif "aligned" in words:
                start = at + 2 + [each.text for each in tokens[at + 2 : end]].index("aligned") + 1
                given = tokens[start : closing(tokens, start) + 1] if tokens[start].text == "(" else []
                alignment = tuple(each.text for each in given) or ("16",)
            at = end
        elif token.text == "<<<":
            raise SourceError("a kernel cannot launch another (dynamic parallelism)", token)
        elif token.text == "restrict" and kept and kept[-1].text == "*" and following.isidentifier():
            pass
        elif token.text not in _IGNORED:
            if pragma or alignment or token.text in _OPERATORS:
                text = _OPERATORS.get(token.text, token.text)
                token = token._replace(text=text, pragma=pragma, alignment=alignment)
            kept.append(token)
            pragma, alignment = "", ()
        at += 1
    return kept


class Hints:
    """`shown` has each token with what the parser sees of it. A token without text is only a hint."""

    def __init__(self, tokens: list[Token], known: Names) -> None:
        self._tokens = tokens
        self._types, self._templates = set(known.types) | _PRIMITIVES, set(known.templates)
        #: For each open brace, the variables that hide a type or a template. The last is for parameters.
        self._hidden: list[set[str]] = [set(), set()]
        self._inserted: dict[int, list[str]] = {}
        self._template_ends: set[int] = set()
        self._typedef_depths: list[int] = []
        self._brackets = 0
        self.shown: list[tuple[Token, str]] = []
        for at, token in enumerate(tokens):
            self.shown += [(token._replace(text=""), text) for text in self._inserted.get(at, ())]
            self._note(at)
            self.shown.append((token, self._stand_in(at)))
        self.names = Names(frozenset(self._types), frozenset(self._templates))

    def _text(self, at: int) -> str:
        return (self._tokens[at] if 0 <= at < len(self._tokens) else _END).text

    def _is_in(self, names: Iterable[str], at: int) -> bool:
        return self._text(at) in names and not any(self._text(at) in hidden for hidden in self._hidden)

    def _ends_type(self, at: int) -> bool:
        while self._text(at) in ("*", "&", *_QUALIFIERS):
            at -= 1
        return at in self._template_ends or self._is_in(self._types, at)

    def _after_type(self, at: int) -> int | None:
        """Where the name of a type that starts at `at` ends, if one does."""
        while self._text(at + 1) == "::":
            at += 2
        if not self._is_in(self._types, at):
            return None
        end = self._closing_angle(at + 1) if self._text(at + 1) == "<" else at
        return None if end is None else end + 1

    def _closing_angle(self, start: int) -> int | None:
        angles = brackets = 0
        for at in range(start, len(self._tokens)):
            text = self._text(at)
            brackets += (text in ("(", "[")) - (text in (")", "]"))
            if brackets < 0 or text in (";", "{", "}"):
                break
            if not brackets and (angles := angles + {"<": 1, ">": -1, ">>": -2}.get(text, 0)) <= 0:
                return at
        return None

    def _note(self, at: int) -> None:
        """Keep track of what the names are."""
        text, before, after = self._text(at), self._text(at - 1), self._text(at + 1)
        in_typedef = self._typedef_depths[-1:] == [len(self._hidden)]
        if text == "{":
            self._hidden.append(set())
        elif text == "}" and len(self._hidden) > 2:
            self._hidden[-2:] = [set()]
        elif text in ("(", ")"):
            self._brackets += 1 if text == "(" else -1
        elif text == ";" and not self._brackets:
            self._hidden[-1].clear()
            del self._typedef_depths[len(self._typedef_depths) - in_typedef :]
        elif text == "typedef":
            self._typedef_depths.append(len(self._hidden))
        elif text == "template" and after == "<":
            self._note_template((self._closing_angle(at + 1) or at) + 1)
        elif text.isidentifier() and text not in _PRIMITIVES and text not in _TAGS | _QUALIFIERS:
            is_alias = (in_typedef and after in (";", "[")) or (before == "using" and after == "=")
            if is_alias or (before in _TAGS and after != "::"):
                self._types.add(text)
            elif not in_typedef and self._ends_type(at - 1):
                if after == "(":
                    self._note_constructed(at + 1)
                elif after not in ("<", "::") and (text in self._types or text in self._templates):
                    self._hidden[-1 if self._brackets else -2].add(text)

    def _note_template(self, at: int) -> None:
        while self._text(at) and self._text(at + 1) not in ("(", "=", "{", ";", ":"):
            at = (self._text(at + 1) == "<" and self._closing_angle(at + 1)) or at + 1
        if self._text(at).isidentifier():
            self._templates.add(self._text(at))

    def _note_constructed(self, bracket: int) -> None:
        """`T z(a)` declares a variable: a number in front keeps it from reading as a function."""
        first, end = self._text(bracket + 1), self._after_type(bracket + 1)
        is_parameter = first in (")", *_TAGS, *_QUALIFIERS, *_SPACES) or (end and self._text(end) != "(")
        if not is_parameter and self._text(closing(self._tokens, bracket) + 1) in (";", ","):
            self._inserted[bracket + 1] = ["0", ","]

    def _stand_in(self, at: int) -> str:
        text, before, after = self._text(at), self._text(at - 1), self._text(at + 1)
        if text in _SPACES:
            is_qualifier = after.isidentifier() or (after == "*" and self._ends_type(at - 1))
            return "volatile" if is_qualifier else text if after == ":" and before != "?" else f"{text}_"
        if text == "(" and (end := self._after_type(at + 1)) and self._text(end) == ")":
            self._inserted[end] = ["const"] * (before != "decltype" and after != "void")
        if text == "<" and before.isidentifier() and before not in ("template", "operator"):
            end = self._after_type(at + 1)
            takes_type = after in _TAGS | _QUALIFIERS or (end and self._text(end) not in ("(", "::"))
            is_template = takes_type or before.endswith("_cast") or self._is_in(self._templates, at - 1)
            if not is_template or (end := self._closing_angle(at)) is None:
                return "<="
            self._template_ends.add(end)
        return _STAND_INS.get(text, text)
