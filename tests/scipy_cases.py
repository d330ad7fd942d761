"""Runs a line of code with SciPy and with `clarray.scipy`, and compares the outcomes."""

import builtins
import importlib
import warnings

import numpy as np
import pytest
from comparing import assert_same, sample

import clarray as ca


def cases(text):
    """Parametrize a test by the lines of `text`. A comment names an error or a warning of both."""
    return pytest.mark.parametrize(
        "code", [line.strip() for line in text.strip().splitlines() if line.strip()]
    )


def agree(module, code, tolerance=1, **given):
    """The code has the module's names, `xp`, `np`, `given`, and `r(*shape, t=dtype)` for random arrays."""
    code, _, named = (part.strip() for part in code.partition("  #"))
    kind = getattr(builtins, named, None) or getattr(np.linalg, named) if named else None
    expected, actual = (_outcome(xp, module, code, kind, given) for xp in (np, ca))
    for got, wanted in zip(actual, expected, strict=True):
        wanted = np.asarray(wanted)
        if wanted.dtype.kind not in "fc":
            assert_same(got, wanted)
            continue
        bound = tolerance * {2: 2e-3, 4: 2e-5, 8: 1e-12}[got.real.itemsize]
        assert_same(got, wanted, bound, bound * float(abs(wanted[np.isfinite(wanted)]).max(initial=0)))


def _outcome(xp, module, code, kind, given):
    space = importlib.import_module(f"{'clarray.' if xp is ca else ''}scipy.{module}")
    seeds = iter(range(100))

    def r(*shape, t="f8"):
        values = sample(shape, t if np.dtype(t).kind in "bfc" else "f8", next(seeds))
        return xp.asarray((values if values.dtype == t else abs(values) * 9).astype(t))

    ours = importlib.import_module(f"clarray.scipy.{module}").__all__
    names = {name: getattr(space, name) for name in ours} | {"xp": xp, "np": np, "r": r} | given
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if kind and not issubclass(kind, Warning):
            with pytest.raises(kind):
                eval(code, names)
            return []
        result = eval(code, names)
    assert not kind or kind in [each.category for each in caught]
    return list(_flat(result))


def _flat(result):
    if isinstance(result, tuple | list):
        for part in result:
            yield from _flat(part)
    else:
        yield result
