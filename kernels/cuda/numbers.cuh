// Constants, and CUDA's functions of numbers that OpenCL has under another name or not at all.
// `__opencl<Result>("name", ...)` calls a function of OpenCL's or of kernels/; $T is its first argument's type.

template <typename To, typename From> To __bits_as(From x) {
    static_assert(sizeof(To) == sizeof(From), "this device has no float64");
    union { From from; To to; } both = {x};
    return both.to;
}

// Carries a reduction's struct in a dtype that is at least as large.
template <typename To, typename From> To __repacked(From x) {
    union { ulong words[2]; From from; To to; } both = {{0, 0}};
    both.from = x;
    return both.to;
}

const int warpSize = 32, CHAR_BIT = 8;
const int SCHAR_MAX = 127, SCHAR_MIN = -128, CHAR_MAX = 127, CHAR_MIN = -128, UCHAR_MAX = 255;
const int SHRT_MAX = 32767, SHRT_MIN = -32768, USHRT_MAX = 65535;
const int INT_MAX = 2147483647, INT_MIN = -INT_MAX - 1, INT32_MAX = INT_MAX, INT32_MIN = INT_MIN;
const long LONG_MAX = 9223372036854775807, LONG_MIN = -LONG_MAX - 1;
const long LLONG_MAX = LONG_MAX, LLONG_MIN = LONG_MIN, INT64_MAX = LONG_MAX, INT64_MIN = LONG_MIN;
const unsigned UINT_MAX = -1, UINT32_MAX = -1;
const unsigned long ULONG_MAX = -1, ULLONG_MAX = -1, UINT64_MAX = -1, SIZE_MAX = -1;

const float INFINITY = __opencl<float>("INFINITY"), NAN = __opencl<float>("NAN"), HUGE_VALF = INFINITY;
const float FLT_MAX = 0x1.fffffep127f, FLT_MIN = 0x1p-126f, FLT_EPSILON = 0x1p-23f, MAXFLOAT = FLT_MAX;
// Where the device has no doubles, a `double` is a float.
const double DBL_MAX = __opencl<double>("DBL_MAX"), DBL_MIN = __opencl<double>("DBL_MIN");
const double DBL_EPSILON = __opencl<double>("DBL_EPSILON"), HUGE_VAL = INFINITY;
const double CUDART_INF = INFINITY, CUDART_NAN = NAN;
const float CUDART_INF_F = INFINITY, CUDART_NAN_F = NAN;
#define BOTH(name, digits) const double name = digits; const float name##_F = digits##f;
BOTH(M_E, 2.718281828459045) BOTH(M_LOG2E, 1.4426950408889634) BOTH(M_LOG10E, 0.4342944819032518)
BOTH(M_LN2, 0.6931471805599453) BOTH(M_LN10, 2.302585092994046) BOTH(M_PI, 3.141592653589793)
BOTH(M_PI_2, 1.5707963267948966) BOTH(M_PI_4, 0.7853981633974483) BOTH(M_1_PI, 0.3183098861837907)
BOTH(M_2_PI, 0.6366197723675814) BOTH(M_2_SQRTPI, 1.1283791670955126) BOTH(M_SQRT2, 1.4142135623730951)
BOTH(M_SQRT1_2, 0.7071067811865476) BOTH(CUDART_PI, 3.141592653589793) BOTH(CUDART_PIO2, 1.5707963267948966)
BOTH(CUDART_PIO4, 0.7853981633974483) BOTH(CUDART_LN2, 0.6931471805599453) BOTH(CUDART_SQRT_TWO, 1.4142135623730951)

