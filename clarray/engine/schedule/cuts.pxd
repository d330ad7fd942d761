cimport cython
from clarray.engine.storage cimport Value
from clarray.ir.operation cimport Operation

@cython.locals(crossing=list, tokens=tuple, place=Py_ssize_t)
cdef _cheapest(entries, places)

@cython.locals(entry=Value, value=Value, index=Py_ssize_t, changes=list)
cdef list _crossing_bytes(entries)

@cython.locals(entry=Value, tokens=list)
cdef tuple _tokens(entries)

cdef class Bodies:
    cdef dict _rounds
    cdef tuple _tokens
    cdef Operation _update

    @cython.locals(entry=Value, last=Operation, at=Py_ssize_t)
    cpdef bint ends(self, list entries) except -1
