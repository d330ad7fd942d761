"""Device arrays as pandas' masks and indices."""

import numpy as np
import pytest
from snippets import each

import clarray as ca

pd = pytest.importorskip("pandas")


def outcome(code, xp):
    frame = pd.DataFrame(np.arange(16.0).reshape(4, 4))
    nested = pd.Series([5, 6, 7, 8], pd.MultiIndex.from_product([[0, 1], [0, 1]]))
    x = xp.arange(4)
    names = {"pd": pd, "frame": frame, "column": frame[1].copy(), "nested": nested, "x": x, "mask": x > 1}
    statements, _, result = code.rpartition("; ")
    exec(statements, names)
    return repr(eval(result, names))


@each("""
    column.iloc[mask], column.loc[mask], column[mask], column.iloc[list(mask)], column.iloc[lambda _: mask]
    frame[mask], frame.iloc[mask, 0], frame.loc[:, mask], frame.iloc[mask, mask], frame[x[:, None] > x]
    column.iloc[x[::-2]], column[x[2]], frame[x[:2]], column.take(x[2:])
    column.index[mask], pd.Index(list("abcd"))[mask], nested.index[mask], column.index.delete(mask)
    nested.loc[mask], nested.loc[:, mask], nested.index.get_locs([mask])
    column.where(mask), column.mask(mask, x), frame.where(x[:, None] > x)
    column.iloc[mask] = -1; column
    column[mask] = x[mask]; column
    frame.loc[mask, 2] = -1; frame
    frame[mask] = -1; frame
""")
def test_keys_mean_what_numpys_do(code):
    assert outcome(code, ca) == outcome(code, np)


def test_pandas_still_finds_chained_assignments():
    frame = pd.DataFrame({"a": [1, 2]})
    with pytest.warns(Warning, match="(?i)chained"):
        frame["a"][0] = 3