template <typename T> struct numeric_limits {
    static const bool is_integer = true, has_infinity = false, has_quiet_NaN = false, is_signed = T(-1) < T(0);
    static const int digits = is_same<T, bool>::value ? 1 : 8 * sizeof(T) - is_signed;
    static constexpr T max() { return ULONG_MAX >> (64 - digits); }
    static constexpr T min() { return is_signed ? -max() - 1 : 0; }
    static constexpr T lowest() { return min(); }
    static constexpr T epsilon() { return 0; }
    static constexpr T infinity() { return 0; }
    static constexpr T quiet_NaN() { return 0; }
};
#define LIMITS(T, PREFIX, DIGITS) template <> struct numeric_limits<T> { \
    static const bool is_integer = false, has_infinity = true, has_quiet_NaN = true, is_signed = true; \
    static const int digits = DIGITS; \
    static T max() { return PREFIX##_MAX; } \
    static T min() { return PREFIX##_MIN; } \
    static T lowest() { return -PREFIX##_MAX; } \
    static T epsilon() { return PREFIX##_EPSILON; } \
    static T infinity() { return INFINITY; } \
    static T quiet_NaN() { return NAN; } \
};
LIMITS(float, FLT, 24) LIMITS(double, DBL, sizeof(double) == 8 ? 53 : 24)

// Bessel functions of integer order. Recurrence upwards is stable for Y, and for J while the order is below x.
template <typename T> T __bessel_upwards(int n, T x, T lower, T higher) {
    for (int k = 1; k <= n; k++) {
        const T next = isinf(higher) ? higher : 2 * k / x * higher - lower;
        lower = higher;
        higher = next;
    }
    return n < 0 ? NAN : lower;
}
// Above x, a continued fraction gives each ratio J(k) / J(k - 1).
template <typename T> T __bessel_j(int n, T x) {
    const int known = fmin(fabs(x), T(n));
    T result = __bessel_upwards(known, x, j0(x), j1(x)), ratio = 0;
    for (int k = known < n ? n + 20 + sqrt(40.0f * n) : 0; k > known && n > 0; k--) {
        ratio = x / (2 * k - x * ratio);
        if (k <= n) result *= ratio;
    }
    return result;
}

// For float under both names, and for double, which also takes the integers.
#define EACH_FLOAT(define) define(double, ) define(float, ) define(float, f)
#define MATH(T, f) \
    T ldexp##f(T x, int n) { return __opencl<T>("ldexp", x, n); } \
    T scalbn##f(T x, int n) { return ldexp(x, n); } \
    T frexp##f(T x, int* n) { return __opencl<T>("frexp", x, n); } \
    T modf##f(T x, T* whole) { return __opencl<T>("modf", x, whole); } \
    T remquo##f(T x, T y, int* n) { return __opencl<T>("remquo", x, y, n); } \
    int ilogb##f(T x) { return __opencl<int>("ilogb", x); } \
    long lrint##f(T x) { return rint(x); } \
    long llrint##f(T x) { return rint(x); } \
    long lround##f(T x) { return round(x); } \
    long llround##f(T x) { return round(x); } \
    void sincos##f(T x, T* s, T* c) { *s = sin(x); *c = cos(x); } \
    void sincospi##f(T x, T* s, T* c) { *s = sinpi(x); *c = cospi(x); } \
    T rcbrt##f(T x) { return 1 / cbrt(x); } \
    T rhypot##f(T x, T y) { return 1 / hypot(x, y); } \
    T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); } \
    T norm4d##f(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); } \
    T rnorm3d##f(T x, T y, T z) { return 1 / norm3d(x, y, z); } \
    T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d(x, y, z, w); } \
    T cyl_bessel_i0##f(T x) { return __opencl<T>("bessel_i_$T", x, 0, 0); } \
    T cyl_bessel_i1##f(T x) { return __opencl<T>("bessel_i_$T", x, 1, 0); } \
    T jn##f(int n, T x) { return __bessel_j(n, x); } \
    T yn##f(int n, T x) { return __bessel_upwards(n, x, y0(x), y1(x)); } \
    T scalbln##f(T x, long n) { return ldexp(x, (int)clamp(n, -9999, 9999)); } \
    T norm##f(int count, const T* p) { T size = 0; while (count--) size = hypot(size, p[count]); return size; } \
    T rnorm##f(int count, const T* p) { return 1 / norm(count, p); } \
    T nan##f(const char* tag) { return NAN; }
EACH_FLOAT(MATH)
float sincos(float x, float* c) { *c = cos(x); return sin(x); }  // as OpenCL has it
double sincos(double x, double* c) { *c = cos(x); return sin(x); }
void __sincosf(float x, float* s, float* c) { sincos(x, s, c); }
float fdividef(float x, float y) { return x / y; }
float __fdividef(float x, float y) { return x / y; }
float __saturatef(float x) { return fmin(fmax(x, 0.0f), 1.0f); }
float __frsqrt_rn(float x) { return rsqrt(x); }
float __fmaf_rn(float x, float y, float z) { return fma(x, y, z); }
double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
#define NEAREST(T, letter) \
    T __##letter##add_rn(T x, T y) { return x + y; } \
    T __##letter##sub_rn(T x, T y) { return x - y; } \
    T __##letter##mul_rn(T x, T y) { return x * y; } \
    T __##letter##div_rn(T x, T y) { return x / y; } \
    T __##letter##rcp_rn(T x) { return 1 / x; } \
    T __##letter##sqrt_rn(T x) { return sqrt(x); }
