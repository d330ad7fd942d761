// LU and Cholesky for CPUs, without a launch for each panel: one work-item factors a matrix of up to $SIZE rows.
// It takes two vectors of columns at a time, subtracts from them all that the earlier columns owe, and
// factors them. The inputs have any strides. The factors lie row by row, `leading` elements apart.
#define WIDE (2 * $LANES)
#define ROWS 6  // with two vectors each, they leave three of 16 registers for the factors

typedef union {
    Lanes halves[2];
    Number at[WIDE];
} Row;

// Of `width` columns. The other lanes repeat one of them.
INLINE void fetch_row(Row *row, global const Number *from, long step, long width) {
    row->halves[0] = gather(from, step, width);
    row->halves[1] = width > $LANES ? gather(from + $LANES * step, step, width - $LANES) : row->halves[0];
}

INLINE void put_row(const Row *row, global Number *to, long width) {
    scatter(row->halves[0], to, 1, width);
    if (width > $LANES) scatter(row->halves[1], to + $LANES, 1, width - $LANES);
}

INLINE void subtract_row(Row *row, const Row *other, Number factor) {
    row->halves[0] = MINUS_PRODUCT(row->halves[0], other->halves[0], factor);
    row->halves[1] = MINUS_PRODUCT(row->halves[1], other->halves[1], factor);
}

// x[i] -= a[i][k] * x[k], for up to ROWS rows from `first` on, and each k from `from` to `to` in turn.
static void subtract_rows(Row *x, global const Number *a, int leading, int first, int count, int from, int to) {
    Lanes low[ROWS], high[ROWS];
    global const Number *rows[ROWS];
    #pragma unroll
    for (int r = 0; r < ROWS; r++) {
        const int i = first + LEAST(r, count - 1);
        low[r] = x[i].halves[0], high[r] = x[i].halves[1], rows[r] = a + i * leading;
    }
    for (int k = from; k < to; k++) {
        const Lanes left = x[k].halves[0], right = x[k].halves[1];
        #pragma unroll
        for (int r = 0; r < ROWS; r++) {
            const Number factor = rows[r][k];
            low[r] = MINUS_PRODUCT(low[r], left, factor), high[r] = MINUS_PRODUCT(high[r], right, factor);
        }
    }
    #pragma unroll
    for (int r = 0; r < ROWS; r++) {
        const int i = first + LEAST(r, count - 1);
        x[i].halves[0] = low[r], x[i].halves[1] = high[r];
    }
}

// Solves for the first `known` rows with the lower triangle, and takes them out of the others up to `end`.
static void substitute_forward(Row *x, global const Number *a, int leading, int known, int end, bool is_unit) {
    for (int first = 0; first < end; first += ROWS) {
        const int count = LEAST(ROWS, end - first);
        subtract_rows(x, a, leading, first, count, 0, LEAST(first, known));
        for (int k = first; k < LEAST(first + count, known); k++) {
            for (int h = 0; !is_unit && h < 2; h++) x[k].halves[h] /= real_part(a[k * leading + k]);
            for (int i = k + 1; i < first + count; i++) subtract_row(x + i, x + k, a[i * leading + k]);
        }
    }
}

#if $STAGE == 0
// `pivots` are LAPACK's, from 0. `orders` has the row of the input that each row came from.
GROUP_KERNEL void factor_alone(
        global const Number *matrices, global Number *factors, global int *pivots, global int *orders,
        global int *exchanges, global int *outcomes, const int n, const int leading,
        const long offset, const long stride, const long down, const long across) {
    const long matrix = get_global_id(0);
    global Number *a = factors + matrix * n * leading;
    global int *order = orders + matrix * n;
    matrices += offset + matrix * stride;
    Row x[$SIZE];
    int exchanged = 0, outcome = 0;
    for (int i = 0; i < n; i++) order[i] = i;
    for (int start = 0; start < n; start += WIDE) {
        const int width = LEAST(WIDE, n - start);
        for (int i = 0; i < n; i++) fetch_row(x + i, matrices + order[i] * down + start * across, across, width);
        substitute_forward(x, a, leading, start, n, true);
        for (int c = 0, j = start; c < width; c++, j++) {
            int chosen = j;
            Real best = size_of(x[j].at[c]);
            for (int i = j + 1; i < n; i++) {
                if (is_better(size_of(x[i].at[c]), best)) best = size_of(x[i].at[c]), chosen = i;
            }
            pivots[matrix * n + j] = chosen;
            outcome |= (best == 0 ? $SINGULAR : 0) | (is_safe(best) ? 0 : $DOUBTFUL);
            Row above = x[chosen];
            if (chosen != j) {
                const int source = order[chosen];
                order[chosen] = order[j], order[j] = source;
                x[chosen] = x[j], x[j] = above;
                for (int k = 0; k < start; k += $LANES) {
                    const Lanes risen = LOAD(a + chosen * leading + k);
                    STORE(LOAD(a + j * leading + k), a + chosen * leading + k);
                    STORE(risen, a + j * leading + k);
                }
                exchanged++;
            }
            const Number pivot = above.at[c];
            for (int k = 0; k <= c; k++) above.at[k] = ZERO;
            for (int i = j + 1; i < n; i++) {
                const Number multiplier = best == 0 ? ZERO : QUOTIENT(x[i].at[c], pivot);
                subtract_row(x + i, &above, multiplier);
                x[i].at[c] = multiplier;
            }
        }
        for (int i = 0; i < n; i++) put_row(x + i, a + i * leading + start, width);
    }
    exchanges[matrix] = exchanged;
    outcomes[matrix] = outcome;
}

