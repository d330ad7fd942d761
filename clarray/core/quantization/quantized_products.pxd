cimport cython
from clarray.core.array cimport wrap
from clarray.engine.storage cimport Tensor
from clarray.engine.tape.recorder cimport Tape
from clarray.ir.operation cimport Operation

cpdef matmul(Tensor left, Tensor right, dtype)

@cython.locals(operation=Operation, tape=Tape, notes=dict)
cdef _times_vectors(Tensor matrix, int axis, Tensor vectors, dtype)
