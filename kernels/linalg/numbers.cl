// What the LU and Cholesky kernels share. Their matrices lie column by column, `leading` elements apart.
// A group has $LOCAL work-items. Each works on $LANES real numbers at once, or on one complex number.
typedef $REAL Real;
typedef $NUMBER Number;
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size($LOCAL, 1, 1)))
#define INLINE static inline __attribute__((always_inline))

// The embedded PoCL calls even min, fabs and vload as functions, so a CPU's loops do without them.
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#if $LOCAL > 1
#define ABS(a) fabs(a)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define BARRIER_GLOBALLY() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#else
#define ABS(a) ((a) < 0 ? -(a) : (a))
#define BARRIER()
#define BARRIER_GLOBALLY()
#endif

#if $IS_COMPLEX
#define ONE ((Number)(1, 0))
INLINE Real real_part(Number a) { return a.x; }
INLINE Number conjugate(Number a) { return (Number)(a.x, -a.y); }
INLINE Real size_of(Number a) { return ABS(a.x) + ABS(a.y); }
INLINE Real modulus(Number a) { return hypot(a.x, a.y); }
INLINE Real largest_part(Number a) { return fmax(fabs(a.x), fabs(a.y)); }
INLINE Number shifted(Number a, int exponent) { return (Number)(ldexp(a.x, exponent), ldexp(a.y, exponent)); }
INLINE Number from_real(Real a) { return (Number)(a, 0); }
INLINE Number times(Number a, Number b) { return a * b.x + a.yx * (Number)(-b.y, b.y); }
#define MINUS_PRODUCT(total, a, b) ((total) - (a) * (b).x - (a).yx * (Number)(-(b).y, (b).y))

// Smith's method. Equal numbers give exactly 1, so that equal rows cancel.
INLINE Number complex_quotient(Number a, Number b) {
    if (a.x == b.x && a.y == b.y && isfinite(size_of(a))) return ONE;
    if (ABS(b.x) < ABS(b.y)) {
        a = (Number)(a.y, -a.x);
        b = (Number)(b.y, -b.x);
    }
    const Real ratio = b.y / b.x;
    return (Number)(a.x + a.y * ratio, a.y - a.x * ratio) / (b.x + b.y * ratio);
}
#define QUOTIENT(a, b) complex_quotient(a, b)
#else
#define ONE ((Number)1)
INLINE Real real_part(Number a) { return a; }
INLINE Number conjugate(Number a) { return a; }
INLINE Real size_of(Number a) { return ABS(a); }
INLINE Real modulus(Number a) { return fabs(a); }
INLINE Real largest_part(Number a) { return fabs(a); }
INLINE Number shifted(Number a, int exponent) { return ldexp(a, exponent); }
INLINE Number from_real(Real a) { return a; }
INLINE Number times(Number a, Number b) { return a * b; }
#define MINUS_PRODUCT(total, a, b) ((total) - (a) * (b))
#define QUOTIENT(a, b) ((a) / (b))
#endif
#define ZERO ((Number)0)

// In single precision, pivots of a safe size show that no overflow or underflow has hurt an elimination.
// Sums of products that are TINY may have lost digits.
#define IS_SINGLE ($BITS == 32)
#define TINY (IS_SINGLE ? 0x1p-${SAFE}f * 0x1p-${SAFE}f : 0)
INLINE bool is_safe(Real size) { return !IS_SINGLE || (size > 0x1p-${SAFE}f && size < 0x1p${SAFE}f); }

INLINE bool has_inverse(Number a) { return size_of(a) > 4 * ${LIMIT}_MIN && size_of(a) < ${LIMIT}_MAX / 16; }

// a / pivot, if the pivot `has_inverse`. One correction makes a quotient exact if it can be,
// so that equal rows cancel.
INLINE Number quick_quotient(Number a, Number pivot, Number inverse) {
    const Number rough = times(a, inverse);
#if $IS_COMPLEX
    return a.x == pivot.x && a.y == pivot.y ? ONE : rough;
#else
    return rough + (a - rough * pivot) * inverse;
#endif
}

// Whether a candidate for the pivot beats the best so far. NaN wins, so it is never taken for a zero.
INLINE bool is_better(Real size, Real best) { return size > best || size != size; }

#if $LANES > 1
typedef $REAL$LANES Lanes;
#define LOAD(from) ((Lanes)($LOADS))
#define STORE(lanes, to) do { const Lanes stored = (lanes); $STORES; } while (0)
#else
typedef Number Lanes;
#define LOAD(from) (*(from))
#define STORE(lanes, to) (*(to) = (lanes))
#endif

// These two move the first `count` lanes, which lie `step` apart.
INLINE Lanes gather(global const Number *from, long step, long count) {
    if ($LANES == 1 || (step == 1 && count >= $LANES)) return LOAD(from);
    Number each[$LANES];
    for (int lane = 0; lane < $LANES; lane++) each[lane] = from[(lane < count ? lane : 0) * step];
    return LOAD(each);
}

INLINE void scatter(Lanes lanes, global Number *to, long step, long count) {
    if ($LANES == 1 || (step == 1 && count >= $LANES)) {
        STORE(lanes, to);
        return;
    }
    Number each[$LANES];
    STORE(lanes, each);
    for (int lane = 0; lane < $LANES && lane < count; lane++) to[lane * step] = each[lane];
}
