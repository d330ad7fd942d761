"""The CUDA C++ of snippets."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.special
import variants
from comparing import assert_same, sample

import clarray as ca

PREAMBLE = r"""
#include <cupy/complex.cuh>
#include <type_traits>
#define JOIN(a, b) a ## b
#define FIRST(head, ...) (head)
#define SUM(...) sum(__VA_ARGS__)
#define twice(v) (2 * (v))
#define LOOP(k, n) _Pragma("unroll") for (int k = 0; k < (n); ++k)
#if defined(__CUDACC__) && twice(2) == 4 && !UNKNOWN
#  define BRANCH 1
#elif 1 / 0
#  error not this one
#else
#  define BRANCH 3
#endif
typedef unsigned long long uint64_t;
using index_t = long long;
enum Mode { WRAP, CLAMP = 5, MIRROR };
enum class Side : char { LEFT = -1, RIGHT = 1 };
__constant__ float WEIGHTS[2][2] = {1, 2, 3, 4};
static const int WIDTH = 2 * CLAMP;
constexpr int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

__device__ int sum(int a, int b = 10);
__device__ int sum(int a, int b) { return a + b; }
__device__ int which(int) { return 1; }
__device__ int which(float) { return 2; }
__device__ int which(const float*) { return 3; }
template <typename U> __device__ int which(complex<U>) { return 4; }
template <typename U> __device__ U bump(U v) { return v + 1; }
template <> __device__ float bump<float>(float v) { return v + 0.5f; }
template <typename U, int N> __device__ int length(const U (&)[N]) { return N; }
template <typename U>
__device__ typename std::enable_if<std::is_integral<U>::value, int>::type kind(U) { return 1; }
template <typename U>
__device__ typename std::enable_if<!std::is_integral<U>::value, int>::type kind(U) { return 2; }
template <class U> __device__ auto squared(U v) -> decltype(v * v) { return v * v; }
__device__ void order(int& low, int& high) { if (low > high) { int t = low; low = high; high = t; } }
__device__ void alias(int& a, const int& b) { a = 1; a += b; }
__device__ const float& larger(const float& a, const float& b) { return a > b ? a : b; }
__device__ float second(const float* p) { return p[1]; }
__device__ float first(float table[]) { return *table; }
__device__ float kernel(float half, float local) { float constant = half * local; return constant; }

