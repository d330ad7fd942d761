"""Dtypes on a device without float64."""

from numpy.typing import DTypeLike

from clarray.core.warning import warn
from clarray.engine.tape import Tape
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.errors import PrecisionWarning

_warned: set[Tape] = set()


def on_device(dtype: DTypeLike | None, tape: Tape, asked: bool = True) -> DType:
    """What stands for `dtype` on a device. A double that was `asked` for is narrowed with a warning."""
    wanted = dtypes.canonical(dtype)
    if tape.features.fp64 or wanted not in dtypes.NARROWED:
        return wanted
    if asked and dtype is not None and tape not in _warned:
        _warned.add(tape)
        warn(f"{tape.device.name} has no float64, so float32 is used instead", PrecisionWarning)
    return dtypes.NARROWED[wanted]
