"""How ufuncs and operators are called: type rules, scalars, and the keyword arguments."""

import builtins
import operator
import pickle
import warnings

import numpy as np
import pytest
from comparing import DTYPES, assert_same, check, held, narrowed, sample, table

import clarray as ca
from clarray.core.ufuncs.classes import by_name

ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "and_", "or_", "xor", "lshift", "rshift"]
COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne"]
HUGE = 2**63
SCALARS = [
    True,
    3,
    -1,
    300,
    HUGE,
    2.5,
    1e300,
    1j,
    np.True_,
    np.int8(3),
    np.uint64(3),
    np.float32(3),
    np.float64(3),
]


def function(xp, name):
    return by_name[name] if xp is ca else getattr(np, name)


def outcome(call, *operands, **options):
    """The dtypes of the results, or the built-in kind of the exception."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            results = call(*operands, **options)
    except (ArithmeticError, TypeError, ValueError) as error:
        return next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
    results = results if isinstance(results, tuple) else [results]
    return [x.dtype if isinstance(x, ca.ClArray) else narrowed(x.dtype) for x in results]


def assert_same_types(calls, cases, **options):
    """Each string in a case becomes an array of that dtype. It is empty, so that no kernel is built."""
    arrays = [{dtype: xp.empty(0, dtype) for dtype in held()} for xp in (np, ca)]
    for case in cases:
        if any(isinstance(x, str) and x not in arrays[0] for x in case):
            continue
        wanted, got = (
            outcome(call, *(own[x] if isinstance(x, str) else x for x in case), **options)
            for call, own in zip(calls, arrays, strict=True)
        )
        assert got == wanted, (case, options)


@pytest.mark.parametrize("name", by_name)
def test_result_types(name):
    calls = getattr(np, name), by_name[name]
    if calls[0].nin == 1:
        assert_same_types(calls, [[dtype] for dtype in DTYPES])
    else:
        scalars = [x for x in SCALARS if x is not HUGE or "logical" not in name]  # NumPy overflows there
        assert_same_types(calls, [(dtype, other) for dtype in DTYPES for other in DTYPES + scalars])
        assert_same_types(calls, [(other, dtype) for dtype in DTYPES for other in scalars])
    # Without float64, "no" lets a single pass for a double.
    castings = ["no"] * ca.current_device().features.fp64 + ["same_kind", "unsafe"]
    for dtype in ("bool", "int16", "float32", "complex128"):
        for casting in castings:
            assert_same_types(calls, [[each] * calls[0].nin for each in DTYPES], dtype=dtype, casting=casting)


@pytest.mark.parametrize("name", [*ARITHMETIC, *COMPARISONS, "pow", "divmod"])
def test_result_types_of_operators(name):
    call = getattr(operator, name, None) or getattr(builtins, name)
    assert_same_types([call] * 2, [(dtype, other) for dtype in DTYPES for other in DTYPES + SCALARS])
    assert_same_types([call] * 2, [(other, dtype) for dtype in DTYPES for other in SCALARS])
    if in_place := getattr(operator, f"i{name.rstrip('_')}", None):
        others = DTYPES + [x for x in SCALARS if x is not HUGE]  # which would be wrong in two ways at once
        assert_same_types([in_place] * 2, [(dtype, other) for dtype in DTYPES for other in others])


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64", "float16", "float32", "float64"])
@pytest.mark.needs_float64
def test_operators_with_scalars_on_either_side(each_simulator, dtype):
    x = sample(19, dtype)
    calls = [getattr(operator, name) for name in ARITHMETIC + COMPARISONS]
    for scalar in (3, 0.1, np.int16(-5)):
        valid = [call for call in calls if outcome(call, x, scalar) is not TypeError]
        check(
            lambda xp, x, s, valid: [f(*pair) for f in valid for pair in ((x, s), (s, x))], x, scalar, valid
        )


@pytest.mark.parametrize("name", ARITHMETIC)
def test_operators_in_place(name):
    def update(xp, x, y):
        view = x[1:]
        assert getattr(operator, f"i{name.rstrip('_')}")(view, y) is view
        return x

    for dtype, other in [("int16", "int64"), ("float32", narrowed("float64")), ("int8", "float32")]:
        is_bitwise = name in ("and_", "or_", "xor", "lshift", "rshift")
        is_taken = {"int16": name != "truediv", "float32": not is_bitwise, "int8": False}[dtype]
        check(update, sample(12, dtype), sample(11, other, seed=1), raises=None if is_taken else TypeError)


@pytest.mark.parametrize("call", [operator.neg, operator.pos, operator.abs, operator.invert])
def test_unary_operators(call):
    for dtype in ("bool", "int8", "uint32", "float32"):
        is_refused = (call.__name__, dtype) in [("neg", "bool"), ("pos", "bool"), ("invert", "float32")]
        check(lambda xp, x: call(x), sample(9, dtype), raises=TypeError if is_refused else None)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64"])
def test_a_scalar_is_rounded_to_the_arrays_dtype(each_device, dtype):
    x = np.array([-0.0, 0.1, 1, 2048], dtype)
    for scalar in (0.1, 1e300, -1e300, 1e-300, -0.0, float("nan"), 2**24 + 1, 2**70, 10**60):
        check(lambda xp, x, s: (x + s, x == s), x, scalar)
    check(lambda xp, x: x + 10**400, x, raises=OverflowError)
    check(lambda xp, x: x == 10**400, x, raises=OverflowError)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int64", "uint64"])
def test_python_ints_that_do_not_fit(dtype):
    x = sample(9, dtype)
    for number in (-129, -1, 256, 2**63, 2**64, -(2**70)):
        limits = np.iinfo("int64" if dtype == "bool" else dtype)
        overflow = None if limits.min <= number <= limits.max else OverflowError
        raises = overflow if dtype == "bool" else None  # integers can be compared with any number
        for name in COMPARISONS:
            check(lambda xp, x, n, name: getattr(operator, name)(x, n), x, number, name, raises=raises)
        check(lambda xp, x, n: xp.less(n, x), x, number, raises=raises)
        check(lambda xp, x, n: xp.greater_equal(n, x, out=xp.zeros(9, "int8")), x, number, raises=raises)
        check(lambda xp, x, n: x + n, x, number, raises=overflow)
        check(lambda xp, x, n: x / n, x, number)


def test_operands_from_the_host():
    check(lambda xp: (xp.add(1, 2), xp.multiply(np.float32(3), 2), xp.less(2**70, 1), xp.sqrt(4)))
    check(lambda xp, x: (x + [1, 2, 3], range(3) * x, np.arange(3) - x, x * np.array(2.0)), sample(3))  # noqa: RUF005
    check(lambda xp, x: (np.add(x, 1), *np.divmod(x, 2), np.negative(x, out=x)), sample(3))


EXPONENTS = [2, 2.0, 0.5, -1, -1.0, 0, 1, 3, 4, -2, 1.5, True, np.int8(2), np.float32(0.5), np.float64(2)]


def test_result_types_of_power_shortcuts():
    cases = [(dtype, exponent) for dtype in DTYPES for exponent in EXPONENTS]
    assert_same_types([operator.pow] * 2, cases)
    assert_same_types([operator.ipow] * 2, cases)
    assert_same_types([np.power, ca.power], cases)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64"])
def test_power_shortcuts_are_exact(each_device, dtype):
    def powers(xp, x):
        if xp is np:
            real, wide = x.astype(np.result_type(x, 1.0)), x.astype("float64")
            return x * x, real * real, np.sqrt(real), 1 / real, wide * wide, np.sqrt(wide)
        return x**2, x**2.0, x**0.5, x**-1.0, x ** np.float64(2), x ** np.float64(0.5)

    specials = np.array([-0.0, -np.inf, np.inf] if dtype != "uint8" else [0], dtype)
    check(powers, np.concatenate([sample(34, dtype), specials]))


@pytest.mark.parametrize("exponent", [0, 1, 3, 4, -2, 1.5, np.float32(5)])
def test_other_scalar_exponents(each_device, exponent):
    x = np.concatenate([sample(32), np.array([0, -np.inf, np.inf, np.nan, 1e30], "float32")])
    check(lambda xp, x: x**exponent, x, rtol=17 * 2**-23)


def test_negative_integer_exponents():
    base, exponents = np.arange(4), np.array([2, -1, 0, 3])
    check(lambda xp, x: x**-1, base, raises=ValueError)
    check(lambda xp, x: x[:0] ** -1, base)
    check(lambda xp, x, n: x**n, base, exponents, raises=ValueError)
    check(lambda xp, n: 2**n, exponents, raises=ValueError)
    check(lambda xp, x, n: xp.power(x, n, out=xp.zeros_like(x), where=n >= 0), base, exponents)
    check(
        lambda xp, x, n: xp.power(x, n, out=xp.zeros_like(x), where=n < 1), base, exponents, raises=ValueError
    )
    check(lambda xp, x, n: xp.power(x, n, dtype="float64"), base, exponents, rtol=1e-14)


CALLS = {
    "out": lambda xp, x, y: xp.add(x, y, out=xp.empty((3, 4), "float32")),
    "out by position": lambda xp, x, y: (xp.add(x, y, x), x),
    "out in a tuple": lambda xp, x, y: (xp.add(x, y, out=(x,)), xp.add(x, y, out=(None,))),
    "out of a wider dtype": lambda xp, x, y: xp.multiply(x, y, out=xp.empty((3, 4), "float64")),
    "out of a narrower dtype": lambda xp, x, y: xp.multiply(x, y, out=xp.empty((3, 4), "float16")),
    "out cast unsafely": lambda xp, x, y: xp.add(x, y, out=xp.empty((3, 4), "int32"), casting="unsafe"),
    "out of a comparison": lambda xp, x, y: xp.less(x, y, out=x),
    "out larger": lambda xp, x, y: xp.add(y, 1, out=x),
    "out overlapping": lambda xp, x, y: (xp.subtract(x[:, 1:], x[:, :-1], out=x[:, 1:]), x),
    "out reversed": lambda xp, x, y: xp.negative(y, out=y[::-1]),
    "out without dimensions": lambda xp, x, y: (xp.add(y[1], 2, out=y[0, ...]), y),
    "where": lambda xp, x, y: xp.divide(x, y, out=xp.zeros_like(x), where=x > 0),
    "where broadcast": lambda xp, x, y: xp.add(x, 1, out=x, where=y > 0),
    "where a list": lambda xp, x, y: xp.add(y, 1, out=y, where=[1, 0, 0, 1]),
    "where False": lambda xp, x, y: xp.add(x, y, out=x, where=False),
    "where overlapping": lambda xp, x, y: (xp.add(x[:-1], 1, out=x[1:], where=x[:-1] > 0), x),
    "where with a cast": lambda xp, x, y: xp.add(x, y, out=xp.zeros((3, 4), "float16"), where=x > y),
    "where without out": lambda xp, x, y: xp.add(y, 1, out=None, where=xp.ones((3, 4), bool)),
    "dtype": lambda xp, x, y: xp.multiply(x, y, dtype="float64"),
    "dtype with a scalar": lambda xp, x, y: xp.multiply(x, 0.1, dtype="float64"),
    "dtype and out": lambda xp, x, y: xp.multiply(x, y, dtype="float16", out=x),
    "dtype cast unsafely": lambda xp, x, y: xp.add(x, y, dtype="int8", casting="unsafe"),
    "subok": lambda xp, x, y: xp.add(x, y, subok=False),
    "pair with outs": lambda xp, x, y: function(xp, "divmod")(x, y, out=(xp.empty_like(x), xp.empty_like(x))),
    "pair into its operand": lambda xp, x, y: (*function(xp, "modf")(x, x), x),
    "pair with one out": lambda xp, x, y: function(xp, "frexp")(y, out=(None, xp.empty((3, 4), "int64"))),
    "pair with where": lambda xp, x, y: function(xp, "modf")(x, out=(x, xp.zeros_like(x)), where=y > 0),
    "pair with dtype": lambda xp, x, y: function(xp, "divmod")(x, 0.3, dtype="float64"),
    "pair of scalars": lambda xp, x, y: function(xp, "divmod")(-7, 2),
}
BAD_TYPES = {
    "out twice": lambda xp, x, y: xp.add(x, y, x, out=x),
    "out of another kind": lambda xp, x, y: xp.add(x, y, out=xp.empty((3, 4), "int32")),
    "out a list": lambda xp, x, y: xp.add(y, y, out=[0, 0, 0, 0]),
    "out a scalar": lambda xp, x, y: xp.add(1, 2, out=y[0]),
    "where of floats": lambda xp, x, y: xp.add(x, y, out=x, where=x),
    "dtype unknown": lambda xp, x, y: xp.add(x, y, dtype="float3"),
    "too few": lambda xp, x, y: xp.add(x),
    "too many": lambda xp, x, y: xp.negative(x, x, x),
    "a string": lambda xp, x, y: xp.add(x, "1"),
    "None": lambda xp, x, y: x + None,
    "pair with a bare out": lambda xp, x, y: function(xp, "modf")(x, out=x),
}
BAD_VALUES = {
    "out in too long a tuple": lambda xp, x, y: xp.add(x, y, out=(x, x)),
    "out smaller": lambda xp, x, y: xp.add(x, 1, out=y),
    "out read-only": lambda xp, x, y: xp.add(x, y, out=xp.broadcast_to(y, (3, 4))),
    "where larger than out": lambda xp, x, y: xp.add(y, y, out=y, where=x > 0),
    "casting unknown": lambda xp, x, y: xp.add(x, y, casting="careful"),
    "order unknown": lambda xp, x, y: xp.add(x, y, order="Z"),
    "order unknown with out": lambda xp, x, y: xp.add(x, y, out=x, order="Z"),
    "shapes that do not broadcast": lambda xp, x, y: x.T + y,
    "pair with a short tuple": lambda xp, x, y: function(xp, "modf")(x, out=(x,)),
    "pair with a small out": lambda xp, x, y: function(xp, "modf")(x, out=(x, y)),
}


@table("case", CALLS, TypeError=BAD_TYPES, ValueError=BAD_VALUES)
def test_arguments(case, raises):
    check((CALLS | BAD_TYPES | BAD_VALUES)[case], sample((3, 4)), sample(4, seed=1), raises=raises)


@pytest.mark.slow
@pytest.mark.parametrize("order", ["C", "F", "A", "K", "f", None])
def test_order(order):
    def strides(xp, x):
        cases = [
            (x, 1),
            (x.T, 1),
            (x.transpose(1, 0, 2), 1),
            (x.T[::2], 1),
            (x.T, x.T.copy()),
            (x.T, x[:, 0, 0]),
        ]
        found = [xp.add(*case, order=order).strides for case in cases]
        return found + [function(xp, "divmod")(*case, order=order)[1].strides for case in cases]

    check(strides, sample((2, 3, 4)))


def test_a_refused_call_changes_nothing():
    host = sample(4)
    x, whole = ca.array(host), ca.zeros(4, "int32")
    with pytest.raises(TypeError):
        by_name["modf"](x, out=(x, whole))
    with pytest.raises(ValueError):
        ca.add(x, ca.ones(5), out=x, where=x > 0)
    with pytest.raises(ValueError):
        ca.power(whole, whole - 1, out=whole)
    assert_same(x, host)
    assert_same(whole, np.zeros(4, "int32"))


def test_both_results_come_from_one_kernel():
    x = ca.array(sample(9))
    with ca.profile() as counted:
        ca.synchronize(*by_name["divmod"](x, 2))
    assert counted.launches == 1


def test_attributes_and_pickling():
    for name, ours in by_name.items():
        theirs = getattr(np, name)
        for attribute in ("__name__", "nin", "nout", "nargs", "identity"):
            assert getattr(ours, attribute) == getattr(theirs, attribute)
        assert pickle.loads(pickle.dumps(ours)) is ours


@table(
    "signature",
    ["ff->f", "dd->d", (None, None, "f4"), ("i2", None, None), "bb->b"],
    ValueError=["ddd", "ff"],
    TypeError=[5],
)
def test_signature(signature, raises):
    check(lambda xp, x: xp.add(x, 2, signature=signature), np.arange(3, dtype="int16"), raises=raises)
