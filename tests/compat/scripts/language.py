"""Tries to tell a device array from NumPy's with Python's own means."""

import asyncio
import collections
import copy
import ctypes
import dataclasses
import doctest
import functools
import gzip
import hashlib
import inspect
import io
import json
import logging
import mmap
import operator
import pickle
import struct
import sys
import threading
import traceback
import warnings
import weakref
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import COUNT, SIDE, main, outcome, ramp, square


def case_types():
    x = square()
    print(type(x), type(x) is np.ndarray, x.__class__, isinstance(x, np.ndarray), list(map(type, [x, x[0]])))
    print(isinstance(np.add, np.ufunc), np is sys.modules["numpy"], isinstance(x, collections.abc.Hashable))
    print(type(x[1, 2]), type(x.sum()), json.dumps(x.sum()), repr(x[1, 2, ...]), dir(x) == dir(np.ndarray))

    @functools.singledispatch
    def kind(value):
        return "other"

    kind.register(np.ndarray, lambda value: "array")
    match x:
        case [*_]:
            print("a sequence")
        case np.ndarray(shape=(rows, -1 | 256)) if x is not None:
            print(rows, kind(x))


def case_identity():
    x = square()
    print(np.asarray(x) is x, np.ascontiguousarray(x) is x, x.astype(float, copy=False) is x, x.real is x)
    print(np.add(x, 1, out=x) is x, np.ma.getdata(x) is x, np.require(x) is x, x[...] is x)
    flat = ramp()
    print(flat.base, flat[1:][1:].base is flat, flat.reshape(-1, 2).T.base is flat, flat[::2].flags.owndata)
    print(
        np.shares_memory(flat, flat[3:]), np.shares_memory(flat, np.ma.array(flat)), np.shares_memory(flat, x)
    )
    alive = weakref.ref(flat)
    del flat
    print(alive())


def case_flags():
    x = ramp()
    print(x.flags, x[::2].flags, x.flags["C"], x.strides, sys.getsizeof(x) > x.nbytes)
    x.flags.writeable = False
    print(outcome(operator.setitem, x, 0, 1), outcome(operator.iadd, x, 1), outcome(x[1:].fill, 0))
    print(outcome(np.random.shuffle, x), outcome(x[1:].setflags, True))
    x.setflags(write=True)
    x[0] = 7
    print(x[:2])


def case_changing_the_shape_in_place():
    x = ramp()
    with (
        warnings.catch_warnings(action="ignore") if sys.version_info >= (3, 11) else warnings.catch_warnings()
    ):
        x.shape = (SIDE, -1)
        x.dtype = np.int64
        print(x.shape, x[0, 1])
        x.dtype = [("low", "u4"), ("high", "u4")]
        print(x.dtype, x["high"][0, :3], x[0, 1], len(x), np.flipud(x)[0, 0])
    y = ramp()
    y.resize(COUNT + 2, refcheck=False)
    print(y[-3:])


def case_errors():
    x = square()
    for attempt in (
        lambda: x + np.ones(3),
        lambda: x[SIDE, 0],
        lambda: x[0, 0, 0],
        lambda: x["a"],
        lambda: x[1.5],
        lambda: x & x,
        lambda: x.reshape(7),
        lambda: x.sum(axis=2),
        lambda: x.absent,
        lambda: bool(x),
        lambda: float(x),
        lambda: hash(x),
        lambda: round(x),
        lambda: x + "a",
        lambda: f"{x:3}",
        lambda: json.dumps(x),
        lambda: np.zeros(COUNT, "nothing"),
        lambda: np.concatenate([x, x[0]]),
        lambda: setattr(x, "note", 1),
    ):
        print(outcome(attempt))


def case_tracebacks():
    def fail(x):
        return (
            x.reshape(-1, 2)
            .T  # a chain of methods is reported at the one that fails
            .reshape(7)
        )  # fmt: skip

    for attempt in (fail, lambda x: x + x[:3], lambda x: np.stack([x, x[1:]]), lambda x: zlib.decompress(x)):
        try:
            attempt(ramp())
        except (ValueError, zlib.error):
            print(traceback.format_exc())


