// A group balances a matrix in place, if that `is_chosen`. `all_shifts` gets those of its rows and of its columns,
// and `totals` their sum.
GROUP_KERNEL void balance(
        global Number *matrices, global const uchar *is_chosen, global int *all_shifts, global int *totals,
        const long stride, const int leading, const int n, const int top) {
    const long matrix = get_group_id(0);
    const int me = get_local_id(0);
    const bool scales = is_chosen[matrix];
    global Number *a = matrices + matrix * stride;
    global int *shifts = all_shifts + matrix * 2 * n;
    for (int i = me; i < n; i += $LOCAL) shifts[i] = scales ? row_shift(a + i, leading, n, top) : 0;
    MEET_GLOBALLY();
    for (int c = me; c < n; c += $LOCAL) {
        shifts[n + c] = scales ? balance_column(a + c * (long)leading, shifts, n, top) : 0;
    }
    MEET_GLOBALLY();
    if (me) return;
    int total = 0;
    for (int i = 0; scales && i < 2 * n; i++) total += shifts[i];
    totals[matrix] = total;
}
