"""A routine makes no transfer that `transfer_guard` forbids, and does not wait for what the host knows."""

import numpy as np
import pytest
from comparing import assert_same
from snippets import each

import clarray as ca


@pytest.mark.slow
@each("""
    xp.pad(v, xp.array([1, 2]))
    xp.pad(v, 1, "maximum", stat_length=xp.array([1, 2]))
    xp.pad(v, 1, constant_values=(4, 5))
    xp.roll(v, xp.array([1]))
    xp.cov(xp.zeros((0, 3)))
    xp.insert(v, [0, 1], 1)
    xp.delete(v, [0, 1])
    xp.delete(v, (0, 2))
    xp.delete(v, range(2))
    xp.delete(v, [])
    xp.delete(v, [True, False, True])
    xp.repeat(v, [1, 2, 1])
    xp.tile(v, xp.array([2]))
    xp.split(v, xp.array([1]))[1]
    xp.take(v, [0, 2])
    xp.compress([True, False, True], v)
    xp.partition(v, [0, 1, 2])
    xp.quantile(v, [0, 0.5])
    xp.percentile(v, [0, 50], method="nearest")
    xp.polyval([1, 2], v)
    xp.polyder([1, 2, 3])
    xp.histogram(v, [0, 2, 4])[0]
    xp.histogram(v, 2)[0]
    xp.histogram2d(v, v, [2, 2])[0]
    xp.gradient(v, [0, 1, 2])
    xp.unravel_index([1, 2], (2, 2))[0]
    xp.ravel_multi_index([[0, 1], [1, 1]], (2, 2))
    xp.isin(v, [1, 5])
    xp.interp(v, [0, 4], [0, 8])
    xp.zeros_like([v, v])
    xp.full((2, 3), [v, v])
    xp.array([*xp.shape([v, v]), xp.ndim(v.flat), xp.size([v[0]])])
    xp.partition(v, [v.argmin(), v.argmax()])
    xp.histogram(v, [v[1], v[0]])[0]
""")
def test_no_implicit_transfer(code):
    with ca.transfer_guard():
        actual = eval(code, {"xp": ca, "v": ca.array([3.0, 1, 2])})
    assert_same(actual, eval(code, {"xp": np, "v": np.array([3.0, 1, 2])}))


@each("""
    xp.take(v, [0, -1])
    xp.take_along_axis(v, np.array([2, 0]), 0)
    (xp.put(v, [0, -1], 7), v)[1]
    xp.choose([0, 1, 0], [v, -v])
    xp.unravel_index([1, 2], (2, 2))[0]
    xp.repeat(v, [1, 0, 2])
    xp.delete(v, np.array([0, -3, 0], "int8"))
    xp.delete(v, [True, False, True])
    xp.insert(v, slice(1, 3), 9)
    xp.insert(v, np.array([True, False, True]), 9)
    xp.searchsorted(v, v, sorter=[1, 2, 0])
    xp.digitize(v, [3, 2, 0])
    xp.histogram(v, [0, 2, 4])[0]
    xp.array(xp.tril_indices(3, -1, 5))
    xp.array(xp.triu_indices(4, -1, 2))
""")
def test_what_the_host_knows_is_not_read_from_the_device(code):
    with ca.profile() as profile:
        actual = eval(code, {"np": np, "xp": ca, "v": ca.array([3.0, 1, 2])})
    assert profile.bytes_to_host == 0
    assert_same(actual, eval(code, {"np": np, "xp": np, "v": np.array([3.0, 1, 2])}))


@each("""
    xp.mean(v, where=mask)
    xp.var(v, where=mask)
    xp.nanmax(v, where=mask, initial=0)
""")
def test_a_mask_is_uploaded_once(code):
    v, mask = np.array([3.0, 1, 2]), np.array([True, True, False])
    names = {"xp": ca, "v": ca.array(v), "mask": mask}
    with ca.profile() as profile:
        actual = eval(code, names)
    assert profile.bytes_to_device == mask.nbytes
    assert_same(actual, eval(code, {"xp": np, "v": v, "mask": mask}))
