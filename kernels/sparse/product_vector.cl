// For a GPU and a vector. A work-group takes `step` rows. It computes their terms a tile at a time, with
// neighbours reading neighbouring entries whatever the rows' lengths, and then each work-item adds one row's.

#define TILE ($LOCAL * $ITEMS)
// Rows whose length is a power of two would else all start in one bank.
#define PADDED(at) ((at) + ((at) >> 5))

kernel void multiply_vector(
        global const $INDEX *indptr, global const $DATA *data,
#if $HAS_X
        global const $INDEX *indices, global const $VALUE *x,
#endif
#if $IS_SPLIT
        global const $INDEX *targets, global $VALUE *partials,
#endif
        global $VALUE *y, const $INDEX rows, const $INDEX step) {
    local value_t terms[PADDED(TILE)];
    const int me = get_local_id(0);
    const index_t first = (index_t)get_group_id(0) * step, last = min(first + step, rows);
    const index_t row = min(first + me, last);
    const index_t start = indptr[row], end = indptr[min(row + 1, last)], group_end = indptr[last];
    value_t total = 0;
    for (index_t base = indptr[first]; base < group_end; base += TILE) {
        // Clamped rather than skipped, so that no branch keeps the loads from overlapping.
        value_t mine[$ITEMS];
        #pragma unroll
        for (int i = 0; i < $ITEMS; i++) {
            const index_t k = min(base + i * $LOCAL + me, group_end - 1);
            mine[i] = TERM(k, indices[k]);
        }
        #pragma unroll
        for (int i = 0; i < $ITEMS; i++) terms[PADDED(i * $LOCAL + me)] = mine[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        const int from = clamp(start - base, (index_t)0, (index_t)TILE);
        const int to = clamp(end - base, (index_t)0, (index_t)TILE);
        for (int at = from; at < to; at++) total = plus(total, terms[PADDED(at)]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < last) *RESULTS(row, 1) = total;
}
