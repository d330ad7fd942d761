"""Literals, and the arithmetic on integers that sizes, templates' arguments and `#if` need."""

import codecs
import operator
import re
from collections.abc import Callable

from clarray.custom.cuda.semantics.c_types import BOOL, CHAR, DOUBLE, FLOAT, INT, LONG, UINT, ULONG, Scalar
from clarray.custom.cuda.source import syntax
from clarray.custom.cuda.source.syntax import Node
from clarray.custom.cuda.source.tokens import SourceError

_INTEGER = re.compile(r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9]\d*)(u?l{0,2}|l{1,2}u)")
_FLOAT = re.compile(r"((?:\d+\.\d*|\.\d+|\d+(?=e))(?:e[+-]?\d+)?|0x[0-9a-f.]+p[+-]?\d+)([fl]?)")


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


UNARY: dict[str, Callable[[int], int]] = {
    "+": operator.pos,
    "-": operator.neg,
    "~": operator.invert,
    "!": operator.not_,
}
_BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "%": lambda a, b: a - b * _quotient(a, b),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&&": lambda a, b: bool(a and b),
    "||": lambda a, b: bool(a or b),
}


def folded(symbol: str, a: int, b: int) -> int | None:
    if (symbol in ("/", "%") and not b) or (symbol in ("<<", ">>") and not 0 <= b < 64):
        return None
    return int(_BINARY[symbol](a, b))


def wrapped(number: int, scalar: Scalar) -> int:
    if scalar == BOOL:
        return int(number != 0)
    lowest = -(1 << (8 * scalar.size - 1)) if scalar.kind == "i" else 0
    return (number - lowest) % (1 << 8 * scalar.size) + lowest


def literal(text: str) -> tuple[int | str, Scalar]:
    """An integer's value, or a float's digits, and the type."""
    if text.startswith("'"):
        if len(character := codecs.decode(text[1:-1], "unicode_escape")) == 1:
            return wrapped(ord(character), CHAR), CHAR
    elif match := _INTEGER.fullmatch(plain := text.lower().replace("'", "")):
        digits, suffix = match.groups()
        number = int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
        for scalar in (INT, UINT, LONG, ULONG)[2 * ("l" in suffix) :]:
            is_allowed = scalar.kind == "u" if "u" in suffix else scalar != UINT or digits[0] == "0"
            if is_allowed and wrapped(number, scalar) == number:
                return number, scalar
    elif match := _FLOAT.fullmatch(plain):
        return match[1], FLOAT if match[2] == "f" else DOUBLE
    raise SourceError(f"cannot read the number {text}")


def evaluated(node: Node) -> int:
    """The condition of an `#if`, which has only numbers left."""
    result: int | str | None = None
    if node.kind in ("number_literal", "char_literal"):
        result, _ = literal(node.text)
    elif node.kind == "parenthesized_expression":
        result = evaluated(node.named[0])
    elif node.kind == "unary_expression":
        result = UNARY[node["operator"].text](evaluated(node["argument"]))
    elif node.kind == "conditional_expression":
        result = evaluated(node["consequence" if evaluated(node["condition"]) else "alternative"])
    elif node.kind == "binary_expression":
        symbol, left = node["operator"].text, evaluated(node["left"])
        is_decided = symbol == ("||" if left else "&&")
        result = bool(left) if is_decided else folded(symbol, left, evaluated(node["right"]))
    if not isinstance(result, int):
        raise syntax.unsupported(node)
    return result
