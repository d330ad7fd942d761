"""The placeholders of `keys.cl`, with which a kernel makes keys of the values that it reads."""

from typing import Any

import numpy as np

from clarray.spec import dtypes
from clarray.spec.dtypes import DType


def placeholders(dtype: DType, merges_zeros: bool) -> dict[str, Any]:
    key = np.dtype(f"u{dtype.itemsize}")
    return {
        "KEY": dtypes.c_name(key),
        "IS_SIGNED": int(dtype.kind == "i"),
        "INFINITY": 0 if dtype.kind in "iu" else hex(np.array(np.inf, dtype).view(key)),
        "MERGES_ZEROS": int(merges_zeros),
    }
