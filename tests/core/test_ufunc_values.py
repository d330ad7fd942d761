"""The values of every ufunc on every dtype. docs/accuracy.md states the bounds that are held here."""

import re

import numpy as np
import pytest
from comparing import COMPLEXES, DTYPES, FLOATS, INTEGERS, flushes_subnormals, held, sample
from variants import variant

import clarray as ca
from clarray.codegen.writer import helpers
from clarray.core.ufuncs.classes import by_name
from clarray.ir.ops import spelling

# What OpenCL guarantees, in ULPs. The other real functions give NumPy's bits.
BOUNDS = {
    "cbrt": 2,
    "log1p": 2,
    **dict.fromkeys(["exp", "exp2", "expm1", "log", "log2", "log10"], 3),
    **dict.fromkeys(["sin", "cos", "sinh", "cosh", "arcsin", "arccos", "arcsinh", "arccosh", "hypot"], 4),
    **dict.fromkeys(["tan", "tanh", "arctan", "arctanh"], 5),
    "arctan2": 6,
    **dict.fromkeys(["power", "float_power"], 16),
    **dict.fromkeys(["logaddexp", "logaddexp2"], 8),
}
# In ULPs of the larger part. Each of these is made of a few real functions, whose errors add up.
COMPLEX_BOUNDS = {
    **dict.fromkeys(["multiply", "square", "divide", "reciprocal", "absolute", "sign", "sqrt"], 8),
    **dict.fromkeys(["exp", "log", "log2", "log10", "sin", "cos", "sinh", "cosh"], 32),
    **dict.fromkeys(["tan", "tanh", "arcsin", "arccos", "arctan", "arcsinh", "arccosh", "arctanh"], 32),
}
# These can cancel or magnify an error, or overflow early in NumPy, so they get moderate operands.
MODERATE_BOUNDS = {"exp2": 32, "expm1": 32, "log1p": 32, "power": 256, "float_power": 256}
# NumPy's own choice between 0.0 and -0.0 depends on the CPU.
EITHER_ZERO = {"maximum", "minimum", "fmax", "fmin"}
DIVIDING = {"divide", "sqrt", "reciprocal", "floor_divide", "divmod"}


@pytest.fixture(autouse=True)
def _quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def edges(dtype):
    """The values at which functions of `dtype` tend to go wrong."""
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        values = {0, 1, 2, 7, info.bits - 1, info.bits, -1, -2, -7, info.min, info.min + 1, info.max}
        return np.array(sorted(value for value in values if value >= info.min), dtype)
    info = np.finfo(dtype)
    sizes = np.array([0, info.smallest_subnormal, 0.5, 1, 2.5, 3, info.max, np.inf], dtype)
    return np.concatenate([sizes, -sizes, np.array([np.nan], dtype)])


def spread(count, dtype, seed):
    """Moderate values, and values of every magnitude."""
    rng, info = np.random.default_rng(seed), np.finfo(dtype)
    wide = rng.choice([-1, 1], count) * 2 ** rng.uniform(info.minexp - info.nmant, info.maxexp, count)
    return np.concatenate([rng.uniform(-limit, limit, count) for limit in (1, 8, 100)] + [wide]).astype(dtype)


def pairs(values):
    return np.repeat(values, len(values)), np.tile(values, len(values))


def as_complex(real, imaginary, dtype):
    return np.stack([real, imaginary], -1).view(dtype)[:, 0]


