"""Partitioning a long line by selection."""

import numpy as np
import pytest
from comparing import sample

import clarray as ca
from clarray.codegen.library.sort import select


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("kth", [0, 37, -3, [80, 2, 2, -1]], ids=str)
def test_a_line_is_split_around_its_ranks(monkeypatch, dtype, kth):
    monkeypatch.setattr(select, "_SHORTEST_RUN", 2)
    host = sample(180, dtype) // 2
    if dtype == "float32":
        host[:12:2] = np.nan, -np.nan, np.inf, -np.inf, -0.0, np.nan
    x, host = ca.array(host)[None, ::2], host[::2]
    values, indices = ca.partition(x, kth).get(), ca.argpartition(x, kth, None).get()
    assert (values.shape, indices.dtype) == (x.shape, np.int64)
    assert sorted(indices) == list(range(host.size))
    ordered = np.sort(host)
    for found in (values[0], host[indices]):
        if not ca.current_device().features.is_sequential:  # which sorts so short a line
            assert not np.array_equal(found, ordered, equal_nan=True)
        for k in np.atleast_1d(kth):
            np.testing.assert_array_equal([*np.sort(found[:k]), found[k]], [*ordered[:k], ordered[k]])
        np.testing.assert_array_equal(np.sort(found), ordered)
