"""What the statements of a random program can call, with NumPy and with clarray.

NumPy has no decorations or quantized views, so those are modelled here. Scales are powers of two, which
makes decoding exact.
"""

import contextlib
import math

import numpy as np

import clarray as ca

#: The variables: arrays of any kind, squares and lines of one side, and quantized views.
FREE, SQUARES, LINES, CODED = "abcde", "lmn", "uv", "pq"


def scope_of(xp):
    def data(shape, dtype, seed):
        real, imag = np.random.default_rng(seed).integers(-40, 40, (2, *shape))
        kind = np.dtype(dtype).kind
        return xp.array(
            {"b": real > 0, "f": real / 4, "c": real / 4 + imag * 1j}.get(kind, real).astype(dtype)
        )

    def noise(shape, dtype, seed):
        real, imag = np.random.default_rng(seed).uniform(-4, 4, (2, *shape))
        values = {"f": real, "c": real + imag * 1j}.get(np.dtype(dtype).kind, (real * 10).astype(int))
        return xp.array(values.astype(dtype))

    return {"xp": xp, "data": data, "noise": noise, "seen": []} | (_MODELLED if xp is np else _REAL)


def outcome(xp, lines):
    """All that a program has read on its way, and what it holds at its end."""
    scope = scope_of(xp)
    with np.errstate(all="ignore"):
        for line in lines:
            exec(line, scope)
        held = {name: scope[name] for name in FREE + SQUARES + LINES if name in scope}
        held |= {name: scope["real"](scope[name]) for name in CODED if name in scope}
    held |= {f"seen[{number}]": x for number, x in enumerate(scope["seen"])}
    return {name: np.asarray(x) for name, x in held.items()}


def _scales(shape, axis, block_size):
    blocks = -(-shape[axis] // (block_size or 1))
    grid = (*shape[:axis], blocks, *shape[axis + 1 :]) if block_size else (blocks,)
    return (2.0 ** (np.arange(math.prod(grid)) % 3 - 1)).astype("float32").reshape(grid)


def _unpacked_shape(shape, stored):
    return (*shape[:-1], 2 * shape[-1]) if stored.endswith("4") else shape


class _Quantized:
    """The real values of the codes `x`, or of its nibbles."""

    def __init__(self, x, stored, zero, axis=None, block_size=None):
        self.x, self.zero, self.is_packed = x, zero, stored.endswith("4")
        self.shape = shape = _unpacked_shape(x.shape, stored)
        limits = {"int4": (-8, 7), "uint4": (0, 15)}
        self.limits = limits.get(stored) or (np.iinfo(stored).min, np.iinfo(stored).max)
        if axis is None:
            self.scale = np.float32(0.5)
        elif block_size:
            self.scale = _scales(shape, axis, block_size).take(np.arange(shape[axis]) // block_size, axis)
        else:
            self.scale = _scales(shape, axis, None).reshape(-1, *[1] * (len(shape) - axis - 1))

    def decoded(self):
        codes, lowest = self.x.astype("int32"), self.limits[0]
        if self.is_packed:
            codes = (np.stack([codes, codes >> 4], -1).reshape(self.shape) - lowest) % 16 + lowest
        return np.ascontiguousarray((codes - self.zero).astype("float32") * self.scale)

    @contextlib.contextmanager
    def editing(self):
        yield (values := self.decoded())
        codes = np.clip(np.rint(values / self.scale) + self.zero, *self.limits).astype("int32")
        self.x[...] = codes[..., ::2] & 15 | codes[..., 1::2] << 4 if self.is_packed else codes


def _quantized(x, stored, zero, axis=None, block_size=None):
    shape = _unpacked_shape(x.shape, stored)
    scale = 0.5 if axis is None else _scales(shape, axis, block_size)
    strides = None if stored.endswith("4") else x.strides
    quantization = ca.Quantization(scale, zero, axis, block_size)
    return x.decorate(ca.TensorInfo(shape, stored, strides, x.info.offset, quantization))


def _mapped_fill(x, value):
    with x.map() as host:
        host[...] = value


_MODELLED = {
    "decorated": lambda x, shape, dtype, strides, offset: np.ndarray(shape, dtype, x, offset, strides),
    "quantized": _Quantized,
    "real": _Quantized.decoded,
    "editing": _Quantized.editing,
    "snapshot": np.copy,  # NumPy's own assignment mishandles some overlaps
    "fetched": np.array,
    "pin": lambda x: None,
    "mapped_fill": np.ndarray.fill,
}
_REAL = {
    "decorated": lambda x, shape, dtype, strides, offset: x.decorate(
        ca.TensorInfo(shape, dtype, strides, x.info.offset + offset)
    ),
    "quantized": _quantized,
    "real": lambda q: q,
    "editing": contextlib.nullcontext,
    "snapshot": lambda x: x,
    "fetched": ca.asnumpy,
    "pin": lambda x: x.buffer,
    "mapped_fill": _mapped_fill,
}
