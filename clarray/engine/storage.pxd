cimport cython
from clarray.ir.operation cimport Operation
from clarray.spec.layout cimport Layout

# Values form no cycles, and the collector would take a quarter of a small loop's time.
@cython.no_gc
cdef class Value:
    cdef object __weakref__
    cdef public Operation operation
    cdef public Layout layout
    cdef public tuple inputs
    cdef public list offsets
    cdef public object block, notes, outputs, owner, place, scalars
    cdef public int flags, last, room
    cdef public long long reference, stamp

cdef class Storage:
    cdef object __weakref__
    cdef public Value value
    cdef public object host, mapping, tape
    cdef public bint is_pinned
    cdef public int mappings

cdef class Tensor:
    cdef object __weakref__
    cdef public Storage _storage
    cdef public Layout _layout
    cdef public object _base, _offset
    cdef public int _mode