def case_warnings_point_at_the_script():
    x = ramp()
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        np.log(np.zeros(2))
        np.mean(np.zeros(0))
        x[:2] / np.zeros(2)
        np.ma.log(x)
        warnings.warn("mine", stacklevel=1)
    print([(each.filename, each.lineno, str(each.message)) for each in seen])


def case_frames_are_the_scripts():
    x = ramp()
    logger = logging.Logger("script")
    logger.addHandler(handler := logging.StreamHandler(sys.stdout))
    handler.setFormatter(logging.Formatter("%(funcName)s:%(lineno)d %(message)s"))
    logger.warning("%s", x)
    print(collections.namedtuple("Pair", "a b").__module__, type("Made", (), {}).__module__)
    print(sorted(locals()), eval("x[5]"), [frame.function for frame in inspect.stack()[:3]])
    print(inspect.getsource(ramp), [name for name in globals() if name.startswith("_")])


def case_deep_recursion():
    class Walker:
        def down(self, x, depth):
            return x if not depth else self.down(x, depth - 1)

    depth, limit = 30000 if sys.version_info >= (3, 11) else 500, sys.getrecursionlimit()
    sys.setrecursionlimit(depth + 200)
    print(Walker().down(ramp(), depth)[3])
    sys.setrecursionlimit(limit)


def case_evaluation_order():
    seen, x = [], ramp()

    class Noting:
        def __getattr__(self, name):
            seen.append(name)
            return {"call": max, "table": {0: 1}, "key": 0, "value": x}[name]

    noting = Noting()
    noting.table[noting.key] = noting.call(noting.key, *[noting.key], key=None)
    noting.table[noting.key] += noting.value[noting.key]
    print(noting.value is noting.value, (found := noting.table)[noting.key], found, seen)


def case_copies_and_pickles():
    x = square()
    for protocol in (2, 4, 5):
        stored = pickle.dumps({"weights": x, "again": x, "turned": x.T}, protocol)
        loaded = pickle.loads(stored)
        loaded["weights"][0, 0] = 5
        print(b"clarray" in stored, loaded["again"][0, :2], loaded["turned"].flags.f_contiguous, x[0, 0])
    twins = copy.deepcopy([x, x])
    twins[0][0, 0] = 9
    print(twins[1][0, 0], x[0, 0], copy.copy(x)[1, 0], pickle.loads(pickle.dumps(np.sqrt)) is np.sqrt)


def case_dataclasses():
    @dataclasses.dataclass(frozen=True)
    class Field:
        values: np.ndarray
        scale: "max(1, 2)" = 2.0

        def __post_init__(self):
            object.__setattr__(self, "values", self.values[1:])

    x = ramp()
    field = dataclasses.replace(Field(x), scale=3)
    field.values[0] = -1
    print(field, x[:3], dataclasses.asdict(field)["values"][0], Field.__annotations__)


def case_subclasses():
    class Tagged(np.ndarray):
        def __new__(cls, data, tag):
            made = np.asarray(data).view(cls)
            made.tag = tag
            return made

        def __array_finalize__(self, parent):
            self.tag = getattr(parent, "tag", None)

    class Wrapper:
        def __init__(self, data):
            self.data = data

        def __array__(self, dtype=None, copy=None):
            return self.data

    x = ramp()
    tagged = Tagged(x, "metres")
    tagged[0] = 4
    x += 1
    np.asarray(Wrapper(x))[1] = -2
    x.view(np.matrix)[0, 2] = -3
    print(x[:4], tagged[:4], type(x + tagged), (tagged * x).tag, type(np.asarray(tagged)))


def case_views_that_the_device_cannot_express():
    pairs = np.arange(2 * COUNT)[::-1].copy().reshape(-1, 2)
    pairs.view("i8,i8").sort(order="f0", axis=0)
    x = ramp()
    swapped, masked = x.view(">f8"), np.ma.masked_array(x, x < 1)
    masked += 10
    x[2] = 0
    print(pairs[0], x[:3], swapped[:3], masked[:3], np.rec.fromarrays([x], names="a").a[1])


