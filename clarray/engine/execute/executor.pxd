cimport cython
from clarray.engine.batch cimport Batch
from clarray.engine.storage cimport Value

cdef class Execution:
    cdef Batch _batch
    cdef list _events
    cdef Py_ssize_t _done
    cdef object _images, _plan, _planner, _prepared, _stream
    cdef public object culprits

    @cython.locals(batch=Batch, value=Value, values=list, blocks=list, buffers=list, scalars=list, offsets=list)
    cdef _prepare(self, step, tuner)

    @cython.locals(value=Value, values=list, blocks=list)
    cdef _finish(self)
