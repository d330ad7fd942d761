#ifndef HAS_CUDA_NAMES
#define HAS_CUDA_NAMES
// CUDA's names, for snippets that come from CuPy. OpenCL's own abs gives an unsigned result and
// takes no floats, and its min and max take no mixed types.
#ifdef __clang__
// An argument is evaluated once, since it may have an effect: abs(next(&state)).
#define cuda_abs(x) ({ const __typeof__(+(x)) _one = (x); _one <= 0 ? 0 - _one : _one; })
#define CUDA_PICK(a, beats, b) ({ \
    const __typeof__(1 ? (a) : (b)) _first = (a), _second = (b); \
    _first beats _second || _second != _second ? _first : _second; })
#else
#define cuda_abs(x) ((x) <= 0 ? 0 - (x) : (x))
#define CUDA_PICK(a, beats, b) ((a) beats (b) || (b) != (b) ? (a) : (b))
#endif
#define cuda_min(a, b) CUDA_PICK(a, <, b)
#define cuda_max(a, b) CUDA_PICK(a, >, b)
// Both arguments get their common type, as in pow(x, 2.0).
#define CUDA_COMMON(function, a, b) function(1 ? (a) : (b), 0 ? (a) : (b))
#define cuda_pow(a, b) CUDA_COMMON(pow, a, b)
#define cuda_atan2(a, b) CUDA_COMMON(atan2, a, b)
#define cuda_hypot(a, b) CUDA_COMMON(hypot, a, b)
#define cuda_fmod(a, b) CUDA_COMMON(fmod, a, b)
#define cuda_fmin(a, b) CUDA_COMMON(fmin, a, b)
#define cuda_fmax(a, b) CUDA_COMMON(fmax, a, b)
#define cuda_copysign(a, b) CUDA_COMMON(copysign, a, b)
// Some compilers would take a narrower integer for an int, and add to its neighbours too.
#define atomicAdd(p, value) ((void)sizeof(char[sizeof(*(p)) >= 4 ? 1 : -1]), atomic_add(p, value))
#define powf(a, b) pow((float)(a), (float)(b))
#define atan2f(a, b) atan2((float)(a), (float)(b))
#define hypotf(a, b) hypot((float)(a), (float)(b))
#define fmodf(a, b) fmod((float)(a), (float)(b))
#define fminf(a, b) fmin((float)(a), (float)(b))
#define fmaxf(a, b) fmax((float)(a), (float)(b))
#define copysignf(a, b) copysign((float)(a), (float)(b))
#define fmaf(a, b, c) fma((float)(a), (float)(b), (float)(c))
#define sqrtf(x) sqrt((float)(x))
#define rsqrtf(x) rsqrt((float)(x))
#define cbrtf(x) cbrt((float)(x))
#define expf(x) exp((float)(x))
#define exp2f(x) exp2((float)(x))
#define expm1f(x) expm1((float)(x))
#define logf(x) log((float)(x))
#define log2f(x) log2((float)(x))
#define log10f(x) log10((float)(x))
#define log1pf(x) log1p((float)(x))
#define sinf(x) sin((float)(x))
#define cosf(x) cos((float)(x))
#define tanf(x) tan((float)(x))
#define asinf(x) asin((float)(x))
#define acosf(x) acos((float)(x))
#define atanf(x) atan((float)(x))
#define sinhf(x) sinh((float)(x))
#define coshf(x) cosh((float)(x))
#define tanhf(x) tanh((float)(x))
#define erff(x) erf((float)(x))
#define erfcf(x) erfc((float)(x))
#define fabsf(x) fabs((float)(x))
#define floorf(x) floor((float)(x))
#define ceilf(x) ceil((float)(x))
#define truncf(x) trunc((float)(x))
#define rintf(x) rint((float)(x))
#define roundf(x) round((float)(x))
#endif