def case_buffers():
    x = ramp()
    print(
        hashlib.sha1(x).hexdigest(),
        zlib.crc32(x[1:]),
        len(bytes(x)),
        len(bytearray(x)),
        len(b"".join([x, x])),
    )
    io.BytesIO(struct.pack("2d", 5, 6)).readinto(x)
    x += 1
    struct.pack_into("d", x, 16, 8.5)
    with memoryview(x) as view:
        view[3] = 9.5
        x[4] = -4
        print(view[4], x.data.format)
    with gzip.open(packed := io.BytesIO(), "wb") as file:
        file.write(x)
    print(x[:5], np.frombuffer(gzip.decompress(packed.getvalue()))[:2])
    np.frombuffer(x, np.uint8)[:8] = 0
    print(x[0], [*map(zlib.crc32, (x[start:] for start in (0, 1)))], functools.partial(zlib.crc32, x)())


def case_arrays_over_buffers():
    memory, octets = mmap.mmap(-1, COUNT), bytearray(8 * COUNT)
    np.asarray(memory)[0] = 3
    over = np.frombuffer(octets)
    over += ramp()
    np.frombuffer(octets).reshape(SIDE, SIDE)[0, 0] = 2
    np.ndarray(COUNT, float, octets)[2] = 5
    print(memory[:2], struct.unpack_from("3d", octets))


def case_ctypes():
    x = ramp()
    address = x[1:].ctypes.data
    x += 1
    print(ctypes.c_double.from_address(address + 8).value)
    ctypes.memset(address, 0, 8)
    print((x + 1)[:3])
    y = ramp()
    np.ctypeslib.as_ctypes(y)[0] = 4
    pointer = np.ctypeslib.ndpointer(float, flags="C")
    clear = ctypes.CFUNCTYPE(ctypes.c_void_p, pointer, ctypes.c_int, ctypes.c_size_t)(ctypes.memset)
    clear(y[1:], 0, 8)
    print(y[:3])


def case_outputs():
    x, host = ramp(), np.frombuffer(bytearray(8 * COUNT))
    print(np.add(x, 1, host) is host, np.cumsum(x, 0, None, host) is host, host[3])
    np.copyto(host, x)
    np.add.at(host, [0, 0], x[1])
    np.putmask(host, x < 1, 7)
    np.nan_to_num(host, False)[1] = 8
    np.atleast_2d(x, host)[1][0, 2] = 9
    np.einsum("ii->i", host.reshape(SIDE, SIDE))[1] = -1
    small = np.zeros(3)
    small += x[:3]
    print(host[:4], host[SIDE + 1], small, np.add(small, 1, out=x[:3]), x[:4])


def case_iterating_while_writing():
    x = ramp()
    for (index,), value in np.ndenumerate(x):
        if index == 3:
            break
        x[index + 1] += value
    y = ramp()
    for index, value in enumerate(y[:200]):
        y[index + 1] += value
        if index == 100:
            y += 1
    with np.nditer(y[:2], op_flags=["readwrite"]) as cells:
        for cell in cells:
            cell[...] = y[0] + 5
    rows = square()
    for row in rows:
        row[0] = -1
    rows.flat[1] = 6
    print(x[:5], y[:2], y[200], rows[:2, :2], next(reversed(y)), 7.0 in rows, -5 in rows)


def case_callbacks_run_as_often():
    calls = collections.Counter()

    def noted(name, result):
        calls[name] += 1
        return result

    x = square()
    print(np.apply_along_axis(lambda row: noted("rows", str(row[0])), 1, x)[:2])
    print(np.fromfunction(lambda i, j: noted("grid", i + j), x.shape)[1, 2])
    print(np.vectorize(lambda value: noted("cells", value > 1))(x[0])[:3])
    print(
        np.pad(x, 1, lambda line, *_: noted("pad", None)).shape,
        np.piecewise(x, [x > 1], [abs, 0])[0, :3],
        calls,
    )


def case_what_the_device_cannot_hold():
    x, names = np.arange(COUNT), np.array(["even", "odd"])
    print(names[x % 2], np.where(x > 0, "p", "q"), x.astype(str), x == None, x.astype(">i2").tobytes()[:4])  # noqa: E711
    print(
        np.datetime64("2020-01-01") + x,
        np.full(COUNT, None),
        np.zeros(COUNT, "f4,U2")[0],
        x.astype(object)[1],
    )


