"""The table of scalar operations: a name, and a C expression for each kind of dtype.

The kinds are NumPy's: b bool, i signed, u unsigned, f float, c complex; e is float16 alone, and E bfloat16.
An operation that is a NumPy ufunc has that ufunc's name and follows its type rules. Functions that
end in `_$T` are in `kernels/`.
"""

from clarray.ir.ops import software_ops
from clarray.ir.ops.formulas import (
    Bits,
    Choose,
    Formula,
    Lanewise,
    Math,
    OwnMath,
    ScalarOp,
    Sinusoid,
    Test,
    VectorMath,
    WithScalar,
    Wrapping,
)

OPS: dict[str, ScalarOp] = {}

#: The ufuncs with two results, and the operation that gives each.
PAIRS = {
    "divmod": ("floor_divide", "remainder"),
    "modf": ("fraction", "trunc"),
    "frexp": ("mantissa", "exponent"),
}

_DIVISION, _MATH = 8, 24
_OWN_FORMS = {"sin": Sinusoid, "cos": Sinusoid, "tan": VectorMath, "arcsin": VectorMath}


def _op(name: str, cost: int = 1, exact: bool = False, **by_kinds: Formula | str) -> None:
    formulas = {
        kind: Formula(formula) if isinstance(formula, str) else formula
        for kinds, formula in by_kinds.items()
        for kind in kinds
    }
    OPS[name] = ScalarOp(name, formulas | software_ops.formulas(name), cost, exact)


def _math(name: str, real: str, has_complex: bool = True) -> None:
    formula = _OWN_FORMS.get(name, Math)(real)
    _op(name, _MATH, False, f=formula, **({"c": f"complex_{name}_$T($a)"} if has_complex else {}))


_op("copy", 0, exact=True, biufc="$a")
_op("where", exact=True, biufc=Choose("$a ? $b : $c"))
# Element $d of an arange from $a in steps of $b. NumPy sets the second element, $c, directly.
_op("ramp", iu=Wrapping("$a + $d * $b"), f="$d == ($T)(0) ? $a : $d == ($T)(1) ? $c : $a + $d * $b")
_op("to_bits", e=Lanewise("half_to_bits_$T($a)"), E="bfloat_to_bits_$T($a)", f="as_$U($a)")
_op("from_bits", exact=True, u=Bits("$a"))
_op("half_from_bits", exact=True, u=Lanewise("half_from_bits_float($a)"))
_op("bfloat_from_bits", exact=True, u="bfloat_from_bits_float$N($a)")

