cimport cython
from clarray.ir.operation cimport Operation
from clarray.spec.layout cimport Layout

@cython.final
cdef class Value:
    cdef object __weakref__
    cdef public Operation operation
    cdef public Layout layout
    cdef public tuple inputs, offsets
    cdef public object block, notes, outputs, owner, place, scalars
    cdef public int flags, last, room, slot
    cdef public long long reference, stamp

    cpdef bint is_named(self) except -1

cdef class Storage:
    cdef object __weakref__
    cdef public Value value
    cdef public object host, mapping, tape
    cdef public bint is_pinned, is_quantized
    cdef public int mappings

    cpdef take(self, Value value)
    cpdef bint is_plain(self) except -1

cdef class Tensor:
    cdef object __weakref__
    cdef public Storage _storage
    cdef public Layout _layout
    cdef public object _base
    cdef public long long _offset
    cdef public int _mode

@cython.locals(value=Value)
cpdef Value new_value(Layout layout)

@cython.locals(value=Value)
cpdef Value pending(Operation operation, inputs, scalars)

@cython.locals(storage=Storage)
cpdef Storage new_storage(tape, Value value)
