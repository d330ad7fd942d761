"""`ElementwiseKernel` and `ReductionKernel`."""

import numpy as np
import pytest
from comparing import assert_same, sample

import clarray as ca

GAP = ca.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)", "gap")
NORM = ca.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", "norm")


@pytest.mark.parametrize("dtype", ["uint8", "int32", "int64", "float32", "float64"])
def test_placeholders_broadcasting_and_scalars(each_simulator, dtype):
    a, b = (np.abs(sample(shape) * 3).astype(dtype) for shape in ((5, 21), (21,)))
    assert_same(GAP(ca.array(a), ca.array(b)), (a - b) * (a - b))
    assert_same(GAP(ca.array(a).T, 2), ((a - 2) * (a - 2)).T)


def test_it_fuses_with_its_neighbours(each_device):
    host = sample(100)
    x = ca.array(host)
    with ca.profile() as counts:
        result = GAP(GAP(x * 2, 1), x) + 1
    assert counts.launches == 1
    assert_same(result, np.square(np.square(host * 2 - 1) - host) + 1)


def test_given_outputs_can_be_read_or_left_alone():
    kernel = ca.ElementwiseKernel("T x", "T total, int32 count", "if (x < 0) continue; total += x; count++")
    totals, counts = ca.ones((2, 4), "float32"), ca.zeros(4, "int32")
    returned = kernel(ca.array([1, -1, 2, 3], "float32"), totals[1], counts)
    assert returned[1] is counts
    assert (totals.tolist(), counts.tolist()) == ([[1, 1, 1, 1], [2, 1, 3, 4]], [1, 0, 1, 1])


@pytest.mark.not_on_llvmpipe("crashes in LLVM as it compiles this")
def test_an_output_decides_its_placeholder():
    kernel = ca.ElementwiseKernel("X x", "Y y", "y = x * Y(2)")
    assert kernel(ca.array([1.25]), ca.empty(1, "int8")).tolist() == [2]
    with pytest.raises(TypeError, match="pass the outputs"):
        kernel(ca.array([1.25]))


def test_the_index_counts_in_c_order_whatever_the_layout():
    kernel = ca.ElementwiseKernel("T x", "int64 y", "y = 100 * _ind.size() + i")
    assert_same(kernel(ca.zeros((4, 3)).T), 1200 + np.arange(12).reshape(3, 4))


@pytest.mark.parametrize("dtype", ["bool", "int16", "float16", "float32", "complex64"])
def test_raw_arguments(each_device, dtype):
    kernel = ca.ElementwiseKernel("raw T x, int32 shift", "T y", "y = x[(i + shift) % x.size()]")
    host, out = sample((4, 6), dtype), ca.zeros((3, 8), dtype)
    kernel(ca.array(host).T[2:], ca.array([1, 2, 3], "int32")[:, None], out[:, ::2])
    expected = np.zeros((3, 8), dtype)
    expected[:, ::2] = host.T[2:].ravel()[(np.arange(12).reshape(3, 4) + np.arange(1, 4)[:, None]) % 16]
    assert_same(out, expected)


def test_raw_outputs_size_and_shape():
    kernel = ca.ElementwiseKernel("raw T x", "raw T y", "y[_ind.size() - 1 - i] = x[i * x.shape()[1]]")
    x, whole = ca.arange(12).reshape(4, 3), ca.zeros(8, "int64")
    assert kernel(x, size=4).tolist() == [9, 6, 3, 0]
    kernel(x, whole[1::2], size=4)
    assert whole.tolist() == [0, 9, 0, 6, 0, 3, 0, 0]
    assert kernel(x, size=0).shape == (0,)


def test_an_input_that_overlaps_the_output_is_read_first():
    x = ca.arange(6)
    ca.ElementwiseKernel("raw T x", "T y", "y = x[i]")(x[:-1], x[1:])
    GAP(x[1:], 0, x[:-1])
    assert x.tolist() == [0, 1, 4, 9, 16, 4]


def test_preambles_with_the_same_names_do_not_clash(each_device):
    def scaled(by):
        preamble = f"#define flat {by}\n__device__ T twist(T v) {{ return v * flat; }}"
        return ca.ElementwiseKernel(
            "T x", "T y", "y = twist(x) + EXTRA", preamble=preamble, options=["-DEXTRA=1"]
        )

    triple = scaled(3)
    assert triple(scaled(2)(triple(ca.arange(3)) * 1.0)).tolist() == [10, 28, 46]


def test_cuda_spellings(real_device):
    operation = "long long n = 1LL << 40; y = abs(x) - 5 + max(float(x), 0) + sqrtf(static_cast<T>(n >> 38))"
    assert ca.ElementwiseKernel("T x", "float32 y", operation)(ca.array([-1, 2], "int32")).tolist() == [-2, 1]


