// Filters with too many taps to unroll. `source` is dense and has its border already, so nothing is tested.
//
// `table` holds a length and a stride in `source` for each of the result's $OUTER outer axes, and then each
// tap's offset. A row is cut into pieces of $WIDTH elements, and a work-item takes $ITEMS pieces.

typedef $INDEX index_t;
typedef $VECTOR vector_t;

#define EACH_ITEM _Pragma("unroll") for (int i = 0; i < $ITEMS; i++)

// Vectors at any alignment. PoCL's `vload` and `vstore` of bytes take several times as long.
typedef struct __attribute__((packed)) { $SOURCES lanes; } sources_t;
typedef struct __attribute__((packed)) { $RESULTS lanes; } results_t;

static inline vector_t tap(global const $SOURCE *at) {
    return $LOADED;
}

static inline vector_t combine(const vector_t a, const vector_t b) {
    return $COMBINED;
}

#if $IS_RANK && $NETWORK_TAPS
// A sorting network, less the exchanges that the wanted rank does not depend on.
#define EXCHANGE(a, b) { const vector_t low = min(v[a], v[b]); v[b] = max(v[a], v[b]); v[a] = low; }

static inline vector_t selected(global const $SOURCE *at, global const index_t *offsets) {
    vector_t v[$NETWORK_TAPS];
    #pragma unroll
    for (int k = 0; k < $NETWORK_TAPS; k++) v[k] = tap(at + offsets[k]);
    $NETWORK
    return v[$NETWORK_RANK];
}
#elif $IS_RANK
// Finds the greatest unsigned key that no more than `rank` taps are below, two bits at a time.
static inline vector_t bisected(
        global const $SOURCE *at, global const index_t *offsets, const int taps, const int rank) {
    vector_t found = 0;
    for (int shift = 8 * sizeof($SOURCE) - 2; shift >= 0; shift -= 2) {
        const vector_t step = ($SOURCE)(($SOURCE)1 << shift);
        const vector_t first = found + step, second = first + step, third = second + step;
        $COUNTS below_first = 0, below_second = 0, below_third = 0;
        for (int k = 0; k < taps; k++) {
            const vector_t key = tap(at + offsets[k]);
            below_first += $AS_COUNTS(key < first);
            below_second += $AS_COUNTS(key < second);
            below_third += $AS_COUNTS(key < third);
        }
        // A comparison of vectors gives -1.
        const $COUNTS most = ($COUNT)rank, sign = ($COUNT)($WIDTH > 1 ? -1 : 1);
        found = $AS_MASK(below_first * sign <= most) ? first : found;
        found = $AS_MASK(below_second * sign <= most) ? second : found;
        found = $AS_MASK(below_third * sign <= most) ? third : found;
    }
    return found;
}
#else
static inline vector_t paired(const vector_t a, const vector_t b) {
    return $PAIRED;
}

static inline vector_t weighed(const vector_t a, const $SCALAR b) {
    return $WEIGHED;
}
#endif

kernel void fold_windows(
        global const $SOURCE *source, global const $INDEX *table, global const $SCALAR *weights,
        global $RESULT *results, const $INDEX rows, const $INDEX length, const int terms, const int rank) {
    global const index_t *offsets = table + 2 * $OUTER;
    const index_t across = (length + $WIDTH - 1) / $WIDTH, pieces = rows * across;
    const index_t first = (index_t)get_group_id(0) * get_local_size(0) * $ITEMS + get_local_id(0);
    if (first >= pieces) return;
    index_t from[$ITEMS], to[$ITEMS];
    int overlap[$ITEMS];
    EACH_ITEM {
        const index_t piece = min(first + i * (index_t)get_local_size(0), pieces - 1);
        index_t row = piece / across;
        // A row's last piece moves back, so that it reads nothing beyond the row.
        const index_t wanted = (piece - row * across) * $WIDTH, column = min(wanted, length - $WIDTH);
        overlap[i] = wanted - column;
        to[i] = row * length + column;
        from[i] = column;
        for (int axis = $OUTER - 1; axis > 0; axis--) {
            from[i] += row % table[2 * axis] * table[2 * axis + 1];
            row /= table[2 * axis];
        }
        if ($OUTER) from[i] += row * table[1];
    }

    vector_t totals[$ITEMS];
#if $IS_RANK && $NETWORK_TAPS
    EACH_ITEM totals[i] = selected(source + from[i], offsets);
#elif $IS_RANK
    EACH_ITEM totals[i] = bisected(source + from[i], offsets, terms, rank);
#elif $HAS_PAIRS
    EACH_ITEM totals[i] = weighed(tap(source + from[i] + offsets[0]), weights[0]);
    for (int k = 1; k < terms; k++) {
        global const $SOURCE *left = source + offsets[2 * k - 1], *right = source + offsets[2 * k];
        const $SCALAR weight = weights[k];
        EACH_ITEM {
            totals[i] = combine(totals[i], weighed(paired(tap(left + from[i]), tap(right + from[i])), weight));
        }
    }
#else
    EACH_ITEM totals[i] = $IDENTITY;
    for (int k = 0; k < terms; k++) {
        global const $SOURCE *shifted = source + offsets[k];
        const $SCALAR weight = $WEIGHT;
        if ($COUNTS_IN) {
            EACH_ITEM totals[i] = combine(totals[i], weighed(tap(shifted + from[i]), weight));
        }
    }
#endif

    EACH_ITEM {
        if (first + i * (index_t)get_local_size(0) >= pieces) continue;
        const vector_t a = totals[i];
#if $WIDTH > 1
        if (overlap[i]) {
            $RESULT lanes[$WIDTH];
            vstore$WIDTH($STORED, 0, lanes);
            for (int lane = overlap[i]; lane < $WIDTH; lane++) results[to[i] + lane] = lanes[lane];
        } else {
            ((global results_t *)(results + to[i]))->lanes = $STORED;
        }
#else
        results[to[i]] = $STORED;
#endif
    }
}
