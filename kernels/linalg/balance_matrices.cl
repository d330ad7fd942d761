// Whether no entry of a row or a column is above the unsafe sizes. From the diagonal, the search seldom goes far.
INLINE bool is_faint(global const Number *line, long step, int diagonal, int n) {
    for (int k = 0; k < n; k++) {
        if (is_safe(size_of(line[(diagonal + k) % n * step]))) return false;
    }
    return true;
}

// A group balances a matrix in place, if its `largest` entry is unsafe, or a row or a column is faint.
// `all_shifts` gets the shifts of its rows and of its columns, and `totals` their sum.
GROUP_KERNEL void balance(
        global Number *matrices, global const Real *largest, global int *all_shifts, global int *totals,
        const long stride, const int leading, const int n, const int top) {
    const long matrix = get_group_id(0);
    const int me = get_local_id(0);
    global Number *a = matrices + matrix * stride;
    global int *shifts = all_shifts + matrix * 2 * n;
    local int scales;
    if (me == 0) scales = !is_safe(largest[matrix]);
    BARRIER();
    for (int i = me; i < n; i += $LOCAL) {
        if (is_faint(a + i, leading, i, n) || is_faint(a + i * (long)leading, 1, i, n)) atomic_or(&scales, 1);
    }
    BARRIER();
    for (int i = me; i < n; i += $LOCAL) shifts[i] = scales ? row_shift(a + i, leading, n, top) : 0;
    BARRIER_GLOBALLY();
    for (int c = me; c < n; c += $LOCAL) {
        shifts[n + c] = scales ? balance_column(a + c * (long)leading, shifts, n, top) : 0;
    }
    BARRIER_GLOBALLY();
    if (me) return;
    int total = 0;
    for (int i = 0; scales && i < 2 * n; i++) total += shifts[i];
    totals[matrix] = total;
}
