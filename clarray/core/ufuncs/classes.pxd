from clarray.core cimport elementwise
from clarray.core.errstate cimport is_calm

cdef object ClArray
