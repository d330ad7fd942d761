"""An expression once it is translated: its OpenCL C, with its type in C++."""

from typing import NamedTuple

from clarray.custom.cuda.semantics import constants
from clarray.custom.cuda.semantics.c_types import Array, Pointer, Scalar, Space, Type
from clarray.custom.cuda.source.tokens import SourceError

COMMA, ASSIGNMENT, CONDITIONAL, UNARY, POSTFIX = 0, 1, 2, 13, 14
PRECEDENCES = {
    symbol: level
    for level, symbols in enumerate(
        ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"), CONDITIONAL + 1
    )
    for symbol in symbols.split()
}


class Value(NamedTuple):
    text: str
    type: Type
    precedence: int = POSTFIX
    #: Where it lies, if it is an lvalue.
    space: Space | None = None
    is_const: bool = False
    is_volatile: bool = False
    #: An integer that is known now.
    constant: int | None = None
    #: Its address, where that is not `&text`.
    address: str = ""
    #: Of a list in braces: each item with the field that it names, if any.
    items: tuple[tuple[str, "Value"], ...] = ()

    def at(self, precedence: int) -> str:
        """The text as an operand that must bind so tightly."""
        return self.text if self.precedence >= precedence else f"({self.text})"


def integer(number: int, scalar: Scalar) -> Value:
    number = constants.wrapped(number, scalar)
    suffix = {"uint": "u", "long": "L", "ulong": "UL"}.get(scalar.name, "")
    is_lowest = number < 0 and constants.wrapped(-number, scalar) == number  # it has no literal
    text = f"({number + 1}{suffix} - 1)" if is_lowest else f"{number}{suffix}"
    return Value(text, scalar, UNARY if number < 0 else POSTFIX, constant=number)


def address_of(value: Value) -> Value:
    if value.space is None:
        raise SourceError("this value is not a variable, so it has no address")
    pointer = Pointer(value.type, value.is_const, value.is_volatile, value.space)
    return Value(value.address, pointer) if value.address else Value(f"&{value.at(UNARY)}", pointer, UNARY)


def pointed_to(pointer: Value) -> Value:
    if not isinstance(type_ := pointer.type, Pointer):
        raise SourceError(f"a value of type {type_} is not a pointer")
    text = pointer.at(POSTFIX)
    return Value(
        f"*{text}", type_.target, UNARY, type_.space, type_.is_const, type_.is_volatile, address=text
    )


def decayed(value: Value) -> Value:
    """An array as the pointer to its first element."""
    if not isinstance(value.type, Array):
        return value
    pointer = Pointer(value.type.element, value.is_const, value.is_volatile, value.space or Space())
    return Value(value.text, pointer, value.precedence)


def listed(values: "list[Value]") -> str:
    return ", ".join(value.at(ASSIGNMENT) for value in values)


def check_writable(value: Value) -> None:
    if value.space is None or isinstance(value.type, Array):
        raise SourceError("only a variable or an element can be assigned to")
    if value.space.name == "constant":
        raise SourceError("a variable outside functions cannot be changed: pass an array to the kernel")
    if value.is_const:
        raise SourceError("this is `const`, as all inputs are, and cannot be changed")
