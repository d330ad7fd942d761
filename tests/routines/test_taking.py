"""Picking elements by indices, masks and cases."""

import numpy as np
import pytest
from comparing import sample
from snippets import LAYOUTS, agree, each

INPUTS = {"a": sample((2, 3, 4)), "i": np.array([2, -1, 0, 2]), "v": np.arange(6)}


@pytest.mark.slow
@each("""
    xp.take(a, i), xp.take(a, i.reshape(2, 2), 1), xp.take(a, 1, -1), xp.take(a, 5), xp.take(a, [])
    xp.take(v, i * 5, mode="wrap"), xp.take(v, i * 5, mode="clip"), xp.take(v, i > 0), xp.take(v[2], [0])
    xp.take(a[:0], [], 0), xp.take(a[:0], [1], 1), xp.take([4, 5, 6], i)
    xp.take(v, [1, 0, 5, 5], out=i)
    xp.take(v, [6])  # IndexError
    xp.take(v, [-7])  # IndexError
    xp.take(v[:0], [0], mode="wrap")  # IndexError
    xp.take(v, a)  # TypeError
    xp.take(v, i, 1)  # AxisError
    xp.take(v, i, mode="other")  # ValueError
    xp.take_along_axis(a, i[None, None]), xp.take_along_axis(a, i, None), xp.take_along_axis(v, i[:0], 0)
    xp.take_along_axis(a, i, 0)  # ValueError
    xp.take_along_axis(v, i * 4, 0)  # IndexError
    xp.take_along_axis(v, i * 1.0, 0)  # IndexError
    xp.take_along_axis(a, i.reshape(4, 1, 1), 1)  # IndexError
    xp.put_along_axis(a, i[None, None], v[:4], 2); xp.put_along_axis(v, i, 9, None)
    xp.put_along_axis(v, i * 4, 1, 0)  # IndexError
    xp.put(v, i, [7, 8, 9]); xp.put(a, i * 20, 1.5, "wrap"); xp.put(a, 99, v, "clip"); xp.put(v, i, [])
    xp.put(v, [6], 0)  # IndexError
    xp.put(v[:0], [0], 0)  # IndexError
    xp.put([1], [0], 0)  # TypeError
    xp.putmask(v, v > 1, [7, 8, 9, 10]); xp.putmask(a, a > 0, a * 2); xp.putmask(i, i, 5)
    xp.putmask(v, i, 0)  # ValueError
    xp.putmask(v, v, a)  # TypeError
    xp.place(v, v > 1, [7, 8, 9]); xp.place(i, i > 9, [])
    xp.place(v, v, [])  # ValueError
    xp.compress([0, 1], a, 1), xp.compress(i, v), xp.extract(v % 2, v), xp.extract(v[:0], v[:0])
    xp.compress(v, i)  # IndexError
    xp.compress(a, a)  # ValueError
    xp.choose(v % 3, [v, -1, a[0, :2, :1]]), xp.choose(i, a[0], mode="wrap")
    xp.choose(i, [1, 2.5], mode="clip")
    xp.choose(1, [v[0], v[3]]), xp.choose(v[:0], [1])
    xp.choose(i, a[0])  # ValueError
    xp.choose(a, [1])  # TypeError
    xp.select([v < 2, v < 4], [v, -v], 9), xp.select([a > 0], [a], 0.5), xp.select([v[0] > 0], [1])
    xp.select([v], [v])  # TypeError
    xp.select([], [])  # ValueError
    xp.select([v > 0], [])  # ValueError
    xp.piecewise(a, [a < -1, a > 1], [lambda x, k: x * k, 7, lambda x, k: -x], 2)
    xp.piecewise(v, v > 2, [1.5]), xp.piecewise(v[3], [False, True], [1, lambda x: -x])
    xp.piecewise(v, [v > 2], [1, 2, 3])  # ValueError
    xp.argwhere(v), xp.argwhere(v[1]), xp.argwhere(v[0]), xp.argwhere(a[:0])
    xp.count_nonzero(v), xp.count_nonzero(a > 0, (0, 2), keepdims=True), xp.count_nonzero(a[:0], 0)
    tuple(map(xp.copy, xp.unravel_index(v, (2, 3))))
    xp.unravel_index(v[4], (3, 2), "F") + xp.unravel_index(v[:0], 3)
    xp.unravel_index(v, (2, 2))  # ValueError
    xp.unravel_index(i, (2, 2))  # ValueError
    xp.unravel_index(a, (2, 2))  # TypeError
    xp.ravel_multi_index((v, 1), (6, 2)), xp.ravel_multi_index((i, i), (2, 2), ("wrap", "clip"), "F")
    xp.ravel_multi_index(v.reshape(2, 3), (3, 6)), xp.ravel_multi_index((1, 2), (3, 4))
    xp.ravel_multi_index((i, i), (3, 3))  # ValueError
    xp.ravel_multi_index((v,), (6, 6))  # ValueError
""")
def test_like_numpy(code):
    agree(code, **INPUTS)


@pytest.mark.slow
@pytest.mark.parametrize("view", LAYOUTS)
@each("""
    xp.take(b, i), xp.take(b, [1, 0], 1), xp.take_along_axis(b, (b > 0) * 1, 1), xp.extract(b > 0, b)
    xp.put(b, i, v); xp.putmask(b, b > 3, [1, 2]); xp.place(b, b < 0, [3, 4, 5])
    xp.put_along_axis(b, (b > 0) * 1, b * 2, 1)
    xp.argwhere(b > 0), xp.count_nonzero(b > 0, 1), xp.select([b > 0], [b]), xp.choose(b > 0, [b, 1])
""")
def test_layouts(code, view):
    agree(f"b = {view}; {code}", strides=False, **INPUTS)