#elif $STAGE == 1
// After `factor_alone`, a work-item takes two vectors of right-hand sides. The rest is as in small_solve.cl.
GROUP_KERNEL void solve_alone(
        global const Number *factors, global const int *orders, global const Number *sides,
        global Number *solutions, global int *outcomes, const int n, const int leading, const long columns,
        const int inverts, const long offset, const long stride, const long down, const long across) {
    const long blocks = (columns + WIDE - 1) / WIDE, matrix = get_global_id(0) / blocks;
    const long start = get_global_id(0) % blocks * WIDE, width = LEAST(columns - start, (long)WIDE);
    global const Number *a = factors + matrix * n * leading;
    Row x[$SIZE], given;
    given.halves[0] = given.halves[1] = 0;
    for (int i = 0; i < n; i++) {
        const int row = orders[matrix * n + i];
        if (inverts) {
            x[i].halves[0] = x[i].halves[1] = 0;
            if (row >= start && row < start + width) x[i].at[row - start] = ONE;
        } else {
            fetch_row(x + i, sides + offset + matrix * stride + row * down + start * across, across, width);
        }
        for (int h = 0; IS_SINGLE && h < 2; h++) given.halves[h] += ABS(x[i].halves[h]);
    }
    substitute_forward(x, a, leading, n, n, true);
    for (int end = n; end > 0; end -= ROWS) {
        const int first = end - LEAST(ROWS, end);
        subtract_rows(x, a, leading, first, end - first, end, n);
        for (int k = end - 1; k >= first; k--) {
            for (int h = 0; h < 2; h++) x[k].halves[h] = QUOTIENT(x[k].halves[h], a[k * leading + k]);
            for (int i = first; i < k; i++) subtract_row(x + i, x + k, a[i * leading + k]);
        }
    }
    for (int i = 0; i < n; i++) put_row(x + i, solutions + (matrix * n + i) * columns + start, width);
    for (int c = 0; IS_SINGLE && c < width; c++) {
        const Real size = size_of(given.at[c]);
        if ((size != 0 && size < TINY) || !(size_of(x[0].at[c]) < INFINITY)) atomic_or(outcomes + matrix, $DOUBTFUL);
    }
}

#else
// As small_cholesky.cl, into dense matrices. The columns that it works on are those of the factor's adjoint.
GROUP_KERNEL void cholesky_alone(
        global const Number *matrices, global Number *factors, global uchar *indefinite, const int n,
        const long offset, const long stride, const long down, const long across) {
    const long matrix = get_global_id(0);
    global Number *a = factors + matrix * n * n;
    matrices += offset + matrix * stride;
    Row x[$SIZE];
    bool has_failed = false;
    for (int start = 0; start < n; start += WIDE) {
        const int width = LEAST(WIDE, n - start), end = start + width;
        for (int i = 0; i < end; i++) x[i].halves[0] = x[i].halves[1] = 0;
        for (int c = 0, j = start; c < width; c++, j++) {
            for (int i = 0; i <= j; i++) x[i].at[c] = conjugate(matrices[j * down + i * across]);
        }
        substitute_forward(x, a, n, start, start, false);
        for (int c = 0, j = start; c < width; c++, j++) {
            for (int i = 0; i < start; i++) a[j * n + i] = conjugate(x[i].at[c]);
        }
        for (int j = start; j < end; j += ROWS) subtract_rows(x, a, n, j, LEAST(ROWS, end - j), 0, start);
        for (int c = 0, j = start; c < width; c++, j++) {
            for (int k = start; k < j; k++) subtract_row(x + j, x + k, a[j * n + k] = conjugate(x[k].at[c]));
            const Real square = real_part(x[j].at[c]), root = sqrt(square);
            has_failed |= square <= TINY;
            for (int h = 0; h < 2; h++) x[j].halves[h] /= root;
            a[j * n + j] = from_real(root);
            for (int i = j + 1; i < n; i++) a[j * n + i] = ZERO;
        }
    }
    indefinite[matrix] = has_failed;
}
#endif
