cimport cython
from clarray.engine.execute.routine cimport Routine
from clarray.engine.storage cimport Value
from clarray.ir.operation cimport Operation

cdef int BUFFER_BITS, BUFFERS, DEAD, DOUBLE, FLOAT, FLOATS, INTEGER, KEPT, RETAINED, SPARED, UNREAD, _DECODERS, _ROOMS, _STACK
cdef object COMMON

cpdef bint _is_possible(Operation operation) except -1

@cython.final
cdef class Interpreter:
    cdef public int done
    cdef public object _machine
    cdef object _family, _memory, _stream
    cdef dict _copies, _starts
    cdef list _buffers, _kept
    cdef long long[::1] _free, _steps, _words
    cdef unsigned long long[::1] _unsigned
    cdef double[::1] _doubles
    cdef float[::1] _floats
    cdef long long _stamp, _top
    cdef int _capacity, _items, _length, _live, _scratch, _step_count

    @cython.locals(routine=Routine)
    cpdef bint accepts(self, Operation operation) except -1

    @cython.locals(entry=Value, value=Value, routine=Routine, count=int, flags=int)
    cpdef int leading(self, list entries) except -1

    @cython.locals(end=int, words=int, value=Value)
    cpdef run(self, list entries, int count)

    @cython.locals(entry=Value, value=Value, routine=Routine, at=int, words=int)
    cdef int _find_last_reads(self, list entries, int count) except -1

    @cython.locals(room=int)
    cdef _begin(self, int words)

    @cython.locals(routine=Routine, value=Value, is_served=bint)
    cdef bint _write(self, Value entry, int at) except -1

    @cython.locals(count=int)
    cdef _allocate(self, Value value, int room)

    @cython.locals(stack=int)
    cdef _release(self, Value value)

    @cython.locals(value=Value, offsets=tuple, at=int, number=int, offset=cython.longlong)
    cdef _write_words(self, Value entry, Routine routine, long long result)

    @cython.locals(at=cython.longlong, step=int)
    cdef int _start(self, Routine routine) except -1

    cdef int _write_scalar(self, int at, int code, scalar) except -1

    @cython.locals(value=Value, number=int, at=int)
    cdef _save_arena(self, list entries, int end)

    @cython.locals(first=int, count=int, number=int)
    cdef _launch(self, int end)

    @cython.locals(value=Value)
    cdef _hand_over(self, int end)
