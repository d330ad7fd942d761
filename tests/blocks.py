"""Tensors of GGUF's block types, with the values that the gguf package finds in them."""

import numpy as np
import pytest
from comparing import sample

import clarray as ca

#: Where each has its float16 factors.
BLOCK_TYPES = {
    **dict.fromkeys(("q4_0", "q5_0", "q8_0", "iq4_nl", "iq4_xs"), (0,)),
    **dict.fromkeys(("q4_1", "q5_1", "q4_k", "q5_k"), (0, 2)),
    "q2_k": (80, 82),
    "q3_k": (108,),
    "q6_k": (208,),
}


def gguf_rows(name, shape, factors=None):
    """Rows of random blocks, and their values. The factors are modest unless they are given."""
    gguf = pytest.importorskip("gguf")
    kind = gguf.GGMLQuantizationType[name.upper()]
    block, size = gguf.GGML_QUANT_SIZES[kind]
    raw = np.random.default_rng(0).integers(256, size=(np.prod(shape) // block, size), dtype="uint8")
    for at in BLOCK_TYPES[name]:
        given = (
            sample(len(raw), seed=at) / 64 if factors is None else np.resize(np.roll(factors, at), len(raw))
        )
        raw[:, at : at + 2].view("float16")[:, 0] = given
    raw = raw.reshape(*shape[:-1], -1)
    with np.errstate(invalid="ignore"):
        return raw, gguf.quants.dequantize(raw, kind)


def gguf_tensor(name, shape, skipped=0, factors=None):
    """A view that starts `skipped` bytes into its buffer and ends with it, and its values."""
    raw, values = gguf_rows(name, shape, factors)
    file = ca.asarray(np.concatenate([np.zeros(skipped, "uint8"), raw.reshape(-1)]))
    return file.decorate(ca.TensorInfo(shape, name, offset=skipped)), values