def case_records_and_dates():
    x, records = ramp(), np.zeros(COUNT, [("x", "f8"), ("name", "U2")])
    records["x"] += x
    np.add(records["x"], x, out=records["x"])
    np.add.at(records["x"], np.arange(COUNT), 1)
    np.asarray(records["x"])[0] = 9
    print(records, np.arange(COUNT) * np.timedelta64(1, "D"), repr(x.view(np.recarray)), np.r_[x, 7])
    print(np.fromiter(iter(x), float), np.mean(np.ma.array(x, mask=x == 0)), repr(x.view(np.ndarray)))
    np.testing.assert_array_equal(x, range(COUNT))


def case_strides_that_reach_beyond_a_view():
    x = ramp()
    first = x[:1]
    zlib.crc32(first)
    windows = np.lib.stride_tricks.as_strided(first, (3, 2), (800, 8))
    windows[2, 1] = -1
    print(windows, (x + 1)[201])


def case_generators_and_keys():
    def rows():
        yield from ()
        yield ramp()

    x, file = ramp(), io.BytesIO()
    file.writelines(x + step for step in range(2))
    file.writelines(rows())
    print(zlib.crc32(file.getvalue()), max([x, x + 1], key=np.ndarray.max)[0], min([x], key=zlib.crc32) is x)


def case_text_that_the_script_runs():
    names = {"x": ramp(), "zlib": zlib}
    exec("found = zlib.crc32(x), type(x)", names)
    print(names["found"], outcome(exec, "1 +"))


def case_a_method_from_a_base_class():
    class Store(io.BytesIO):
        def put(self, x):
            return self.write(x)

    class Other:
        def write(self):
            return "other"

    print(Store().put(ramp()), Other().write(), ramp().sum.__name__)


def case_named_results():
    found = np.unique_counts(np.arange(COUNT) % 2)
    print(type(found), found.counts, b"clarray" in pickle.dumps(found))


def case_threads_and_coroutines():
    x = square()

    def work(row):
        x[row] += 1
        return zlib.crc32(x[row])

    async def later(array):
        await asyncio.sleep(0)
        return array

    with ThreadPoolExecutor(3) as pool:
        print(list(pool.map(work, range(12))), pool.submit(zlib.crc32, x).result())
    reader = threading.Thread(target=io.BytesIO(bytes(8)).readinto, args=(x,))
    reader.start()
    reader.join()
    print(x[0, :2], asyncio.run(later(x)) is x)


def case_doctests():
    def documented():
        """
        >>> x = ramp()
        >>> x[:2] += np.ones(2)
        >>> isinstance(x, np.ndarray), x[:3]
        (True, array([1., 2., 2.]))
        """

    test = doctest.DocTestParser().get_doctest(documented.__doc__, globals().copy(), "documented", None, 0)
    print(doctest.DocTestRunner().run(test))


def case_seeded_numbers():
    data, labels = np.arange(COUNT), list(range(COUNT))
    for each in (data, labels):
        np.random.seed(1)
        np.random.shuffle(each)
    print(
        data.tolist() == labels, np.random.rand(COUNT)[:2], np.random.RandomState(2).randn(SIDE, SIDE)[0, 0]
    )
    generator = np.random.default_rng(7)
    print(generator.normal(size=COUNT)[:2], generator.poisson(ramp())[-1], generator.integers(100))
    restored = np.random.default_rng()
    restored.bit_generator.state = generator.bit_generator.state
    fresh = np.random.default_rng()
    print(restored.random(COUNT)[0], copy.deepcopy(fresh).random(COUNT)[5] == fresh.random(COUNT)[5])


def case_errstate():
    with np.errstate(all="raise"):
        print(outcome(lambda: (ramp() / np.zeros(COUNT))[1]), outcome(lambda: np.log(ramp())[0]))


def case_warnings_as_errors():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        print(outcome(lambda: (1 / ramp())[0]), outcome(lambda: np.log(ramp())[0]), np.spacing(ramp())[1])
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        x = ramp()
        x /= x
        np.spacing(ramp())
        np.nanmean(np.full((2, COUNT), np.nan), axis=0)
    print([(each.lineno, str(each.message)) for each in seen])


if __name__ == "__main__":
    main(globals())
