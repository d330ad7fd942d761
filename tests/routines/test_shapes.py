import numpy as np
from snippets import agree, each

import clarray as ca


@each("""
    xp.shape(a), xp.ndim(a), xp.size(a), xp.size(a, -1), xp.shape([[1, 2]]), xp.ndim(3), xp.size([a, a])
    xp.reshape(a, (4, -1)), xp.reshape(a, 24, order="F"), xp.ravel(a.T, "K"), xp.ravel([[1], [2]])
    xp.transpose(a), xp.permute_dims(a, (1, 0, 3, 2)), xp.swapaxes(a, 0, -1), xp.swapaxes(a, 1, 1)
    xp.moveaxis(a, 0, -1), xp.moveaxis(a, (0, 3), (2, 0)), xp.moveaxis(a, [], [])
    xp.squeeze(a), xp.squeeze(a, 1), xp.squeeze(a[:1], (0, -3))
    xp.squeeze(a, ()), xp.squeeze(a[:1, :, :1, :1])
    xp.squeeze(a[:0]), xp.squeeze(a[0, 0, 0, 0, ...], 0)
    xp.expand_dims(a, 0), xp.expand_dims(a.T, (1, -1))
    xp.expand_dims(a[..., ::-2], [2]), xp.expand_dims(3, 0)
    xp.flip(a), xp.flip(a, -1), xp.flip(a.T, (0, 1)), xp.flip(a, ()), xp.flip(a[:0])
    xp.broadcast_to(a, (5, 2, 7, 3, 4)), xp.broadcast_to(a, a.shape), xp.broadcast_to(a, (2, 0, 3, 4))
    xp.broadcast_to(2.5, 3), xp.broadcast_to(a[0, 0, 0, 0, ...], ())
    tuple(x + 0 for x in xp.broadcast_arrays(a, [[[1]], [[2]]], 3))
    xp.broadcast_arrays(a, a)
    xp.broadcast_arrays()
    xp.size(a, 4)  # AxisError
    xp.swapaxes(a, 0, 4)  # AxisError
    xp.swapaxes(a, 0, 1.0)  # TypeError
    xp.moveaxis(a, (0, 1), 2)  # ValueError
    xp.moveaxis(a, (0, 0), (1, 2))  # ValueError
    xp.moveaxis(a, 0, -5)  # AxisError
    xp.squeeze(a, 0)  # ValueError
    xp.squeeze(a, 4)  # AxisError
    xp.squeeze(a, (1, 1))  # ValueError
    xp.expand_dims(a, 5)  # AxisError
    xp.expand_dims(a, (0, 0))  # ValueError
    xp.flip(a, 4)  # AxisError
    xp.broadcast_to(a, (3, 4))  # ValueError
    xp.broadcast_to(a, (1, 1, 3, 4))  # ValueError
    xp.broadcast_to(a, (2, -1, 3, 4))  # ValueError
    xp.broadcast_arrays(a, [1, 2, 3])  # ValueError
""")
def test_shapes(code):
    agree(code, a=np.arange(24, dtype="int32").reshape(2, 1, 3, 4))


def test_a_write_to_a_stretched_array_reaches_its_source():
    row = ca.zeros(3, "int32")
    ca.broadcast_arrays(row, [[1], [2]])[0][1, 2] = 7
    assert row.tolist() == [0, 0, 7]
    assert not ca.broadcast_arrays(ca.broadcast_to(row, 3), [[1], [2]])[0].flags.writeable
