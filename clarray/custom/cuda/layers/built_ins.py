"""The built-in functions of CUDA and of OpenCL that take many types. `kernels/cuda` has the others."""

import re
from collections.abc import Sequence

from clarray.custom.cuda.layers.calls import Calls
from clarray.custom.cuda.layers.conversions import described
from clarray.custom.cuda.semantics import c_types, values
from clarray.custom.cuda.semantics.c_types import (
    BOOL,
    DOUBLE,
    FLOAT,
    INT,
    SCALARS,
    UINT,
    ULONG,
    VOID,
    Argument,
    Pointer,
    Qualified,
    Scalar,
    Type,
    Vector,
)
from clarray.custom.cuda.semantics.values import UNARY, Value
from clarray.custom.cuda.source.tokens import SourceError

_OF_ONE = """acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi erf erfc exp exp10 exp2 expm1 fabs
    floor lgamma log log10 log1p log2 logb rint round rsqrt sin sinh sinpi sqrt tan tanh tgamma trunc"""
_OF_TWO = "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"
#: Functions of floats under the same name in both languages, with their numbers of arguments.
_MATH = dict.fromkeys(_OF_ONE.split(), 1) | dict.fromkeys(_OF_TWO.split(), 2) | {"fma": 3}
_CHEAP = re.compile(r"ceil|copysign|fabs|floor|fma|f?max|f?min|rint|round|trunc|r?sqrt")
#: Functions of floats, by the names of our helpers.
_HELPERS = {name: f"special_{name}" for name in ("erfinv", "erfcinv", "erfcx", "j0", "j1", "y0", "y1")}
_HELPERS |= {"normcdf": "special_ndtr", "normcdfinv": "special_ndtri"}
#: Programs rely on `pow(2, 3)` being 8, which OpenCL does not promise.
_HELPERS |= {name: f"whole_{name}" for name in ("cbrt", "exp2", "hypot", "log2", "log10")}
_HELPERS["pow"] = "float_power"
_TESTS = {"isnan", "isinf", "isfinite", "isnormal", "signbit"}
_ALIASES = {"nearbyint": "rint", "llabs": "abs", "labs": "abs", "__isnan": "isnan", "__isinf": "isinf"}
_ALIASES |= {
    f"__{name}f": f"{name}f" for name in ("exp", "exp10", "log", "log2", "log10", "sin", "cos", "tan", "pow")
}

#: OpenCL's own, by the type of their result. All arguments of the first kind have that type.
_OPENCL_COMMON = re.compile(
    r"(native|half)_\w+|(acos|asin|atan|atan2|tan)pi|clamp|degrees|radians|mix|step|smoothstep|sign|mad|maxmag"
    r"|minmag|powr|mad24|mul24|bitselect|cross|(fast_)?normalize"
)
_OPENCL_FIRST = re.compile(
    r"pown|rootn|fract|select|shuffle2?|(add|sub|mad)_sat|r?hadd|clz|popcount|rotate|m(ul|ad)_hi|abs_diff"
)
_OPENCL_ELEMENT = re.compile(r"dot|(fast_)?(length|distance)")
_OPENCL_TEST = re.compile(r"any|all|is(equal|notequal|greater(equal)?|less(equal|greater)?|(un)?ordered)")
_OPENCL_ATOMIC = re.compile(r"atom(ic)?_(add|sub|xchg|inc|dec|cmpxchg|min|max|and|or|xor)")
_OPENCL_TYPED = re.compile(r"(?:as|convert)_([a-z]+?)(\d*)(?:_sat)?(?:_rt[ezpn])?")
_OPENCL_MEMORY = re.compile(r"v(load|store)(a?_half)?(\d*)(_rt[ezpn])?")
_OPENCL_WORK_ITEM = re.compile(r"get_(global|local|group|num)_(id|size|groups|offset)")
_FUNCTION_COST = 24


def is_built_in(name: str) -> bool:
    """Whether CUDA has it for numbers, so that a user's overload must fit exactly to be chosen."""
    names = (_ALIASES.get(name, name), _ALIASES.get(name, name).removesuffix("f"))
    return any(each in table for each in names for table in (_MATH, _HELPERS, _TESTS, ("abs", "min", "max")))


