cimport cython
from clarray.engine.storage cimport Value
from clarray.ir.operation cimport Operation

cdef dict _CONSTANTS, _EXACT, _TYPES
cdef int SPARED, _DEEPEST

@cython.locals(operation=Operation, operands=list, inputs=Py_ssize_t, scalars=Py_ssize_t)
cpdef number(Value value, dtype, offset, transfers, int depth)

cdef _cast(found, dtype)
cdef _fetched(Value value, dtype, offset, transfers)
