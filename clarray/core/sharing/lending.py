"""True NumPy arrays that share a device array's data, for code that needs real memory.

While such an array lives, the host's copy is the truth for both sides: device work that reads the storage
uploads it first, and work that writes it is fetched back at once. After the last one has died, the storage
returns to the device when that next needs it.
"""

import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarray.core import conversion, precision
from clarray.core.array import READ_ONLY, SCALAR, WRITABLE, ClArray, wrap
from clarray.core.quantization import decoration
from clarray.engine.host_copy import HostCopy
from clarray.engine.storage import QuantizedStorage, Storage
from clarray.engine.tape.recorder import tape_of
from clarray.spec import dtypes, layout


class _Loan:
    """The base of a root array. All that is lent views that root, so this dies with the last of them."""

    def __init__(self, storage: Storage, copy: HostCopy, is_writable: bool) -> None:
        whole = storage.value.layout
        self.storage, self.copy = weakref.ref(storage), copy
        self.address = copy.memory.__array_interface__["data"][0]  # `ctypes` imports, which fails at exit
        self.__array_interface__ = {
            "data": (self.address, not is_writable),
            "shape": (whole.size,),
            "typestr": whole.dtype.str,
            "version": 3,
        }


def lend(array: ClArray, writable: bool = True) -> NDArray[Any]:
    """A view of the host's copy. One that cannot be written costs no upload afterwards."""
    storage, view = array._storage, array._layout
    writable = writable and array._mode == WRITABLE
    if not view.size or isinstance(storage, QuantizedStorage):  # which has no memory of real values to share
        host = array.get()
        host.flags.writeable = writable and not view.size
        return host
    with storage.tape.lock:
        storage.check_unmapped()
        copy = storage.tape.host_copy(storage, layout.byte_bounds(view, array._offset), writable)
        if (root := copy.loans[writable]() if writable in copy.loans else None) is None:
            root = np.asarray(_Loan(storage, copy, writable))
            copy.loans[writable] = weakref.ref(root)
    return np.ndarray(view.shape, view.dtype, root, array._offset, view.strides)


def adopt(host: NDArray[Any]) -> ClArray | None:
    """An array whose host copy is the memory of `host`, which nobody else may use. None unless dense."""
    view = layout.strided(host.shape, dtypes.canonical(host.dtype), host.strides)
    if not (view.is_dense and host.flags.aligned and host.size):
        return None
    order = tuple(sorted(range(host.ndim), key=lambda axis: -host.strides[axis]))
    tape = tape_of()
    array = conversion.new(layout.dense(host.shape, view.dtype, None if view.c_contiguous else order), tape)
    tape.host_copy(array._storage, (0, 0), False).hold(host.ravel("K").view(np.uint8))
    return array


def storage_of(array: ClArray) -> object:
    """An identity that an array shares with its views."""
    return array._storage


def most_bytes() -> int:
    """The size of the largest storage that the current device can hold."""
    return tape_of().device._handle.max_mem_alloc_size


def is_scalar(array: ClArray) -> bool:
    """Whether it stands for one of NumPy's scalars, which share nothing, and not for a 0-d array."""
    return array._mode == SCALAR


def is_lent(array: ClArray) -> bool:
    """Whether other code holds a view of the host's copy now."""
    return (copy := decoration.backing_of(array).host) is not None and copy.is_lent


def is_on_host(array: ClArray) -> bool:
    """Whether `lend` would move nothing."""
    copy = array._storage.host
    return copy is not None and copy.covers(layout.byte_bounds(array._layout, array._offset))


def fetch_all(array: ClArray) -> None:
    """Bring its whole storage to the host, so that any view of it can be lent without the device."""
    storage = array._storage
    if (nbytes := storage.value.layout.nbytes) and not isinstance(storage, QuantizedStorage):
        storage.tape.host_copy(storage, (0, nbytes), False)


def reclaim(host: NDArray[Any]) -> ClArray | None:
    """The device's view of the elements that `host` views in a host's copy, if there can be one."""
    loan: Any = host
    while isinstance(loan, np.ndarray):
        loan = loan.base
    if not isinstance(loan, _Loan) or (storage := loan.storage()) is None or storage.host is not loan.copy:
        return None
    offset = host.__array_interface__["data"][0] - loan.address
    if not dtypes.is_supported(host.dtype) or any(step % host.itemsize for step in (offset, *host.strides)):
        return None
    if host.dtype in dtypes.NARROWED and not precision.holds(host.dtype, storage.tape):
        return None
    view = layout.strided(host.shape, dtypes.canonical(host.dtype), host.strides)
    start, end = layout.byte_bounds(view, offset)
    if start < 0 or end > storage.value.layout.nbytes:
        return None
    return wrap(storage, view, offset, WRITABLE if host.flags.writeable else READ_ONLY)