def _element(type_: Type) -> Type:
    return type_.element if isinstance(type_, Vector) else type_


def _call(name: str, given: Sequence[Value], result: Type) -> Value:
    return Value(f"{name}({values.listed(list(given))})", result)


class BuiltIns(Calls):
    def built_in(
        self, name: str, given: Sequence[Value], explicit: Sequence[Argument] | None
    ) -> Value | None:
        """None if there is no such function."""
        name, given = _ALIASES.get(name, name), [self.operand(value) for value in given]
        if name == "__opencl":
            return self._verbatim(given, explicit or ())
        if name == "__barrier":
            self.require_blocks("a barrier")
            return Value("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)", VOID)
        if name == "__is_global" and isinstance(pointer := given[0].type, Pointer):
            return values.integer(pointer.space.name == "global", BOOL)
        if name == "printf" and given:
            text = re.sub(
                r"(%[-+ #\d.]*)(?:ll|z|t)(?=[diuxXo])|(%[-+ #\d.]*)l(?=[fegFEG])", _format, given[0].text
            )
            return _call(name, [given[0]._replace(text=text), *given[1:]], INT)
        if not is_built_in(name):
            return self._opencl_function(name, given)
        if explicit and isinstance(explicit[0], Qualified):
            given = [self.convert(value, explicit[0].type) for value in given]
        if not is_built_in(name.removesuffix("f")) or name == name.removesuffix("f"):
            return self._math(name, given)
        return self._math(name.removesuffix("f"), [self.convert(value, FLOAT) for value in given])

    def _verbatim(self, given: Sequence[Value], explicit: Sequence[Argument]) -> Value:
        """`__opencl<Result>("name", ...)` is how our headers call OpenCL. $T is the first argument's type."""
        name, given = given[0].text.strip('"'), given[1:]
        assert isinstance(explicit[0], Qualified)
        if not given:
            return Value(name if self.features.fp64 else name.replace("DBL_", "FLT_"), explicit[0].type)
        name = name.replace("$T", self.spelled(given[0].type))
        if name.startswith(("complex_", "special_")):
            self.cost += _FUNCTION_COST
        return self._noted(name, given, explicit[0].type)

    def _noted(self, name: str, given: Sequence[Value], result: Type) -> Value:
        if name.startswith("atom_"):
            is_extended = name[5:] in ("min", "max", "and", "or", "xor")
            self.extensions.add(f"cl_khr_int64_{'extended' if is_extended else 'base'}_atomics")
        return _call(name, given, result)

    def require_blocks(self, name: str) -> None:
        if not self.has_blocks:
            raise SourceError(
                f"{name} is for a RawKernel: an ElementwiseKernel or ReductionKernel has no blocks"
            )

    def _common(self, name: str, given: Sequence[Value], count: int | None = None) -> Type:
        types = [value.type for value in given]
        if (
            not types
            or count not in (None, len(types))
            or not all(isinstance(t, Scalar | Vector) for t in types)
        ):
            raise SourceError(f"`{name}` does not take {described(given)}")
        scalars = [type_ for type_ in types if isinstance(type_, Scalar)]
        return next((type_ for type_ in types if isinstance(type_, Vector)), None) or c_types.common(*scalars)

    def _math(self, name: str, given: Sequence[Value]) -> Value:
        type_ = self._common(name, given, 2 if name in ("min", "max") else _MATH.get(name, 1))
        element = _element(type_)
        assert isinstance(element, Scalar)
        if name in ("abs", "min", "max"):
            numbers = [self.convert(value, type_).constant for value in given]
            if name != "abs" and isinstance(type_, Scalar) and None not in numbers:
                return values.integer((min if name == "min" else max)(n or 0 for n in numbers), type_)
            name = f"f{name}" if element.kind == "f" else name
        elif element.kind != "f":
            type_ = DOUBLE
        if name == "pow" and given[1].constant == 2:
            base = self.temporary(type_).text
            return Value(f"({base} = {self.convert(given[0], type_).at(UNARY)}, {base} * {base})", type_)
        given = [self.convert(value, type_) for value in given]
        if name in _TESTS:
            return _call(name, given, mask_of(type_) if isinstance(type_, Vector) else BOOL)
        if name == "abs":  # OpenCL's is unsigned
            return _call(f"as_{self.spelled(type_)}", [_call(name, given, type_)], type_)
        self.cost += _FUNCTION_COST * (not _CHEAP.fullmatch(name))
        return _call(f"{_HELPERS[name]}_{self.spelled(type_)}" if name in _HELPERS else name, given, type_)

    def _opencl_function(self, name: str, given: Sequence[Value]) -> Value | None:
        if _OPENCL_WORK_ITEM.fullmatch(name):
            self.require_blocks(name)
            return _call(name, given, ULONG)
        if not given:
            return None
        if _OPENCL_COMMON.fullmatch(name) or _OPENCL_ELEMENT.fullmatch(name):
            type_ = self._common(name, given)
            result = _element(type_) if _OPENCL_ELEMENT.fullmatch(name) else type_
            return _call(name, [self.convert(value, type_) for value in given], result)
        if _OPENCL_FIRST.fullmatch(name):
            return _call(name, [self._exactly(value) for value in given], given[0].type)
        if _OPENCL_TEST.fullmatch(name):
            is_vector = isinstance(type_ := given[0].type, Vector) and name.startswith("is")
            return _call(name, given, mask_of(type_) if is_vector else INT)
        if (match := _OPENCL_TYPED.fullmatch(name)) and match[1] in SCALARS:
            result = Vector(SCALARS[match[1]], int(match[2])) if match[2] else SCALARS[match[1]]
            name = name.replace(match[1] + match[2], self.spelled(result))
            return _call(name, [self._exactly(value) for value in given], result)
        if _OPENCL_ATOMIC.fullmatch(name) and isinstance(pointer := given[0].type, Pointer):
            values.check_writable(values.pointed_to(given[0]))
            if self.layout(pointer.target)[0] < 4:  # some compilers would take it for an int
                raise SourceError(f"`{name}` does not take {described(given)}")
            return self._noted(
                name, [given[0], *(self.convert(v, pointer.target) for v in given[1:])], pointer.target
            )
        if (match := _OPENCL_MEMORY.fullmatch(name)) and isinstance(pointer := given[-1].type, Pointer):
            element = FLOAT if match[2] else pointer.target
            if match[2]:
                half = f"({self.space_name(pointer.space)}half *){given[-1].at(UNARY)}"
                given = [*given[:-1], Value(half, pointer, UNARY)]
            if match[1] == "store":
                values.check_writable(values.pointed_to(given[-1]))
                return _call(name, given, VOID)
            return _call(
                name,
                given,
                Vector(element, int(match[3])) if match[3] and isinstance(element, Scalar) else element,
            )
        return None

    def _exactly(self, value: Value) -> Value:
        """C has no narrow literals, and OpenCL's overloads go by the exact type."""
        if value.type == BOOL:  # a comparison is an int in OpenCL
            return self.convert(value, INT)
        is_narrow = isinstance(value.type, Scalar) and value.type.size < 4
        return (
            Value(f"({self.spelled(value.type)}){value.at(UNARY)}", value.type, UNARY) if is_narrow else value
        )

    def thread_variable(self, name: str, axis: int) -> Value:
        self.require_blocks(name)
        return Value(f"(uint){THREAD_VARIABLES[name]}({axis})", UINT, UNARY)


THREAD_VARIABLES = {
    "threadIdx": "get_local_id",
    "blockIdx": "get_group_id",
    "blockDim": "get_local_size",
    "gridDim": "get_num_groups",
}


def mask_of(vector: Type) -> Vector:
    """What comparing two vectors gives."""
    assert isinstance(vector, Vector)
    return Vector(c_types.signed(vector.element.size), vector.width)


def _format(match: re.Match[str]) -> str:
    return match[2] or f"{match[1]}l"
