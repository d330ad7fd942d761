// CuPy's complex<T>, and the functions of cuComplex.h. The hard functions are those of kernels/complex*.cl.

template <typename T> struct __pair;
template <> struct __pair<float> { typedef float2 type; };
template <> struct __pair<double> { typedef double2 type; };

// The parts are both fields and methods, which C++ would not allow: snippets in OpenCL C use the fields.
template <typename T> struct alignas(2 * sizeof(T)) complex {
    typedef T value_type;
    T real, imag;
    complex(T re = 0, T im = 0) : real(re), imag(im) {}
    template <typename U> complex(complex<U> z) : real(z.real), imag(z.imag) {}
    T real() const { return real; }
    T imag() const { return imag; }
    void real(T re) { real = re; }
    void imag(T im) { imag = im; }
};
typedef complex<float> complex64;
typedef complex<double> complex128;

template <typename T> typename __pair<T>::type __packed(complex<T> z) { return {z.real, z.imag}; }
complex<float> __unpacked(float2 v) { return complex<float>(v.x, v.y); }
complex<double> __unpacked(double2 v) { return complex<double>(v.x, v.y); }

#define OF_ONE template <typename T>
#define OF_TWO template <typename T, typename U>
#define COMMON complex<decltype(T() + U())>
#define REAL typename complex<T>::value_type
#define HELPER(name, ...) __unpacked(__opencl<typename __pair<T>::type>(name, __VA_ARGS__))

OF_ONE complex<T> operator+(complex<T> a) { return a; }
OF_ONE complex<T> operator-(complex<T> a) { return {-a.real, -a.imag}; }
OF_TWO COMMON operator+(complex<T> a, complex<U> b) { return {a.real + b.real, a.imag + b.imag}; }
OF_TWO COMMON operator-(complex<T> a, complex<U> b) { return {a.real - b.real, a.imag - b.imag}; }
OF_TWO COMMON operator*(complex<T> a, complex<U> b) {
    return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}
OF_ONE complex<T> operator/(complex<T> a, complex<T> b) { return HELPER("complex_divide_$T", __packed(a), __packed(b)); }
OF_TWO COMMON operator/(complex<T> a, complex<U> b) { return complex<double>(a) / complex<double>(b); }
OF_ONE complex<T> operator+(complex<T> a, REAL b) { return {a.real + b, a.imag}; }
OF_ONE complex<T> operator+(REAL a, complex<T> b) { return {a + b.real, b.imag}; }
OF_ONE complex<T> operator-(complex<T> a, REAL b) { return {a.real - b, a.imag}; }
OF_ONE complex<T> operator-(REAL a, complex<T> b) { return {a - b.real, -b.imag}; }
OF_ONE complex<T> operator*(complex<T> a, REAL b) { return {a.real * b, a.imag * b}; }
OF_ONE complex<T> operator*(REAL a, complex<T> b) { return {a * b.real, a * b.imag}; }
OF_ONE complex<T> operator/(complex<T> a, REAL b) { return {a.real / b, a.imag / b}; }
OF_ONE complex<T> operator/(REAL a, complex<T> b) { return complex<T>(a) / b; }

// As in NumPy, the order is that of the real parts, and then of the imaginary ones.
#define COMPARISON(symbol, result) \
    OF_TWO bool operator symbol(complex<T> a, complex<U> b) { return result; } \
    OF_ONE bool operator symbol(complex<T> a, REAL b) { return a symbol complex<T>(b); } \
    OF_ONE bool operator symbol(REAL a, complex<T> b) { return complex<T>(a) symbol b; }
#define ORDER(symbol) COMPARISON(symbol, a.real == b.real ? a.imag symbol b.imag : a.real symbol b.real)
COMPARISON(==, a.real == b.real && a.imag == b.imag) COMPARISON(!=, !(a == b))
ORDER(<) ORDER(<=) ORDER(>) ORDER(>=)

