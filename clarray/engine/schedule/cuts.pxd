cimport cython
from clarray.engine.storage cimport Value
from clarray.ir.operation cimport Operation

cdef Py_ssize_t _CONTEXT

@cython.locals(crossing=cython.longlong[::1], tokens=tuple, place=Py_ssize_t, least=cython.longlong)
cdef _cheapest(entries, places)

@cython.locals(entry=Value, value=Value, index=Py_ssize_t, crossing=cython.longlong[::1], nbytes=cython.longlong)
cdef _crossing_bytes(entries)

@cython.locals(entry=Value, tokens=list)
cdef tuple _tokens(entries)

cdef class Bodies:
    cdef dict _rounds, _trends
    cdef object _closer
    cdef tuple _tokens
    cdef Operation _update

    @cython.locals(entry=Value, is_alike=bint)
    cpdef bint ends(self, list entries) except -1

    @cython.locals(trend=list, step=cython.longlong, before=cython.longlong)
    cdef bint _ends_a_trend(self, Operation update) except -1

    @cython.locals(entry=Value, last=Operation, at=Py_ssize_t)
    cdef bint _ends_with_one_shape(self, list entries) except -1