# Arithmetic
_op("add", b="$a | $b", iu=Wrapping("$a + $b"), fc="$a + $b")
_op("subtract", iu=Wrapping("$a - $b"), fc="$a - $b")
_op("multiply", b="$a & $b", iu=Wrapping("$a * $b"), f="$a * $b", c="complex_multiply_$T($a, $b)")
_op("divide", _DIVISION, f="quotient_$T($a, $b)", c="complex_divide_$T($a, $b)")
_op(
    "scalar_divide",
    _DIVISION,
    f=WithScalar("has_exact_inverse_$S($b) ? $a * exact_inverse_$S($b) : quotient_$T($a, ($T)($b))"),
)
_op(
    "floor_divide",
    _MATH,
    i=Lanewise("signed_floor_divide_$T($a, $b)"),
    u=Lanewise("$b ? $a / $b : 0"),
    f=Lanewise("float_floor_divide_$T($a, $b)"),
)
_op(
    "remainder",
    _MATH,
    i=Lanewise("signed_remainder_$T($a, $b)"),
    u=Lanewise("$b ? $a % $b : 0"),
    f=Lanewise("float_remainder_$T($a, $b)"),
)
_op(
    "fmod",
    _MATH,
    i=Lanewise("signed_fmod_$T($a, $b)"),
    u=Lanewise("$b ? $a % $b : 0"),
    f=Lanewise("float_fmod_$T($a, $b)"),
)
_op(
    "power",
    2 * _MATH,
    iu=Lanewise("integer_power_$T($a, $b)"),
    f=OwnMath("float_power_$T($a, $b)"),
    c="complex_power_$T($a, $b)",
)
_op("scalar_power", 2 * _MATH, f=Math("scalar_power_$T($a, $b)"))
_op("float_power", 2 * _MATH, f=Math("float_power_$T($a, $b)"), c="complex_power_$T($a, $b)")
_op("negative", exact=True, iu=Wrapping("-$a"), fc="-$a")
_op("positive", 0, exact=True, iufc="$a")
_op("conjugate", exact=True, iuf="$a", c="($T)($a.x, -$a.y)")
_op("absolute", exact=True, bu="$a", i="signed_absolute_$T($a)", f="fabs($a)", c="complex_absolute_$T($a)")
_op("fabs", exact=True, f="fabs($a)")
_op(
    "sign",
    exact=True,
    i="clamp($a, ($T)(-1), ($T)(1))",
    u="min($a, ($T)(1))",
    f="$a > ($T)(0) ? ($T)(1) : $a < ($T)(0) ? ($T)(-1) : $a == ($T)(0) ? ($T)(0) : $a",
    c="complex_sign_$T($a)",
)
_op("square", iu=Wrapping("$a * $a"), f="$a * $a", c="complex_multiply_$T($a, $a)")
_op("sqrt", _DIVISION, f="root_$T($a)", c="complex_sqrt_$T($a)")
_op(
    "reciprocal",
    _DIVISION,
    i="$a == ($T)(1) || $a == ($T)(-1) ? $a : ($T)(0)",
    u=Lanewise("$a == 1"),  # Oclgrind makes 255 of a vector's choice between 1 and 0
    f="quotient_$T(($T)(1), $a)",
    c="complex_reciprocal_$T($a)",
)
_op("gcd", _MATH, iu=Lanewise("integer_gcd_$T($a, $b)"))
_op("lcm", _MATH, iu=Lanewise("integer_lcm_$T($a, $b)"))
_op("heaviside", exact=True, f="$a > ($T)(0) ? ($T)(1) : $a < ($T)(0) ? ($T)(0) : $a == ($T)(0) ? $b : $a")

# Extremes: maximum and minimum pass NaN on; fmax and fmin pass it over.
for _name, _skipping, _sign, _order in (
    ("maximum", "fmax", ">", "greater"),
    ("minimum", "fmin", "<", "less"),
):
    _whole = f"$a {_sign} $b ? $a : $b"
    _wins = f"complex_{_order}_equal_$T($a, $b)"
    _op(
        _name,
        exact=True,
        biu=_whole,
        f=f"$a {_sign} $b || $a != $a ? $a : $b",
        c=f"complex_isnan_$T($a) || {_wins} ? $a : $b",
    )
    _op(
        _skipping,
        exact=True,
        biu=_whole,
        f=f"$a {_sign} $b || $b != $b ? $a : $b",
        c=f"complex_isnan_$T($b) || {_wins} ? $a : $b",
    )

