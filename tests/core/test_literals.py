"""Arrays that are written out from single results."""

import numpy as np
import pytest
from comparing import check, sample

import clarray as ca


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float64", "float32", "int16"])
@pytest.mark.parametrize(
    "code",
    [
        "[a, b, a]",
        "(a, 0.5, 2)",
        "[[a, -b], [b, a]]",
        "[[a, 0], (1.5, b)]",
        "[[a], [b]]",
        "[a, True]",
        "[a]",
        "[a, 1j]",
    ],
)
def test_as_in_numpy(code, dtype):
    check(lambda xp, x: xp.array(eval(code, {"a": x[0], "b": x[1]})), sample(2, dtype) // 2)


@pytest.mark.parametrize("code", ["[[a, a], [a]]", "[[a, a], a]", "[a, [a]]"])
def test_ragged_rows_are_refused(code):
    check(lambda xp, x: xp.array(eval(code, {"a": x[0]})), sample(2), raises=ValueError)


@pytest.mark.needs_float64
def test_a_rotation_matrix_needs_no_transfer():
    angle = ca.array(0.5)[()]
    with ca.profile() as profile:
        c, s = ca.cos(angle), ca.sin(angle)
        rotation = ca.array([[c, -s, 0], [s, c, 0], [0, 0, 1]])
        ca.synchronize()
    assert profile.bytes_to_device == 0
    np.testing.assert_allclose((rotation @ rotation.T).get(), np.eye(3), atol=1e-15)
