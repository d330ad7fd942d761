// The product of two CSR matrices on a CPU, by Gustavson's method. Each work-item takes blocks of rows in turn,
// and has one line of `all_links` and of `all_sums`, with an element for each column of the result.
// The columns that a row has met form a list, so they come out in no order.

#define BLOCK 32
#define UNSEEN -1
#define END -2

kernel void accumulate_rows(
        global const $INDEX *a_indptr, global const $INDEX *a_indices, global const $VALUE *a_data,
        global const $INDEX *b_indptr, global const $INDEX *b_indices, global const $VALUE *b_data,
        global $INDEX *indptr,
#if $FILLS
        global $INDEX *indices, global $RESULT *data,
#endif
        global $INDEX *all_links, global $VALUE *all_sums, const $INDEX rows, const $INDEX columns) {
    const long me = get_global_id(0);
    global index_t *links = all_links + me * columns;
    global value_t *sums = all_sums + me * columns;
    for (long column = 0; column < columns; column++) links[column] = UNSEEN, sums[column] = 0;
    for (long first = me * BLOCK; first < rows; first += get_global_size(0) * BLOCK) {
        for (long row = first; row < min(first + BLOCK, (long)rows); row++) {
            index_t head = END, entry = FIRST_ENTRY(row);
            for (long i = a_indptr[row], a_end = a_indptr[row + 1]; i < a_end; i++) {
                const value_t scale = a_data[i];
                for (long j = b_indptr[a_indices[i]], b_end = b_indptr[a_indices[i] + 1]; j < b_end; j++) {
                    const index_t column = b_indices[j];
                    sums[column] = plus(sums[column], times(scale, b_data[j]));
                    if (links[column] == UNSEEN) links[column] = head, head = column;
                }
            }
            while (head != END) {
                const index_t column = head;
                const value_t value = sums[column];
                EMIT(column, value)
                head = links[column];
                links[column] = UNSEEN, sums[column] = 0;
            }
            FINISH(row)
        }
    }
}
