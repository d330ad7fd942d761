import gc

import numpy as np
import pytest
from comparing import assert_same, sample
from snippets import LAYOUTS, agree, each

import clarray as ca

A = np.arange(24, dtype="int32").reshape(2, 3, 4)


@pytest.mark.slow
@pytest.mark.parametrize("layout", [*LAYOUTS, "a[:, :1]", "a[:, :0]", "xp.broadcast_to(a[:, :1], (2, 3, 4))"])
@each("""
    tuple(x.reshape(shape, order=o) for o in "CFA" for shape in (-1, (2, -1), (-1, 1, 2), x.shape))
    tuple(x.ravel(o) for o in "CFAK")
    tuple(x.flatten(o) for o in "CFAK")
    tuple(x.copy(o) for o in "CFAK")
    tuple(x.astype(x.dtype, o, copy=False) for o in "CFAK")
    tuple(x.tobytes(o) for o in "CFAK")
    x.T, x.transpose(), x.transpose(None), x.transpose(-1, 0, 1), x.transpose([1, 0, 2]), x.swapaxes(0, -1)
    x.flags.c_contiguous, x.flags["F"], x.flags["WRITEABLE"], x.ndim, x.size, x.nbytes, x.itemsize
    x.view(), x.view("float32"), x.real, x.conj(), x.squeeze()
    x.imag
    x.reshape(-1, copy=True), copy.copy(x), copy.deepcopy(x)
""")
def test_views_and_copies(layout, code):
    agree(f"x = {layout}; {code}", a=A)


@each("""
    a.view("uint8"), a[:, :1].view("uint8"), a[:, :0].view("uint8")
    xp.broadcast_to(a[:, :1], (2, 3, 4)).view("uint8")
    a.T.view("uint8")  # ValueError
    a.transpose(1, 2, 0).view("uint8")  # ValueError
    a[::-1, :, ::-1].view("uint8")  # ValueError
    a[:, 1:, ::2].view("uint8")  # ValueError
    a.reshape(-1, copy=False), a[:, :0].reshape(-1, copy=False)
    a.T.reshape(-1, copy=False)  # ValueError
    a.transpose(1, 2, 0).reshape(-1, copy=False)  # ValueError
    a[::-1, :, ::-1].reshape(-1, copy=False)  # ValueError
    a[:, 1:, ::2].reshape(-1, copy=False)  # ValueError
    a[:, :1].reshape(-1, copy=False)  # ValueError
    xp.broadcast_to(a[:, :1], (2, 3, 4)).reshape(-1, copy=False)  # ValueError
""")
def test_views_that_only_some_layouts_allow(code):
    agree(code, a=A)


@each("""
    a.reshape(4, 6), a.reshape([24]), a.reshape(np.array([6, 4])), a.reshape(np.int8(2), -1)
    a.reshape(a[0, 0, 2], -1), a.reshape(a[0, 0, 2:] * 2)
    a[0, 0, :1].reshape(()), a[0, 0, 0, ...].reshape(1, 1), a[:0].reshape(5, 0), a[:0].reshape(-1, 2)
    a.reshape(5, 5)  # ValueError
    a.reshape(-1, 5)  # ValueError
    a.reshape(-1, -1)  # ValueError
    a[:0].reshape(0, -1)  # ValueError
    a.reshape(2.0, 12)  # TypeError
    a.reshape(True, 24)  # TypeError
    a.reshape()  # TypeError
    a.reshape(24, order="K")  # ValueError
    a.reshape((1,) * 64 + (24,))  # ValueError
    a.ravel("X")  # ValueError
    a.ravel(1)  # TypeError
    a.transpose(0, 1)  # ValueError
    a.transpose(0, 1, 1)  # ValueError
    a.transpose(0, 1, 3)  # AxisError
    a.view("int64"), a.view("int16")[..., 1::2], a[:, :, 2:].view("int64"), a.view("complex64").imag
    a[..., :3].view("int64")  # ValueError
    a[0, 0, 0, ...].view("int16")  # ValueError
    a[..., ::4].view("int16")
    a.view("uint8")[0, 0, 5] = 1
    a.astype("int8", casting="safe")  # TypeError
    a.astype("int8", casting="nonsense")  # ValueError
    a.astype(None), a.astype("int64", casting="safe"), a.T.astype("float32")
    a.flags["nonsense"]  # KeyError
    a.imag = 1  # TypeError
    a.real = 1
    z = a * 1j; z.real = 2; z.imag[1] *= 3; z, z.real, z.imag[::-1], z.conj()
    flags = a.astype("uint8").view("bool"); flags.sum(), flags.astype("int8"), ~flags, flags.argmax()
""")
def test_arguments(code):
    agree(code, a=A)


def test_a_view_outlives_its_parent():
    host = sample(50)
    tail = ca.array(host)[40:]
    gc.collect()
    ca.synchronize(ca.array(-host))  # would take the parent's buffer, if that were free
    assert_same(tail, host[40:])


def test_info_tells_where_the_elements_are():
    assert ca.array(A)[1, ::-1, 2:].info == ca.TensorInfo((3, 2), "int32", (-16, 4), 88)


def test_a_misaligned_view_is_refused():
    with pytest.raises(ValueError, match="copy first"):
        ca.zeros(9, "uint8")[1:].view("int32")


@pytest.mark.parametrize("dtype", [np.dtype("int32").newbyteorder(), "U1", "i2,i2"], ids=str)
def test_a_view_as_a_dtype_of_the_host_is_refused(dtype):
    with pytest.raises(TypeError):
        ca.array(A).view(dtype)


def test_a_view_names_the_owner_of_its_data():
    x = ca.zeros((2, 3), "complex64")
    for view in (x.T, x[0][1:], x.real, x.reshape(6), x.view("int32"), ca.broadcast_to(x, (2, 2, 3)), x[...]):
        assert (view.base is x, view.flags.owndata) == (True, False)
    for new in (x, x + 1, x.T.copy(), x.flatten(), x.T.ravel(), x.sum(0), x[0, 0], x.sum()[...], x[[0, 1]]):
        assert (new.base is None, new.flags.owndata) == (True, True)
    assert x.byteswap().flags.owndata
    assert (x.T.byteswap().flags.owndata, x.T.byteswap().strides) == (True, x.T.strides)


def test_an_array_can_be_made_read_only_and_writable_again():
    x = ca.arange(4)
    earlier = x[:]
    x.setflags(write=False)
    later = x[1:]
    for write in (lambda: x.fill(0), lambda: later.__iadd__(1), x.sort, lambda: later.setflags(write=True)):
        with pytest.raises(ValueError):
            write()
    earlier[0] = 9
    x.flags["W"] = later.flags.writeable = True
    later[0] = 8
    assert x.tolist() == [9, 8, 2, 3]


def test_what_cannot_be_written_cannot_be_made_writable():
    blocks = ca.zeros(34, "uint8").decorate(ca.TensorInfo(32, "q8_0"))
    for array in (blocks, blocks[1:], ca.ones(2).imag):
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.setflags(write=True)


def test_the_only_type_of_view_is_the_array_itself():
    class Grid(ca.ndarray):
        pass

    x = ca.arange(3, dtype="int32")
    assert x.view(ca.ndarray).base is x.view(type=ca.ndarray).base is x.view("f4", ca.ndarray).base is x
    for make in (lambda: Grid((2,)), lambda: x.view(Grid), lambda: x.view(np.matrix)):
        with pytest.raises(TypeError, match="subclasses"):
            make()
