cimport cython
from clarray.engine.storage cimport Value
from clarray.ir.operation cimport Operation
from clarray.spec.layout cimport Layout

@cython.final
cdef class _Type:
    cdef Operation constant
    cdef object highest, lowest, unpack

cdef dict _EXACT, _TYPES
cdef int SPARED, _DEEPEST, _PAGE
cdef object BOOL, FLOAT32, FLOAT64, INT64, _same
cdef _Type _DOUBLE, _LONG, _TRUTH

cdef _Type _type_of(dtype)

@cython.locals(operation=Operation, known=_Type, view=Layout, at=Py_ssize_t, inputs=Py_ssize_t)
cpdef number(Value value, dtype, long long offset, device, int depth)

@cython.locals(known=_Type)
cdef _cast(found, dtype)

@cython.locals(notes=dict, pages=dict, start=cython.longlong)
cdef _fetched(Value value, dtype, _Type known, long long offset, device)
