"""The operators: a user's overload where there is one, and else C's."""

from collections.abc import Sequence

from clarray.custom.cuda.layers.built_ins import BuiltIns, mask_of
from clarray.custom.cuda.layers.conversions import described
from clarray.custom.cuda.layers.overloads import STANDARD, USER
from clarray.custom.cuda.semantics import c_types, constants, values
from clarray.custom.cuda.semantics.c_types import (
    BOOL,
    BRACES,
    INT,
    LONG,
    NULL,
    VOID,
    Pointer,
    Qualified,
    Scalar,
    Type,
    Vector,
)
from clarray.custom.cuda.semantics.scopes import Function, Scope, Struct
from clarray.custom.cuda.semantics.values import ASSIGNMENT, CONDITIONAL, POSTFIX, PRECEDENCES, UNARY, Value
from clarray.custom.cuda.source.tokens import SourceError

_COMPARISONS = {"==", "!=", "<", ">", "<=", ">="}
_OF_INTEGERS = {"%", "&", "|", "^", "<<", ">>", "~"}


def methods(struct: Struct, name: str) -> list[Function]:
    found = (each for key in (name, f"{name}()") for each in struct.scope.own(key))
    return next((each for each in found if isinstance(each, list)), [])


def free_functions(name: str, given: Sequence[Value], scope: Scope) -> list[Function]:
    """Those in scope, and those beside the arguments' types."""
    scopes = [scope, *(value.type.scope for value in given if isinstance(value.type, Struct))]
    found = (function for each in scopes for function in each.functions(name))
    return [function for function in dict.fromkeys(found) if function.owner is None]


def _refused(symbol: str, *given: Value) -> SourceError:
    return SourceError(f"the operator {symbol} does not take {described(given)}")


