// Evaluates a tensor product of B-splines at some points. `values` are its dense coefficients.
//
// `numbers` holds the value of the outside, and then the terms of the map from results to points, if any.

typedef $REAL real_t;
typedef $INDEX index_t;

enum { CONSTANT, GRID_CONSTANT, NEAREST, MIRROR, REFLECT, WRAP, GRID_WRAP };

// A coordinate beyond the ends, brought back to them. NaN stands for the outside.
static inline real_t folded_point(const real_t x, const int length) {
    if ($MODE == CONSTANT) return NAN;
    if ($MODE == GRID_CONSTANT || $MODE == NEAREST) return x;
    if (length == 1) return 0;
    const real_t n = length;
    const real_t period = $MODE == MIRROR ? 2 * n - 2 : $MODE == REFLECT ? 2 * n : $MODE == WRAP ? n - 1 : n;
    const real_t rest = fabs(x) - period * trunc(fabs(x) / period);
    if ($MODE == MIRROR) return rest >= (x < 0 ? n - 1 : n) ? period - rest : rest;
    if ($MODE == REFLECT && x < 0) return rest > n ? period - rest : rest - 1;
    if ($MODE == REFLECT) return rest >= n ? period - rest - 1 : rest;
    return x < 0 ? period - rest : rest;
}

// The index of a coefficient, or -1 for the outside.
static inline int folded_index(const int at, const int length) {
    if (at >= 0 && at < length) return at;
    if ($MODE == GRID_CONSTANT) return -1;
    if ($MODE == NEAREST || length == 1) return clamp(at, 0, length - 1);
    const int period = $MODE == GRID_WRAP ? length : $MODE == REFLECT ? 2 * length : 2 * length - 2;
    const int rest = at % period + (at % period < 0 ? period : 0);
    return rest < length ? rest : period - rest - ($MODE == REFLECT);
}

// The weights for `t` from 0 to 1, by de Boor's recurrence with its divisions left to the end. The last is
// what the others leave of 1, so that ties between integers round as they do in SciPy.
#define WEIGH(type, t, order, weights) { \
    real_t scale = 1; \
    type rest = weights[0] = 1; \
    _Pragma("unroll") for (int degree = 1; degree <= $ORDER; degree++) if (degree <= order) { \
        weights[degree] = t * weights[degree - 1]; \
        _Pragma("unroll") for (int k = $ORDER - 1; k > 0; k--) if (k < degree) { \
            weights[k] = (t + (real_t)(degree - k)) * weights[k - 1] + ((real_t)(k + 1) - t) * weights[k]; \
        } \
        weights[0] *= (real_t)1 - t; \
        scale /= degree; \
    } \
    _Pragma("unroll") for (int k = 0; k < $ORDER; k++) if (k < order) rest -= weights[k] *= scale; \
    weights[order] = rest; \
}

// Finds the coefficients around `x` on one axis, and their weights. False if `x` is outside.
static inline __attribute__((always_inline)) bool locate(
        real_t x, const int order, const int length, int *indices, real_t *weights) {
    bool is_spoilt = false;
    if (x < 0 || x > length - 1) {
        // Where SciPy does not take an infinite point for the outside, its weights are NaN.
        const bool wraps = ($MODE == WRAP || $MODE == GRID_WRAP) && x > 0 && length > 1;
        is_spoilt = order && isinf(x) && (wraps || $MODE == NEAREST || $MODE == GRID_CONSTANT);
        x = is_spoilt ? 0 : folded_point(x, length);
    }
    if (x != x) return false;
    x = x < -$FARTHEST ? -$FARTHEST : x > $FARTHEST ? $FARTHEST : x;
    x += order % 2 ? 0 : 0.5f;
    const int whole = (int)x - (x < (int)x), first = whole - order / 2;
    const real_t t = is_spoilt ? NAN : x - whole;
    WEIGH(real_t, t, order, weights)
    const bool is_inside = first >= 0 && first + order < length;
    #pragma unroll
    for (int k = 0; k <= $ORDER; k++) {
        if (k <= order) indices[k] = is_inside ? first + k : folded_index(first + k, length);
    }
    return true;
}

#if $WIDTH > 1
// A CPU takes a vector of points at once, with the same arithmetic, where none has a coefficient beyond the ends.
typedef $REAL$WIDTH reals_t;

static inline __attribute__((always_inline)) bool locate_all(
        reals_t x, const int order, const int length, int$WIDTH *first, reals_t *weights) {
    const reals_t moved = x + (real_t)(order % 2 ? 0 : 0.5f);
    const real_t low = order / 2, high = length - (order + 1) / 2, last = length - 1;
    if (!all(moved >= low & moved < high & x >= (real_t)0 & x <= last)) return false;
    const int$WIDTH whole = convert_int$WIDTH(moved);
    const reals_t t = moved - convert_$REAL$WIDTH(whole);
    WEIGH(reals_t, t, order, weights)
    *first = *first * length + whole - order / 2;
    return true;
}

static inline __attribute__((always_inline)) reals_t gathered(global const $VALUE *values, const int$WIDTH at) {
    return convert_$REAL$WIDTH(($VALUE$WIDTH)($GATHERED));
}
#endif

kernel void resample(
        global const $VALUE *values, global const $POINT *points, global const $REAL *numbers,
        global $RESULT *results, const $INDEX size, $LENGTHS) {
    const index_t start = get_global_id(0) * $WIDTH;
#if $WIDTH > 1
    if (start + $WIDTH <= size) {
        int$WIDTH first = 0;
        reals_t weights[$AXES][$ORDER + 1], total = 0;
        $ALL_COORDINATES
        if ($ALL_LOCATED) {
            $ALL_SUM
            vstore$WIDTH($ALL_STORED, 0, results + start);
            return;
        }
    }
#endif
    // In two modes every number has an index, and the weights of a point that is NaN make the result NaN.
    const real_t outside = numbers[0];
    const real_t unlocated = $ORDER && ($MODE == NEAREST || $MODE == GRID_CONSTANT) ? NAN : outside;
    for (index_t number = start; number < start + $WIDTH && number < size; number++) {
        int indices[$AXES][$ORDER + 1];
        real_t weights[$AXES][$ORDER + 1], total = unlocated;
        $COORDINATES
        if ($LOCATED) {
            total = 0;
            $SUM
        }
        results[number] = $STORED;
    }
}
