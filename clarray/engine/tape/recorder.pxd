cimport cython
from clarray.engine.memo cimport Memo
from clarray.engine.storage cimport Storage, Tensor, Value, new_storage, new_value, pending
from clarray.engine.tape cimport host_reads
from clarray.engine.tape.runner cimport Runner
from clarray.ir.operation cimport Operation
from clarray.runtime.lock cimport Lock

cdef extern from "Python.h":
    void _untrack "PyObject_GC_UnTrack"(object)

cdef int LENT, SPARED

cdef class Tape(Runner):
    cdef public list _pinned
    cdef public Memo memo
    cdef public object checked, _allocated_since_check

    @cython.locals(value=Value, operand=Tensor, storage=Storage, is_immediate=bint)
    cpdef Storage record(self, Operation operation, operands, scalars, Storage target=*)

    @cython.locals(value=Value, lock=Lock, made=Storage, is_clear=bint)
    cpdef Storage record_few(
        self, Operation operation, Tensor first, Tensor second, Tensor third, scalars, Storage target)

    @cython.locals(storage=Storage)
    cdef bint _is_current(self, Tensor operand, Value reader, Py_ssize_t number) except -1

    cdef Storage _append(self, Value value, Storage target)

    @cython.locals(operand=Tensor, storage=Storage, storages=list, is_immediate=bint)
    cdef bint _make_way(self, list results, operands, bint is_urgent) except -1

    @cython.locals(storage=Storage, hosted=list, is_pinned=bint)
    cdef bint _open(self, list storages) except -1

    @cython.locals(operand=Tensor, storage=Storage, values=list, decoded=dict)
    cdef tuple _decoded(self, operands)

    cpdef number(self, Storage storage, dtype, offset)

@cython.locals(old=Value)
cdef _succeed(Storage storage, Value value)

@cython.locals(operand=Tensor, offsets=list, is_moved=bint)
cdef tuple _offsets_of(operands)

cdef _take_operands(Value value, Tensor first, Tensor second, Tensor third)
