cimport cython
from clarray.engine.memo cimport Memo
from clarray.engine.storage cimport Storage, Tensor, Value, new_storage, new_value, pending
from clarray.engine.tape cimport host_reads
from clarray.engine.tape.runner cimport Runner
from clarray.ir.operation cimport Operation

cdef bint IS_COMPILED
cdef int LENT, SPARED

cdef class Tape(Runner):
    cdef public list _pinned
    cdef public Memo memo
    cdef public object checked, _acquire, _allocated_since_check, _release

    @cython.locals(value=Value, operand=Tensor, is_plain=bint, is_moved=bint)
    cpdef Storage record(self, Operation operation, operands, scalars, Storage target=*)

    @cython.locals(old=Value, storage=Storage, operation=Operation, is_immediate=bint)
    cdef Storage _append(self, Value value, operands, Storage target, bint is_plain)

    @cython.locals(operand=Tensor, storage=Storage, storages=list, is_immediate=bint)
    cdef bint _make_way(self, list results, operands, bint is_urgent) except -1

    @cython.locals(storage=Storage, hosted=list, is_pinned=bint)
    cdef bint _open(self, list storages) except -1

    @cython.locals(operand=Tensor, storage=Storage, values=list, decoded=dict)
    cdef tuple _decoded(self, operands)

    cpdef number(self, Storage storage, dtype, offset)

@cython.locals(old=Value)
cdef _succeed(Storage storage, Value value)

@cython.locals(operand=Tensor, offsets=list)
cdef tuple _offsets_of(operands)

@cython.locals(operand=Tensor, other=Tensor, values=list)
cdef tuple _values_of(operands)
