"""NumPy on any OpenCL device. What is imported here is public; everything else is private."""

import importlib as _importlib
import typing as _typing

from clarray import compiled as _compiled  # noqa: F401 (first, since it decides how the others load)

# isort: split

from numpy import (
    False_ as False_,
    True_ as True_,
    base_repr as base_repr,
    binary_repr as binary_repr,
    bool as bool,
    bool_ as bool_,
    broadcast_shapes as broadcast_shapes,
    byte as byte,
    cdouble as cdouble,
    complex64 as complex64,
    complex128 as complex128,
    complexfloating as complexfloating,
    csingle as csingle,
    double as double,
    dtype as dtype,
    e as e,
    errstate as errstate,
    euler_gamma as euler_gamma,
    exceptions as exceptions,
    float16 as float16,
    float32 as float32,
    float64 as float64,
    floating as floating,
    format_float_positional as format_float_positional,
    format_float_scientific as format_float_scientific,
    generic as generic,
    get_printoptions as get_printoptions,
    geterr as geterr,
    half as half,
    iinfo as iinfo,
    index_exp as index_exp,
    inexact as inexact,
    inf as inf,
    int8 as int8,
    int16 as int16,
    int32 as int32,
    int64 as int64,
    int_ as int_,
    intc as intc,
    integer as integer,
    intp as intp,
    isscalar as isscalar,
    iterable as iterable,
    little_endian as little_endian,
    long as long,
    longlong as longlong,
    mintypecode as mintypecode,
    nan as nan,
    ndindex as ndindex,
    newaxis as newaxis,
    number as number,
    pi as pi,
    printoptions as printoptions,
    promote_types as promote_types,
    s_ as s_,
    set_printoptions as set_printoptions,
    seterr as seterr,
    short as short,
    signedinteger as signedinteger,
    single as single,
    typecodes as typecodes,
    typename as typename,
    ubyte as ubyte,
    uint as uint,
    uint8 as uint8,
    uint16 as uint16,
    uint32 as uint32,
    uint64 as uint64,
    uintc as uintc,
    uintp as uintp,
    ulong as ulong,
    ulonglong as ulonglong,
    unsignedinteger as unsignedinteger,
    ushort as ushort,
)

