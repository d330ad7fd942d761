"""Routines that give each axis a second one, on arrays of up to 64."""

import numpy as np
import pytest
from comparing import assert_same, sample

import clarray as ca

MATRIX = sample((2, 3))


def spread(matrix, ndim):
    return matrix.reshape(len(matrix), *[1] * (ndim - 2), matrix.shape[1])


@pytest.mark.parametrize("ndim", [33, 64])
@pytest.mark.parametrize("matrix", [MATRIX, MATRIX.T, MATRIX[:0]], ids=["plain", "transposed", "empty"])
def test_they_agree_with_two_axes(ndim, matrix):
    a = ca.asarray(spread(matrix, ndim))
    assert_same(ca.tile(a, (3, *[1] * (ndim - 2), 2)), spread(np.tile(matrix, (3, 2)), ndim))
    assert_same(ca.repeat(a, 2, 0), spread(np.repeat(matrix, 2, 0), ndim))
    assert_same(ca.kron(a, a), spread(np.kron(matrix, matrix), ndim))


@pytest.mark.parametrize("shape", [(1,) * 63 + (2000,), (9, 2, 9, 9) + (1,) * 60])
def test_a_summary_is_printed(shape):
    host = np.arange(np.prod(shape)).reshape(shape)
    assert (repr(ca.asarray(host)), str(ca.asarray(host))) == (repr(host), str(host))


def test_an_empty_array_may_have_many_long_axes():
    assert ca.tile(ca.empty((0,) * 40), (2,) * 40).shape == (0,) * 40
    with pytest.raises(ValueError, match="negative"):
        ca.tile(ca.empty(0), -1)
