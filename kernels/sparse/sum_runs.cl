// Adds up the duplicates in each sorted row of a CSR matrix.
kernel void sum_runs(
        global const $INDEX *a_indptr, global const $INDEX *a_indices, global const $VALUE *a_data,
        global $INDEX *indptr,
#if $FILLS
        global $INDEX *indices, global $RESULT *data,
#endif
        const $INDEX rows) {
    const index_t row = get_global_id(0);
    if (row >= rows) return;
    const index_t end = a_indptr[row + 1];
    index_t entry = FIRST_ENTRY(row);
    for (index_t k = a_indptr[row]; k < end;) {
        const index_t column = a_indices[k];
        value_t value = a_data[k++];
        while (k < end && a_indices[k] == column) value = plus(value, a_data[k++]);
        EMIT(column, value)
    }
    FINISH(row)
}
