"""Runs a line of code with NumPy and with clarray, and compares all that a caller could notice.

That is more than `comparing.check` does: also strides, aliasing, whether a result is a scalar or
read-only, and what became of the inputs, even after an exception.
"""

import ast
import copy
import math
import operator
import pickle
import warnings

import numpy as np
import pytest
from comparing import assert_same, error_named, executing, public_type, ways

import clarray as ca
from clarray.core.array import SCALAR

_NAMES = {
    "np": np,
    "nan": np.nan,
    "inf": np.inf,
    "copy": copy,
    "math": math,
    "operator": operator,
    "pickle": pickle,
}

#: Each shows the array `a` of three dimensions in another way.
LAYOUTS = ["a", "a.T", "a.transpose(1, 2, 0)", "a[::-1, :, ::-1]", "a[:, 1:, ::2]"]


def each(table, name="code"):
    """Run a test once for every line of `table`."""
    lines = [line.strip() for line in table.splitlines()]
    return pytest.mark.parametrize(name, [line for line in lines if line])


def expected_error(code, case=None):
    """The error in the comment of `code`: `# ValueError`, or by case `# TypeError for min max, KeyError`."""
    for clause in filter(None, code.partition("  # ")[2].split(", ")):
        name, _, cases = clause.partition(" for ")
        if not cases or case in cases.split():
            return error_named(name)
    return None


def agree(code, /, rtol=0, atol=0, strides=True, case=None, **inputs):
    """`code` is statements that use `xp` and the inputs. If the last is an expression, it is the result.

    Neither library may raise, unless a comment names the error. Then both must.
    """
    for way in ways():
        with executing(way):
            _agree(code, rtol, atol, strides, case, inputs)


def _agree(code, rtol, atol, strides, case, inputs):
    wanted, hosts = _run(code, np, inputs)
    actual, arrays = _run(code, ca, inputs)
    if error := expected_error(code, case):
        assert isinstance(wanted, error), f"NumPy gave {wanted!r}, not the {error.__name__} expected"
        assert isinstance(actual, public_type(wanted)), f"got {actual!r}, but NumPy raised {wanted!r}"
    elif isinstance(wanted, Exception):
        raise AssertionError(f"NumPy raised {wanted!r}, which no comment names") from wanted
    elif isinstance(actual, Exception):
        raise actual
    else:
        results = zip(actual, wanted, strict=True) if type(wanted) is tuple else [(actual, wanted)]
        for ours, theirs in results:
            if not isinstance(theirs, np.ndarray | np.generic):
                assert (type(ours), ours) == (type(theirs), theirs)
                continue
            assert_same(ours, theirs, rtol, atol)
            assert (ours._mode == SCALAR) == isinstance(theirs, np.generic), "only one is a scalar"
            assert ours.flags.writeable == theirs.flags.writeable
            assert not strides or _steps(ours) == _steps(theirs)
            for name, host in hosts.items():
                if theirs.size:
                    is_view = ours._storage is arrays[name]._storage
                    assert is_view == np.shares_memory(theirs, host), f"only one is a view of {name}"
    for name, host in hosts.items():
        assert_same(arrays[name], host, rtol, atol)


def _steps(array):
    """The strides that lead to an element, in items. NumPy makes no promise about the others."""
    strides = zip(array.shape, array.strides, strict=True)
    return [step / array.itemsize for n, step in strides if n > 1 and array.size]


def _run(code, xp, inputs):
    arrays = {name: xp.array(value) for name, value in inputs.items()}
    names = {**_NAMES, "xp": xp, **arrays}
    tree = ast.parse(code)
    last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else ast.Constant(None)
    result = compile(ast.fix_missing_locations(ast.Expression(last)), code, "eval")
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            exec(compile(tree, code, "exec"), names)
            return eval(result, names), arrays
        except Exception as error:
            return error, arrays
