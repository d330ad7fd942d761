cimport cython
from clarray.engine.storage cimport Tensor
from clarray.engine.tape.recorder cimport Tape
from clarray.ir.operation cimport Operation

cdef object ClArray, _allocate

@cython.locals(tape=Tape, operation=Operation, result=Tensor, operand=Tensor, known=tuple)
cdef _repeated(token, Tensor array, other, bint is_reflected)