NEAREST(float, f) NEAREST(double, d)

#define ROUNDED(name, From, To, convert) \
    To __##name##_rn(From x) { return convert##_rte(x); } \
    To __##name##_rz(From x) { return convert##_rtz(x); } \
    To __##name##_ru(From x) { return convert##_rtp(x); } \
    To __##name##_rd(From x) { return convert##_rtn(x); }
#define WHOLE(name, T) \
    ROUNDED(float2##name, float, T, convert_##T##_sat) ROUNDED(double2##name, double, T, convert_##T##_sat) \
    ROUNDED(name##2float, T, float, convert_float) double __##name##2double_rn(T x) { return x; }
WHOLE(int, int) WHOLE(uint, uint) WHOLE(ll, long) WHOLE(ull, ulong) ROUNDED(double2float, double, float, convert_float)

int __float_as_int(float x) { return as_int(x); }
unsigned __float_as_uint(float x) { return as_uint(x); }
float __int_as_float(int x) { return as_float(x); }
float __uint_as_float(unsigned x) { return as_float(x); }
long __double_as_longlong(double x) { return __bits_as<long>(x); }
double __longlong_as_double(long x) { return __bits_as<double>(x); }
int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
int __double2loint(double x) { return __double_as_longlong(x); }
double __hiloint2double(int high, int low) { return __longlong_as_double((ulong)high << 32 | (uint)low); }

int __popc(unsigned x) { return popcount(x); }
int __popcll(unsigned long x) { return popcount(x); }
int __clz(int x) { return clz(x); }
int __clzll(long x) { return clz(x); }
int __ffs(unsigned x) { return 32 - clz(x & -x); }
int __ffsll(unsigned long x) { return 64 - clz(x & -x); }
unsigned __brev(unsigned x) {
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
    return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
}
unsigned long __brevll(unsigned long x) { return (ulong)__brev(x) << 32 | __brev(x >> 32); }
int __mul24(int x, int y) { return (uint)(x << 8 >> 8) * (y << 8 >> 8); }
unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
int __mulhi(int x, int y) { return mul_hi(x, y); }
unsigned __umulhi(unsigned x, unsigned y) { return mul_hi(x, y); }
long __mul64hi(long x, long y) { return mul_hi(x, y); }
unsigned long __umul64hi(unsigned long x, unsigned long y) { return mul_hi(x, y); }
unsigned __sad(int x, int y, unsigned z) { return abs_diff(x, y) + z; }
unsigned __usad(unsigned x, unsigned y, unsigned z) { return abs_diff(x, y) + z; }
unsigned __funnelshift_l(unsigned low, unsigned high, unsigned n) { return ((ulong)high << 32 | low) << (n & 31) >> 32; }
unsigned __funnelshift_r(unsigned low, unsigned high, unsigned n) { return ((ulong)high << 32 | low) >> (n & 31); }
unsigned __byte_perm(unsigned low, unsigned high, unsigned picks) {
    unsigned result = 0;
    for (int k = 0; k < 4; k++) result |= (((ulong)high << 32 | low) >> 8 * (picks >> 4 * k & 7) & 0xff) << 8 * k;
    return result;
}
unsigned umin(unsigned x, unsigned y) { return min(x, y); }
unsigned umax(unsigned x, unsigned y) { return max(x, y); }
long llmin(long x, long y) { return min(x, y); }
long llmax(long x, long y) { return max(x, y); }
template <typename T> T __ldg(const T* p) { return *p; }
template <typename T> T __builtin_expect(T x, long expected) { return x; }

// CuPy's own, which its users' snippets can see.
template <typename T> T _floor_divide(T x, T y) {
    if constexpr (is_floating_point<T>::value) return floor(x / y);
    else return y == 0 ? 0 : x / y - (x % y != 0 && (x < 0) != (y < 0));
}

void* memcpy(void* to, const void* from, size_t count) {
    for (size_t k = 0; k < count; k++) ((char*)to)[k] = ((const char*)from)[k];
    return to;
}
void* memset(void* to, int byte, size_t count) {
    for (size_t k = 0; k < count; k++) ((char*)to)[k] = byte;
    return to;
}
