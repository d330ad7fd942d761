"""SciPy's transforms. The module is also a backend for `scipy.fft.set_backend`."""

from clarray.fft import fftfreq, fftshift, ifftshift, rfftfreq
from clarray.scipy.fft.backend import (
    __ua_convert__ as __ua_convert__,
    __ua_domain__ as __ua_domain__,
    __ua_function__ as __ua_function__,
)
from clarray.scipy.fft.fourier import (
    fft,
    fft2,
    fftn,
    hfft,
    hfft2,
    hfftn,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)
from clarray.scipy.fft.hankel import fht, ifht
from clarray.scipy.fft.lengths import next_fast_len, prev_fast_len
from clarray.scipy.fft.trigonometric import dct, dctn, dst, dstn, idct, idctn, idst, idstn

__all__ = [
    "dct",
    "dctn",
    "dst",
    "dstn",
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "fht",
    "hfft",
    "hfft2",
    "hfftn",
    "idct",
    "idctn",
    "idst",
    "idstn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ifht",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "next_fast_len",
    "prev_fast_len",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]
