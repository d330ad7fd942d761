cimport cython
from clarray.engine.storage cimport Tensor
from clarray.engine.tape.recorder cimport Tape
from clarray.ir.operation cimport Operation

@cython.locals(tape=Tape, operation=Operation)
cdef _unary(op, Tensor x)
