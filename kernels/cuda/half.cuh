// CUDA's __half and CuPy's float16: two bytes that are computed with as a float.
// It is a template so that its operators take two halves only, and a half with a float gives a float.

template <int N> struct __binary16 {
    unsigned short bits;
    __binary16() = default;
    __binary16(float x) { vstore_half_rte(x, 0, &bits); }
    operator float() const { return vload_half(0, &bits); }
};
typedef __binary16<0> __half;
typedef __half half;
typedef __half float16;

#define HALF_OPERATOR(symbol, name) \
    template <int N> __half operator symbol(__binary16<N> a, __binary16<N> b) { return float(a) symbol float(b); } \
    __half __h##name(__half a, __half b) { return a symbol b; }
HALF_OPERATOR(+, add) HALF_OPERATOR(-, sub) HALF_OPERATOR(*, mul) HALF_OPERATOR(/, div)
template <int N> __half operator-(__binary16<N> a) { return -float(a); }

#define HALF_TEST(symbol, name) bool __h##name(__half a, __half b) { return a symbol b; }
HALF_TEST(==, eq) HALF_TEST(<, lt) HALF_TEST(<=, le) HALF_TEST(>, gt) HALF_TEST(>=, ge)
#define HALF_FUNCTION(name) __half h##name(__half x) { return name(float(x)); }
HALF_FUNCTION(sqrt) HALF_FUNCTION(rsqrt) HALF_FUNCTION(exp) HALF_FUNCTION(log) HALF_FUNCTION(sin) HALF_FUNCTION(cos)
HALF_FUNCTION(floor) HALF_FUNCTION(ceil) HALF_FUNCTION(rint) HALF_FUNCTION(trunc)

float __half2float(__half x) { return x; }
__half __float2half(float x) { return x; }
__half __float2half_rn(float x) { return x; }
__half __int2half_rn(int x) { return x; }
__half __hneg(__half x) { return -x; }
__half __habs(__half x) { return fabs(x); }
__half __hmax(__half a, __half b) { return fmax(a, b); }
__half __hmin(__half a, __half b) { return fmin(a, b); }
__half __hfma(__half a, __half b, __half c) { return fma(a, b, c); }
bool __hisnan(__half x) { return isnan(x); }
unsigned short __half_as_ushort(__half x) { return x.bits; }
__half __ushort_as_half(unsigned short bits) { __half x; x.bits = bits; return x; }
