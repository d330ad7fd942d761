// Adds a work-item's share of the product of two tiles, each with one row for every step of K.
static inline __attribute__((always_inline)) void multiply_tiles(
        $T sums[$ROW_COUNT][$COLUMN_COUNT], local const $T *left, local const $T *right) {
    #pragma unroll
    for (int deep = 0; deep < $DEPTH; deep++) {
        union { $ROW_VECTOR run; $T at[$ROW_RUN]; } a[$ROW_COUNT / $ROW_RUN];
        union { $COLUMN_VECTOR run; $T at[$COLUMN_RUN]; } b[$COLUMN_COUNT / $COLUMN_RUN];
        #pragma unroll
        for (int i = 0; i < $ROW_COUNT / $ROW_RUN; i++)
            a[i].run = *(local const $ROW_VECTOR *)(left + deep * $ROW_PITCH + i * $ROW_GAP);
        #pragma unroll
        for (int j = 0; j < $COLUMN_COUNT / $COLUMN_RUN; j++)
            b[j].run = *(local const $COLUMN_VECTOR *)(right + deep * $COLUMN_PITCH + j * $COLUMN_GAP);
        #pragma unroll
        for (int i = 0; i < $ROW_COUNT; i++) {
            #pragma unroll
            for (int j = 0; j < $COLUMN_COUNT; j++)
                sums[i][j] = multiply_add(
                    a[i / $ROW_RUN].at[i % $ROW_RUN], b[j / $COLUMN_RUN].at[j % $COLUMN_RUN], sums[i][j]);
        }
    }
}
