// The Cholesky factors of matrices that fit in local memory. A matrix goes to one work-item, or to a subgroup
// with one for each row. Only the lower triangle is read, and the upper one is written as zeros.
// The factor may replace its matrix. If it `continues`, a matrix that was `indefinite` stays so.
// A TINY pivot counts as a failure, after which the caller scales the matrix and tries again.
GROUP_KERNEL void factor_small(
        global const Number *matrices, global Number *factors, global uchar *indefinite,
        const long count, const int n, const int continues,
        const long offset, const long stride, const long down, const long across,
        const long factor_offset, const long factor_stride, const long factor_down, const long factor_across) {
    local Number all[$LOCAL / $SUBGROUP][SQUARE];
    local Number *a = all[get_local_id(0) / $SUBGROUP];
    const int me = get_local_id(0) % $SUBGROUP;
    const long matrix = get_global_id(0) / $SUBGROUP;
    const bool exists = matrix < count;
    // Neighbouring work-items take the elements that are neighbours in memory.
    for (int mine = me; mine < n; mine += $SUBGROUP) {
        for (int other = 0; other < n; other++) {
            const int i = down == 1 ? mine : other, c = down == 1 ? other : mine;
            a[AT(i, c)] = exists && c <= i ? matrices[offset + matrix * stride + i * down + c * across] : ZERO;
        }
    }
    BARRIER_GLOBALLY();
    bool has_failed = false;
    for (int j = 0; j < n; j++) {
        Real square = real_part(a[AT(j, j)]);
#if $SUBGROUP > 1
        // Everyone works out the diagonal element, which saves a barrier.
        const int i = clamp(me, j, n - 1);
        Number total = me > j && me < n ? a[AT(i, j)] : ZERO;
        #pragma unroll 4
        for (int q = 0; q < j; q++) {
            const Number left = a[AT(j, q)], factor = conjugate(left);
            square -= real_part(times(left, factor));
            total = MINUS_PRODUCT(total, a[AT(i, q)], factor);
        }
        const Real root = sqrt(square);
        if (me > j && me < n) a[AT(i, j)] = total / root;
        BARRIER();
        if (me == j) a[AT(j, j)] = from_real(root);
#else
        const Real root = sqrt(square);
        a[AT(j, j)] = from_real(root);
        for (int i = j + 1; i < n; i++) a[AT(i, j)] /= root;
        for (int c = j + 1; c < n; c++) {
            const Number factor = conjugate(a[AT(c, j)]);
            int i = c;
            for (; $LANES > 1 && i + $LANES <= n; i += $LANES) {
                STORE(MINUS_PRODUCT(LOAD(a + AT(i, c)), LOAD(a + AT(i, j)), factor), a + AT(i, c));
            }
            for (; i < n; i++) a[AT(i, c)] = MINUS_PRODUCT(a[AT(i, c)], a[AT(i, j)], factor);
        }
#endif
        has_failed |= square <= TINY;
    }
    BARRIER();
    if (!exists) return;
    if (me == 0) indefinite[matrix] = has_failed || (continues && indefinite[matrix]);
    for (int mine = me; mine < n; mine += $SUBGROUP) {
        for (int other = 0; other < n; other++) {
            const int i = factor_down == 1 ? mine : other, c = factor_down == 1 ? other : mine;
            factors[factor_offset + matrix * factor_stride + i * factor_down + c * factor_across] = a[AT(i, c)];
        }
    }
}
