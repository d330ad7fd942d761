// For a GPU and a matrix. A work-item takes one result, so neighbours read along a row of `x`.
kernel void multiply_matrix(
        global const $INDEX *indptr, global const $DATA *data,
#if $HAS_X
        global const $INDEX *indices, global const $VALUE *x,
#endif
#if $IS_SPLIT
        global const $INDEX *targets, global $VALUE *partials,
#endif
        global $VALUE *y, const $INDEX rows, const $INDEX width) {
    const index_t me = get_global_id(0), row = me / width, column = me - row * width;
    if (row >= rows) return;
    const index_t end = indptr[row + 1];
    value_t total = 0;
    #pragma unroll 4
    for (index_t k = indptr[row]; k < end; k++) total = plus(total, TERM(k, indices[k] * width + column));
    RESULTS(row, width)[column] = total;
}
