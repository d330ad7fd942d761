// The product of two CSR matrices, where no row of `a` has more than $WAYS entries. A row of the result
// is a merge of that many rows of `b`, which are sorted and have no duplicates.
kernel void multiply_rows(
        global const $INDEX *a_indptr, global const $INDEX *a_indices, global const $VALUE *a_data,
        global const $INDEX *b_indptr, global const $INDEX *b_indices, global const $VALUE *b_data,
        global $INDEX *indptr,
#if $FILLS
        global $INDEX *indices, global $RESULT *data,
#endif
        const $INDEX rows) {
    const index_t row = get_global_id(0);
    if (row >= rows) return;
    const index_t start = a_indptr[row], ways = a_indptr[row + 1] - start;
    index_t at[$WAYS], end[$WAYS], next[$WAYS], entry = FIRST_ENTRY(row);
    value_t scale[$WAYS];
    #pragma unroll
    for (int w = 0; w < $WAYS; w++) {
        at[w] = end[w] = 0;
        scale[w] = 0;
        if (w < ways) {
            at[w] = b_indptr[a_indices[start + w]];
            end[w] = b_indptr[a_indices[start + w] + 1];
            scale[w] = a_data[start + w];
        }
        next[w] = at[w] < end[w] ? b_indices[at[w]] : $NO_COLUMN;
    }
    for (;;) {
        index_t column = $NO_COLUMN;
        #pragma unroll
        for (int w = 0; w < $WAYS; w++) column = min(column, next[w]);
        if (column == $NO_COLUMN) break;
        value_t value = 0;
        #pragma unroll
        for (int w = 0; w < $WAYS; w++) {
            if (next[w] == column) {
                value = plus(value, times(scale[w], b_data[at[w]++]));
                next[w] = at[w] < end[w] ? b_indices[at[w]] : $NO_COLUMN;
            }
        }
        EMIT(column, value)
    }
    FINISH(row)
}
