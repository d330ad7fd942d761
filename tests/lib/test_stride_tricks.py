"""Views with strides of the caller's choice."""

import numpy as np
import pytest
from comparing import sample
from snippets import LAYOUTS, agree, each

import clarray as ca

NAMES = "strided, windows = xp.lib.stride_tricks.as_strided, xp.lib.stride_tricks.sliding_window_view"


@each("""
    strided(a), strided(a.T), strided(a, (4, 2)), strided(a, (5, 3), (4, 8), writeable=False)
    strided(a[1], (3, 2), (-4, 0)), strided(a, (0, 99), (4, 400)), strided(a[0, 0, 1, ...], (2,), (4,))
    strided(a + 1, (2, 3, 4), (4, 4, 4)) * 2
    strided(a, (3,), (20,))[:] = 7
    strided(a, writeable=False)[0] = 7  # ValueError
    strided(a, (2, 2), (4,))  # ValueError
    strided(a, (-1,), (4,))  # ValueError
    windows(a, (2, 2, 3)), windows(a, (2, 2), (2, 2)), windows(a, 0, 1), windows(a[:0], 2, -1)
    windows(a[0, 0], 2, writeable=True)[1] = 0
    windows(a, 2, 1).max(-1)
    windows(a, 2)  # ValueError
    windows(a, 5, 2)  # ValueError
    windows(a, -1, 2)  # ValueError
    windows(a, 1, 3)  # AxisError
""")
def test_views(code):
    agree(f"{NAMES}; {code}", a=sample((2, 3, 4)))


@pytest.mark.parametrize("view", LAYOUTS)
def test_windows_of_any_layout(view):
    agree(f"{NAMES}; windows({view}, 2, 1)", a=sample((2, 3, 4)))


@pytest.mark.parametrize(
    ("start", "shape", "strides"),
    [(0, (9,), (4,)), (4, (5,), (4,)), (1, (3,), (-4,)), (0, (2, 2), (16, 16)), (0, (2,), (2,))],
)
def test_a_view_outside_the_storage_or_between_elements_is_refused(start, shape, strides):
    with pytest.raises(ValueError, match=r"storage|multiples"):
        ca.lib.stride_tricks.as_strided(ca.zeros(8, "float32")[start:], shape, strides)


def test_numpy_dispatches_sliding_windows():
    windows = np.lib.stride_tricks.sliding_window_view(ca.arange(3), 2)
    assert type(windows) is ca.ClArray
    assert windows.tolist() == [[0, 1], [1, 2]]
