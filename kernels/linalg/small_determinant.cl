// Whether the largest entry of any row or column is of an unsafe size, other than zero.
INLINE bool is_extreme(global const Number *a, long down, long across, int n) {
    for (int i = 0; i < n; i++) {
        Real row = 0, column = 0;
        for (int j = 0; j < n; j++) {
            const Real in_row = size_of(a[i * down + j * across]), in_column = size_of(a[j * down + i * across]);
            row = in_row > row ? in_row : row;
            column = in_column > column ? in_column : column;
        }
        if ((row != 0 && !is_safe(row)) || (column != 0 && !is_safe(column))) return true;
    }
    return false;
}

// Factors small matrices and multiplies their pivots in one launch.
// Where a pivot is unsafe, one work-item balances the matrix and does it all again.
GROUP_KERNEL void small_determinant(
        global const Number *matrices, global Number *values, global Real *logarithms,
        const long count, const int n, const int splits,
        const long offset, const long stride, const long down, const long across) {
    local Factors all[SUBGROUPS];
    local Factors *own = all + get_local_id(0) / $SUBGROUP;
    const int me = get_local_id(0) % $SUBGROUP;
    const long matrix = get_global_id(0) / $SUBGROUP;
    global const Number *input = matrices + offset + min(matrix, count - 1) * stride;
    fetch(own, input, down, across, n, me, $SUBGROUP);
    const int exchanges = factor(own, n, me, $SUBGROUP);
    if (matrix >= count || me) return;
    Product product;
    begin(&product, exchanges, 0);
    bool is_sound = true;
    for (int j = 0; j < n; j++) {
        extend(&product, own->a[AT(j, j)]);
        is_sound &= is_safe(size_of(own->a[AT(j, j)]));
    }
    if (!is_sound && is_extreme(input, down, across, n)) {
        fetch(own, input, down, across, n, 0, 1);
        local int *row_shifts = own->order;  // which a determinant has no use for
        int shift = 0;
        for (int i = 0; i < n; i++) shift += row_shifts[i] = row_shift(own->a + i, AT(0, 1), n, $TOP);
        for (int c = 0; c < n; c++) shift += balance_column(own->a + AT(0, c), row_shifts, n, $TOP);
        begin(&product, factor(own, n, 0, 1), shift);
        for (int j = 0; j < n; j++) extend(&product, own->a[AT(j, j)]);
    }
    write_determinant(&product, splits, values + matrix, logarithms + matrix);
}
