// For a CPU. A work-item takes consecutive rows that hold about `share` rows and entries together,
// and $COLUMNS columns of `x` at a time.

static inline index_t first_row(global const index_t *indptr, const index_t rows, const long work) {
    index_t low = 0, high = rows;
    while (low < high) {
        const index_t middle = low + (high - low) / 2;
        if ((long)indptr[middle] + middle < work) low = middle + 1;
        else high = middle;
    }
    return low;
}

kernel void multiply_chunks(
        global const $INDEX *indptr, global const $DATA *data,
#if $HAS_X
        global const $INDEX *indices, global const $VALUE *x,
#endif
#if $IS_SPLIT
        global const $INDEX *targets, global $VALUE *partials,
#endif
        global $VALUE *y, const $INDEX rows, const $INDEX given_width, const long share) {
    const index_t width = $WIDTH;
    const long me = get_global_id(0);
    const index_t last = first_row(indptr, rows, (me + 1) * share);
    for (index_t row = first_row(indptr, rows, me * share); row < last; row++) {
        const index_t start = indptr[row], end = indptr[row + 1];
        for (index_t block = 0; block < width; block += $COLUMNS) {
            const long column = min(block, width - $COLUMNS);  // the last block overlaps the one before
            value_t totals[$COLUMNS];
            #pragma unroll
            for (int c = 0; c < $COLUMNS; c++) totals[c] = 0;
            for (long k = start; k < end; k++) {
                #pragma unroll
                for (int c = 0; c < $COLUMNS; c++) {
                    totals[c] = plus(totals[c], TERM(k, (long)indices[k] * width + column + c));
                }
            }
            global value_t *results = RESULTS(row, width) + column;
            #pragma unroll
            for (int c = 0; c < $COLUMNS; c++) results[c] = totals[c];
        }
    }
}
