"""Questions about dtypes, shapes and memory."""

import itertools

import numpy as np
import pytest
from comparing import sample
from snippets import agree, each

import clarray as ca


@each("""
    xp.result_type(a, 1.0), xp.result_type(a, "int64"), xp.result_type(a[0, 0], 1j), np.result_type(a, a)
    xp.result_type()  # ValueError
    xp.can_cast(a, "float64"), xp.can_cast(a, "float16"), xp.can_cast("f8", "f4", casting="same_kind")
    xp.can_cast(1, "int8")  # TypeError
    xp.common_type(a), xp.common_type(a, xp.arange(2)), xp.common_type(a * 1j)
    xp.common_type(a > 0)  # TypeError
    xp.min_scalar_type(a), xp.min_scalar_type(xp.array(300)), xp.min_scalar_type(-3)
    xp.isfortran(a), xp.isfortran(a.T), xp.isfortran(a[0]), xp.isfortran(a.T[::2])
    xp.iterable(a), xp.iterable(a[0, 0]), xp.iterable(a[0, 0, ...]), xp.iterable(2)
    b = xp.broadcast(a, a[0], 1); b.shape, b.size, b.ndim, b.nd, b.numiter, b.index
    b = xp.broadcast(a[:, :1], a[0]); next(b); (*next(b), b.index, next(b.iters[1]))
    b = xp.broadcast(a[0], 2); n = len(list(b)); b.reset(); n, b.index, xp.broadcast().shape
    xp.broadcast(a, a.T)  # ValueError
    xp.shares_memory(a, a.copy()), xp.shares_memory(a, np.ones(3)), xp.may_share_memory([1], [1])
    xp.base_repr(7, 3), xp.binary_repr(5), xp.typename("f"), xp.mintypecode("fd"), list(xp.ndindex(2, 1))
    xp.format_float_positional(0.5), xp.format_float_scientific(0.5)
""")
def test_answers(code):
    agree(code, a=sample((3, 4)))


@pytest.mark.parametrize("name", ["shares_memory", "may_share_memory"])
def test_overlap(name):
    keys = np.s_[:, ::2, 1::2, :4, 4:, ::-3, 3:3, 5:6]
    host, ours = np.zeros(12, "float32"), ca.zeros(12, "float32")
    with ca.profile() as seen:
        for first, second in itertools.product(keys, repeat=2):
            assert getattr(ca, name)(ours[first], ours[second]) is getattr(np, name)(
                host[first], host[second]
            )
    assert seen.bytes_to_host == 0


def test_show_config(capsys, device):
    assert ca.show_config("dicts")["Versions"]["clarray"] == ca.__version__
    ca.show_config()
    assert device.name in capsys.readouterr().out
