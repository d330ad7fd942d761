import numpy as np
import pytest
from comparing import DTYPES, sample
from snippets import agree, each

INPUTS = {
    "f": np.array([[-2.5, np.nan, 0.0], [np.inf, 1.5, -0.0]], "float32"),
    "n": np.array([[-100, 0, 5], [7, 100, -1]], "int8"),
    "m": np.array([True, False, True]),
}


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype(dtype):
    a, b, c = (sample(9, dtype, seed) for seed in range(3))
    agree("xp.where(a > b, a, c), xp.clip(a, b, c)", a=a, b=b, c=c)


@pytest.mark.slow
@each("""
    xp.where(m, f, n), xp.where(f, n, 0), xp.where(n, 1, 2.5), xp.where(m, f, nan), xp.where(m, n, 0.5)
    xp.where(True, f, 0), xp.where([1, 0, 2], n, [[1], [2]]), xp.where(m, True, False), xp.where(m, f, 1j)
    xp.where(f.T > 0, f.T, n.T), xp.where(m[:0], 1, f[:, :0]), xp.where(m[0], f[0, 0], 1), xp.where(0, 1, 2)
    xp.where(m, n, np.int16(300)), xp.where(0.5, n, m)
    xp.where(m, f, f.T)  # ValueError
    xp.where(m, f)  # ValueError
    xp.clip(f, -1, 1), xp.clip(f, None, 1), xp.clip(f, -1, None)
    xp.clip(f, None, None), f.clip(max=1), f.clip()
    xp.clip(f, nan, 1), xp.clip(f, -1, nan), xp.clip(f, 2, 1)
    xp.clip(f.T, [-1, 1], 9), xp.clip(f, min=-1, max=1)
    n.clip(-1000, 1000), n.clip(0, 1000), n.clip(0.5, 6), n.clip(np.int16(-3), 300), xp.clip(5, n, 6)
    xp.clip(f[0, 0], -1, 1), xp.clip([1, 5], 2, 3), n.clip(0, 5, dtype="int32"), f.T.clip(1, 2, order="C")
    m.clip(False, True), m.clip(0, 1)
    n.clip(0, 5, out=n)
    xp.clip(n, -1, 6, f)
    n[:, 1:].clip(n[:, :-1], 50, out=n[:, 1:])
    n.clip(0, 5, out=n, where=m)
    n.clip(0.5, 6, out=n, casting="unsafe")
    n.clip(0.5, 6, out=n)  # TypeError
    n.clip(1000, 2000)  # OverflowError
    n.clip([1, 2], 5, out=n)  # ValueError
    xp.clip(n, 0, 5, min=1)  # ValueError
    xp.copyto(f, n)
    xp.copyto(f, 0.1, where=m)
    xp.copyto(f, [1, 2, 3], where=[[True], [False]])
    xp.copyto(f, n[None, None, 0])
    xp.copyto(n, 3, "no")
    xp.copyto(n, True, "safe")
    xp.copyto(n, 2.5, "unsafe")
    xp.copyto(n, 1, where=False)
    xp.copyto(n, np.int64(300))
    xp.copyto(n[:, 1:], n[:, :-1], where=m[1:])
    xp.copyto(n, n[::-1], where=n > 0)
    xp.copyto(n, f)  # TypeError
    xp.copyto(n, 2.5)  # TypeError
    xp.copyto(m, 1)  # TypeError
    xp.copyto(n, 300)  # OverflowError
    xp.copyto(n, [1, 2])  # ValueError
    xp.copyto(n, 1, where=n)  # TypeError
    xp.copyto(n[0], 1, where=n > 0)  # ValueError
    xp.copyto(n[0], 1, where=m[None])  # ValueError
    xp.copyto(n, 1, "nonsense")  # ValueError
    xp.copyto([1], n)  # TypeError
    xp.copyto(xp.broadcast_to(n, n.shape), 1, where=m)  # ValueError
    xp.real(f), xp.imag(n), xp.real(n * 1j), xp.imag(n * 1j)
""")
def test_selection(code):
    agree(code, **INPUTS)
