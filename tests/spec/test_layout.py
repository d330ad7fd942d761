"""Layouts are interned, so whatever one holds is served to every equal request."""

import numpy as np

from clarray.spec import layout


def test_a_numpy_integer_is_never_served_for_an_int():
    odd = np.int8(113)
    dense = layout.dense((odd, odd), np.dtype("i4"))
    for made in (dense, layout.strided((odd,), np.dtype("i2"), (odd + 1,))):
        assert {type(n) for n in (*made.shape, *made.strides, made.nbytes)} == {int}
    assert dense.nbytes == 4 * 113**2
