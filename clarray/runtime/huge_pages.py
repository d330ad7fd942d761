"""Asks Linux to back a CPU device's large buffers with huge pages, as NumPy does for its arrays.

With small pages, a new buffer faults every 4 KiB, and a walk down a column misses the TLB at every row.
"""

import contextlib
import ctypes
import mmap

import numpy as np

from clarray.runtime.drivers.discovery import cl

_SMALLEST = 4 << 20


def advise(context: cl.Context, buffer: cl.Buffer, size: int) -> None:
    if size < _SMALLEST or not hasattr(mmap, "MADV_HUGEPAGE"):
        return
    with contextlib.suppress(cl.Error, OSError):  # it is only advice
        queue = cl.CommandQueue(context)  # the main one may be busy
        host, _ = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.READ, 0, (size,), np.dtype(np.uint8))
        start = -(-host.ctypes.data // mmap.PAGESIZE) * mmap.PAGESIZE
        length = size - (start - host.ctypes.data)
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(length), mmap.MADV_HUGEPAGE)
        host.base.release(queue).wait()
