// LU with partial pivoting of a panel of up to $SIZE columns, by one group for each matrix.
// A work-item owns $ROWS rows and holds $WIDTH of their columns in registers at a time. Rows stay where they
// are until the end: one that is chosen as a pivot is copied to `top`, and its owner leaves it alone.
#define SLOTS 4  // the maximum is collected in several places, so that fewer atomics collide

// Keys have the order of the sizes, to 20 bits or more. Only a zero has the key 1, and NaN has the highest.
INLINE uint key_of(Number a) {
    const Real size = size_of(a);
#if $BITS == 64
    return (uint)(as_ulong(size) >> 32 & 0x7fffffff) + (size != 0) + 1;
#else
    return (as_uint(size) & 0x7fffffff) + 1;
#endif
}

GROUP_KERNEL void factor_panel(
        global Number *matrices, global int *exchanges, global int *all_moves,
        const long stride, const int leading, const long corner, const int height, const int width) {
    local Number top[$SIZE][$SIZE + 1], inverses[$SIZE];
    local uint keys[$SIZE][SLOTS];
    // The row of each pivot. Had rows been exchanged: where each top row would be, and which at each place.
    local int sources[$SIZE], places[$SIZE], occupants[$SIZE];
    const int me = get_local_id(0);
    const long matrix = get_group_id(0);
    global Number *a = matrices + matrix * stride + corner, *mine = a + me;

    for (int j = me; j < $SIZE; j += $LOCAL) {
        for (int slot = 0; slot < SLOTS; slot++) keys[j][slot] = 0;
        sources[j] = INT_MAX;
        places[j] = occupants[j] = j;
    }
    uint live = 0;  // a bit for each row that exists and is no pivot yet
    for (int r = 0; r < $ROWS; r++) live |= (uint)(r * $LOCAL + me < height) << r;
    int exchanged = 0;
    BARRIER();

    for (int first = 0; first < width; first += $WIDTH) {
        Number own[$ROWS][$WIDTH];
        #pragma unroll
        for (int c = 0; c < $WIDTH; c++) {
            #pragma unroll
            for (int r = 0; r < $ROWS; r++) {
                own[r][c] = live >> r & 1 && first + c < width ? (mine + (first + c) * leading)[r * $LOCAL] : ZERO;
            }
        }
        for (int q = 0; q < first; q += $AHEAD) {
            Number multipliers[$AHEAD][$ROWS];  // loaded together, so that the waits overlap
            #pragma unroll
            for (int k = 0; k < $AHEAD * $ROWS; k++) {
                const int ahead = k / $ROWS, r = k % $ROWS;
                multipliers[ahead][r] = live >> r & 1 ? (mine + (q + ahead) * leading)[r * $LOCAL] : ZERO;
            }
            #pragma unroll
            for (int k = 0; k < $AHEAD * $WIDTH; k++) {
                const int ahead = k / $WIDTH, c = k % $WIDTH;
                const Number above = top[q + ahead][first + c];
                #pragma unroll
                for (int r = 0; r < $ROWS; r++) own[r][c] = MINUS_PRODUCT(own[r][c], multipliers[ahead][r], above);
            }
        }

        #pragma unroll
        for (int c = 0; c < $WIDTH; c++) {
            const int j = first + c;
            if (j >= width) break;
            uint key = 0;
            int best = 0;
            #pragma unroll
            for (int r = 0; r < $ROWS; r++) {
                const uint candidate = live >> r & 1 ? key_of(own[r][c]) : 0;
                if (candidate > key) key = candidate, best = r;
            }
            if (key) atomic_max(&keys[j][me % SLOTS], key);
            BARRIER();
            uint highest = 0;
            for (int slot = 0; slot < SLOTS; slot++) highest = max(highest, keys[j][slot]);
            if (key == highest) atomic_min(&sources[j], best * $LOCAL + me);
            BARRIER();
            const int source = sources[j];
            if (source == best * $LOCAL + me) {
                // Given `r == best`, a compiler would index by `best`, which takes `own` out of registers.
                const uint bit = 1u << best;
                Number chosen[$WIDTH];
                #pragma unroll
                for (int k = 0; k < $WIDTH; k++) {
                    chosen[k] = own[0][k];
                    #pragma unroll
                    for (int r = 1; r < $ROWS; r++) {
                        const Number candidate = own[r][k], so_far = chosen[k];
                        chosen[k] = bit >> r & 1 ? candidate : so_far;
                    }
                    top[j][first + k] = chosen[k];
                }
                inverses[j] = QUOTIENT(ONE, chosen[c]);
                live &= ~bit;
            }
            if (me == $LOCAL - 1) {
                const int place = source < width ? places[source] : source, displaced = occupants[j];
                places[displaced] = place;
                if (place < width) occupants[place] = displaced;
                if (source < width) places[source] = j;
                exchanged += place != j;
            }
            BARRIER();
            const Number pivot = top[j][j], inverse = inverses[j];
            if (has_inverse(pivot)) {
                #pragma unroll
                for (int r = 0; r < $ROWS; r++) own[r][c] = quick_quotient(own[r][c], pivot, inverse);
            } else if (size_of(pivot) != 0) {
                #pragma unroll
                for (int r = 0; r < $ROWS; r++) own[r][c] = QUOTIENT(own[r][c], pivot);
            }
            #pragma unroll
            for (int r = 0; r < $ROWS; r++) {
                if (live >> r & 1) (mine + j * leading)[r * $LOCAL] = own[r][c];
                #pragma unroll
                for (int k = c + 1; k < $WIDTH; k++) own[r][k] = MINUS_PRODUCT(own[r][k], own[r][c], top[j][first + k]);
            }
        }

        // The rest of the new pivots' rows: L to the left, and U to the right.
        const int last = min(first + $WIDTH, width);
        for (int at = me; at < (last - first) * $SIZE; at += $LOCAL) {
            const int j = first + at / $SIZE, c = at % $SIZE;
            if (c < first || (c >= last && c < width)) top[j][c] = a[c * leading + sources[j]];
        }
        BARRIER_GLOBALLY();
        if (last == width) break;
        for (int at = me; at < $WIDTH * $SIZE; at += $LOCAL) {
            const int j = first + at / $SIZE, c = at % $SIZE;
            if (c < last || c >= width) continue;
            Number total = top[j][c];
            #pragma unroll 4
            for (int q = 0; q < first; q++) total = MINUS_PRODUCT(total, top[j][q], top[q][c]);
            top[j][c] = total;
        }
        BARRIER();
        for (int c = last + me; c < width; c += $LOCAL) {
            Number column[$WIDTH];
            #pragma unroll
            for (int k = 0; k < $WIDTH; k++) {
                column[k] = top[first + k][c];
                #pragma unroll
                for (int q = 0; q < k; q++) column[k] = MINUS_PRODUCT(column[k], top[first + k][first + q], column[q]);
            }
            #pragma unroll
            for (int k = 1; k < $WIDTH; k++) top[first + k][c] = column[k];
        }
        BARRIER();
    }

    for (int at = me; at < width * $SIZE; at += $LOCAL) {
        const int i = at % $SIZE, c = at / $SIZE;
        if (i >= width) continue;
        if (places[i] >= width) a[c * leading + places[i]] = a[c * leading + i];
        a[c * leading + i] = top[i][c];
    }
    for (int j = me; j < width; j += $LOCAL) {
        all_moves[matrix * 2 * $SIZE + j] = sources[j];
        all_moves[matrix * 2 * $SIZE + $SIZE + j] = places[j];
    }
    if (me == $LOCAL - 1) exchanges[matrix] = (corner ? exchanges[matrix] : 0) + exchanged;
}
