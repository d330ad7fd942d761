// For each row of one matrix and each row of another, the total of a term over their columns.
// A work-item takes $ROWS rows of the first and $WIDTH of the second, and `share` of the columns.

typedef $REAL real_t;
typedef $VECTOR vector_t;

#if $WIDTH > 1
#define LOAD(from) vload$WIDTH(0, from)
#define STORE(value, to) vstore$WIDTH(value, 0, to)
#else
#define LOAD(from) (*(from))
#define STORE(value, to) (*(to) = (value))
#endif

// `first` is [rows][$PLANES * columns]. `second` is transposed, with its rows padded to `pitch`. `totals` is
// [shares][rows][others], or if $CONDENSED has only the pairs above the diagonal.
kernel void total_of_pairs(
        global const $REAL *first, global const $REAL *second, global const $REAL *weights, global $REAL *totals,
        const $INDEX rows, const $INDEX others, const $INDEX pitch, const $INDEX columns, const $INDEX share) {
    const $INDEX me = get_global_id(0), across = pitch / $WIDTH, down = (rows + $ROWS - 1) / $ROWS;
    const $INDEX other = me % across * $WIDTH, top = me / across % down * $ROWS, part = me / across / down;
    if (part * share >= columns || ($CONDENSED && other + $WIDTH - 1 <= top)) return;
    const vector_t zero = 0, one = 1;
    vector_t sums[$ROWS];
    global const real_t *starts[$ROWS];
    #pragma unroll
    for (int i = 0; i < $ROWS; i++) {
        sums[i] = 0;
        starts[i] = first + min(top + i, rows - 1) * $PLANES * columns;
    }
    for ($INDEX k = part * share; k < min(columns, (part + 1) * share); k++) {
        const vector_t b = LOAD(second + k * pitch + other);
        const vector_t b2 = LOAD(second + (($PLANES - 1) * columns + k) * pitch + other);
        const vector_t w = $WEIGHTED ? weights[k + 1] : 1, p = weights[0];
        #pragma unroll
        for (int i = 0; i < $ROWS; i++) {
            const vector_t a = starts[i][k], a2 = starts[i][($PLANES - 1) * columns + k], total = sums[i];
            sums[i] = $STEP;
        }
    }
    totals += part * ($CONDENSED ? (long)rows * (rows - 1) / 2 : (long)rows * others);
    #pragma unroll
    for (int i = 0; i < $ROWS; i++) {
        const long row = top + i;
        const long at = ($CONDENSED ? row * rows - (row + 1) * (row + 2) / 2 : row * others) + other;
        const vector_t result = $ROOT ? sqrt(sums[i]) : sums[i];
        if (row < rows && other + $WIDTH <= others && (!$CONDENSED || other > row)) {
            STORE(result, totals + at);
        } else if (row < rows) {
            real_t parts[$WIDTH];
            STORE(result, parts);
            for (int j = 0; j < $WIDTH && other + j < others; j++) {
                if (!$CONDENSED || other + j > row) totals[at + j] = parts[j];
            }
        }
    }
}
