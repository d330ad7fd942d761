cimport cython
from clarray.engine.storage cimport Value
from clarray.ir.operation cimport Operation

cdef int HELD

cdef class Batch:
    cdef public list entries, offsets, scalars, values
    cdef public dict _numbers, _slots
    cdef public tuple apart, key
    cdef public bint interprets, is_runnable
    cdef public object known, placed

    @cython.locals(entry=Value, value=Value, key=list, values=list, scalars=list, offsets=list,
                   slot=Py_ssize_t, number=Py_ssize_t,
                   numbers=dict, own_slot=Py_ssize_t, first_state=Py_ssize_t, at=Py_ssize_t)
    cdef _describe(self, staying)

cdef Py_ssize_t _slot_of(Value value, list values) except -1

@cython.locals(update=Value, old=Value, reader=Value, slot=Py_ssize_t, number=Py_ssize_t, found=list)
cdef tuple _reads_apart(list entries, Py_ssize_t made_at, Py_ssize_t updated_at)
