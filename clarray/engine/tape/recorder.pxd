cimport cython
from clarray.engine.storage cimport Storage, Tensor, Value
from clarray.ir.operation cimport Operation

cdef int LENT, SPARED, _SMALL_FACTOR
cdef object _weak, nobody

cdef class Tape:
    cdef public list entries, _pinned, _unreported
    cdef public Py_ssize_t length
    cdef public bint is_watchful, _has_large, _is_due
    cdef public object checked, device, execution, features, lock, scrap, stream
    cdef public object _allocated_since_check, _bodies, _interpreter, _planner, _runs, _waste

    @cython.locals(value=Value, old=Value, storage=Storage, operand=Tensor, is_immediate=bint)
    cpdef Storage record(self, Operation operation, operands, scalars, Storage target=*)

    cpdef number(self, Storage storage, dtype, offset)
    cdef bint _is_full(self) except -1

@cython.locals(entry=Value, operations=list)
cdef tuple _operations_of(list entries)

@cython.locals(entry=Value)
cdef _drop_inputs(list entries)

@cython.locals(operand=Tensor, offsets=list)
cdef list _offsets_of(operands)

@cython.locals(operand=Tensor, other=Tensor)
cdef tuple _values_of(operands)
