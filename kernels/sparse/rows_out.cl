// For kernels in which a work-item makes one row of a CSR matrix. They run twice.
// First each row's length goes to `indptr[row + 1]`; then, with $FILLS and the running sum, its entries.

#if $FILLS
#define FIRST_ENTRY(row) indptr[row]
#define EMIT(column, value) \
    if ($IS_KEPT) { \
        indices[entry] = column; \
        data[entry++] = value; \
    }
#define FINISH(row)
#else
#define FIRST_ENTRY(row) 0
#define EMIT(column, value) entry += $IS_KEPT;
#define FINISH(row) \
    indptr[row + 1] = entry; \
    if (row == 0) indptr[0] = 0;
#endif