class Operators(BuiltIns):
    def overloaded(self, symbol: str, given: Sequence[Value], scope: Scope) -> Value | None:
        if not any(isinstance(value.type, Struct | Vector) for value in given):
            return None
        name, first = f"operator{symbol}", given[0]
        member = (
            self.choose(methods(first.type, name), given[1:], first)
            if isinstance(first.type, Struct)
            else None
        )
        # OpenCL's own operators on vectors come before an overload that needs a conversion.
        worst = USER if any(isinstance(value.type, Struct) for value in given) else STANDARD
        free = self.choose(free_functions(name, given, scope), given, worst=worst)
        if member and not (free and free.rank < member.rank):
            return self.invoke(member, given[1:], first)
        return self.invoke(free, given) if free else None

    def unary(self, symbol: str, value: Value, scope: Scope) -> Value:
        if result := self.overloaded(symbol, [value], scope):
            return result
        if symbol == "*":
            return values.pointed_to(self.operand(value))
        value = (
            self.truth(value) if symbol == "!" and not isinstance(value.type, Vector) else self.operand(value)
        )
        if isinstance(type_ := value.type, Vector):
            return Value(f"{symbol}{value.at(POSTFIX)}", mask_of(type_) if symbol == "!" else type_, UNARY)
        if not isinstance(type_, Scalar) or (symbol == "~" and type_.kind == "f"):
            raise _refused(symbol, value)
        type_ = BOOL if symbol == "!" else c_types.promoted(type_)
        if value.constant is not None:
            return values.integer(constants.UNARY[symbol](value.constant), type_)
        return Value(f"{symbol}{value.at(POSTFIX)}", type_, UNARY)

    def binary(self, symbol: str, left: Value, right: Value, scope: Scope) -> Value:
        if result := self.overloaded(symbol, [left, right], scope):
            return result
        if symbol in ("&&", "||") and not isinstance(left.type, Vector):
            left, right = self.truth(left), self.truth(right)
        left, right = self.operand(left), self.operand(right)
        a, b = left.type, right.type
        if isinstance(a, Vector) != isinstance(b, Vector):  # OpenCL refuses a scalar of a wider type
            left, right = (
                v if isinstance(v.type, Vector) else self.convert(v, a if isinstance(a, Vector) else b)
                for v in (left, right)
            )
        type_ = self._result(symbol, left, right)
        if left.constant is not None and right.constant is not None and isinstance(type_, Scalar):
            assert isinstance(a, Scalar)
            assert isinstance(b, Scalar)
            x, y = left.constant, right.constant
            if symbol not in ("<<", ">>"):
                x, y = (constants.wrapped(number, c_types.common(a, b)) for number in (x, y))
            if (number := constants.folded(symbol, x, y)) is not None:
                return values.integer(number, type_)
        level = PRECEDENCES[symbol]
        return Value(f"{left.at(level)} {symbol} {right.at(level + 1)}", type_, level)

    def _result(self, symbol: str, left: Value, right: Value) -> Type:
        a, b = left.type, right.type
        is_test = symbol in _COMPARISONS or symbol in ("&&", "||")
        if isinstance(a, Scalar) and isinstance(b, Scalar):
            if symbol not in _OF_INTEGERS or "f" not in (a.kind, b.kind):
                if is_test:
                    return BOOL
                return c_types.promoted(a) if symbol in ("<<", ">>") else c_types.common(a, b)
        elif isinstance(a, Vector) and isinstance(b, Vector):
            return mask_of(a) if is_test else a
        elif isinstance(a, Pointer) and isinstance(b, Pointer):
            if is_test or symbol == "-":
                c_types.unify(a, b)
                return BOOL if is_test else LONG
        elif isinstance(a, Pointer) or isinstance(b, Pointer):
            pointer, other = (a, right) if isinstance(a, Pointer) else (b, left)
            if is_test and (other.type == NULL or other.constant == 0):
                return BOOL
            if c_types.is_integer(other.type) and (symbol == "+" or (symbol == "-" and pointer is a)):
                return pointer
        raise _refused(symbol, left, right)

    def _check_store(self, target: Value) -> None:
        values.check_writable(target)
        if (
            target.is_volatile
            and target.space
            and target.space.name == "local"
            and not self.features.ptx_arch
        ):
            raise SourceError(
                "`volatile` shared memory counts on the threads of a warp running in step, which they do not "
                "on this device: drop `volatile`, and call __syncwarp() between the steps"
            )

    def assign(self, symbol: str, target: Value, value: Value, scope: Scope) -> Value:
        if result := self.overloaded(symbol, [target, value], scope):
            return result
        self._check_store(target)
        type_ = target.type
        if symbol == "=":
            value = self.convert(value, type_)
        elif isinstance(type_, Struct) or type_ == BOOL:  # C's own would skip the conversion
            pointer = self.temporary((address := values.address_of(target)).type)
            old = values.pointed_to(pointer)
            new = self.convert(self.binary(symbol[:-1], old, value, scope), type_)
            steps = f"{pointer.text} = {address.at(ASSIGNMENT)}, {old.text} = {new.at(ASSIGNMENT)}"
            return values.pointed_to(pointer._replace(text=f"({steps}, {pointer.text})"))
        else:
            value = self.operand(value)
            value = self.convert(value, type_) if isinstance(type_, Vector) else value
            self._result(symbol[:-1], target, value)
        return Value(f"{target.at(UNARY)} {symbol} {value.at(ASSIGNMENT)}", type_, ASSIGNMENT)

    def step(self, symbol: str, target: Value, is_prefix: bool, scope: Scope) -> Value:
        """`++` and `--`."""
        if result := self.overloaded(
            symbol, [target] if is_prefix else [target, values.integer(0, INT)], scope
        ):
            return result
        self._check_store(target)
        if not isinstance(target.type, Scalar | Pointer | Vector) or target.type == BOOL:
            raise _refused(symbol, target)
        text = target.at(POSTFIX)
        return Value(symbol + text, target.type, UNARY) if is_prefix else Value(text + symbol, target.type)

    def subscript(self, whole: Value, index: Value, scope: Scope) -> Value:
        if isinstance(whole.type, Struct) and (result := self.overloaded("[]", [whole, index], scope)):
            return result
        pointer = self.operand(whole)
        index = self.operand(index) if isinstance(index.type, Struct) else index
        if not (isinstance(pointer.type, Pointer) and c_types.is_integer(index.type)):
            raise SourceError(f"{whole.type} cannot be indexed by {index.type}")
        return values.pointed_to(pointer)._replace(
            text=f"{pointer.at(POSTFIX)}[{index.text}]", precedence=POSTFIX, address=""
        )

    def conditional(self, condition: Value, yes: Value, no: Value) -> Value:
        is_lanewise = isinstance(condition.type, Vector)
        condition = condition if is_lanewise else self.truth(condition)
        type_ = self._either(values.decayed(yes), values.decayed(no))
        if type_ != VOID:
            yes, no = self.convert(yes, type_), self.convert(no, type_)
        if condition.constant is not None:
            return yes if condition.constant else no
        return Value(
            f"{condition.at(CONDITIONAL + 1)} ? {yes.at(ASSIGNMENT)} : {no.at(CONDITIONAL)}",
            type_,
            CONDITIONAL,
        )

    def _either(self, yes: Value, no: Value) -> Type:
        a, b = yes.type, no.type
        if isinstance(a, Scalar) and isinstance(b, Scalar) and a != b:
            return c_types.common(a, b)
        # Where both ways are open, as between a half and a float, the number loses nothing.
        for value, type_ in sorted(
            ((no, a), (yes, b)), key=lambda way: way[1] not in (c_types.FLOAT, c_types.DOUBLE)
        ):
            if type_ != BRACES and self.rank(value, Qualified(type_)) is not None:
                return type_
        raise _refused("?:", yes, no)
