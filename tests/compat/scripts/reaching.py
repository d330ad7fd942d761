"""The less direct ways by which an array reaches other code, and what that code may do to it."""

from __future__ import annotations

import ctypes
import functools
import io
import itertools
import operator
import timeit
import warnings
import weakref
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import COUNT, SIDE, main, ramp, square


def case_a_subclass_calls_its_base():
    class Length(np.ndarray):
        def __array_ufunc__(self, ufunc, method, *inputs):
            plain = [x.view(np.ndarray) if isinstance(x, Length) else x for x in inputs]
            return super().__array_ufunc__(ufunc, method, *plain).view(Length)

    class Checked(io.BytesIO):
        def write(self, data):
            return super().write(data)

    x = ramp()
    print(repr(x + x.view(Length)), Checked().write(x), (ctypes.c_double * 4).from_buffer(x)[2])


def case_a_ragged_array_holds_the_arrays_themselves():
    x = ramp()
    for index, dtype in enumerate((object, "O")):
        np.array([x, x[:5]], dtype)[0][index] = -1
    print(x[:3])


def case_functions_that_python_calls():
    x = ramp()
    print(len(list(filter(zlib.crc32, [x]))), len(list(itertools.takewhile(zlib.crc32, [x]))))
    print(len(list(itertools.groupby([x, np.ones(2)], key=type))), functools.reduce(np.add, [x, x])[1])
    print(operator.methodcaller("write", x)(io.BytesIO()))
    with ThreadPoolExecutor(1) as pool:
        print(*pool.map(zlib.crc32, (each for each in [x])))


def case_text_that_is_compiled_or_evaluated():
    names = {"x": ramp(), "np": np, "zlib": zlib}
    print(eval(" type(x) is np.ndarray, zlib.crc32(x)", names))
    exec(compile("print(zlib.crc32(x))", "settings.py", "exec"), names)
    exec("def annotated(x: Undefined): pass", names)
    timeit.timeit("print(zlib.crc32(x))", globals=names, number=1)


def case_a_conversion_by_another_name():
    class Field:
        def values(self, dtype=None, copy=None):
            return ramp()

        __array__ = values

    print(np.asarray(Field())[2])


def case_other_code_sets_the_shape_or_the_flags():
    x = ramp()
    np.ndarray.resize(x, (SIDE, SIDE), refcheck=False)
    np.ndarray.setflags(x, write=False)
    print(x.shape, x.flags.writeable, x[1, 1])
    y = ramp()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        y.strides = (0,)
    print(y[5])


def case_views_name_their_owner_and_can_be_written():
    x, grid = ramp(), square()
    print(np.ma.array(x).data.base is x, x.view(np.recarray).base is x, x.to_device("cpu") is x)
    print(grid.squeeze() is grid, np.squeeze(grid, ()) is grid, grid.byteswap().flags.owndata)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        np.broadcast_arrays(x, np.ones((2, COUNT)))[0][1, 3] = -1
    print(x[:4])


def case_an_array_dies_after_a_loop_over_it():
    x = ramp()
    alive = weakref.ref(x)
    print(sum(x[index] for index in range(100)))
    del x
    print(alive() is None)


if __name__ == "__main__":
    main(globals())
