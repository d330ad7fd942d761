import numpy as np
import pytest
from comparing import DTYPES, sample
from snippets import agree, each

import clarray as ca

TEXTS = "str(x), repr(x), format(x)"


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype(dtype):
    for part in ("a", "a[0, :4]", "a[1, 1]", "a[1, 1, ...]", "a[:0]"):
        agree(f"x = {part}; {TEXTS}", a=sample((30, 40), dtype))


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape", [(1000,), (1001,), (7, 200), (6, 200), (200, 1, 8), (7, 7, 7, 7), (2,) * 10]
)
def test_summaries(shape):
    for part in ("a", "a.T", "a[::-1]"):
        agree(f"x = {part}; {TEXTS}", a=sample(shape, "float32") ** 5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"edgeitems": 1},
        {"edgeitems": 0},
        {"edgeitems": 5, "precision": 2, "suppress": True},
        {"threshold": 5, "sign": "+", "floatmode": "fixed"},
        {"threshold": 10**6},
        {"legacy": "1.13"},
        {"legacy": "1.25"},
        {"formatter": {"float": "<{:.1f}>".format}},
        {"nanstr": "?"},
        {"override_repr": lambda array: f"{array.shape}"},
    ],
    ids=",".join,
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_print_options(options, dtype):
    host = sample((30, 40), dtype)
    host[0, 0], host[-1, -1], host[3, 3] = np.nan, -np.inf, 1e30  # a hidden element sets no width
    with np.printoptions(**options):
        agree(f"x = a; {TEXTS}", a=host)
        agree(f"x = a[1, 1]; {TEXTS}", a=host)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["int16", "int64"])
def test_lines_break_where_numpy_breaks_them(dtype):
    host = np.arange(2000, dtype=dtype)
    x = ca.array(host)
    for width in range(10, 90):
        with np.printoptions(linewidth=width):
            assert (str(x), repr(x)) == (str(host), repr(host))


@each("""
    x = xp.broadcast_to(xp.arange(3), (10**6, 10**6, 3))
    x = xp.zeros((0, 3), "int8")
""")
def test_odd_arrays(code):
    agree(f"{code}; {TEXTS}")


def test_only_the_corners_of_a_large_array_are_fetched():
    x = ca.array(sample((300, 300)))
    with ca.profile() as profile:
        repr(x)
    assert 0 < profile.bytes_to_host <= 64 * x.itemsize
