cimport cython
from clarray.core.array cimport wrap
from clarray.engine.storage cimport Tensor
from clarray.engine.tape.recorder cimport Tape

cdef int WRITABLE, _MOST_ELEMENTS
cdef object ClArray

@cython.locals(items=list, columns=Py_ssize_t, at=Py_ssize_t, first=Tensor, array=Tensor, own=Tape, has_numbers=bint)
cpdef array_of(data, Tape tape)
