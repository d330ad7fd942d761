// An elementwise operation on two CSR matrices whose rows are sorted and have no duplicates.

#define COMBINE(column, first, second) { \
    const value_t a = first, b = second; \
    const $RESULT value = $OPERATION; \
    EMIT(column, value) \
}

kernel void merge_rows(
        global const $INDEX *a_indptr, global const $INDEX *a_indices, global const $VALUE *a_data,
        global const $INDEX *b_indptr, global const $INDEX *b_indices, global const $VALUE *b_data,
        global $INDEX *indptr,
#if $FILLS
        global $INDEX *indices, global $RESULT *data,
#endif
        const $INDEX rows) {
    const index_t row = get_global_id(0);
    if (row >= rows) return;
    const index_t a_end = a_indptr[row + 1], b_end = b_indptr[row + 1];
    index_t entry = FIRST_ENTRY(row);
    index_t i = a_indptr[row], j = b_indptr[row];
    while (i < a_end && j < b_end) {
        const index_t left = a_indices[i], right = b_indices[j];
        if (left == right) COMBINE(left, a_data[i++], b_data[j++])
        else if (left < right) COMBINE(left, a_data[i++], 0)
        else COMBINE(right, 0, b_data[j++])
    }
    for (; i < a_end; i++) COMBINE(a_indices[i], a_data[i], 0)
    for (; j < b_end; j++) COMBINE(b_indices[j], 0, b_data[j])
    FINISH(row)
}
