// A recursive filter along the middle axis of a dense [outer][length][inner] array, in transposed direct form II.
//
// Each signal is cut into chunks, which are filtered at once, one in each lane. The first pass starts all but
// the first chunk at rest, and keeps only their last states. iir_carry.cl turns those into the true states, from
// which the second pass starts. A GPU's work-item has one lane, and a CPU's has all $LANES in a vector.
// Samples pass through a tile, so that memory is read and written in runs.

#pragma OPENCL FP_CONTRACT OFF

typedef $VALUE value_t;
typedef $VECTOR vector_t;
typedef $INDEX index_t;

#if $WIDTH > 1
#define LOAD(from) vload$WIDTH(0, from)
#define STORE(value, to) vstore$WIDTH(value, 0, to)
#define BARRIER
#else
#define LOAD(from) (*(from))
#define STORE(value, to) (*(to) = (value))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#endif

// The cells of the tile that a work-item moves: across the lanes if those are neighbours in memory.
#if $ACROSS
#define EACH_CELL for (int step = 0; step < $STEPS; step++) for (int i = 0; i < $WIDTH; i++)
#define LANE (me + i)
#define STEP step
#elif $WIDTH > 1
#define EACH_CELL for (int i = 0; i < $LANES; i++) for (int step = 0; step < $STEPS; step++)
#define LANE i
#define STEP step
#else
#define EACH_CELL for (int i = 0; i < $STEPS; i++)
#define LANE (i * ($LANES / $STEPS) + me / $STEPS)
#define STEP (me % $STEPS)
#endif

static inline vector_t times(const value_t a, const vector_t b) {
    return $PRODUCT;
}

// `c` holds b and then a, both with a[0] = 1, for each of $SECTIONS filters in a row. `z` holds their states.
static inline vector_t advance(vector_t *z, const value_t *c, vector_t x) {
    const int order = $ORDER / $SECTIONS;
    #pragma unroll
    for (int section = 0; section < $SECTIONS; section++) {
        const value_t *b = c + 2 * section * (order + 1), *a = b + order + 1;
        vector_t *state = z + section * order;
        const vector_t y = times(b[0], x) + state[0];
        #pragma unroll
        for (int k = 1; k < order; k++) state[k - 1] = $UPDATE;
        state[order - 1] = times(b[order], x) - times(a[order], y);
        x = y;
    }
    return x;
}

// `initial` and `final` are [$ORDER][outer][inner]. `ends` has a state for each lane, as high and low parts.
kernel void filter_chunks(
        global const $SOURCE *x, global const $VALUE *coefficients, global const $VALUE *initial,
        global $VALUE *y, global $VALUE *final, global $VALUE *ends, const $INDEX outer, const $INDEX length,
        const $INDEX inner, const $INDEX span, const $INDEX chunks, const int has_initial, const int direction) {
    local value_t tile[$STEPS][$LANES + ($WIDTH == 1)];
    local index_t starts[$LANES], counts[$LANES];
    const int me = get_local_id(0);
    const index_t first = (index_t)get_group_id(0) * $LANES + me, stride = direction * inner;
    const index_t last_span = length - (chunks - 1) * span, signals = outer * inner;

    value_t c[2 * ($ORDER + $SECTIONS)], states[$ORDER][$WIDTH];
    #pragma unroll
    for (int k = 0; k < 2 * ($ORDER + $SECTIONS); k++) c[k] = coefficients[k];
    index_t finished[$WIDTH];  // the signal that ends in a lane, or -1
    for (int w = 0; w < $WIDTH; w++) {
        const index_t lane = first + w, column = lane % inner, chunk = lane / inner % chunks;
        const index_t slab = lane / inner / chunks, signal = slab * inner + column;
        const bool is_used = slab < outer, is_last = chunk == chunks - 1;
        starts[me + w] = (slab * length + (direction > 0 ? chunk * span : length - 1 - chunk * span)) * inner + column;
        counts[me + w] = !is_used ? 0 : is_last ? last_span : span;
        finished[w] = is_used && is_last ? signal : -1;
        #pragma unroll
        for (int k = 0; k < $ORDER; k++) {
            states[k][w] = 0;
            if (is_used && chunk == 0 && has_initial) states[k][w] = initial[k * signals + signal];
            if (is_used && chunk > 0 && $WRITES) states[k][w] = ends[(lane - inner) * 2 * $ORDER + k];
        }
    }
    vector_t z[$ORDER];
    #pragma unroll
    for (int k = 0; k < $ORDER; k++) z[k] = LOAD(states[k]);
    BARRIER;

    // A tile stops where the last chunks end, so that their states can be kept.
    for (index_t at = 0; at < span;) {
        const int steps = min((index_t)$STEPS, (at < last_span ? last_span : span) - at);
        EACH_CELL {
            const bool is_due = STEP < steps && at < counts[LANE];
            tile[STEP][LANE] = is_due ? (value_t)x[starts[LANE] + (at + STEP) * stride] : (value_t)0;
        }
        BARRIER;
        for (int step = 0; step < steps; step++) {
            const vector_t result = advance(z, c, LOAD(&tile[step][me]));
            if ($WRITES) STORE(result, &tile[step][me]);
        }
        BARRIER;
        if ($WRITES) {
            EACH_CELL {
                if (STEP < steps && at < counts[LANE]) y[starts[LANE] + (at + STEP) * stride] = tile[STEP][LANE];
            }
        }
        at += steps;
        if ($WRITES && at == last_span) {
            #pragma unroll
            for (int k = 0; k < $ORDER; k++) {
                STORE(z[k], states[k]);
                for (int w = 0; w < $WIDTH; w++) {
                    if (finished[w] >= 0) final[k * signals + finished[w]] = states[k][w];
                }
            }
        }
    }
    if (!$WRITES) {
        #pragma unroll
        for (int k = 0; k < $ORDER; k++) {
            STORE(z[k], states[k]);
            for (int w = 0; w < $WIDTH && first + w < signals * chunks; w++) {
                ends[(first + w) * 2 * $ORDER + k] = states[k][w];
                ends[((first + w) * 2 + 1) * $ORDER + k] = 0;
            }
        }
    }
}