template <typename U> struct Wider { typedef U type; };
template <> struct Wider<char> { typedef int type; };
template <typename U> struct Wider<U*> { typedef long type; };
template <typename U, int N = 2> class Stack {
    U items[N];
    int count = 0;
  public:
    static constexpr int room = N;
    __device__ void push(const U& item) { items[count++] = item; }
    __device__ U& operator[](int k) { return this->items[k]; }
    __device__ int size() const { return count; }
};
struct Interval {
    float low, high;
    __device__ Interval() : Interval(0, 1) {}
    __device__ Interval(float a, float b) : low(a), high{b} {}
    __device__ Interval& operator+=(float v) { low += v; high += v; return *this; }
    __device__ explicit operator float() const { return high - low; }
    friend __device__ bool operator<(Interval a, Interval b) { return a.high < b.low; }
};
template <> struct std::is_integral<Interval> : std::true_type {};
typedef struct { int key; float values[2]; } Entry;
constant int TABLE[] = {4, 5};
int last(constant int* table) { return table[1]; }
union Bits { float f; unsigned u; };
namespace outer { namespace inner { __device__ int seven() { return 7; } } }
"""

#: Statements that leave `y`, where `x` is 3.0f and `n` is 2, and `r` is a raw [10, 20, 30].
STATEMENTS = {
    # The preprocessor
    "int JOIN(a, 1) = 4; y = a1 + FIRST(1, 2, 3) + SUM(1, twice(twice(n))) + BRANCH": 15,
    "y = 0; LOOP(k, 3) y += k; /* y = 9; */ // y = 8;": 3,
    "int twice = 5; y = twice": 5,
    # What only the names can tell
    "y = (T)-x * 2 + (n)-1 + (T)(n)*x": 1,
    "int a = 1, b = 2; y = (a < b && n > (a)) + (a < n ? b > a : 0)": 2,
    "float a = 1, b = 2; Interval v(a, b * x); y = v.high": 6,
    "y = 0; { int T = 4; y += (T) - 1; } y += (T) - 1": 2,
    # Numbers
    "y = 1 / 3 + 7 % -4 + -7 / 2 + 0x10 + 010 + 'a' + 1e1 + .5f + 0b11": 134.5,
    "y = (-1 < 1u) + (-1 < 1LL) + (1ULL << 40 >> 39) + (unsigned char)300": 47,
    "bool b = 0.5f; b += 1; bool c = n; y = b + c + !x + (x ? 10 : 20) + sizeof(bool)": 13,
    "unsigned char c = 200; c += 100; short s = -c; y = s + abs(s) + max(c, -1) + unsigned(x)": 47,
    "int table[WIDTH + factorial(3)]; y = length(table) + MIRROR + (int)Side::LEFT": 21,
    "y = std::numeric_limits<short>::min() + std::numeric_limits<uint8_t>::max() + INT_MAX % 2": -32512,
    "y = __float_as_uint(1.0f) >> 23; y += __popc(n + 5) + __ffs(8) + __float2int_ru(x + .1f)": 138,
    "y = sqrt(n * 8) + pow(n, 3) + pow(x, 2) + ldexpf(1, n) + __saturatef(x) + isnan(NAN)": 27,
    "y = int(powf(n, 3)) + int(pow(n + 5.0f, x + 1)) + int(log10f(500 * n)) + int(log2f(4 * n))": 2415,
    "__half h = n; y = int(cbrtf(500 * n)) + int(hypotf(n + 1, 4)) + int(exp2(h)) + int(pow(-h, 3))": 11,
    "__half h = 2049.0f; float16 g = h + h; y = g + sizeof(h)": 4098,
    # Functions
    "y = which(n) + 10 * which(x) + 100 * which(&x) + 1000 * which(complex<T>()) + sum(1) * 10000": 114321,
    "y = bump(n) + bump(x) + bump<int>(x) + kind(n) * 100 + kind(x) * 1000 + squared(n)": 2114.5,
    "int a = 5, b = n; order(a, b); y = 10 * a + b; alias(a, a); y += 100 * a": 225,
    "int2 v = make_int2(9, n); order(v.x, v.y); y = v.x": 2,
    "float own[] = {1, 2}; y = second(own) + second(&r[1]) + second(WEIGHTS[1]) + larger(r[0], x + 1)": 46,
    "y = first(WEIGHTS[1]) + normf(2, &r[0]) * rnormf(2, &r[0]) + __byte_perm(0x0302, 5, 0x7740)": 1286,
    "using namespace outer; y = inner::seven() + ::kernel(x, n)": 13,
    # Structs
    "Stack<T> s; s.push(x); s.push(r[0]); s[0] *= 2; y = s[0] + s[1] + s.size() + Stack<int, 5>::room": 23,
    "y = sizeof(Wider<char>::type) + sizeof(typename Wider<T*>::type) + sizeof(Wider<short>::type)": 14,
    "Interval a, b[2], c{4, 9}; (a += 1) += 1; y = a.low + b[1].high + float(c) + (a < c)": 9,
    "Entry e = {n, 1, 2}, f = {.values = {x}}; auto* p = &e; y = p->values[1] + *f.values + f.key": 5,
    "y = kind(Interval())": 1,
    "struct { char c; complex<T> z; } s; y = sizeof s": 16,
    "struct { int k; } __attribute__((aligned(32))) t; y = sizeof(t)": 32,
    "Bits b; b.f = x; y = b.u >> 22": 257,
    # Statements
    "const T* p; if (n) p = &r[0]; else p = &r[1]; auto& alias = y; alias = *++p + (p - &r[0])": 21,
    "int a[] = {1, 2, 3}; for (auto& v : a) v *= n; y = 0; for (int v : a) y += v": 12,
    "switch (n + 4) { case WRAP: y = 1; break; case MIRROR: y = 2; default: y += 5; }": 7,
    "y = 0; again: do { y++; } while (y < 2); if (y < 4) goto again;": 4,
    "if constexpr (std::is_same_v<T, float>) y = 1; else y = x.nothing;": 1,
    "i += 5; y = i + _ind.size() + r.ndim + r.strides()[0]": 11,
    # OpenCL C
    "float4 v = (float4)(x, 1, (float2)(2)) * 2; y = dot(v.xy, v.hi) + clamp(x, 0, 1)": 33,
    "global const T* p = r + 1; y = *p + *r + vload2(0, p).y": 60,
    "y = select(x, 1.0f, n > 1) + TABLE[1] + last(TABLE)": 11,
    "uint u = as_uint(0.0f); y = u + convert_uchar_sat(-n) + round(8 * native_recip(2.0f)) / 8": 0.5,
}


def evaluated(statements, preamble=PREAMBLE):
    kernel = ca.ElementwiseKernel("T x, int32 n, raw T r", "T y", statements, preamble=preamble)
    return kernel(ca.array([3], "float32"), 2, ca.array([10, 20, 30], "float32")).item()


@pytest.mark.slow
@pytest.mark.parametrize("statements", STATEMENTS)
def test_statements(statements):
    assert evaluated(statements) == STATEMENTS[statements]


def test_all_of_them_on_a_real_compiler_without_doubles(real_device):
    blocks = [f"{{ T y; {each}\n; out[{at}] = y; }}" for at, each in enumerate(STATEMENTS)]
    kernel = ca.ElementwiseKernel("T x, int32 n, raw T r", "raw T out", "\n".join(blocks), preamble=PREAMBLE)
    with variants.variant(real_device, fp64=False):
        out = ca.zeros(len(blocks), "float32")
        kernel(ca.array([3], "float32"), 2, ca.array([10, 20, 30], "float32"), out)
        assert out.tolist() == [
            pytest.approx(value, abs=1e-3) if "native_" in code else value  # whose accuracy is the driver's
            for code, value in STATEMENTS.items()
        ]


def test_a_long_sum():
    assert evaluated("y = " + " + ".join(["x"] * 1500), "") == 4500


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ("auto f = [&](int k) { return k; };", "a lambda is not supported"),
        ("x = 1;", "`const`, as all inputs are"),
        ("r[0] = 1;", "`const`, as all inputs are"),
        ("y = complex<T>(1, 2);", "cannot convert complex<float> to float"),
        ("y = x % 2;", r"operator % does not take \(float, int\)"),
        ("y = sum(r, 1, 2);", r"no function `sum` takes \(CArray<float, 1>, int, int\)"),
        ("int at[] = {0, 1}; y = r[at];", r"cannot be indexed by int\[2\]"),
        ("y = factorial(n);", "`factorial` calls itself"),
        ("y = threadIdx.x;", "threadIdx is for a RawKernel"),
        ("y = __shfl_down_sync(1, x, 1);", "is for a RawKernel"),
        ("int table[n];", "must be a constant integer"),
        ("static int calls; y = calls++;", "`static` variable"),
        ("WEIGHTS[0][0] = 1;", "cannot be changed"),
        ("y = ((const float3*)&r[0])->x;", "room for four"),
        ("y = twice(1, 2);", "the macro twice takes 1 arguments"),
        ("y = (x + ;", "syntax error"),
        ("y = *new float;", "`new` is not supported"),
    ],
)
def test_errors_name_the_construct_on_the_users_line(statements, message):
    with pytest.raises(ca.CompileError, match=message) as raised:
        evaluated(f"y = 0;\n{statements}\ny += 1;")
    place = (
        "preamble, line 22: constexpr" if "factorial" in statements else f"operation, line 2: {statements}"
    )
    assert place in str(raised.value)


COMPLEX = {
    "a * b - a / b + -a": lambda a, b: a * b - a / b - a,
    "2 * a + b / 4.0f - 1 + (1 - b) * real(a) + 1 / b": lambda a, b: (
        2 * a + b / 4 - 1 + (1 - b) * a.real + 1 / b
    ),
    "conj(a) * abs(b) + T(arg(a), norm(b))": lambda a, b: a.conj() * abs(b) + np.angle(a) + 1j * abs(b) ** 2,
    "exp(a) + sqrt(b) + pow(a, 2) + thrust::log(b)": lambda a, b: np.exp(a) + np.sqrt(b) + a**2 + np.log(b),
    "a; c *= b; c += 1; c.imag(a == b ? 0 : c.real())": lambda a, b: (a * b + 1).real * (1 + 1j),
    "a.real() > 0 ? b : 0": lambda a, b: np.where(a.real > 0, b, 0),
}


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_numbers_fuse(each_device, dtype):
    blocks = [f"{{ T c = {each}; c{at} = c; }}" for at, each in enumerate(COMPLEX)]
    kernel = ca.ElementwiseKernel(
        "T a, T b", ", ".join(f"T c{at}" for at in range(len(blocks))), "".join(blocks)
    )
    a, b = sample(5, dtype), sample(5, dtype, seed=1)
    x, y = ca.array(a), ca.array(b)
    with ca.profile() as counts:
        results = kernel(x + 1, y)
    assert counts.launches == 1
    for result, expected in zip(results, COMPLEX.values(), strict=True):
        assert_same(result, expected(a + 1, b).astype(dtype), rtol=2e-5)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_cudas_special_functions(dtype):
    names = {"erfinv": "erfinv", "erfcinv": "erfcinv", "erfcx": "erfcx", "normcdf": "ndtr"}
    names |= {"normcdfinv": "ndtri", "j0": "j0", "y1": "y1", "cyl_bessel_i0": "i0", "cyl_bessel_i1": "i1"}
    body = "".join(f"out[{{{at}, i}}] = {name}(x);" for at, name in enumerate(names))
    x, out = np.array([0.01, 0.3, 0.99], dtype), ca.zeros((len(names), 3), dtype)
    ca.ElementwiseKernel("T x", "raw T out", body)(ca.array(x), out)
    expected = np.array([getattr(scipy.special, name)(x) for name in names.values()])
    assert_same(out, expected, rtol=20 * np.finfo(dtype).eps)


@pytest.mark.needs_float64
def test_bessel_functions_of_any_order():
    n, x = np.array([[0], [1], [2], [7], [30]]), np.array([0.01, 1.5, 6.9, 7.1, 25, 60])
    j, y = ca.ElementwiseKernel("int64 n, T x", "T j, T y", "j = jn(n, x); y = yn(n, x)")(
        ca.array(n), ca.array(x)
    )
    assert_same(j, scipy.special.jv(n, x), rtol=1e-12)
    assert_same(y, scipy.special.yv(n, x), rtol=1e-12)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64", "uint64"])
def test_atomic_add_through_an_index_array(each_device, dtype):
    if dtype == "uint64" and not each_device.supports("cl_khr_int64_base_atomics"):
        pytest.skip("the device has no atomics of 64 bits")
    body = "const int at[] = {i % 2, bin % total.shape()[total.ndim - 1]}; atomicAdd(&total[at], x)"
    values, bins = np.arange(40).astype(dtype) * (1 + 1j if dtype == "complex64" else 1), np.arange(40) // 3
    total, expected = ca.ones((3, 2), dtype), np.ones((3, 2), dtype)
    ca.ElementwiseKernel("T x, int64 bin", "raw T total", body)(ca.array(values), ca.array(bins), total.T)
    np.add.at(expected.T, (np.arange(40) % 2, bins % 3), values)
    assert_same(total, expected)


def test_the_indices_and_the_shape_of_the_loop():
    body = "y = 100 * _ind.get()[0] + 10 * _ind.get()[_ind.ndim - 1] + _raw_y.shape()[0]"
    kept, joined = (ca.ElementwiseKernel("", "int64 y", body, reduce_dims=flag) for flag in (False, True))
    assert kept(ca.empty((2, 2), "int64")).tolist() == [[2, 12], [102, 112]]
    assert joined(ca.empty((2, 2), "int64")).tolist() == [[4, 114], [224, 334]]


def test_a_write_to_an_input_through_a_cast_is_not_lost():
    x = ca.arange(6)
    before = x + 0
    ca.ElementwiseKernel("raw T x", "", "const_cast<T&>(x[i]) = -1")(x[::2], size=3)
    assert (before.tolist(), x.tolist()) == ([0, 1, 2, 3, 4, 5], [-1, 1, -1, 3, -1, 5])


def test_kernels_with_preambles_fuse():
    first, second = (
        ca.ElementwiseKernel("T x", "T y", "y = f(x)", preamble=f"T f(T v) {{ return v * {n}; }}")
        for n in (2, 5)
    )
    x = ca.array([1, 2])
    with ca.profile() as counts:
        result = first(second(x))
    assert (result.tolist(), counts.launches) == ([10, 20], 1)


@pytest.mark.slow
@pytest.mark.parametrize("index", ["int", pytest.param("long long", marks=pytest.mark.needs_float64)])
def test_a_reduction_of_structs(each_device, index):
    preamble = f"""
    struct Best {{
        T value; {index} at;
        __device__ Best() : at(-1) {{}}
        __device__ Best(T v, {index} k) : value(v), at(k) {{}}
    }};
    __device__ Best better(const Best& a, const Best& b) {{
        return a.at < 0 ? b : b.at < 0 ? a : a.value > b.value ? a : b;
    }}"""
    kernel = ca.ReductionKernel(
        "T x",
        "int64 y",
        "Best(x, _J)",
        "better(a, b)",
        "y = a.at",
        None,
        reduce_type="Best",
        preamble=preamble,
    )
    host = sample((3, 300))
    assert_same(kernel(ca.array(host), axis=1), host.argmax(1))


def test_a_reducer_sees_scalars():
    first = ca.ReductionKernel("T x, int64 none", "int64 y", "x ? _j : none", "min(a, b)", "y = a", "none")
    assert [first(ca.array(x), len(x)).item() for x in ([0, 0, 4, 1], [0, 0, 0])] == [2, 3]


def test_scalars_that_lose_nothing_are_converted():
    kernel = ca.ElementwiseKernel("T x, int32 n, bool flag", "T y", "y = flag ? x * n : x")
    assert kernel(ca.arange(3), 2.0, 1).tolist() == [0, 2, 4]
    for n, flag in ((2.5, 1), (2, 2)):
        with pytest.raises(TypeError, match="cannot hold"):
            kernel(ca.arange(3), n, flag)


def test_doubles_in_software_are_refused_and_scalars_narrowed(device):
    kernel = ca.ElementwiseKernel("T x, float64 s", "T y", "y = x * s * 0.5")
    with variants.variant(device, fp64=False, soft_fp64=True):
        assert kernel(ca.ones(1, "float32"), np.float64(4)).tolist() == [2]
        with pytest.raises(TypeError, match="given x as float64"):
            kernel(ca.ones(1, "float64"), 4)
        with pytest.raises(TypeError, match="given y as float64"):
            ca.ElementwiseKernel("T x", "float64 y", "y = x")(ca.ones(1, "float32"))


def test_importing_clarray_loads_no_parser():
    code = "import sys, clarray; sys.exit(any('tree_sitter' in name for name in sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
