// The names of types that CUDA code expects, and the common type traits. These headers are C++ for the translator
// in clarray/custom/cuda, which emits only what a kernel uses. `std::`, `thrust::` and `cupy::` all lead here.

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;
typedef long ptrdiff_t;
typedef long intptr_t;
typedef long ssize_t;
typedef unsigned long size_t;
typedef unsigned long uintptr_t;

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

template <typename T, T v> struct integral_constant { static const T value = v; };
typedef integral_constant<bool, true> true_type;
typedef integral_constant<bool, false> false_type;

template <typename T, typename U> struct is_same : false_type {};
template <typename T> struct is_same<T, T> : true_type {};
template <bool B, typename T = void> struct enable_if {};
template <typename T> struct enable_if<true, T> { typedef T type; };
template <bool B, typename T, typename U> struct conditional { typedef U type; };
template <typename T, typename U> struct conditional<true, T, U> { typedef T type; };
template <typename T> struct remove_cv { typedef decltype(T()) type; };
template <typename T> struct remove_const : remove_cv<T> {};
template <typename T> struct decay : remove_cv<T> {};
template <typename T, typename U> struct common_type { typedef decltype(true ? T() : U()) type; };

template <typename T> struct is_floating_point : false_type {};
template <typename T> struct is_integral : false_type {};
template <typename T> struct is_unsigned : false_type {};
#define HOLDS(trait, T) template <> struct trait<T> : true_type {};
#define INTEGERS(T, U) HOLDS(is_integral, T) HOLDS(is_integral, U) HOLDS(is_unsigned, U)
HOLDS(is_floating_point, float) HOLDS(is_floating_point, double) HOLDS(is_integral, bool) HOLDS(is_unsigned, bool)
INTEGERS(char, uchar) INTEGERS(short, ushort) INTEGERS(int, uint) INTEGERS(long, ulong)
template <typename T> struct is_arithmetic { static const bool value = is_integral<T>::value || is_floating_point<T>::value; };
template <typename T> struct is_signed { static const bool value = is_arithmetic<T>::value && !is_unsigned<T>::value; };

template <bool B, typename T = void> using enable_if_t = typename enable_if<B, T>::type;
template <bool B, typename T, typename U> using conditional_t = typename conditional<B, T, U>::type;
template <typename T, typename U> constexpr bool is_same_v = is_same<T, U>::value;
#define SHORTHAND(trait) template <typename T> constexpr bool trait##_v = trait<T>::value;
SHORTHAND(is_floating_point) SHORTHAND(is_integral) SHORTHAND(is_signed) SHORTHAND(is_unsigned) SHORTHAND(is_arithmetic)

template <typename T> void swap(T& a, T& b) { T old = a; a = b; b = old; }
