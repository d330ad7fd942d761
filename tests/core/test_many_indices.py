"""The ways of indexing that only many indices, or a loop over them, take."""

import numpy as np
import pytest
from comparing import assert_same, check

import clarray as ca


@pytest.mark.parametrize("dtype", ["float32", "int8", "complex64"])
@pytest.mark.parametrize(
    "statement",
    [
        "a.reshape(-1)[i * 64 + j] = v",
        "a[i, j] = v",
        "a[::-1, ::-1][i, j] = v",
        "a[:, :60][i, j % 60] = v",
        "a.T[i, j] += v",
        "a[i[:70]] = v[:70, None]",
        "a[:, j[:70]] = a[:, i[:70]]",
        "a.reshape(8, 8, 64)[:, i[:10] % 8] = v[:640].reshape(10, 64)",
        "xp.add.at(a, (i, j), v)",
        "xp.add.at(a[::-1], i[:70], v[:64])",
        "xp.add.at(a[:, ::2], (slice(None), j[:70] % 16), v[:70])",
    ],
)
def test_many_repeated_indices_leave_the_last_value_or_the_sum(each_device, statement, dtype):
    rng = np.random.default_rng(0)
    i, j, v = rng.integers(-60, 60, 4100), rng.integers(0, 64, 4100), rng.integers(0, 9, 4100).astype(dtype)

    def run(xp, a, i, j, v):
        exec(statement, {"xp": xp, "a": a, "i": i, "j": j, "v": v})
        return a

    check(run, np.full((64, 64), -0.0, dtype), i, j, v)


def test_slices_of_one_array_of_indices_are_checked_once():
    x, order = ca.arange(8), ca.array(np.random.default_rng(0).permutation(8))
    x[order[:2]], x[order[2:4]]
    with ca.profile() as profile:
        batch = x[order[4:6]]
    assert profile.bytes_to_host == 0
    assert_same(batch, order.get()[4:6])
    mixed = ca.array([0, 1, 2, 3, 99])
    assert [x[mixed[at : at + 2]].tolist() for at in range(3)] == [[0, 1], [1, 2], [2, 3]]
    with pytest.raises(IndexError):
        x[mixed[3:]]
