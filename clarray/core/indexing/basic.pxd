cimport cython
from clarray.engine.storage cimport Tensor
from clarray.engine.tape.recorder cimport Tape
from clarray.ir.operation cimport Operation
from clarray.spec.layout cimport Layout

cdef int SCALAR, WRITABLE, _COPY, _ELEMENT, _VIEW
cdef dict _COPIES
cdef object ClArray

@cython.locals(outcome=int)
cpdef get(Tensor array, key)

@cython.locals(element=Tensor, tape=Tape, operation=Operation)
cdef _snapshot(Tensor array, offset)

@cython.locals(items=tuple, axis=Py_ssize_t, n=cython.longlong, index=cython.longlong, step=cython.longlong,
               shift=cython.longlong)
cdef _element(Layout source, key)

@cython.locals(source=Tensor, view=Layout, outcome=int)
cpdef put(Tensor array, key, value)

@cython.locals(source=Tensor)
cpdef assign(Tensor target, value)

@cython.locals(items=tuple, lengths=tuple, bounds=list, axis=Py_ssize_t)
cdef tuple _locate(Layout source, key)
