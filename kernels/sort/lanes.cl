// A CPU's sort of short rows of unsigned keys. A work-item takes $WIDTH rows at a time, one in each lane of its
// vectors, through a bitonic network, which has no branch that depends on a key.
// If it $CARRIES indices, those are the result, and they decide between equal keys.

typedef $LANE$WIDTH lanes;

typedef union {
    lanes all;
    $LANE one[$WIDTH];
} entry;

// Vectors compare faster with a sign.
#define TOP ((u$LANE)1 << (8 * sizeof($LANE) - 1))
#define EACH_OF_EIGHT _Pragma("unroll") for (int k = 0; k < 8; k++)

#define EXCHANGE(a, b) { \
        const lanes x = key[a], y = key[b], p = index[a], q = index[b]; \
        const lanes change = (p ^ q) & ((x > y) | ((x == y) & (p > q))); \
        key[a] = x > y ? y : x; \
        key[b] = x > y ? x : y; \
        index[a] = p ^ change; \
        index[b] = q ^ change; \
    }
#define FOUR(a, b, c, d, e, f, g, h) EXCHANGE(a, b) EXCHANGE(c, d) EXCHANGE(e, f) EXCHANGE(g, h)

// Eight entries go through several steps in registers.
#define ON_EIGHT(place, steps) { \
        lanes key[8], index[8]; \
        EACH_OF_EIGHT key[k] = held[place].all, index[k] = $CARRIES ? indices[place].all : (lanes)(0); \
        steps \
        EACH_OF_EIGHT held[place].all = key[k]; \
        if ($CARRIES) { EACH_OF_EIGHT indices[place].all = index[k]; } \
    }
#define SORT FOUR(0, 2, 1, 3, 4, 6, 5, 7) FOUR(0, 4, 1, 5, 2, 6, 3, 7) FOUR(0, 1, 2, 3, 4, 5, 6, 7) \
    FOUR(2, 4, 3, 5, 1, 4, 3, 6) EXCHANGE(1, 2) EXCHANGE(3, 4) EXCHANGE(5, 6)
#define HALVE_TWICE FOUR(0, 2, 1, 3, 4, 6, 5, 7) FOUR(0, 1, 2, 3, 4, 5, 6, 7)

kernel void sort_in_lanes(
        global const $KEY *keys, global $RESULT *results, const int length, const long rows, const long share) {
    entry held[$LONGEST], indices[$CARRIES ? $LONGEST : 1];
    const long end = min(rows, ((long)get_global_id(0) + 1) * share);
    const long padded = max(8, 1 << (32 - clz(length - 1)));
    // Every exchange puts the greater last, so the padding never moves.
    for (long i = length; i < padded; i++) {
        held[i].all = (lanes)(TOP - 1);
        if ($CARRIES) indices[i].all = (lanes)(length);
    }
    for (long first = get_global_id(0) * share; first < end; first += $WIDTH) {
        long starts[$WIDTH];
        #pragma unroll
        for (int lane = 0; lane < $WIDTH; lane++) starts[lane] = min(first + lane, end - 1) * length;
        for (long i = 0; i < length; i++) {
            entry loaded;
            #pragma unroll
            for (int lane = 0; lane < $WIDTH; lane++) loaded.one[lane] = keys[starts[lane] + i];
            held[i].all = loaded.all ^ (lanes)(TOP);
            if ($CARRIES) indices[i].all = (lanes)(i);
        }
        for (long start = 0; start < length; start += 8) ON_EIGHT(start + k, SORT)
        for (long run = 16; run <= padded; run *= 2) {
            // The first step compares the two sorted halves of a run, one of them reversed.
            long gap = run / 8;
            for (long start = 0; start + run / 2 < length; start += run) {
                for (long low = 0; low < gap; low++) {
                    ON_EIGHT(start + k * gap + (k < 4 ? low : gap - 1 - low), FOUR(0, 7, 1, 6, 2, 5, 3, 4) HALVE_TWICE)
                }
            }
            while (gap > 1) {
                gap = max(gap / 8, 1L);  // a step that is taken twice changes nothing
                for (long start = 0; start < length; start += 8 * gap) {
                    for (long low = start; low < start + gap; low++) {
                        ON_EIGHT(low + k * gap, FOUR(0, 4, 1, 5, 2, 6, 3, 7) HALVE_TWICE)
                    }
                }
            }
        }
        for (long i = 0; i < length; i++) {
            entry found;
            found.all = $CARRIES ? indices[i].all : held[i].all ^ (lanes)(TOP);
            #pragma unroll
            for (int lane = 0; lane < $WIDTH; lane++) results[starts[lane] + i] = found.one[lane];
        }
    }
}
