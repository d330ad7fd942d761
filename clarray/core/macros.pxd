cimport cython
from clarray.core.array cimport wrap
from clarray.core.errstate cimport is_calm
from clarray.engine.storage cimport Storage, Tensor, Value, new_storage, pending
from clarray.engine.tape.recorder cimport Tape

cdef int _MOST_ITEMS, _PATIENCE, _RARELY
cdef frozenset _BY_VALUE
cdef object ClArray

@cython.final
cdef class Repeater:
    cdef object _function
    cdef long long _misses

    @cython.locals(key=list, arrays=list, is_plain=bint, macro=_Macro)
    cpdef call(self, tuple args, dict options)

@cython.locals(array=Tensor, other=Tensor, storage=Storage, sharer=Py_ssize_t)
cdef bint _describe(item, list key, list arrays) except -1

@cython.final
cdef class _Macro:
    cdef list constants, entries, results
    cdef bint is_single

    @cython.locals(array=Tensor, value=Value, values=list, made=list, sources=list, view=tuple, base=tuple)
    cdef played(self, Tape tape, list arrays)
