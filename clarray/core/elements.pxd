cimport cython
from clarray.engine.storage cimport Tensor
from clarray.engine.tape.recorder cimport Tape

@cython.locals(tape=Tape)
cdef _number(Tensor array)
