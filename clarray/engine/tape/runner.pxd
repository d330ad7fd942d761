cimport cython
from clarray.engine.batch cimport Batch
from clarray.engine.execute.interpreter cimport Interpreter
from clarray.engine.schedule.cuts cimport Bodies
from clarray.engine.storage cimport Value

cdef int _SMALL_FACTOR

cdef class Runner:
    cdef public list entries, _unreported
    cdef public Py_ssize_t length
    cdef public bint _has_large, _is_due
    cdef public str execution
    cdef public Bodies _bodies
    cdef public Interpreter _interpreter
    cdef public object device, features, lock, scrap, stream, _planner, _runs, _waste

    cdef bint _is_full(self) except -1

    @cython.locals(entry=Value, start=Py_ssize_t, end=Py_ssize_t, least=Py_ssize_t, asked=Py_ssize_t)
    cdef _before_small_run(self)

    @cython.locals(runs=list)
    cdef bint _is_frequent(self) except -1

    @cython.locals(entries=list, interpreter=Interpreter, least=Py_ssize_t, count=Py_ssize_t)
    cdef _interpret(self, bint builds=*)

    @cython.locals(entries=list, interpreter=Interpreter)
    cdef _run_interpreted(self, Py_ssize_t count)

    @cython.locals(entries=list, staying=list, batch=Batch)
    cpdef _run_prefix(self, Py_ssize_t count, bint raises=*)

    cpdef bint interprets(self) except -1

@cython.locals(entry=Value, before=set)
cdef bint _stores_large(list entries, Py_ssize_t cut) except -1

@cython.locals(entry=Value)
cdef bint _are_small(list entries) except -1

@cython.locals(entry=Value, operations=list)
cdef tuple _operations_of(list entries)

@cython.locals(entry=Value)
cdef _drop_inputs(list entries)
