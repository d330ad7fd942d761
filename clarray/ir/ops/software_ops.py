"""The operations on doubles that a device without float64 runs, by `kernels/software_float64.cl`.

These are the exact ones and the correctly rounded ones. `soft_` is left out of the helpers' names.
"""

import re

from clarray.ir.ops.formulas import Choose, Formula, Lanewise

_ONE, _DEGREE, _RADIAN = "0x3ffUL << 52", "0x3f91df46a2529d39UL", "0x404ca5dc1a63c1f8UL"

_REAL = {
    **{name: f"{name}($a)" for name in ("negative", "fabs", "sqrt", "floor", "ceil", "trunc", "rint")},
    **{name: f"{name}($a)" for name in ("isnan", "isinf", "isfinite", "exponent")},
    **{name: f"{name}($a, $b)" for name in ("add", "subtract", "multiply", "divide", "copysign", "ldexp")},
    **{name: f"{name}($a, $b)" for name in ("fmod", "remainder", "floor_divide", "nextafter")},
    **dict.fromkeys(("conjugate", "to_bits", "from_bits"), "$a"),
    **dict.fromkeys(("deg2rad", "radians"), f"multiply($a, {_DEGREE})"),
    **dict.fromkeys(("rad2deg", "degrees"), f"multiply($a, {_RADIAN})"),
    "absolute": "fabs($a)",
    "square": "multiply($a, $a)",
    "reciprocal": f"divide({_ONE}, $a)",
    "scalar_divide": "divide($a, $b)",
    "ramp": f"is_zero($d) ? $a : $d == {_ONE} ? $c : add($a, multiply($d, $b))",
    "sign": f"isnan($a) ? $a : is_zero($a) ? 0 : copysign({_ONE}, $a)",
    "heaviside": f"isnan($a) ? $a : is_zero($a) ? $b : $a >> 63 ? 0 : {_ONE}",
    "fraction": "copysign(isinf($a) ? 0 : subtract($a, trunc($a)), $a)",
    "mantissa": "ldexp($a, -exponent($a))",
    "signbit": "$a >> 63",
    "maximum": "less($b, $a) || isnan($a) ? $a : $b",
    "minimum": "less($a, $b) || isnan($a) ? $a : $b",
    "fmax": "less($b, $a) || isnan($b) ? $a : $b",
    "fmin": "less($a, $b) || isnan($b) ? $a : $b",
}
_COMPLEX = {
    **{name: f"($T)({name}($a.x, $b.x), {name}($a.y, $b.y))" for name in ("add", "subtract")},
    **{name: f"($T)({name}($a.x), {name}($a.y))" for name in ("negative", "rint")},
    **{name: f"complex_{name}($a, $b)" for name in ("multiply", "divide")},
    "conjugate": "($T)($a.x, negative($a.y))",
    "absolute": "hypot($a.x, $a.y)",
    "square": "complex_multiply($a, $a)",
    "reciprocal": f"complex_divide(($T)({_ONE}, 0), $a)",
    "isnan": "complex_isnan($a)",
    "isinf": "isinf($a.x) || isinf($a.y)",
    "isfinite": "isfinite($a.x) && isfinite($a.y)",
    "maximum": "complex_isnan($a) || complex_less_equal($b, $a) ? $a : $b",
    "minimum": "complex_isnan($a) || complex_less_equal($a, $b) ? $a : $b",
    "fmax": "complex_isnan($b) || complex_less_equal($b, $a) ? $a : $b",
    "fmin": "complex_isnan($b) || complex_less_equal($a, $b) ? $a : $b",
}
for _texts, _prefix in ((_REAL, ""), (_COMPLEX, "complex_")):
    _texts |= {name: f"{_prefix}{name}($a, $b)" for name in ("equal", "less", "less_equal")}
    _texts |= {"greater": f"{_prefix}less($b, $a)", "greater_equal": f"{_prefix}less_equal($b, $a)"}
    _texts |= {"not_equal": f"!{_prefix}equal($a, $b)", "positive": "$a"}


def formulas(name: str) -> dict[str, Formula]:
    """Those of an operation, by their keys in the table."""
    if name in ("copy", "where"):
        return dict.fromkeys("dz", Formula("$a") if name == "copy" else Choose("$a ? $b : $c"))
    return {
        key: Lanewise(re.sub(r"\b([a-z_]+)\(", _helper, texts[name]))
        for key, texts in (("d", _REAL), ("z", _COMPLEX))
        if name in texts
    }


def _helper(call: re.Match[str]) -> str:
    return f"soft_{call[1]}_{'ulong2' if call[1].startswith('complex') else 'ulong'}("