def test_padding_never_reaches_a_snippet(each_device):
    steps = "y = 0; for (T n = x; n != 1; n = n % 2 ? 3 * n + 1 : n / 2) y++"  # endless for 0
    assert ca.ElementwiseKernel("T x", "T y", steps)(ca.array([1, 2, 3, 27, 6])).tolist() == [0, 1, 7, 111, 8]


def test_the_parts_of_a_complex_value_are_also_fields():
    z = ca.array([1 + 2j, 3j])
    swap = ca.ElementwiseKernel("T z", "T w", "w.real = z.imag; w.imag = z.real", return_tuple=True)
    assert swap(z)[0].tolist() == [2 + 1j, 3]


@pytest.mark.parametrize("in_params", ["T x", "raw T x"])
def test_a_compile_error_comes_at_the_call_with_the_line(each_device, in_params):
    kernel, x = ca.ElementwiseKernel(in_params, "T y", "y = 1;\ny += oops"), ca.arange(3)
    with pytest.raises(ca.CompileError, match=r"operation, line 2: y \+= oops") as raised:
        kernel(x, x)
    assert "oops" in raised.value.log
    assert x.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (TypeError, GAP),
        (TypeError, lambda x: GAP(x, x.astype("int32"))),
        (TypeError, lambda x: GAP(x, x, np.zeros(3))),
        (TypeError, lambda x: GAP(x, "1")),
        (TypeError, lambda x: GAP(x, 1j)),
        (ValueError, lambda x: GAP(x, x[1:])),
        (ValueError, lambda x: GAP(x, x, x[:1])),
        (ValueError, lambda x: GAP(x, x, size=3)),
        (ValueError, lambda x: GAP(1, 2)),
        (ValueError, lambda x: ca.ElementwiseKernel("T", "T y", "")),
        (ValueError, lambda x: ca.ElementwiseKernel("T i", "T y", "")),
        (ValueError, lambda x: ca.ElementwiseKernel("float x", "T y", "")),
        (ValueError, lambda x: ca.ElementwiseKernel("const T x", "T y", "")),
        (ValueError, lambda x: ca.ElementwiseKernel("T x", "T x", "")),
        (ValueError, lambda x: ca.ElementwiseKernel("T x", "T y", "", "a b")),
        (np.exceptions.AxisError, lambda x: NORM(x, axis=1)),
        (ValueError, lambda x: NORM(x, out=x)),
        (TypeError, lambda x: NORM(x, x, x)),
    ],
)
def test_bad_calls_change_nothing(error, call):
    x = ca.array([1.0, 2, 3])
    with pytest.raises(error):
        call(x)
    assert x.tolist() == [1, 2, 3]


@pytest.mark.slow
@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2), ()])
@pytest.mark.parametrize("shape", [(5, 6, 37), (1, 3, 1), (0, 3, 2)])
def test_reductions_over_axes(each_simulator, axis, shape):
    host = sample(shape)
    for keepdims in (False, True):
        expected = np.sqrt(np.sum(host * host, axis, keepdims=keepdims))
        assert_same(NORM(ca.array(host), axis=axis, keepdims=keepdims), expected, rtol=1e-6)


def test_a_repeated_reduction_reads_its_new_arguments():
    host = sample((4, 9))
    x = ca.array(host)
    for row in range(3):
        assert_same(NORM(x[row : row + 2], axis=1), np.sqrt((host[row : row + 2] ** 2).sum(1)), rtol=1e-6)


@pytest.mark.slow
@pytest.mark.needs_float64
def test_a_long_reduction_fuses_and_fills_a_given_output(each_device):
    kernel = ca.ReductionKernel(
        "T x, T y, float64 bias",
        "float64 mean, int64 count",
        "x * y",
        "a + b",
        "count = _in_ind.size() / _out_ind.size(); mean = (double)a / count + bias",
        0,
        reduce_type="long long",
    )
    x, outs = ca.array(np.full(70_000, 100, "int8")), (ca.zeros(()), ca.zeros((), "int64"))
    with ca.profile() as counts:
        kernel(x + 1, x, 0.5, *outs)
    assert counts.launches <= 2
    assert [out.item() for out in outs] == [10100.5, 70_000]


def test_reductions_with_raw_arguments_counters_and_another_identity():
    weighted = ca.ReductionKernel("T x, raw T w", "T y", "x * w[_J] + _i", "min(a, b)", "y = a", "INFINITY")
    host, weights = sample((3, 9)), sample(9, seed=1)
    expected = (host * weights + np.arange(3, dtype="float32")[:, None]).min(1)
    assert_same(weighted(ca.array(host), ca.array(weights), axis=1), expected)


def test_a_scalar_in_a_reducer_keeps_the_sign_of_its_zero():
    signed = ca.ReductionKernel("T x, T s", "T y", "x", "copysign(fabs(a) + fabs(b), s)", "y = a", "0")
    assert [signed(ca.ones(3, "float32"), zero).item() for zero in (0.0, -0.0)] == [3, -3]


