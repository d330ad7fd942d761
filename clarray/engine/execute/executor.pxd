cimport cython
from clarray.engine.batch cimport Batch
from clarray.engine.execute.launches cimport filled
from clarray.engine.storage cimport Value

@cython.final
cdef class _Stage:
    cdef list launches, offsets, outputs, preserved, released, scalars, slots
    cdef object images, scratch

@cython.final
cdef class Execution:
    cdef Batch _batch
    cdef _Stage _stage
    cdef list _blocks, _buffers, _events, _offsets, _scalars
    cdef Py_ssize_t _done
    cdef object _images, _plan, _planner, _stream
    cdef public object culprits

    @cython.locals(stages=list)
    cpdef run(self, tuner)

    @cython.locals(batch=Batch, stage=_Stage, value=Value, values=list, blocks=list, buffers=list, scalars=list,
                   offsets=list, is_new=bint, slot=Py_ssize_t, number=Py_ssize_t)
    cdef _prepare(self, step, list stages, tuner, allocate)

    @cython.locals(stage=_Stage, value=Value, values=list, events=list, at=Py_ssize_t, slot=Py_ssize_t,
                   number=Py_ssize_t)
    cdef _finish(self, launch, is_brief)
