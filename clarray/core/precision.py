"""Dtypes on a device without float64."""

import warnings

from numpy.typing import DTypeLike

from clarray.engine.tape import Tape
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.errors import PrecisionWarning

_warned: set[Tape] = set()


def on_device(dtype: DTypeLike | None, tape: Tape, asked: bool = True) -> DType:
    """The dtype that stands for `dtype` on a device. A double that was `asked` for is narrowed with a warning."""
    wanted = dtypes.canonical(dtype)
    if tape.features.fp64 or wanted not in dtypes.NARROWED:
        return wanted
    if asked and dtype is not None and tape not in _warned:
        _warned.add(tape)
        warnings.warn(
            f"{tape.device.name} has no float64, so float32 is used instead", PrecisionWarning, stacklevel=4
        )
    return dtypes.NARROWED[wanted]
