import numpy as np
import pytest
from comparing import DTYPES, sample
from snippets import agree, each

import clarray as ca

INPUTS = {"a": np.arange(24, dtype="int32").reshape(2, 3, 4), "v": np.arange(10, dtype="int32")}


@each("""
    a[1], a[-1, 2], a[1, 2, 3], a[-2, -3, -4], a[1, 2, 3, ...], a[()], a[...]
    a[:, 1], a[..., 1], a[1, ..., 2], a[:, :, :, ...], a[None, ..., None], a[0, None, 1, None, 2]
    v[2:7], v[::3], v[::-1], v[7:2:-2], v[-3:], v[-99:99], v[99:-99:-1], v[::99], v[::-99], v[::2**70]
    v[5:5], v[7:2], v[99:], a[:, 3:], a[:0, 1], v[-99::-1], a[:0][:, 2, 3]
    a[::-1, 1:, ::-2][1:, ::-1, 1], a.T[1:3, ::2], v[1:][1:][::-1][2:]
    v[np.int8(3)], v[np.uint64(3) :], v[np.array(3)], v[xp.array(3)], v[v[2] : v[8] : v[2]], v[v.argmax()]
    a[1:, ::-1], a[:, 5:, ::-3], a[::-1, 2:0:-1, :1], a[1:, ::-1, None][::-1]
    v[True:], v[False:True]
    z = v[3, ...]; z[()], z[...], z[None]
    xp.broadcast_to(v, (3, 10))[1], xp.broadcast_to(v, (3, 10))[1, 2]
    (*a, *v)
    tuple(a[1, 1:])
    tuple(reversed(v[:3]))
    3 in v, 30 in v, "3" in v, len(a), len(v[:0])
    v[10]  # IndexError
    v[-11]  # IndexError
    a[:, 3]  # IndexError
    v[:0][0]  # IndexError
    v[2**70]  # IndexError
    v[0, 0]  # IndexError
    v[:, :]  # IndexError
    v[..., 0, 0]  # IndexError
    a[..., 0, ...]  # IndexError
    v[1.0]  # IndexError
    v[np.float32(1)]  # IndexError
    v[xp.array(1.0)]  # IndexError
    v[xp.zeros(2)]  # IndexError
    v["name"]  # IndexError
    v[1.0:]  # TypeError
    v[::0]  # ValueError
    v[v[:2] :]  # TypeError
    v[(None,) * 64]  # IndexError
    v[3, ...][0]  # IndexError
    iter(v[3, ...])  # TypeError
    len(v[3, ...])  # TypeError
    del v[0]  # ValueError
""")
def test_reading(code):
    agree(code, **INPUTS)


def test_a_slice_bound_is_read_anew_each_time():
    agree("n = xp.array(2); x = v[:n]; n += 3; x, v[:n]", **INPUTS)


def test_an_equal_float_is_refused_after_an_integer_was_accepted():
    v = ca.arange(5)
    assert (v[1:3].shape, int(v[1])) == ((2,), 1)
    with pytest.raises(TypeError):
        v[1.0:3]
    with pytest.raises(IndexError):
        v[1.0]


@each("""
    v[3] = -1
    v[2:8:2] = 2.9
    v[::-1] = range(10)
    v[:] = True
    v[:3] = [7, 8.5, True]
    v[:3] = np.array([1.5, -2.5, 3.5])
    v[:3] = np.arange(3, dtype=">i2")
    v[:3] = [[[4, 5, 6]]]  # ValueError
    v[:3] = np.ones((1, 1, 3))
    v[:3] = a[:1, :1, 1:]
    v[:3] = [v[9], 5, a.max()]
    v[:3] = "7"
    v[3] = a[1, 1, 1]
    v[3] = np.array(7)
    v[3, ...] = [7]  # ValueError
    v[5:5] = 1
    v[5:5] = []
    a[:, 1] = v[:4]
    a[..., 1:3] = v[:3, None]
    a.T[1] = [10, 20]
    a[None, 0] = a[1]
    a[()] = 5
    a[0] = [v[:4], (1, 2, 3, 4), np.arange(4)]
    a[:, ::-2, 1::2].fill(-3)
    v.fill(2.5)
    v.fill(a.sum())
    v[1::2] *= 3; v[0] -= 4; a[1, 1:] += v[:4]
    v[:3] = [1, 2]  # ValueError
    v[:3] = a[0, :2, :3]  # ValueError
    v[5:5] = [1, 2]  # ValueError
    (v * 0.5)[3] = [1, 2]  # ValueError
    v[3] = v[:2]  # ValueError
    v[10] = 1  # IndexError
    v[:] = 2**31  # OverflowError
    v[:] = np.int64(2**31)  # OverflowError
    v[0] = np.int64(2**31)  # OverflowError
    v[:2] = [2**31, 1]  # OverflowError
    v[0] = nan  # ValueError
    v[:] = inf  # OverflowError
    v[:] = 1j  # TypeError
    v[:] = None  # TypeError
    v[:] = "text"  # ValueError
    v[:2] = [[1], [2, 3]]  # ValueError
    (v * 0.5).fill([1, 2])  # ValueError
    v.fill(np.int64(2**31))  # OverflowError
    v[1:] = np.float32(2.9)
    v[0] = np.float32(nan)  # ValueError
    a[0, 0] = [v[None, :4]]  # ValueError
    v.fill(2**31)  # OverflowError
    v[:] += 0.5  # TypeError
    xp.broadcast_to(v, (2, 10))[0] = 1  # ValueError
    xp.broadcast_to(v, (2, 10))[0][1:].fill(1)  # ValueError
    w = xp.broadcast_to(v, (1, 10)); w[...] = w  # ValueError
    v.imag[0] = 1  # ValueError
""")
def test_writing(code):
    agree(code, **INPUTS)


@pytest.mark.slow
@each("""
    v[1:] = v[:-1]
    v[:-1] = v[1:]
    v[:] = v[::-1]
    v[::2] = v[1::2]
    v[1:-1] = v[:-2] + v[2:]
    v[1:] += v[:-1]
    v[2:] -= v[4, ...]
    m[...] = m.T
    m[1:, 1:] += m[1:, 1:].T
    m[:] = m[7]
    m[2:] *= m[2:, 3, None]
    m.view("int16")[:, :30] = m
    m[0], m[1] = m[1], m[0]
    v[0], v[-1] = v[-1], v[0]
    before = v + 1; v[3:] = 0; before, v + 1
""")
def test_overlapping_writes(code, each_simulator):
    agree(code, v=sample(300, "int32"), m=sample((30, 30), "int32"))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_is_written_in_place(dtype):
    agree("a[1:, ::-2] = b; a[0, 1] = 1; a[2, 3]", a=sample((3, 5), dtype), b=sample(3, dtype, seed=1))


def test_a_slice_costs_no_kernel():
    m = ca.array(sample((4, 5)))
    with ca.profile() as profile:
        ca.synchronize(m[1:, ::-1].T[2, None])
    assert profile.launches == 0


def test_an_index_array_without_dimensions_gives_a_copy_and_a_scalar_a_view():
    m = ca.arange(9).reshape(3, 3)
    keys = (ca.array(2), np.array(2), (..., ca.array(1)), m[0].argmax())
    assert [ca.shares_memory(m, m[key]) for key in keys] == [False, False, False, True]
