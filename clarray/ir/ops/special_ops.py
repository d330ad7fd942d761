"""The scalar operations of SciPy's special functions. Their helpers are in `kernels/special/`."""

from collections.abc import Sequence

from clarray.ir.ops import spelling
from clarray.ir.ops.formulas import Formula, Math, ScalarOp, Term
from clarray.spec.dtypes import DType

SPECIAL_OPS: dict[str, ScalarOp] = {}


class _Narrowing(Math):
    """A function whose operands may be wider than its result."""

    def render(self, terms: Sequence[Term], result: DType, width: int, math_width: int) -> str:
        text = super().render(terms, terms[0].dtype, width, math_width)
        return text if terms[0].dtype == result else spelling.convert(text, result, width)


def _op(name: str, cost: int, real: str, of_complex: str = "") -> None:
    formulas = {"f": _Narrowing(real), **({"c": Formula(of_complex)} if of_complex else {})}
    SPECIAL_OPS[name] = ScalarOp(name, formulas, cost)


for _operands, _cost, _names in (
    ("$a", 8, "gammasgn"),
    ("$a", 36, "erf expit exprel entr"),
    ("$a", 56, "erfc erfcx dawsn ndtr erfinv erfcinv ndtri logit log_expit"),
    ("$a", 96, "erfi log_ndtr gamma rgamma gammaln loggamma psi j0 j1 y0 y1 exp1 expi"),
    ("$a, $b", 4, "huber"),
    ("$a, $b", 48, "pseudo_huber rel_entr kl_div"),
    ("$a, $b", 96, "boxcox boxcox1p"),
    ("$a, $b", 512, "beta betaln gammainc gammaincc"),
    ("$a, $b, $c", 1024, "betainc betaincc"),
):
    for _name in _names.split():
        _op(_name, _cost, f"special_{_name}_$T({_operands})")

for _kind in "ik":
    for _order in (0, 1):
        _op(f"{_kind}{_order}", 72, f"bessel_{_kind}_$T($a, {_order}, 0)")
        _op(f"{_kind}{_order}e", 72, f"bessel_{_kind}_$T($a, {_order}, 1)")

_op("xlogy", 28, "special_xlogy_$T($a, $b)", "complex_xlog_$T($a, $b, complex_log_$T($b))")
_op("xlog1py", 28, "special_xlog1py_$T($a, $b)", "complex_xlog_$T($a, $b, complex_log1p_$T($b))")
_op("inv_boxcox", 72, "exp(box_cox_exponent_$T($a, $b))")
_op("inv_boxcox1p", 72, "expm1(box_cox_exponent_$T($a, $b))")
_op("log1p", 24, "wide_log1p_$T($a)", "complex_log1p_$T($a)")
_op("expm1", 24, "expm1($a)", "complex_expm1_$T($a)")
