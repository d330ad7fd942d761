// The rows of a DIA matrix. `table` holds the number of diagonals, and then four numbers for each, by rising
// offset: the rows from and to which it runs, its offset, and where in `a_data` it would be in row 0.
kernel void diagonal_rows(
        global const $INDEX *table, global const $VALUE *a_data, global $INDEX *indptr,
#if $FILLS
        global $INDEX *indices, global $RESULT *data,
#endif
        const $INDEX rows) {
    const index_t row = get_global_id(0), diagonals = table[0];
    if (row >= rows) return;
    index_t entry = FIRST_ENTRY(row);
    for (index_t d = 0; d < diagonals; d++) {
        global const index_t *diagonal = table + 1 + 4 * d;
        if (row < diagonal[0] || row >= diagonal[1]) continue;
        const value_t value = a_data[diagonal[3] + row];
        EMIT(row + diagonal[2], value)
    }
    FINISH(row)
}