def operands(dtype, count):
    """Every pair of edge values, then random ones. The length is odd, so that a vector has a tail."""
    first, second = pairs(edges(dtype))
    if dtype.kind == "f":
        rest = [spread(count // 4, dtype, seed) for seed in (1, 2)]
    else:
        rest = [sample(count, dtype, seed) for seed in (1, 2)]
    x, y = np.concatenate([first, rest[0]]), np.concatenate([second, rest[1]])
    return x[: len(x) - 1 | 1], y[: len(y) - 1 | 1]


def accepts(name, *dtypes):
    function = getattr(np, name)
    try:
        function.resolve_dtypes((*dtypes[: function.nin], *[None] * function.nout))
    except TypeError:
        return False
    return True


def uses_doubles(name, inputs):
    function = getattr(np, name)
    loop = function.resolve_dtypes((*[x.dtype for x in inputs[: function.nin]], *[None] * function.nout))
    return any(dtype.char in "dD" for dtype in loop)


def call(name, *arrays):
    function = by_name[name] if isinstance(arrays[0], ca.ClArray) else getattr(np, name)
    results = function(*arrays[: function.nin])
    return results if isinstance(results, tuple) else (results,)


def more_precisely(name, inputs, dtype):
    """NumPy's result from a wider type, so that its own error does not count."""
    wider = {"float64": np.longdouble, "complex128": np.clongdouble}.get(dtype.name)
    wider = wider or np.promote_types(dtype, np.float64)
    return call(name, *(x.astype(dtype).astype(wider) for x in inputs))[0]


def last_place(wanted, size=0):
    """One ULP of each element, or of its larger part, or of `size` if that is larger."""
    info = np.finfo(wanted.dtype)
    for part in (wanted.real, wanted.imag):
        size = np.maximum(np.where(np.isfinite(part), abs(part), 0), size)
    return np.spacing(np.minimum(size, info.max * 0.75).astype(info.dtype))


def differs(got, wanted, ulps=0, size=0, signed_zeros=True):
    """Which elements are further off than `ulps`, of their own magnitude or of `size` if that is larger."""
    if wanted.dtype.kind == "c":
        parts = [np.where(np.isfinite(part), abs(part), 0) for part in (wanted.real, wanted.imag)]
        size = np.maximum(np.maximum(*parts), size)
        is_open = np.isnan(wanted) & (ulps > 0)  # beside a NaN, C leaves most signs open
        wrong = np.zeros(wanted.shape, bool)
        for part in (np.real, np.imag):
            ours, theirs = (np.where(is_open, abs(part(z)), part(z)) for z in (got, wanted))
            wrong |= differs(ours, theirs, ulps, size, signed_zeros)
        return wrong
    if wanted.dtype.kind != "f":
        return got != wanted
    unit = last_place(wanted, size)
    is_near = (got == wanted) | (abs(got - wanted) <= ulps * unit) | (np.isnan(got) & np.isnan(wanted))
    return ~is_near | (signed_zeros & (got == 0) & (wanted == 0) & (np.signbit(got) != np.signbit(wanted)))


def assert_none_wrong(failures):
    lines = []
    for name, inputs, got, wanted, wrong in failures:
        for i in np.flatnonzero(wrong)[:4]:
            arguments = ", ".join(str(x[i]) for x in inputs[: by_name[name].nin])
            lines.append(f"{name}({arguments}) = {got[i]!s}, not {wanted[i]!s}")
    assert not lines, "\n".join(lines)


def compute(names, inputs):
    """Each result on the device and from NumPy. All are recorded before one is read, so that they fuse."""
    if not ca.current_device().features.fp64:
        names = [name for name in names if not uses_doubles(name, inputs)]
    arrays = [ca.array(x) for x in inputs]
    recorded = (call(name, *arrays) for name in names)
    if ca.current_device().platform != "rusticl":  # which takes minutes to compile so long a kernel
        recorded = list(recorded)
    for name, results in zip(names, recorded, strict=True):
        for result, wanted in zip(results, call(name, *inputs), strict=True):
            assert result.dtype == wanted.dtype, name
            yield name, result.get(), wanted


def real_bound(name, dtype):
    """The error in ULPs that a real function may have on the current device."""
    device = ca.current_device()
    if name in BOUNDS and dtype.kind == "f":
        return 1 if dtype == np.float16 else BOUNDS[name]
    divides_exactly = device.features.correct_rounding or device.platform == "Oclgrind"
    return 3 if name in DIVIDING and dtype.char in "ef" and not divides_exactly else 0


def least_size(name, dtype):
    """Where a result can cancel, a small one is judged in ULPs of 1."""
    return int(name in MODERATE_BOUNDS if dtype.kind == "c" else name.startswith("logaddexp"))


def is_left_open(name, inputs, wanted):
    """Where NumPy or OpenCL does not settle the result."""
    is_open = np.zeros(wanted.shape, bool)
    if name == "reciprocal" and wanted.dtype.kind in "iu":
        is_open |= inputs[0] == 0  # NumPy casts an infinity there
    if flushes_subnormals():
        for values in (*inputs[: by_name[name].nin], wanted):
            if values.dtype.char in "fF":
                for part in (values.real, values.imag):
                    is_open |= (part != 0) & (abs(part) < np.finfo(part.dtype).tiny)
    return is_open


def real_reference(name, inputs, wanted):
    """What a real function should give, if NumPy gave `wanted`. It can be of a wider type."""
    if name in BOUNDS and wanted.dtype.kind == "f":
        return more_precisely(name, inputs, wanted.dtype)
    if name == "nextafter" and wanted.dtype == np.float16:
        # Of two equal operands C returns the second. NumPy before 2.5 returns the first for float16.
        return np.where(inputs[0] == inputs[1], inputs[1], wanted)
    return wanted


def check_real(names, inputs):
    failures = []
    for name, got, wanted in compute(names, inputs):
        wanted = real_reference(name, inputs, wanted).astype(got.dtype)
        ulps, size = real_bound(name, got.dtype), least_size(name, got.dtype)
        wrong = differs(got, wanted, ulps, size, name not in EITHER_ZERO)
        failures.append((name, inputs, got, wanted, wrong & ~is_left_open(name, inputs, wanted)))
    assert_none_wrong(failures)


def check_every_function(dtype, count, keeps=lambda name: True):
    dtype = np.dtype(dtype)
    names = [name for name in by_name if accepts(name, dtype, dtype) and keeps(name)]
    x, y = operands(dtype, count)
    if dtype.kind == "i" and "power" in names:
        names.remove("power")
        check_real(["power"], (x, y & np.iinfo(dtype).max))
    check_real(names, (x, y))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", FLOATS)
def test_floats(each_device, dtype):
    check_every_function(dtype, 160 if each_device.platform == "Oclgrind" else 40_000)


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
def test_integers(each_simulator, dtype):
    check_every_function(dtype, 40, lambda name: name not in BOUNDS or name in ("power", "arctan2", "exp"))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["int8", "int32", "uint64"])
def test_integers_on_a_real_device(real_device, dtype):
    check_every_function(dtype, 2000, lambda name: name not in BOUNDS or name == "power")


@pytest.mark.slow
@pytest.mark.parametrize("first", DTYPES[:-2])
def test_mixed_dtypes(first):
    x = np.resize(edges(np.dtype(first)), 17).repeat(3)
    for second in held(DTYPES[:-2]):
        y = np.resize(edges(np.dtype(second)), len(x))
        names = ["add", "multiply", "divide", "less", "equal", "maximum", "logical_and", "right_shift"]
        names += ["floor_divide", "remainder"] if {first, second} == {"int32", "int64"} else []
        check_real([name for name in names if accepts(name, x.dtype, y.dtype)], (x, y))


def test_int64_against_uint64_is_exact(each_device):
    signed = np.array([-(2**63), -1, 0, 2**53, 2**53 + 1, 2**63 - 1], "int64")
    unsigned = np.array([0, 2**53, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 1], "uint64")
    names = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
    check_real(names, (signed.repeat(6), np.tile(unsigned, 6)))
    check_real(names, (unsigned.repeat(6), np.tile(signed, 6)))


@pytest.mark.parametrize("dtype", FLOATS)
def test_ldexp(each_device, dtype):
    x = np.concatenate([edges(np.dtype(dtype)), spread(4, dtype, 0)])
    exponents = np.array([0, 1, -1, 15, -24, 127, -130, -149, 277, 1023, -1074, 2097, 2**40, -(2**40)])
    check_real(["ldexp"], (x.repeat(len(exponents)), np.tile(exponents, len(x))))


def test_every_float16(real_device):
    x = np.arange(2**16, dtype="uint16").view("float16")
    x = x[~np.isnan(x)]
    check_real(
        ["add", "multiply", "divide", "sqrt", "nextafter", "exp"],
        (x, np.random.default_rng(0).permutation(x)),
    )


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.not_on_llvmpipe("compiles for minutes")
def test_a_result_depends_on_neither_its_neighbours_nor_the_kernel(real_device, dtype):
    x, y = operands(np.dtype(dtype), 8000)
    order = np.random.default_rng(0).permutation(len(x))
    names = [name for name in BOUNDS if name != "float_power"]

    def results(*arrays):
        recorded = [call(name, *arrays)[0] for name in names]
        return [result.get() for result in recorded]

    in_order = results(ca.array(x), ca.array(y))
    shuffled = results(ca.array(x[order]), ca.array(y[order]))
    # A kernel that reads complex numbers has no vectors.
    with pytest.warns(np.exceptions.ComplexWarning):
        singly = results(
            *(ca.array(as_complex(each, each, np.result_type(x, 1j))).astype(dtype) for each in (x, y))
        )
    failures = []
    for name, wanted, among_others, apart in zip(names, in_order, shuffled, singly, strict=True):
        failures.append(
            (name, (x[order], y[order]), among_others, wanted[order], differs(among_others, wanted[order]))
        )
        failures.append((name, (x, y), apart, wanted, differs(apart, wanted)))
    assert_none_wrong(failures)


def test_a_huge_angle_does_not_spoil_the_small_ones(each_device):
    x = np.full(67, 1e-3, "float32")
    x[[3, 20, 37, 54, 66]] = 2**23, np.inf, np.nan, -1e30, 1e10
    check_real(["sin", "cos", "tan"], (x,))
    alone = [ca.sin(ca.array(x)[i]).item() for i in (0, 3)]
    assert alone == ca.sin(ca.array(x)).get()[[0, 3]].tolist()


def test_sines_on_both_sides_of_each_change_of_method(each_device):
    quarters = np.pi / 2 * np.geomspace(1, 90_000, 300).round()
    huge = np.geomspace(1e5, 3e38, 300)
    edges = np.float32([0, 1e-40, 1e-20, 4096, 65536])
    x = np.concatenate([quarters, huge, edges, np.nextafter(edges, np.float32(0))]).astype("float32")
    check_real(["sin", "cos"], (np.concatenate([x, -x]),))
    assert np.signbit(ca.sin(ca.array(np.float32([0.0, -0.0]))).get()).tolist() == [False, True]


@pytest.mark.parametrize("has_vectors", [True, False])
def test_a_widened_integer_is_compared_with_a_constant(each_device, has_vectors):
    host = np.int32([-(2**31), -1, 0, 1, 2**31 - 1])
    with variant(each_device, vectors=has_vectors and each_device.features.vectors):
        wide, zero = ca.array(host).astype("int64"), ca.arange(1)[:, None]
        found = [wide <= zero, wide > zero, wide]
        assert [x.ravel().tolist() for x in found] == [x.tolist() for x in (host <= 0, host > 0, host)]


def test_a_tiny_base_does_not_spoil_other_powers(each_device):
    assert (ca.array([1, 2, 4, 8], "int32") ** -3.0).tolist() == pytest.approx([1, 2**-3, 2**-6, 2**-9])
    for dtype in held(["float32", "float64"]):
        x = np.full(16 * 17, 3, dtype)
        x[::17] = np.resize([0, np.finfo(dtype).smallest_subnormal], 16)  # once in each lane
        check_real(["power"], (x, np.full_like(x, 0.3)))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_remainders_beside_whole_quotients(each_device, dtype):
    rng = np.random.default_rng(0)
    divisors = rng.standard_normal(200).astype(dtype)
    multiples = (divisors * np.floor(2 ** rng.uniform(0, np.finfo(dtype).nmant + 2, 200))).astype(dtype)
    x = np.concatenate([multiples, np.nextafter(multiples, 0), -np.nextafter(multiples, 2 * multiples)])
    check_real(["fmod", "remainder", "floor_divide"], (x, np.tile(divisors, 3)))


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_angles_at_multiples_of_half_pi(real_device, name):
    x = (np.arange(3000) * np.pi / 2).astype("float32")
    check_real([name], (np.concatenate([x, np.nextafter(x, 0), -x]),))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", FLOATS)
def test_scalar_exponents_and_divisors(each_device, dtype):
    x = np.concatenate([edges(np.dtype(dtype)), spread(60, dtype, 0)])
    for name, scalars in ("power", [1.5, -1.5, -0.5, 2.5]), ("divide", [2, -0.25, 3, 0, 2.0**-14, np.inf]):
        for scalar in scalars:
            got, inputs = getattr(ca, name)(ca.array(x), scalar).get(), (x, np.full_like(x, scalar))
            with np.errstate(all="ignore"):
                wanted = real_reference(name, inputs, getattr(np, name)(*inputs)).astype(dtype)
            wrong = differs(got, wanted, real_bound(name, got.dtype), least_size(name, got.dtype))
            assert_none_wrong([(name, inputs, got, wanted, wrong & ~is_left_open(name, inputs, wanted))])


def complex_edges(dtype):
    """A grid over the axes, both sides of every cut, the branch points, and the edges of overflow."""
    info = np.finfo(dtype)
    overflowing = np.log(info.max) + 0.25
    sizes = np.array([0, info.tiny, 1e-5, 0.5, 1, 2, 25, overflowing, 1e18, info.max, np.inf], info.dtype)
    return as_complex(*pairs(np.concatenate([sizes, -sizes, np.array([np.nan], info.dtype)])), dtype)


def check_complex(names, inputs, bounds, size=0):
    failures = []
    for name, got, wanted in compute(names, inputs):
        wrong = differs(got, wanted, bounds.get(name, 0), size, name not in EITHER_ZERO)
        failures.append((name, inputs, got, wanted, wrong & ~is_left_open(name, inputs, wanted)))
    assert_none_wrong(failures)


def complex_dtypes_and_devices(test):
    """Complex kernels have no vectors, so one simulator is enough."""
    return pytest.mark.parametrize("dtype", COMPLEXES)(
        pytest.mark.parametrize("is_real", [False, True])(test)
    )


@pytest.fixture
def chosen_device(request, is_real):
    return request.getfixturevalue("real_device" if is_real else "device")


@pytest.mark.slow
@complex_dtypes_and_devices
def test_complex_functions_on_cuts_and_at_extremes(chosen_device, dtype):
    z = complex_edges(dtype)
    names = [name for name in by_name if accepts(name, z.dtype) and by_name[name].nin == 1]
    check_complex([n for n in names if n not in (*MODERATE_BOUNDS, "square", "sign")], (z,), COMPLEX_BOUNDS)
    # NumPy's sign goes wrong where the modulus overflows.
    check_complex(["sign"], (z[np.isinf(z) | ~np.isinf(abs(z))],), COMPLEX_BOUNDS)


@pytest.mark.slow
@complex_dtypes_and_devices
def test_complex_functions_of_moderate_numbers(chosen_device, dtype):
    inputs = [sample(201, dtype, seed) for seed in (1, 2)]
    names = [name for name in by_name if accepts(name, inputs[0].dtype, inputs[1].dtype)]
    check_complex([name for name in names if name not in MODERATE_BOUNDS], inputs, COMPLEX_BOUNDS)
    check_complex(list(MODERATE_BOUNDS), inputs, MODERATE_BOUNDS, size=1)


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_pairs_of_special_values(dtype):
    parts = np.array([0, -1, 2, np.inf, np.nan], np.finfo(dtype).dtype)
    inputs = pairs(as_complex(*pairs(parts), dtype))
    names = [name for name in by_name if by_name[name].nin == 2 and accepts(name, *[np.dtype(dtype)] * 2)]
    check_complex([name for name in names if "power" not in name], inputs, COMPLEX_BOUNDS)


@pytest.mark.parametrize("dtype", COMPLEXES)
@pytest.mark.not_on_llvmpipe("loses the sign of some zeros")
def test_whole_complex_powers_are_exact(dtype):
    bases = np.array([0, 1j, -1, 1 + 1j, -2j, np.inf, complex(0, np.nan)], dtype)
    exponents = np.array([0, 1, 2, 3, 4, 7, 99, -1, -2, -9], dtype)
    check_complex(["power"], (bases.repeat(len(exponents)), np.tile(exponents, len(bases))), {})


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_results_near_zero_keep_their_digits(dtype):
    small = (sample(50, dtype) * 1e-12).astype(dtype)
    exact = small.astype("complex128")
    for function, wanted in [(ca.log1p, exact - exact**2 / 2), (ca.expm1, exact + exact**2 / 2)]:
        assert not differs(function(ca.array(small)).get(), wanted.astype(dtype), 32).any()
    check_complex(["log"], (1 + sample(50, dtype) / 1024,), COMPLEX_BOUNDS)


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_the_sign_of_an_extreme_complex_number_has_modulus_one(dtype):
    info = np.finfo(dtype)
    parts = np.array([info.smallest_subnormal, info.max])
    signs = ca.sign(ca.array(as_complex(parts, -parts, dtype))).get()
    assert not differs(signs, np.full(2, (1 - 1j) * 0.5**0.5, dtype), COMPLEX_BOUNDS["sign"]).any()


def test_single_precision_helpers_need_no_float64():
    for name, template in helpers._templates(helpers._FILES).items():
        if name == "vector_floor_divide":  # it is for integers, and only where the device has float64
            continue
        text = re.sub(r"(?s)#if 32 == 64.*?#else", "", template.substitute(spelling.placeholders("float2")))
        text = re.sub(r"(?s)(#if 32 == 32.*?)#else.*?#endif", r"\1", text)
        assert "double" not in text, name
        assert not re.findall(r"(?<![\w.])(?:\d+\.\d*|0x1p-?\d+)(?![\w.])", re.sub("//.*", "", text)), name
