cimport cython
from clarray.core.array cimport wrap
from clarray.engine.storage cimport Tensor
from clarray.engine.tape.recorder cimport Tape
from clarray.spec.layout cimport Layout

cdef int WRITABLE

@cython.locals(array=Tensor, key=list, arrays=list)
cdef _joined(parts, Layout like, Tape tape, fill)

cdef _as_dtype(Tensor array, Layout like)