def test_an_empty_reduction_needs_an_identity():
    with pytest.raises(ValueError, match="no identity"):
        ca.ReductionKernel("T x", "T y", "x", "a + b", "y = a", None)(ca.zeros(0))


def test_a_reduction_names_the_expression_that_does_not_compile():
    with pytest.raises(ca.CompileError, match=r"reduce_expr, line 1: .*a \+ oops"):
        ca.ReductionKernel("T x", "T y", "x", "a + oops", "y = a", 0)(ca.ones(3))


@pytest.mark.parametrize("in_params", ["T x", "T x, raw T unused"])
@pytest.mark.not_on_llvmpipe("gets the sign of a widened integer wrong")
def test_return_keeps_what_was_assigned(each_device, in_params):
    kernel, x = (
        ca.ElementwiseKernel(in_params, "T y", "y = 1; if (x > 0) return; T z = 2; y = z"),
        ca.arange(3),
    )
    assert kernel(*[x] * kernel.nin).tolist() == [2, 1, 1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("abs(n++)", [3, 2]),
        ("max(n++, 0)", [0, 2]),
        ("min(1, max(min(n++, 5), -2))", [-2, 1]),
        ("fmin(pow(x, 2.0), n++ + 10)", [7, 4]),
        ("max(x * NAN, n++) * !T(0)", [-3, 2]),
    ],
)
def test_overloaded_functions_mix_types_and_evaluate_once(real_device, expression, expected):
    kernel = ca.ElementwiseKernel("T x", "T y, int32 n", f"n = x; y = {expression}")
    y, n = kernel(ca.array([-3, 2], "float32"))
    assert (y.tolist(), n.tolist()) == (expected, [-2, 3])


def test_atomic_add_takes_no_narrow_integers(each_device):
    total = ca.ElementwiseKernel("T x", "raw T y", "atomicAdd(&y[0], x)")
    assert total(ca.arange(5, dtype="int32"), ca.zeros(1, "int32")).tolist() == [10]
    with pytest.raises(ca.CompileError):
        total(ca.ones(2, "uint8"), ca.zeros(4, "uint8"))


def test_names_derived_from_a_parameter_are_the_users_own():
    operation = (
        "int x_size = 10, x_shape[] = {100}; y = x.size() + x.shape()[0] + x_size + x_shape[0] + x_given"
    )
    kernel = ca.ElementwiseKernel("raw T x, T x_given", "T y", operation)
    assert kernel(ca.arange(3), 1000, ca.arange(1)).tolist() == [1116]


def test_macros_stay_within_their_kernel(each_device):
    operation = "y = min(x, 2) + sqrtf(x * x) + (int)M_PI_F"
    preamble = "#define min(a, b) 10\n#define sqrtf(a) 20\n#define M_PI_F 30"
    own, plain = (ca.ElementwiseKernel("T x", "T y", operation, preamble=text) for text in (preamble, ""))
    x = ca.array([1, 3], "float32")
    assert (own(x) + plain(x)).tolist() == [65, 68]


@pytest.mark.parametrize(
    "options",
    [
        ["-D", "A=2"],
        ["--define-macro=A=2"],
        ["-O3 -DB -DA=B+1"],
        ["-DF(v)=v + 1", "-DA=F(1)", "--use_fast_math"],
    ],
)
def test_spellings_of_options(options):
    kernel = ca.ElementwiseKernel("T x", "T y", "y = n", loop_prep="int n = A", options=options)
    assert kernel(ca.arange(1)).tolist() == [2]
    with pytest.raises(TypeError):
        ca.ElementwiseKernel("T x", "T y", "", options=options[0])


@pytest.mark.slow
def test_the_post_map_sees_raw_arrays_and_the_results_index(each_device):
    x, scales = ca.arange(6).reshape(2, 3), ca.array([10, 100])
    scaled = ca.ReductionKernel("T x, raw T s, T c", "T y", "x", "a + b", "y = a * s[_i] + c", 0)
    assert scaled(x, scales, 1, axis=1).tolist() == [31, 1201]
    assert scaled(x, scales, 1).tolist() == 151
    assert ca.ReductionKernel("T x", "T y", "x", "a + b", "y = a + _i", 0)(x, axis=0).tolist() == [3, 6, 9]


def test_loop_prep_sees_the_index():
    kernel = ca.ElementwiseKernel("T x", "T y", "y = x + twice", loop_prep="long twice = 2 * i;")
    assert kernel(ca.ones(3, "int32")).tolist() == [1, 3, 5]


def test_only_a_number_or_a_string_is_an_identity():
    with pytest.raises(TypeError, match="identity"):
        ca.ReductionKernel("T x", "T y", "x", "a + b", "y = a", (1, 2))