OF_ONE T real(complex<T> z) { return z.real; }
OF_ONE T imag(complex<T> z) { return z.imag; }
OF_ONE complex<T> conj(complex<T> z) { return {z.real, -z.imag}; }
OF_ONE T real(T x) { return x; }
OF_ONE T imag(T x) { return 0; }
OF_ONE T conj(T x) { return x; }
OF_ONE T abs(complex<T> z) { return __opencl<T>("complex_absolute_$T", __packed(z)); }
OF_ONE T arg(complex<T> z) { return atan2(z.imag, z.real); }
OF_ONE T norm(complex<T> z) { return z.real * z.real + z.imag * z.imag; }
OF_ONE complex<T> polar(T size, REAL angle = 0) { return {size * cos(angle), size * sin(angle)}; }
OF_ONE complex<T> rint(complex<T> z) { return {rint(z.real), rint(z.imag)}; }
OF_ONE bool isnan(complex<T> z) { return isnan(z.real) || isnan(z.imag); }
OF_ONE bool isinf(complex<T> z) { return isinf(z.real) || isinf(z.imag); }
OF_ONE bool isfinite(complex<T> z) { return isfinite(z.real) && isfinite(z.imag); }
OF_ONE complex<T> min(complex<T> a, complex<T> b) { return isnan(a) || a < b ? a : b; }
OF_ONE complex<T> max(complex<T> a, complex<T> b) { return isnan(a) || a > b ? a : b; }
OF_ONE complex<T> pow(complex<T> a, complex<T> b) { return HELPER("complex_power_$T", __packed(a), __packed(b)); }
OF_ONE complex<T> pow(complex<T> a, REAL b) { return pow(a, complex<T>(b)); }
OF_ONE complex<T> pow(REAL a, complex<T> b) { return pow(complex<T>(a), b); }

#define QUOTED(text) #text
#define FUNCTION(name, ours) OF_ONE complex<T> name(complex<T> z) { return HELPER(QUOTED(complex_##ours##_$T), __packed(z)); }
FUNCTION(sqrt, sqrt) FUNCTION(exp, exp) FUNCTION(exp2, exp2) FUNCTION(expm1, expm1)
FUNCTION(log, log) FUNCTION(log2, log2) FUNCTION(log10, log10) FUNCTION(log1p, log1p)
FUNCTION(sin, sin) FUNCTION(cos, cos) FUNCTION(tan, tan) FUNCTION(sinh, sinh) FUNCTION(cosh, cosh) FUNCTION(tanh, tanh)
FUNCTION(asin, arcsin) FUNCTION(acos, arccos) FUNCTION(atan, arctan)
FUNCTION(asinh, arcsinh) FUNCTION(acosh, arccosh) FUNCTION(atanh, arctanh)

typedef float2 cuFloatComplex;
typedef float2 cuComplex;
typedef double2 cuDoubleComplex;
#define CU_COMPLEX(T, V, f) \
    V make_##V(T re, T im) { return {re, im}; } \
    T cuCreal##f(V z) { return z.x; } \
    T cuCimag##f(V z) { return z.y; } \
    T cuCabs##f(V z) { return abs(__unpacked(z)); } \
    V cuConj##f(V z) { return {z.x, -z.y}; } \
    V cuCadd##f(V a, V b) { return {a.x + b.x, a.y + b.y}; } \
    V cuCsub##f(V a, V b) { return {a.x - b.x, a.y - b.y}; } \
    V cuCmul##f(V a, V b) { return __packed(__unpacked(a) * __unpacked(b)); } \
    V cuCdiv##f(V a, V b) { return __packed(__unpacked(a) / __unpacked(b)); } \
    V cuCfma##f(V a, V b, V c) { return cuCadd##f(cuCmul##f(a, b), c); }
CU_COMPLEX(float, cuFloatComplex, f) CU_COMPLEX(double, cuDoubleComplex, )
cuComplex make_cuComplex(float re, float im) { return {re, im}; }
cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return {z.x, z.y}; }
cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) { return {z.x, z.y}; }