from clarray import codegen as codegen, fft as fft, lib as lib, linalg as linalg, random as random
from clarray.compat.serving import serve_cupy as serve_cupy
from clarray.core import elements as _elements, methods as _methods, operators as _operators  # noqa: F401 (they complete ClArray)
from clarray.core.array import ClArray as ClArray
from clarray.core.guard import transfer_guard as transfer_guard
from clarray.core.indexing.flat import flatiter as flatiter
from clarray.core.ufuncs import (
    abs as abs,
    absolute as absolute,
    acos as acos,
    acosh as acosh,
    add as add,
    arccos as arccos,
    arccosh as arccosh,
    arcsin as arcsin,
    arcsinh as arcsinh,
    arctan as arctan,
    arctan2 as arctan2,
    arctanh as arctanh,
    asin as asin,
    asinh as asinh,
    atan as atan,
    atan2 as atan2,
    atanh as atanh,
    bitwise_and as bitwise_and,
    bitwise_count as bitwise_count,
    bitwise_invert as bitwise_invert,
    bitwise_left_shift as bitwise_left_shift,
    bitwise_not as bitwise_not,
    bitwise_or as bitwise_or,
    bitwise_right_shift as bitwise_right_shift,
    bitwise_xor as bitwise_xor,
    cbrt as cbrt,
    ceil as ceil,
    conj as conj,
    conjugate as conjugate,
    copysign as copysign,
    cos as cos,
    cosh as cosh,
    deg2rad as deg2rad,
    degrees as degrees,
    divide as divide,
    divmod as divmod,
    equal as equal,
    exp as exp,
    exp2 as exp2,
    expm1 as expm1,
    fabs as fabs,
    float_power as float_power,
    floor as floor,
    floor_divide as floor_divide,
    fmax as fmax,
    fmin as fmin,
    fmod as fmod,
    frexp as frexp,
    gcd as gcd,
    greater as greater,
    greater_equal as greater_equal,
    heaviside as heaviside,
    hypot as hypot,
    invert as invert,
    isfinite as isfinite,
    isinf as isinf,
    isnan as isnan,
    lcm as lcm,
    ldexp as ldexp,
    left_shift as left_shift,
    less as less,
    less_equal as less_equal,
    log as log,
    log1p as log1p,
    log2 as log2,
    log10 as log10,
    logaddexp as logaddexp,
    logaddexp2 as logaddexp2,
    logical_and as logical_and,
    logical_not as logical_not,
    logical_or as logical_or,
    logical_xor as logical_xor,
    maximum as maximum,
    minimum as minimum,
    mod as mod,
    modf as modf,
    multiply as multiply,
    negative as negative,
    nextafter as nextafter,
    not_equal as not_equal,
    positive as positive,
    pow as pow,
    power as power,
    rad2deg as rad2deg,
    radians as radians,
    reciprocal as reciprocal,
    remainder as remainder,
    right_shift as right_shift,
    rint as rint,
    sign as sign,
    signbit as signbit,
    sin as sin,
    sinh as sinh,
    sqrt as sqrt,
    square as square,
    subtract as subtract,
    tan as tan,
    tanh as tanh,
    true_divide as true_divide,
    trunc as trunc,
)
from clarray.core.ufuncs.classes import ufunc as ufunc
from clarray.custom.elementwise_kernel import ElementwiseKernel as ElementwiseKernel
from clarray.custom.raw import RawKernel as RawKernel
from clarray.custom.reduction_kernel import ReductionKernel as ReductionKernel
from clarray.custom.tracing import fuse as fuse, vectorize as vectorize
from clarray.custom.written import Kernel as Kernel
from clarray.interop import (  # noqa: F401 (they register themselves)
    einops_backend as _einops_backend,
    pandas_keys as _pandas_keys,
    protocols as _protocols,
    scipy_functions as _scipy_functions,
    scipy_names as _scipy_names,
    scipy_outputs as _scipy_outputs,
)
from clarray.interop.dlpack import from_dlpack as from_dlpack
from clarray.interop.host_names import host_attribute as _host_attribute
from clarray.interop.model_files.loading import load_tensors as load_tensors
from clarray.interop.pyopencl_arrays import from_pyopencl as from_pyopencl, to_pyopencl as to_pyopencl
from clarray.lib.fitting import polyfit as polyfit
from clarray.lib.polynomials import (
    poly as poly,
    poly1d as poly1d,
    polyadd as polyadd,
    polyder as polyder,
    polydiv as polydiv,
    polyint as polyint,
    polymul as polymul,
    polysub as polysub,
    polyval as polyval,
    roots as roots,
)
from clarray.routines import methods as _routine_methods  # noqa: F401 (as above)
from clarray.routines.bits import packbits as packbits, unpackbits as unpackbits
from clarray.routines.creation.arrays import (
    arange as arange,
    array as array,
    asanyarray as asanyarray,
    asarray as asarray,
    ascontiguousarray as ascontiguousarray,
    asfortranarray as asfortranarray,
    astype as astype,
    copy as copy,
    empty as empty,
    empty_like as empty_like,
    eye as eye,
    full as full,
    full_like as full_like,
    identity as identity,
    linspace as linspace,
    ones as ones,
    ones_like as ones_like,
    zeros as zeros,
    zeros_like as zeros_like,
)
from clarray.routines.creation.grids import (
    c_ as c_,
    fromfunction as fromfunction,
    geomspace as geomspace,
    indices as indices,
    ix_ as ix_,
    logspace as logspace,
    meshgrid as meshgrid,
    mgrid as mgrid,
    ogrid as ogrid,
    r_ as r_,
)
from clarray.routines.creation.matrices import (
    diag as diag,
    diag_indices as diag_indices,
    diag_indices_from as diag_indices_from,
    diagflat as diagflat,
    diagonal as diagonal,
    fill_diagonal as fill_diagonal,
    mask_indices as mask_indices,
    trace as trace,
    tri as tri,
    tril as tril,
    tril_indices as tril_indices,
    tril_indices_from as tril_indices_from,
    triu as triu,
    triu_indices as triu_indices,
    triu_indices_from as triu_indices_from,
    vander as vander,
)
from clarray.routines.files import (
    array2string as array2string,
    array_repr as array_repr,
    array_str as array_str,
    frombuffer as frombuffer,
    fromfile as fromfile,
    fromiter as fromiter,
    fromstring as fromstring,
    genfromtxt as genfromtxt,
    load as load,
    loadtxt as loadtxt,
    save as save,
    savetxt as savetxt,
    savez as savez,
    savez_compressed as savez_compressed,
)
from clarray.routines.functional import (
    apply_along_axis as apply_along_axis,
    apply_over_axes as apply_over_axes,
)
from clarray.routines.indexing.piecewise import choose as choose, piecewise as piecewise, select as select
from clarray.routines.indexing.taking import (
    compress as compress,
    extract as extract,
    place as place,
    put as put,
    put_along_axis as put_along_axis,
    putmask as putmask,
    take as take,
    take_along_axis as take_along_axis,
)
from clarray.routines.linear_algebra.contraction import einsum as einsum, einsum_path as einsum_path
from clarray.routines.linear_algebra.cross_product import cross as cross
from clarray.routines.linear_algebra.products import (
    dot as dot,
    inner as inner,
    kron as kron,
    outer as outer,
    tensordot as tensordot,
    vdot as vdot,
)
from clarray.routines.linear_algebra.stacked_products import (
    matmul as matmul,
    matvec as matvec,
    vecdot as vecdot,
    vecmat as vecmat,
)
from clarray.routines.logic import (
    allclose as allclose,
    array_equal as array_equal,
    array_equiv as array_equiv,
    isclose as isclose,
    iscomplex as iscomplex,
    iscomplexobj as iscomplexobj,
    isneginf as isneginf,
    isposinf as isposinf,
    isreal as isreal,
    isrealobj as isrealobj,
)
from clarray.routines.manipulation.joining import (
    append as append,
    array_split as array_split,
    atleast_1d as atleast_1d,
    atleast_2d as atleast_2d,
    atleast_3d as atleast_3d,
    block as block,
    column_stack as column_stack,
    concat as concat,
    concatenate as concatenate,
    dsplit as dsplit,
    dstack as dstack,
    hsplit as hsplit,
    hstack as hstack,
    row_stack as row_stack,
    split as split,
    stack as stack,
    unstack as unstack,
    vsplit as vsplit,
    vstack as vstack,
)
from clarray.routines.manipulation.padding import pad as pad
from clarray.routines.manipulation.rearranging import (
    asarray_chkfinite as asarray_chkfinite,
    delete as delete,
    fliplr as fliplr,
    flipud as flipud,
    insert as insert,
    matrix_transpose as matrix_transpose,
    repeat as repeat,
    require as require,
    resize as resize,
    roll as roll,
    rollaxis as rollaxis,
    rot90 as rot90,
    tile as tile,
    trim_zeros as trim_zeros,
)
from clarray.routines.manipulation.shapes import (
    broadcast_arrays as broadcast_arrays,
    broadcast_to as broadcast_to,
    expand_dims as expand_dims,
    flip as flip,
    moveaxis as moveaxis,
    ndim as ndim,
    permute_dims as permute_dims,
    ravel as ravel,
    reshape as reshape,
    shape as shape,
    size as size,
    squeeze as squeeze,
    swapaxes as swapaxes,
    transpose as transpose,
)
from clarray.routines.math.convolution import convolve as convolve, correlate as correlate
from clarray.routines.math.differences import (
    cumulative_prod as cumulative_prod,
    cumulative_sum as cumulative_sum,
    diff as diff,
    ediff1d as ediff1d,
    gradient as gradient,
    trapezoid as trapezoid,
)
from clarray.routines.math.elementwise_functions import (
    clip as clip,
    copyto as copyto,
    imag as imag,
    real as real,
    where as where,
)
from clarray.routines.math.interpolation import interp as interp
from clarray.routines.math.nan_reductions import (
    nanargmax as nanargmax,
    nanargmin as nanargmin,
    nancumprod as nancumprod,
    nancumsum as nancumsum,
    nanmax as nanmax,
    nanmean as nanmean,
    nanmin as nanmin,
    nanprod as nanprod,
    nanstd as nanstd,
    nansum as nansum,
    nanvar as nanvar,
)
from clarray.routines.math.reductions import (
    all as all,
    amax as amax,
    amin as amin,
    any as any,
    argmax as argmax,
    argmin as argmin,
    cumprod as cumprod,
    cumsum as cumsum,
    max as max,
    min as min,
    prod as prod,
    sum as sum,
)
from clarray.routines.math.rounding import (
    around as around,
    fix as fix,
    nan_to_num as nan_to_num,
    real_if_close as real_if_close,
    round as round,
)
from clarray.routines.math.special import (
    angle as angle,
    i0 as i0,
    kaiser as kaiser,
    sinc as sinc,
    unwrap as unwrap,
)
from clarray.routines.quantizing import dequantize as dequantize, quantize as quantize
from clarray.routines.sets import (
    intersect1d as intersect1d,
    isin as isin,
    setdiff1d as setdiff1d,
    setxor1d as setxor1d,
    union1d as union1d,
    unique as unique,
    unique_all as unique_all,
    unique_counts as unique_counts,
    unique_inverse as unique_inverse,
    unique_values as unique_values,
)
from clarray.routines.sorting.partitioning import argpartition as argpartition, partition as partition
from clarray.routines.sorting.searching import (
    argwhere as argwhere,
    count_nonzero as count_nonzero,
    flatnonzero as flatnonzero,
    nonzero as nonzero,
    ravel_multi_index as ravel_multi_index,
    unravel_index as unravel_index,
)
from clarray.routines.sorting.sorts import (
    argsort as argsort,
    digitize as digitize,
    lexsort as lexsort,
    searchsorted as searchsorted,
    sort as sort,
    sort_complex as sort_complex,
)
from clarray.routines.statistics.averages import average as average, ptp as ptp
from clarray.routines.statistics.counts import bincount as bincount
from clarray.routines.statistics.covariance import corrcoef as corrcoef, cov as cov
from clarray.routines.statistics.histograms import (
    histogram as histogram,
    histogram2d as histogram2d,
    histogram_bin_edges as histogram_bin_edges,
    histogramdd as histogramdd,
)
from clarray.routines.statistics.moments import mean as mean, std as std, var as var
from clarray.routines.statistics.quantiles import (
    median as median,
    nanmedian as nanmedian,
    nanpercentile as nanpercentile,
    nanquantile as nanquantile,
    percentile as percentile,
    quantile as quantile,
)
from clarray.routines.support.execution import (
    asnumpy as asnumpy,
    evaluate as evaluate,
    explain as explain,
    get_array_module as get_array_module,
    synchronize as synchronize,
)
from clarray.routines.support.inspection import (
    __array_namespace_info__ as __array_namespace_info__,
    show_config as show_config,
)
from clarray.routines.support.introspection import (
    broadcast as broadcast,
    can_cast as can_cast,
    common_type as common_type,
    isdtype as isdtype,
    isfortran as isfortran,
    issubdtype as issubdtype,
    may_share_memory as may_share_memory,
    min_scalar_type as min_scalar_type,
    result_type as result_type,
    shares_memory as shares_memory,
)
from clarray.routines.support.timing import benchmark as benchmark
from clarray.routines.windows import (
    bartlett as bartlett,
    blackman as blackman,
    hamming as hamming,
    hanning as hanning,
)
from clarray.runtime.device import (
    Device as Device,
    current_device as current_device,
    devices as devices,
    get_default_memory_pool as get_default_memory_pool,
    is_available as is_available,
)
from clarray.runtime.profiler import profile as profile
from clarray.runtime.tuning.tuner import Tuner as Tuner, get_tuner as get_tuner, set_tuner as set_tuner
from clarray.spec.dtypes import finfo as finfo
from clarray.spec.errors import (
    CompileError as CompileError,
    DeviceError as DeviceError,
    HostFallbackWarning as HostFallbackWarning,
    OutOfMemoryError as OutOfMemoryError,
    PrecisionWarning as PrecisionWarning,
    TransferError as TransferError,
    TransferWarning as TransferWarning,
    TunerFileError as TunerFileError,
)
from clarray.spec.exports import exported as _exported
from clarray.spec.quantization import Quantization as Quantization
from clarray.spec.target import Target as Target
from clarray.spec.tensor_info import TensorInfo as TensorInfo

# isort: split
from clarray.interop import dask as _dask  # noqa: F401 (last, since it may register all the above with Dask)

__version__ = "0.2.0"
__array_api_version__ = "2025.12"

ndarray = ClArray

if _typing.TYPE_CHECKING:
    from ml_dtypes import bfloat16 as bfloat16

    from clarray import scipy as scipy
else:  # a checker would take every misspelt name for one of these
    __all__ = list(_exported(globals(), "codegen", "exceptions", "fft", "lib", "linalg", "random"))

    def __dir__():
        return [*__all__, "bfloat16", "scipy", *(name for name in globals() if name.startswith("__"))]

    def __getattr__(name):
        """Some names load when first used. A NumPy function that has no device version runs on the host."""
        if name == "bfloat16":
            return _importlib.import_module("ml_dtypes").bfloat16
        if name in ("load_ipython_extension", "unload_ipython_extension"):
            return getattr(_importlib.import_module("clarray.compat.notebooks"), name)
        return _importlib.import_module("clarray.scipy") if name == "scipy" else _host_attribute(name)
