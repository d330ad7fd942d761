from clarray.core.elementwise cimport repeated
from clarray.core.errstate cimport is_calm

cdef object ClArray