# Rounding and the parts of a float
_op("floor", exact=True, biu="$a", f="floor($a)")
_op("ceil", exact=True, biu="$a", f="ceil($a)")
_op("trunc", exact=True, biu="$a", f="trunc($a)")
_op("rint", exact=True, fc="rint($a)")
_op("copysign", exact=True, f="copysign($a, $b)")
_op(
    "nextafter",
    exact=True,
    e=Lanewise("next_half_$T($a, $b)"),
    E=Lanewise("next_bfloat_$T($a, $b)"),
    f=Lanewise("$a == $b ? $b : nextafter($a, $b)"),
)
_op("fraction", exact=True, f="copysign(fabs($a) == ($T)(INFINITY) ? ($T)(0) : $a - trunc($a), $a)")
_op("mantissa", _DIVISION, exact=True, f=Lanewise("frexp_mantissa_$T($a)"))
_op("exponent", _DIVISION, f=Lanewise("frexp_exponent_$T($a)"))
_op("ldexp", _DIVISION, i=Lanewise("ldexp($a, (int)clamp((long)$b, -4096L, 4096L))"))
_op("signbit", f=Test("as_$I($a) < 0"))
_op("isnan", biu=Test("$a != $a"), f=Test("$a != $a"), c="complex_isnan_$T($a)")
_op("isinf", biu=Test("$a != $a"), f=Test("fabs($a) == ($T)(INFINITY)"), c="isinf($a.x) || isinf($a.y)")
_op(
    "isfinite",
    biu=Test("$a == $a"),
    f=Test("fabs($a) < ($T)(INFINITY)"),
    c="isfinite($a.x) && isfinite($a.y)",
)

# Comparisons. Complex numbers are ordered by their real parts first.
_op("equal", biuf=Test("$a == $b"), c="$a.x == $b.x && $a.y == $b.y")
_op("not_equal", biuf=Test("$a != $b"), c="$a.x != $b.x || $a.y != $b.y")
for _name, _sign in (("less", "<"), ("less_equal", "<="), ("greater", ">"), ("greater_equal", ">=")):
    _op(_name, biuf=Test(f"$a {_sign} $b"), c=f"complex_{_name}_$T($a, $b)")
# int64 against uint64: no type holds both, but a negative number is less than any unsigned one.
COMPARISONS = {
    "equal": "==",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}
# Mesa 22 gets `< 0` wrong for a widened int32.
for _name, _sign in COMPARISONS.items():
    _op(f"{_name}_iu", u=Lanewise(f"max($a, 0L) != $a ? 0 {_sign} 1 : (ulong)$a {_sign} $b"))
    _op(f"{_name}_ui", i=Lanewise(f"max($b, 0L) != $b ? 1 {_sign} 0 : $a {_sign} (ulong)$b"))

# Logic and bits. The logical operations get their operands cast to bool.
_op("logical_and", b="$a & $b")
_op("logical_or", b="$a | $b")
_op("logical_xor", b="$a ^ $b")
_op("logical_not", b="$a ^ ($T)(1)")
_op("bitwise_and", biu="$a & $b")
_op("bitwise_or", biu="$a | $b")
_op("bitwise_xor", biu="$a ^ $b")
_op("invert", b="$a ^ ($T)(1)", iu="~$a")
_op("left_shift", iu="shift_left_$T($a, $b)")
_op("right_shift", i="signed_shift_right_$T($a, $b)", u="unsigned_shift_right_$T($a, $b)")
_op("bitwise_count", iu=Lanewise("(uchar)popcount(abs($a))"))

# Exponentials and logarithms
for _name in ("exp", "expm1", "log", "log1p", "sinh", "cosh", "tanh"):
    _math(_name, f"{_name}($a)")
for _name in ("exp2", "log2", "log10"):
    _math(_name, f"whole_{_name}_$T($a)")
_op("logaddexp", 2 * _MATH, f=Math("logaddexp_$T($a, $b)"))
_op("logaddexp2", 2 * _MATH, f=Math("logaddexp2_$T($a, $b)"))
_math("cbrt", "whole_cbrt_$T($a)", has_complex=False)

# Trigonometry
for _name in ("sin", "cos", "tan"):
    _math(_name, f"{_name}($a)")
for _name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
    _math(f"arc{_name}", f"a{_name}($a)")
_math("arctan2", "atan2($a, $b)", has_complex=False)
_math("hypot", "whole_hypot_$T($a, $b)", has_complex=False)
for _name in ("deg2rad", "radians"):
    _op(_name, f="$a * (3.141592653589793$F / 180.0$F)")
for _name in ("rad2deg", "degrees"):
    _op(_name, f="$a * (180.0$F / 3.141592653589793$F)")
